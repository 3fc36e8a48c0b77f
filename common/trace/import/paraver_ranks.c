/* The second pass over a Paraver trace: from each rank's items to its steps.
 *
 * Both ends of every message become steps, with or without a call to tie them to, so no rank waits in vain. */
#include "common/trace/import/paraver.h"

#include <string.h>

enum {
    ALWAYS_EAGER_BYTES = 4096, /* no wait for a smaller send can block */
    SPARE_OPEN_REQUESTS = 4096,
    FIRST_COMM_ID = DPERF_COMM_SELF + 1
};

/* A send or a collective. The trace does not say which wait completes it. */
typedef struct {
    uint32_t id;
    uint64_t earliest_end; /* a wait that ended before this cannot have completed it */
} open_request;

typedef struct {
    dperf_prv *prv;
    const dperf_prv_task *task;
    dperf_rank_builder out;
    uint64_t clock; /* up to which time is accounted for */
    uint64_t stop;
    DPERF_ARRAY(dperf_prv_item) ends; /* of messages, since the last call */
    dperf_heap receives;              /* by the time of completion; each value is an id */
    DPERF_ARRAY(dperf_side) matched;  /* by id */
    DPERF_ARRAY(open_request) open;   /* oldest first */
    DPERF_ARRAY(dperf_request_ref) completed;
    bool after_receives; /* the last wait completed receives, and nothing was sent since */
    bool waits_apart;    /* last time, such a wait was followed by one for the sends alone */
    dperf_prv_lists lists;
} second_pass;

static void compute_until(second_pass *pass, uint64_t time)
{
    time = time < pass->stop ? time : pass->stop;
    if (time > pass->clock) {
        pass->out.compute_ns += time - pass->clock;
        pass->clock = time;
    }
}

static dperf_event event_on_world(dperf_call call)
{
    dperf_event event = dperf_blank_event(call);
    event.comm = DPERF_COMM_WORLD;
    return event;
}

static uint32_t keep_open(second_pass *pass, uint64_t earliest_end)
{
    /* Requests that polls complete would pile up. Their ids are used again without a wait. */
    if (pass->open.count > SPARE_OPEN_REQUESTS + 2 * pass->prv->tasks.count) {
        const size_t dropped = pass->open.count / 2;
        for (size_t i = 0; i < dropped; i++) {
            dperf_builder_release_id(&pass->out, pass->open.items[i].id);
        }
        pass->open.count -= dropped;
        memmove(pass->open.items, pass->open.items + dropped, pass->open.count * sizeof *pass->open.items);
    }
    const uint32_t id = dperf_builder_take_id(&pass->out);
    DPERF_PUSH(pass->open, {id, earliest_end});
    pass->waits_apart = pass->waits_apart && !pass->after_receives;
    pass->after_receives = false;
    return id;
}

/* Gives the event one end of a message, and a request if it does not block. */
static void attach(second_pass *pass, dperf_event *event, const dperf_prv_item *end)
{
    const bool blocks = dperf_calls[event->call].mode == DPERF_CALL_BLOCKING;
    if (end->kind == DPERF_PRV_SEND) {
        event->send = end->message;
        event->flags |= pass->task->concurrent ? DPERF_CONCURRENT : 0U;
        event->created = blocks ? DPERF_NO_ID : keep_open(pass, end->message.bytes < ALWAYS_EAGER_BYTES ? 0 : end->end);
        return;
    }
    event->receive = end->message;
    if (!blocks) {
        event->created = dperf_builder_take_id(&pass->out);
        DPERF_RESERVE(pass->matched, (size_t)event->created + 1);
        pass->matched.items[event->created] = end->message;
        dperf_heap_push(&pass->receives, (dperf_keyed){end->end, event->created, event->created});
    }
}

static bool has_receive_by(const second_pass *pass, uint64_t time)
{
    return pass->receives.count > 0 && pass->receives.items[0].major <= time;
}

static void complete_receives(second_pass *pass, uint64_t time, size_t most)
{
    while (pass->completed.count < most && has_receive_by(pass, time)) {
        const uint32_t id = (uint32_t)dperf_heap_pop(&pass->receives).value;
        DPERF_PUSH(pass->completed, {.id = id, .matched = pass->matched.items[id]});
    }
}

