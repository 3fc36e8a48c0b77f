/* Writes one rank's steps without communicators and requests, which the format lacks. */
#include "common/trace/export/ti_actions.h"

#include <math.h>

typedef struct {
    dperf_ti_output out;
    dperf_cursor *cursor;
    dperf_cursor *scout;
    bool cancels;
    double flops; /* still to be written */
    dperf_ledger *ledger;
    dperf_map started_by_id;
    DPERF_ARRAY(dperf_ti_message) started;
} rank_state;

static const dperf_ti_message no_message = {.partner = DPERF_NO_RANK};

static dperf_comm_view comm_of(rank_state *state, const dperf_event *event)
{
    const dperf_comm_view *const comm = dperf_ledger_comm(state->ledger, event->comm);
    if (comm->size == 0) {
        state->out.all->refusal =
            "a call uses a communicator that was never made, or has a rank that the run does not have";
    }
    return *(comm->size ? comm : dperf_ledger_comm(state->ledger, DPERF_COMM_WORLD));
}

/* It has no partner while there is nothing to wait for. */
static dperf_ti_message *started_by(rank_state *state, uint32_t id)
{
    const uint32_t index = dperf_map_intern(&state->started_by_id, id, (uint32_t)state->started.count);
    if (index == state->started.count) {
        DPERF_PUSH(state->started, no_message);
    }
    return &state->started.items[index];
}

/* How the request that was just started will end, or NULL if no wait tells. */
static const dperf_request_ref *find_outcome(rank_state *state, uint32_t id)
{
    dperf_cursor_copy(state->scout, state->cursor);
    for (const dperf_step *step; (step = dperf_cursor_next(state->scout));) {
        const dperf_call_kind kind = dperf_event_kind(&step->event);
        for (uint32_t i = 0; i < step->event.request_count; i++) {
            if (step->event.requests[i].id == id && (kind == DPERF_KIND_WAIT || kind == DPERF_KIND_REQUEST_FREE)) {
                return kind == DPERF_KIND_WAIT ? &step->event.requests[i] : NULL;
            }
        }
    }
    return NULL;
}

/* Such a send may end before its receive is posted, however large it is. */
static bool is_detached(const dperf_event *event)
{
    return dperf_calls[event->call].trait == DPERF_TRAIT_BUFFERED || event->flags & DPERF_CONCURRENT;
}

static void start_request(rank_state *state, uint32_t id)
{
    const dperf_request_origin *const started = dperf_ledger_request(state->ledger, id);
    const dperf_event *const event = &started->event;
    const bool is_send = dperf_event_kind(event) == DPERF_KIND_SEND;
    if (!is_send && dperf_event_kind(event) != DPERF_KIND_RECEIVE) {
        return;
    }
    dperf_side side = is_send ? event->send : event->receive;
    const bool is_wildcard = side.rank == DPERF_ANY_RANK || side.tag == DPERF_ANY_TAG;
    const dperf_request_ref *const outcome = is_wildcard || state->cancels ? find_outcome(state, id) : NULL;
    if ((is_wildcard && !outcome) || (outcome && outcome->cancelled)) {
        state->out.all->losses[DPERF_TI_DROPPED]++;
        return;
    }
    side = is_wildcard ? outcome->matched : side;
    state->out.all->losses[DPERF_TI_WILDCARD] += is_wildcard;
    const dperf_ti_message message = dperf_ti_address(state->out.all, &started->comm, side, is_send);
    dperf_ti_transfer(&state->out, message, false);
    *started_by(state, id) = is_detached(event) ? no_message : message;
}

static void write_wait(rank_state *state, const dperf_event *event)
{
    uint64_t awaited = 0;
    for (uint32_t i = 0; i < event->request_count; i++) {
        awaited += started_by(state, event->requests[i].id)->partner >= 0;
    }
    /* SimGrid's waitall takes every open request. */
    const bool all = awaited > 1 && awaited == state->out.pending;
    for (uint32_t i = 0; i < event->request_count; i++) {
        dperf_ti_message *const ended = started_by(state, event->requests[i].id);
        dperf_ti_wait(&state->out, all ? no_message : *ended);
        *ended = no_message;
    }
    if (all) {
        fprintf(state->out.stream, "%d waitall\n", state->out.rank);
        state->out.pending = 0;
    }
}

static void write_blocking(rank_state *state, const dperf_event *event)
{
    const dperf_comm_view comm = comm_of(state, event);
    const dperf_call_kind kind = dperf_event_kind(event);
    const dperf_ti_message send =
        kind == DPERF_KIND_RECEIVE ? no_message : dperf_ti_address(state->out.all, &comm, event->send, true);
    const dperf_ti_message receive =
        kind == DPERF_KIND_SEND ? no_message : dperf_ti_address(state->out.all, &comm, event->receive, false);
    state->out.all->losses[DPERF_TI_WILDCARD] += (event->flags & (DPERF_ANY_SOURCE | DPERF_ANY_TAGGED)) != 0;
    /* SimGrid's own sendRecv has no tags. */
    dperf_ti_transfer(&state->out, receive, send.partner < 0);
    dperf_ti_transfer(&state->out, send, !is_detached(event));
    dperf_ti_wait(&state->out, send.partner < 0 ? no_message : receive);
}

