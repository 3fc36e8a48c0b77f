#include "predictor/replay/replayer/requests.h"

#include "common/trace/store/ending.h"

typedef struct {
    DPERF_ARRAY(dperf_request *) requests;
    dperf_map request_of_id;
    dperf_transfers awaited; /* by the current wait */
    dperf_cursor *scout;     /* looks ahead for how a request ends */
    uint64_t scouted_from;   /* the steps for which `waits_promptly` holds */
    uint64_t scouted_until;
    bool waits_promptly;
    bool cancels;
} request_table;

static request_table *tables; /* for each rank */

static void note_cancel(void *context, const dperf_event *event, uint64_t count)
{
    (void)count;
    request_table *const table = context;
    table->cancels = table->cancels || dperf_event_kind(event) == DPERF_KIND_CANCEL;
}

void dperf_requests_prepare(void)
{
    tables = dperf_alloc(dperf_replay.job.ranks, sizeof *tables);
    for (uint32_t rank = 0; rank < dperf_replay.job.ranks; rank++) {
        dperf_trace_each_event(dperf_replay.trace, rank, note_cancel, &tables[rank]);
        dperf_replay.ranks[rank].progresses =
            dperf_replay.job.messaging.progresses || dperf_trace_rank(dperf_replay.trace, rank)->polls_while_working;
    }
}

static dperf_request *find(const dperf_rank *rank, uint32_t id)
{
    const request_table *const table = &tables[rank->id];
    const uint32_t *const slot = dperf_map_find(&table->request_of_id, id);
    if (!slot) {
        dperf_rank_fail(rank, "uses a request that was never made");
    }
    return table->requests.items[*slot];
}

dperf_request *dperf_request_open(dperf_rank *rank, uint32_t id)
{
    request_table *const table = &tables[rank->id];
    const uint32_t slot = dperf_map_intern(&table->request_of_id, id, (uint32_t)table->requests.count);
    if (slot == table->requests.count) {
        DPERF_PUSH(table->requests, dperf_alloc(1, sizeof(dperf_request)));
    }
    dperf_request *const request = table->requests.items[slot];
    if (request->transfers.count > 0) {
        dperf_abandon_transfers(rank, &request->transfers);
    }
    *request = (dperf_request){.event = rank->step->event, .transfers = request->transfers};
    return request;
}

static dperf_cursor *scout_of(const dperf_rank *rank)
{
    request_table *const table = &tables[rank->id];
    if (!table->scout) {
        table->scout = dperf_cursor_open(dperf_replay.trace, rank->id);
    }
    return table->scout;
}

/* A transport's handshakes race with each other, so their order is kept where there is nothing to overlap with. */
static void look_for_prompt_wait(dperf_rank *rank)
{
    static const uint64_t prompt_ns = 20000;
    request_table *const table = &tables[rank->id];
    const uint64_t step = rank->call.arrival.step;
    if (step < table->scouted_from || step >= table->scouted_until) {
        dperf_cursor *const scout = scout_of(rank);
        dperf_cursor_copy(scout, rank->cursor);
        uint64_t compute_ns = 0;
        for (const dperf_step *next; compute_ns < prompt_ns && (next = dperf_cursor_next(scout));) {
            compute_ns += next->timing.skip_count ? prompt_ns : next->timing.compute_ns;
            if (dperf_calls[next->event.call].mode == DPERF_CALL_BLOCKING) {
                break;
            }
        }
        table->scouted_from = step;
        table->scouted_until = dperf_cursor_position(scout) - 1;
        table->waits_promptly = compute_ns < prompt_ns;
    }
    if (table->waits_promptly) {
        dperf_make_progress(rank);
    }
}

/* A wildcard gets the sender that it had when recorded, and a cancelled message is never posted: in simulated time
 * either could take a message that was meant for another receive. */