static void complete_others(second_pass *pass, uint64_t time, size_t most)
{
    size_t kept = 0;
    DPERF_EACH (request, pass->open) {
        if (pass->completed.count < most && request->earliest_end <= time) {
            DPERF_PUSH(pass->completed, dperf_blank_request(request->id));
            pass->prv->counts[DPERF_PRV_GUESSED_WAIT]++;
        } else {
            pass->open.items[kept++] = *request;
        }
    }
    pass->open.count = kept;
}

static void add_completion(second_pass *pass, dperf_call call, uint64_t call_ns)
{
    dperf_event event = dperf_blank_event(call);
    event.requests = pass->completed.items;
    event.request_count = (uint32_t)pass->completed.count;
    dperf_builder_add(&pass->out, &event, call_ns);
    DPERF_EACH (request, pass->completed) {
        dperf_builder_release_id(&pass->out, request->id);
    }
    pass->completed.count = 0;
}

/* Makes up waits for the receives that completed before `time` outside any. */
static void wait_for_strays(second_pass *pass, uint64_t time)
{
    while (time > 0 && has_receive_by(pass, time - 1)) {
        const uint64_t arrival = pass->receives.items[0].major;
        compute_until(pass, arrival);
        complete_receives(pass, arrival, SIZE_MAX);
        add_completion(pass, DPERF_MPI_Waitall, 0);
    }
}

static void add_end_alone(second_pass *pass, const dperf_prv_item *end)
{
    dperf_event event = event_on_world(end->kind == DPERF_PRV_SEND ? DPERF_MPI_Isend : DPERF_MPI_Irecv);
    attach(pass, &event, end);
    dperf_builder_add(&pass->out, &event, 0);
}

/* Makes up calls for the ends of messages before `time`. */
static void add_strays(second_pass *pass, uint64_t time)
{
    size_t count = 0;
    for (; count < pass->ends.count && pass->ends.items[count].begin < time; count++) {
        const dperf_prv_item *const end = &pass->ends.items[count];
        wait_for_strays(pass, end->begin);
        compute_until(pass, end->begin);
        add_end_alone(pass, end);
        pass->prv->counts[DPERF_PRV_NO_CALL] += !pass->task->concurrent;
    }
    if (count) {
        pass->ends.count -= count;
        memmove(pass->ends.items, pass->ends.items + count, pass->ends.count * sizeof *pass->ends.items);
    }
    wait_for_strays(pass, time);
}

/* Gives the event the first end of that kind that is over by `time`, if there is one. */
static bool take_end(second_pass *pass, dperf_event *event, dperf_prv_item_kind kind, uint64_t time)
{
    DPERF_EACH (end, pass->ends) {
        if (end->kind == kind && end->end <= time) {
            attach(pass, event, end);
            pass->ends.count--;
            memmove(end, end + 1, (pass->ends.count - (size_t)(end - pass->ends.items)) * sizeof *end);
            return true;
        }
    }
    return false;
}

/* Starts the messages within a call that is not a send or a receive itself. One that begins as the call ends may
 * belong to the next call. */
static void start_ends_within(second_pass *pass, const dperf_prv_item *call)
{
    const dperf_call_kind kind = dperf_calls[call->call].kind;
    size_t kept = 0;
    DPERF_EACH (end, pass->ends) {
        const bool is_post = end->kind == DPERF_PRV_POST;
        if (end->begin < call->end || (kind == DPERF_KIND_START && (is_post || call->begin == call->end)) ||
            (kind == DPERF_KIND_WAIT && is_post && end->end == call->end)) {
            add_end_alone(pass, end);
        } else {
            pass->ends.items[kept++] = *end;
        }
    }
    pass->ends.count = kept;
}

