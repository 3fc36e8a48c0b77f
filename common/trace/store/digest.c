#include "common/trace/store/digest.h"

#include "common/base/hash.h"

static bool depends_on_timing(const dperf_event *event)
{
    return dperf_calls[event->call].trait == DPERF_TRAIT_POLL || event->call == DPERF_MPI_Waitsome;
}

static uint64_t digest_of(const dperf_event *event)
{
    const bool any_source = event->flags & DPERF_ANY_SOURCE;
    const bool any_tag = event->flags & DPERF_ANY_TAGGED;
    const int64_t arguments[] = {event->call,
                                 event->flags & ~(uint32_t)DPERF_CONCURRENT,
                                 event->comm,
                                 event->root,
                                 event->send.rank,
                                 event->send.tag,
                                 (int64_t)event->send.bytes,
                                 any_source ? DPERF_ANY_RANK : event->receive.rank,
                                 any_source || any_tag ? DPERF_ANY_TAG : event->receive.tag,
                                 any_source || any_tag ? 0 : (int64_t)event->receive.bytes,
                                 event->request_count};
    uint64_t digest = dperf_hash_bytes(0, arguments, sizeof arguments);
    digest = dperf_hash_bytes(digest, event->send_sizes, event->send_size_count * sizeof *event->send_sizes);
    digest = dperf_hash_bytes(digest, event->receive_sizes, event->receive_size_count * sizeof *event->receive_sizes);
    return dperf_hash_bytes(digest, event->members, event->member_count * sizeof *event->members);
}

static const dperf_event *next_event(dperf_cursor *cursor, bool *varies)
{
    for (const dperf_step *step; (step = dperf_cursor_next(cursor));) {
        const dperf_event *const event = &step->event;
        *varies |= depends_on_timing(event) || event->call == DPERF_MPI_Waitany || (event->flags & DPERF_ANY_SOURCE) ||
                   event->receive.rank == DPERF_ANY_RANK;
        if (!depends_on_timing(event)) {
            return event;
        }
    }
    return NULL;
}

static bool same_on_rank(dperf_cursor *first, dperf_cursor *second, dperf_difference *difference)
{
    for (difference->position = 1;; difference->position++) {
        const dperf_event *const a = next_event(first, &difference->follows_wildcard);
        const dperf_event *const b = next_event(second, &difference->follows_wildcard);
        difference->calls[0] = a ? dperf_call_name(a->call) : "nothing";
        difference->calls[1] = b ? dperf_call_name(b->call) : "nothing";
        if (!a || !b || digest_of(a) != digest_of(b)) {
            return !a && !b;
        }
    }
}

bool dperf_same_calls(const dperf_trace *first, const dperf_trace *second, dperf_difference *difference)
{
    *difference = (dperf_difference){.calls = {"nothing", "nothing"}};
    const uint32_t ranks = dperf_trace_run(first)->ranks;
    bool same = ranks == dperf_trace_run(second)->ranks;
    for (uint32_t rank = 0; same && rank < ranks; rank++) {
        dperf_cursor *const a = dperf_cursor_open(first, rank);
        dperf_cursor *const b = dperf_cursor_open(second, rank);
        difference->rank = rank;
        same = same_on_rank(a, b, difference);
        dperf_cursor_close(a);
        dperf_cursor_close(b);
    }
    return same;
}