static void start_message(dperf_rank *rank, uint32_t id, dperf_request *request)
{
    const dperf_event *const event = &request->event;
    const bool sends = dperf_event_kind(event) == DPERF_KIND_SEND;
    dperf_side side = sends ? event->send : event->receive;
    const bool is_wild = !sends && (side.rank == DPERF_ANY_RANK || side.tag == DPERF_ANY_TAG);
    if (side.rank != DPERF_NO_RANK && (is_wild || tables[rank->id].cancels)) {
        const dperf_request_ref ending = dperf_find_ending(scout_of(rank), rank->cursor, id);
        side = is_wild ? ending.matched : side;
        if (sends && ending.cancelled) {
            dperf_start_cancelled_send(rank, dperf_comm_address(rank, &request->comm, side.rank, side.tag));
        }
        side.rank = ending.cancelled ? DPERF_NO_RANK : side.rank;
    }
    if (side.rank == DPERF_NO_RANK) {
        return;
    }
    const dperf_address address = dperf_comm_address(rank, &request->comm, side.rank, side.tag);
    if (sends) {
        dperf_start_send(rank, address, side.bytes, dperf_calls[event->call].trait, &request->transfers);
    } else {
        dperf_start_receive(rank, address, &request->transfers);
    }
    if (!sends && dperf_replay.job.link_effects.transport.clearance_queues) {
        look_for_prompt_wait(rank);
    }
    if (sends && event->flags & DPERF_CONCURRENT) {
        dperf_abandon_transfers(rank, &request->transfers);
    }
}

void dperf_request_message(dperf_rank *rank)
{
    const dperf_event *const event = &rank->step->event;
    dperf_request *const request = dperf_request_open(rank, event->created);
    if (event->send.rank != DPERF_NO_RANK || event->receive.rank != DPERF_NO_RANK) {
        request->comm = *dperf_comm_find(rank, event->comm);
    }
    if (dperf_calls[event->call].mode == DPERF_CALL_NONBLOCKING) {
        start_message(rank, event->created, request);
    }
}

void dperf_requests_start(dperf_rank *rank)
{
    const dperf_event *const event = &rank->step->event;
    for (uint32_t i = 0; i < event->request_count; i++) {
        dperf_request *const request = find(rank, event->requests[i].id);
        const dperf_call_kind kind = dperf_event_kind(&request->event);
        if (kind == DPERF_KIND_SEND || kind == DPERF_KIND_RECEIVE) {
            start_message(rank, event->requests[i].id, request);
        }
    }
}

void dperf_request_complete(dperf_rank *rank, dperf_request *request)
{
    dperf_finish_transfers(rank, &request->transfers);
    dperf_finish_accesses(rank, request->accesses);
    dperf_finish_collective(rank, &request->collective);
}

bool dperf_requests_wait(dperf_rank *rank)
{
    const dperf_event *const event = &rank->step->event;
    dperf_transfers *const awaited = &tables[rank->id].awaited;
    for (uint32_t i = 0; i < event->request_count; i++) {
        dperf_request *const request = find(rank, event->requests[i].id);
        DPERF_EACH (transfer, request->transfers) {
            DPERF_PUSH(*awaited, *transfer);
        }
        request->transfers.count = 0;
    }
    dperf_finish_transfers(rank, awaited);
    bool unmodelled = false;
    for (uint32_t i = 0; i < event->request_count; i++) {
        dperf_request *const request = find(rank, event->requests[i].id);
        unmodelled = unmodelled || dperf_event_kind(&request->event) == DPERF_KIND_UNMODELLED;
        dperf_request_complete(rank, request);
    }
    return unmodelled;
}

void dperf_requests_free(dperf_rank *rank)
{
    const dperf_event *const event = &rank->step->event;
    for (uint32_t i = 0; i < event->request_count; i++) {
        dperf_request *const request = find(rank, event->requests[i].id);
        dperf_abandon_transfers(rank, &request->transfers);
    }
}

double dperf_requests_oldest_transfer(const dperf_rank *rank)
{
    double oldest = dperf_has_accesses_in_flight(rank) ? 0 : dperf_now();
    DPERF_EACH (request, tables[rank->id].requests) {
        oldest = dperf_oldest_transfer(&(*request)->transfers, oldest);
    }
    return oldest;
}
