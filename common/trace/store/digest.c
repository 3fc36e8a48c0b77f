#include "common/trace/store/digest.h"

static bool depends_on_timing(const dperf_event *event)
{
    return dperf_calls[event->call].trait == DPERF_TRAIT_POLL || event->call == DPERF_MPI_Waitsome;
}

static bool differ(dperf_difference *difference, const char *argument, int64_t first, int64_t second)
{
    if (first != second) {
        difference->argument = argument;
        difference->values[0] = first;
        difference->values[1] = second;
    }
    return first != second;
}

static bool sizes_differ(dperf_difference *difference, const char *argument, const uint64_t *first,
                         const uint64_t *second, size_t count)
{
    size_t at = 0;
    while (at < count && !differ(difference, argument, (int64_t)first[at], (int64_t)second[at])) {
        at++;
    }
    return at < count;
}

/* Of two calls of one function. */
static bool arguments_differ(const dperf_event *a, const dperf_event *b, dperf_difference *found)
{
    const bool any_source = a->flags & DPERF_ANY_SOURCE;
    const bool is_open = any_source || (a->flags & DPERF_ANY_TAGGED);
    const uint32_t counted = ~(uint32_t)DPERF_CONCURRENT;
    bool differs =
        differ(found, "the flags", a->flags & counted, b->flags & counted) ||
        differ(found, "the communicator", a->comm, b->comm) || differ(found, "the root", a->root, b->root) ||
        differ(found, "the destination", a->send.rank, b->send.rank) ||
        differ(found, "the tag sent", a->send.tag, b->send.tag) ||
        differ(found, "the bytes sent", (int64_t)a->send.bytes, (int64_t)b->send.bytes) ||
        (!any_source && differ(found, "the source", a->receive.rank, b->receive.rank)) ||
        (!is_open && (differ(found, "the tag received", a->receive.tag, b->receive.tag) ||
                      differ(found, "the bytes received", (int64_t)a->receive.bytes, (int64_t)b->receive.bytes))) ||
        differ(found, "the number of requests", a->request_count, b->request_count) ||
        differ(found, "the number of blocks sent", a->send_size_count, b->send_size_count) ||
        differ(found, "the number of blocks received", a->receive_size_count, b->receive_size_count) ||
        differ(found, "the number of members", a->member_count, b->member_count) ||
        sizes_differ(found, "the bytes of a block sent", a->send_sizes, b->send_sizes, a->send_size_count) ||
        sizes_differ(found, "the bytes of a block received", a->receive_sizes, b->receive_sizes, a->receive_size_count);
    for (size_t i = 0; !differs && i < a->member_count; i++) {
        differs = differ(found, "a member", a->members[i], b->members[i]);
    }
    return differs;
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
        if (!a || !b || a->call != b->call || arguments_differ(a, b, difference)) {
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