static void add_point_to_point(second_pass *pass, const dperf_prv_item *call, uint64_t call_ns)
{
    const dperf_call_info *const info = &dperf_calls[call->call];
    const bool blocks = info->mode == DPERF_CALL_BLOCKING;
    dperf_event event = event_on_world(call->call);
    const bool sends = info->kind != DPERF_KIND_RECEIVE && take_end(pass, &event, DPERF_PRV_SEND, UINT64_MAX);
    const bool receives =
        info->kind != DPERF_KIND_SEND && take_end(pass, &event, DPERF_PRV_POST, blocks ? call->end : UINT64_MAX);
    if (!sends && !receives) {
        if (pass->task->concurrent) {
            return; /* another thread's call ended meanwhile, and its message has a call already */
        }
        pass->prv->counts[DPERF_PRV_NO_MESSAGE]++;
        event.created = blocks ? DPERF_NO_ID : keep_open(pass, 0);
    }
    dperf_builder_add(&pass->out, &event, call_ns);
}

static void add_wait(second_pass *pass, const dperf_prv_item *item, uint64_t call_ns)
{
    const dperf_call call = item->call;
    const bool is_single =
        call == DPERF_MPI_Wait || call == DPERF_MPI_Waitany || call == DPERF_MPI_Test || call == DPERF_MPI_Testany;
    const size_t most = is_single ? 1 : SIZE_MAX;
    complete_receives(pass, item->end, most);
    const bool receives = pass->completed.count > 0;
    if (dperf_calls[call].trait == DPERF_TRAIT_POLL && !receives) {
        pass->prv->counts[DPERF_PRV_IDLE_POLL]++;
        return;
    }
    const bool takes_all = call == DPERF_MPI_Waitall || call == DPERF_MPI_Testall;
    if (!receives || (takes_all && !pass->waits_apart)) {
        complete_others(pass, item->end, most);
    }
    pass->waits_apart = pass->waits_apart || (pass->after_receives && !receives);
    pass->after_receives = receives && takes_all;
    add_completion(pass, call, call_ns);
}

static uint32_t comm_id(const second_pass *pass, uint32_t comm)
{
    return pass->prv->comms.items[comm].is_world ? DPERF_COMM_WORLD : FIRST_COMM_ID + comm;
}

static void add_collective(second_pass *pass, const dperf_prv_item *item, uint64_t call_ns)
{
    dperf_event event = dperf_blank_event(item->call);
    event.comm = comm_id(pass, item->comm);
    dperf_prv_describe_collective(pass->prv, item, &pass->lists, &event);
    dperf_request_ref request;
    if (dperf_calls[item->call].mode == DPERF_CALL_NONBLOCKING) {
        request = dperf_blank_request(keep_open(pass, item->collective.last_entry));
        if (dperf_event_kind(&event) == DPERF_KIND_COMM_CREATE) {
            event.requests = &request;
            event.request_count = 1;
        } else {
            event.created = request.id;
        }
    }
    dperf_builder_add(&pass->out, &event, call_ns);
}

static void add_other_call(second_pass *pass, const dperf_prv_item *item, uint64_t call_ns)
{
    const dperf_call_info *const info = &dperf_calls[item->call];
    dperf_event event = dperf_blank_event(item->call);
    switch (info->kind) {
    case DPERF_KIND_WAIT:
        add_wait(pass, item, call_ns);
        return;
    case DPERF_KIND_REQUEST_FREE:
        if (pass->open.count) {
            DPERF_PUSH(pass->completed, dperf_blank_request(pass->open.items[--pass->open.count].id));
        }
        add_completion(pass, item->call, call_ns);
        return;
    case DPERF_KIND_PROBE: /* the receive that follows does the waiting */
        if (info->trait == DPERF_TRAIT_POLL) {
            pass->prv->counts[DPERF_PRV_IDLE_POLL]++;
            return;
        }
        break;
    case DPERF_KIND_INIT:
    case DPERF_KIND_SEND: /* a persistent one, whose starts have the messages */
    case DPERF_KIND_RECEIVE:
        return;
    case DPERF_KIND_MARK:
    case DPERF_KIND_START:
    case DPERF_KIND_CANCEL:
    case DPERF_KIND_COMM_FREE:
    case DPERF_KIND_IO:
    case DPERF_KIND_UNMODELLED:
        break;
    default: /* the trace lacks its arguments, so it keeps its time */
        event.flags = DPERF_FOREIGN;
    }
    dperf_builder_add(&pass->out, &event, call_ns);
}

