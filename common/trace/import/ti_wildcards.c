/* Finds a sender for each receive with a wildcard, which a time-independent trace does not record. */
#include "common/trace/import/ti.h"

#include <string.h>

typedef struct {
    dperf_side side;
    uint32_t request; /* DPERF_NO_ID if it blocks */
    size_t answer;    /* 1 + index in the rank's senders, or 0 without a wildcard */
} posted_receive;

typedef struct {
    dperf_cursor *cursor;
    const dperf_step *step;
    uint64_t clock;
    uint64_t collectives; /* entered */
    bool issued;          /* the step has had its effect on others */
    bool blocked;
    DPERF_ARRAY(posted_receive) posted;
    DPERF_ARRAY(dperf_side) unexpected;  /* each with its sender */
    DPERF_ARRAY(dperf_event) persistent; /* by id */
} rank_state;

typedef struct {
    uint32_t rank_count;
    rank_state *ranks;
    dperf_senders *senders;
    dperf_heap runnable; /* by clock; each value is a rank */
    uint64_t entries;    /* into collectives, by all ranks */
} dry_run;

#define REMOVE(array, item)                                                                                            \
    memmove(item, (item) + 1, (--(array).count - (size_t)((item) - (array).items)) * sizeof *(item))

static void wake(dry_run *run, uint32_t number, uint64_t time)
{
    rank_state *const rank = &run->ranks[number];
    if (rank->blocked) {
        rank->blocked = false;
        rank->clock = time > rank->clock ? time : rank->clock;
        dperf_heap_push(&run->runnable, (dperf_keyed){.major = rank->clock, .value = number});
    }
}

/* Notes the message if the receive takes it. */
static bool takes(dperf_senders *senders, const posted_receive *receive, dperf_side message)
{
    const bool fits = (receive->side.rank == DPERF_ANY_RANK || receive->side.rank == message.rank) &&
                      (receive->side.tag == DPERF_ANY_TAG || receive->side.tag == message.tag);
    if (fits && receive->answer) {
        senders->items[receive->answer - 1] = message;
    }
    return fits;
}

static void send(dry_run *run, uint32_t from, dperf_side side)
{
    const uint32_t to = (uint32_t)side.rank;
    const dperf_side message = {(int32_t)from, side.tag, side.bytes};
    DPERF_EACH (receive, run->ranks[to].posted) {
        if (takes(&run->senders[to], receive, message)) {
            REMOVE(run->ranks[to].posted, receive);
            wake(run, to, run->ranks[from].clock);
            return;
        }
    }
    DPERF_PUSH(run->ranks[to].unexpected, message);
}

static void post(dry_run *run, uint32_t number, dperf_side side, uint32_t request)
{
    rank_state *const rank = &run->ranks[number];
    dperf_senders *const senders = &run->senders[number];
    posted_receive receive = {side, request, 0};
    if (side.rank == DPERF_ANY_RANK || side.tag == DPERF_ANY_TAG) {
        DPERF_PUSH(*senders, {.rank = DPERF_NO_RANK});
        receive.answer = senders->count;
    }
    DPERF_EACH (message, rank->unexpected) {
        if (takes(senders, &receive, *message)) {
            REMOVE(rank->unexpected, message);
            return;
        }
    }
    DPERF_PUSH(rank->posted, receive);
}

static void transfer(dry_run *run, uint32_t number, const dperf_event *event)
{
    if (event->receive.rank != DPERF_NO_RANK) {
        post(run, number, event->receive, event->created);
    }
    if (event->send.rank != DPERF_NO_RANK) {
        send(run, number, event->send);
    }
}

static posted_receive *find_posted(const rank_state *rank, uint32_t request)
{
    DPERF_EACH (receive, rank->posted) {
        if (receive->request == request) {
            return receive;
        }
    }
    return NULL;
}

static void issue(dry_run *run, uint32_t number)
{
    rank_state *const rank = &run->ranks[number];
    const dperf_event *const event = &rank->step->event;
    const dperf_call_kind kind = dperf_event_kind(event);
    if (dperf_calls[event->call].mode == DPERF_CALL_PERSISTENT) {
        DPERF_RESERVE(rank->persistent, (size_t)event->created + 1);
        rank->persistent.items[event->created] = *event;
    } else if (dperf_kind_is_collective(kind)) {
        rank->collectives++;
        run->entries++;
        for (uint32_t other = 0; run->entries % run->rank_count == 0 && other < run->rank_count; other++) {
            wake(run, other, rank->clock);
        }
    } else {
        transfer(run, number, event);
    }
    for (uint32_t i = 0; i < event->request_count; i++) {
        posted_receive *const cancelled = kind == DPERF_KIND_CANCEL ? find_posted(rank, event->requests[i].id) : NULL;
        if (cancelled) {
            REMOVE(rank->posted, cancelled);
        } else if (kind == DPERF_KIND_START) {
            transfer(run, number, &rank->persistent.items[event->requests[i].id]);
        }
    }
}

static bool must_wait(const dry_run *run, const rank_state *rank)
{
    const dperf_event *const event = &rank->step->event;
    bool waits = find_posted(rank, DPERF_NO_ID) || run->entries < rank->collectives * run->rank_count;
    for (uint32_t i = 0; dperf_event_kind(event) == DPERF_KIND_WAIT && !waits && i < event->request_count; i++) {
        waits = find_posted(rank, event->requests[i].id);
    }
    return waits;
}

static void next_step(dry_run *run, uint32_t number)
{
    rank_state *const rank = &run->ranks[number];
    rank->issued = false;
    if ((rank->step = dperf_cursor_next(rank->cursor))) {
        rank->clock += rank->step->timing.compute_ns + rank->step->timing.call_ns;
        dperf_heap_push(&run->runnable, (dperf_keyed){.major = rank->clock, .value = number});
    }
}

dperf_senders *dperf_match_wildcards(const dperf_trace *trace)
{
    const uint32_t count = dperf_trace_run(trace)->ranks;
    dry_run run = {.rank_count = count,
                   .ranks = dperf_alloc(count, sizeof *run.ranks),
                   .senders = dperf_alloc(count, sizeof *run.senders)};
    for (uint32_t number = 0; number < count; number++) {
        run.ranks[number].cursor = dperf_cursor_open(trace, number);
        next_step(&run, number);
    }
    while (run.runnable.count) {
        const uint32_t number = (uint32_t)dperf_heap_pop(&run.runnable).value;
        rank_state *const rank = &run.ranks[number];
        if (!rank->issued) {
            issue(&run, number);
            rank->issued = true;
        }
        if (!(rank->blocked = must_wait(&run, rank))) {
            next_step(&run, number);
        }
    }
    for (rank_state *rank = run.ranks; rank < run.ranks + count; rank++) {
        dperf_cursor_close(rank->cursor);
        free(rank->posted.items);
        free(rank->unexpected.items);
        free(rank->persistent.items);
    }
    free(run.ranks);
    free(run.runnable.items);
    return run.senders;
}