static void write_point_to_point(rank_state *state, const dperf_event *event)
{
    const dperf_call_info *const call = &dperf_calls[event->call];
    state->out.all->losses[DPERF_TI_SYNCHRONOUS] += call->trait == DPERF_TRAIT_SYNCHRONOUS;
    if (call->mode == DPERF_CALL_BLOCKING) {
        write_blocking(state, event);
        return;
    }
    comm_of(state, event);
    *started_by(state, event->created) = no_message;
    if (call->mode == DPERF_CALL_NONBLOCKING) {
        start_request(state, event->created);
    }
}

static void write_file_time(rank_state *state, const dperf_timing *timing)
{
    state->out.all->losses[DPERF_TI_FILE]++;
    fprintf(state->out.stream, "%d sleep %llue-9\n", state->out.rank, (unsigned long long)timing->call_ns);
}

/* Calls other than point-to-point ones. A later wait for their requests has nothing to do. */
static void write_other(rank_state *state, const dperf_step *step)
{
    const dperf_event *const event = &step->event;
    const dperf_call_kind kind = dperf_event_kind(event);
    uint64_t *const losses = state->out.all->losses;
    if (dperf_kind_is_collective(kind)) {
        const dperf_comm_view comm = comm_of(state, event);
        dperf_ti_write_collective(&state->out, &comm, event);
    } else if (kind == DPERF_KIND_COMM_CREATE) {
        losses[DPERF_TI_COMM_CREATION]++;
    } else if (kind == DPERF_KIND_IO) {
        write_file_time(state, &step->timing);
    } else {
        losses[kind == DPERF_KIND_PROBE ? DPERF_TI_PROBE : DPERF_TI_DROPPED]++;
    }
    if (dperf_calls[event->call].mode != DPERF_CALL_BLOCKING) {
        const uint32_t id =
            kind == DPERF_KIND_COMM_CREATE && event->request_count ? event->requests[0].id : event->created;
        *started_by(state, id) = no_message;
    }
}

static void write_call(rank_state *state, const dperf_step *step)
{
    const dperf_event *const event = &step->event;
    dperf_ledger_enter(state->ledger, event);
    switch (dperf_event_kind(event)) {
    case DPERF_KIND_SEND:
    case DPERF_KIND_RECEIVE:
    case DPERF_KIND_SENDRECV:
        write_point_to_point(state, event);
        break;
    case DPERF_KIND_START:
        for (uint32_t i = 0; i < event->request_count; i++) {
            start_request(state, event->requests[i].id);
        }
        break;
    case DPERF_KIND_WAIT:
        write_wait(state, event);
        if (event->flags & DPERF_FILE_WAIT) {
            write_file_time(state, &step->timing);
        }
        break;
    case DPERF_KIND_INIT:
    case DPERF_KIND_FINALIZE:
    case DPERF_KIND_MARK:
    case DPERF_KIND_CANCEL:
    case DPERF_KIND_REQUEST_FREE:
    case DPERF_KIND_COMM_FREE:
        break;
    default:
        write_other(state, step);
    }
}

static void write_compute(rank_state *state, const dperf_timing *timing)
{
    const dperf_ti_export *const all = state->out.all;
    const double skipped_ns = dperf_skipped_ns(dperf_trace_rank(all->trace, (uint32_t)state->out.rank), timing);
    state->flops += ((double)timing->compute_ns + skipped_ns) * all->flops_per_ns;
    const double whole = floor(state->flops);
    if (whole > 0) {
        fprintf(state->out.stream, "%d compute %.0f\n", state->out.rank, whole);
        state->flops -= whole;
    }
}

static void note_cancel(void *cancels, const dperf_event *event, uint64_t count)
{
    (void)count;
    *(bool *)cancels |= dperf_event_kind(event) == DPERF_KIND_CANCEL;
}

void dperf_ti_write_rank(dperf_ti_export *all, uint32_t rank, FILE *stream)
{
    rank_state state = {.out = {.all = all, .stream = stream, .rank = (int32_t)rank},
                        .cursor = dperf_cursor_open(all->trace, rank),
                        .scout = dperf_cursor_open(all->trace, rank),
                        .ledger = dperf_ledger_new(rank, dperf_trace_run(all->trace)->ranks)};
    dperf_trace_each_event(all->trace, rank, note_cancel, &state.cancels);
    fprintf(stream, "%u init\n", rank);
    for (const dperf_step *step; !all->refusal && !ferror(stream) && (step = dperf_cursor_next(state.cursor));) {
        if (dperf_event_kind(&step->event) != DPERF_KIND_INIT) {
            write_compute(&state, &step->timing);
        }
        write_call(&state, step);
    }
    fprintf(stream, "%u finalize\n", rank);
    dperf_cursor_close(state.cursor);
    dperf_cursor_close(state.scout);
    dperf_ledger_free(state.ledger);
    dperf_map_free(&state.started_by_id);
    free(state.started.items);
}