static void add_call(second_pass *pass, const dperf_prv_item *call)
{
    const dperf_call_info *const info = &dperf_calls[call->call];
    const uint64_t call_ns = call->on_master ? call->end - call->begin : 0;
    add_strays(pass, call->begin);
    compute_until(pass, call->on_master ? call->begin : call->end);
    pass->clock = call->end > pass->clock ? call->end : pass->clock;
    if (info->kind >= DPERF_KIND_SEND && info->kind <= DPERF_KIND_SENDRECV && info->mode != DPERF_CALL_PERSISTENT) {
        add_point_to_point(pass, call, call_ns);
        return;
    }
    start_ends_within(pass, call);
    if (call->kind == DPERF_PRV_COLLECTIVE) {
        add_collective(pass, call, call_ns);
    } else {
        add_other_call(pass, call, call_ns);
    }
}

static void add_item(second_pass *pass, const dperf_sorted *sorted)
{
    dperf_prv_item item;
    memcpy(&item, sorted->data, sorted->size);
    if (item.kind == DPERF_PRV_PAUSE) {
        add_strays(pass, item.begin);
        compute_until(pass, item.begin);
        pass->clock = item.end > pass->clock ? item.end : pass->clock;
    } else if (item.kind == DPERF_PRV_SEND || item.kind == DPERF_PRV_POST) {
        DPERF_PUSH(pass->ends, item);
    } else {
        add_call(pass, &item);
    }
}

/* The trace does not say which call made a communicator, so each is made at the start, at no cost. */
static void declare_comms(second_pass *pass)
{
    DPERF_EACH (index, pass->task->comms) {
        const dperf_prv_comm *const comm = &pass->prv->comms.items[*index];
        dperf_event event = dperf_blank_event(DPERF_MPI_Comm_create);
        event.comm = DPERF_COMM_SELF;
        event.created = comm_id(pass, *index);
        event.members = comm->members.items;
        event.member_count = (uint32_t)comm->members.count;
        dperf_builder_add(&pass->out, &event, 0);
    }
}

static char *name_at(const dperf_strings *names, uint64_t number)
{
    return number - 1 < names->count ? dperf_copy_string(names->items[number - 1]) : NULL;
}

static second_pass start_rank(dperf_prv *prv, uint32_t rank)
{
    const dperf_prv_task *const task = &prv->tasks.items[rank];
    second_pass pass = {.prv = prv,
                        .task = task,
                        .clock = task->has_init ? task->init_end : task->first_time,
                        .stop = task->has_finalize ? task->finalize_begin : task->last_time};
    dperf_builder_start_rank(&prv->builder, &pass.out, rank, (task->has_init ? task->before_ns : 0) + task->after_ns);
    pass.out.info = (dperf_rank_info){.host = name_at(&prv->node_names, task->node),
                                      .cpu_model = name_at(&prv->cpu_models, task->cpu_model),
                                      .core_flops = (double)task->core_flops,
                                      .threads = (uint32_t)task->threads,
                                      .node = task->unplaced ? 0 : task->node};
    prv->counts[DPERF_PRV_CUT_RANK] += !task->has_init || !task->has_finalize;
    prv->counts[DPERF_PRV_THREADED] += task->threads > 1;
    declare_comms(&pass);
    return pass;
}

static void end_rank(second_pass *pass)
{
    add_strays(pass, UINT64_MAX);
    compute_until(pass, pass->stop);
    dperf_builder_end_rank(&pass->prv->builder, &pass->out);
    free(pass->ends.items);
    free(pass->receives.items);
    free(pass->matched.items);
    free(pass->open.items);
    free(pass->completed.items);
    free(pass->lists.shares.items);
    free(pass->lists.sizes.items);
}

void dperf_prv_build_ranks(dperf_prv *prv)
{
    const dperf_sorted *item = dperf_sorter_next(prv->items);
    for (uint32_t rank = 0; rank < prv->tasks.count; rank++) {
        second_pass pass = start_rank(prv, rank);
        for (; item && item->major >> DPERF_PRV_LINE_BITS == rank; item = dperf_sorter_next(prv->items)) {
            add_item(&pass, item);
        }
        end_rank(&pass);
    }
}
