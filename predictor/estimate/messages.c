/* Point-to-point calls and requests. A send never waits here; the replay finds out whether it would. */
#include "predictor/estimate/world.h"

#include <inttypes.h>
#include <string.h>

/* A status keeps the size of its message in the last 8 bytes for Open MPI, and in the first for MPICH. */
static int64_t size_offset(const dperf_world *world)
{
    return world->header[DPERF_HEADER_SOURCE_OFFSET] == 0 ? world->header[DPERF_HEADER_STATUS_BYTES] - 8 : 0;
}

static void fill_status(dperf_world_rank *rank, const dperf_value *statuses, int64_t index, dperf_side side)
{
    const int64_t *const header = rank->world->header;
    const dperf_value status = dperf_offset(statuses, index * header[DPERF_HEADER_STATUS_BYTES]);
    if (statuses->object) {
        const dperf_value place = dperf_offset(&status, size_offset(rank->world));
        const dperf_value bytes = dperf_known((int64_t)side.bytes);
        dperf_store(&rank->walker, &place, DPERF_AS_INTEGER, sizeof(int64_t), &bytes);
        dperf_store_int(rank, &status, header[DPERF_HEADER_SOURCE_OFFSET] / 4,
                        side.rank < 0 ? header[DPERF_HEADER_NO_RANK] : side.rank);
        dperf_store_int(rank, &status, header[DPERF_HEADER_TAG_OFFSET] / 4, side.tag);
    }
}

dperf_value dperf_size_in_status(dperf_world_rank *rank, const dperf_value *status)
{
    const dperf_value place = dperf_offset(status, size_offset(rank->world));
    return dperf_load(&rank->walker, &place, DPERF_AS_INTEGER, sizeof(int64_t));
}

static dperf_side side_at(dperf_world_rank *rank, const dperf_walker_call *call, const dperf_pending *request,
                          uint32_t partner)
{
    const dperf_value *const given = &call->arguments[partner];
    if (dperf_is_header(rank, given, DPERF_HEADER_NO_RANK)) {
        return (dperf_side){.rank = DPERF_NO_RANK};
    }
    const bool is_any = request->receives && dperf_is_header(rank, given, DPERF_HEADER_ANY_RANK);
    const int64_t number = is_any ? 0 : dperf_needed(rank, call, given, "the partner");
    if (number < 0 || number >= (int64_t)request->comm.shared->members.count) {
        dperf_walker_fail(&rank->walker, "rank %u gives %s the partner %" PRId64 ", in a communicator of %zu",
                          rank->walker.rank, call->name, number, request->comm.shared->members.count);
        return (dperf_side){.rank = DPERF_NO_RANK};
    }
    const bool is_any_tag = request->receives && dperf_is_header(rank, given + 1, DPERF_HEADER_ANY_TAG);
    return (dperf_side){is_any ? DPERF_ANY_RANK : (int32_t)number,
                        is_any_tag ? DPERF_ANY_TAG : (int32_t)dperf_needed(rank, call, given + 1, "the tag"),
                        dperf_buffer_bytes(rank, call, &request->buffer)};
}

static dperf_pending request_at(dperf_world_rank *rank, const dperf_walker_call *call, bool sends, uint32_t buffer,
                                uint32_t partner, uint32_t comm)
{
    dperf_pending request = {.comm = dperf_comm_at(rank, call, comm),
                             .sends = sends,
                             .receives = !sends,
                             .buffer = dperf_buffer_at(rank, call, buffer, buffer + 1, buffer + 2)};
    request.side = side_at(rank, call, &request, partner);
    return request;
}

static bool matches(const dperf_pending *request, const dperf_world_message *message)
{
    return request->comm.shared == message->comm &&
           (request->side.rank == DPERF_ANY_RANK || request->side.rank == message->envelope.rank) &&
           (request->side.tag == DPERF_ANY_TAG || request->side.tag == message->envelope.tag);
}

#define REMOVE(array, item)                                                                                            \
    memmove(item, (item) + 1, (size_t)((array).items + --(array).count - (item)) * sizeof *(item))

static void send(dperf_world_rank *rank, const dperf_pending *request)
{
    dperf_world_rank *const receiver = &rank->world->ranks[request->comm.shared->members.items[request->side.rank]];
    dperf_world_message message = {
        request->comm.shared, {request->comm.rank, request->side.tag, request->side.bytes}, {0}};
    dperf_pack_buffer(rank, &request->buffer, &message.cells);
    receiver->is_blocked = false;
    DPERF_EACH (posted, receiver->posted) {
        if (matches(*posted, &message)) {
            (*posted)->message = message;
            (*posted)->has_message = true;
            REMOVE(receiver->posted, posted);
            return;
        }
    }
    DPERF_PUSH(receiver->inbox, message);
}

static dperf_world_message *find_message(const dperf_world_rank *rank, const dperf_pending *request)
{
    DPERF_EACH (message, rank->inbox) {
        if (matches(request, message)) {
            return message;
        }
    }
    return NULL;
}

static void start(dperf_world_rank *rank, dperf_pending *request)
{
    request->is_active = true;
    request->has_message = !request->receives || request->side.rank == DPERF_NO_RANK;
    request->message = (dperf_world_message){.envelope.rank = DPERF_NO_RANK};
    dperf_world_message *const message = request->has_message ? NULL : find_message(rank, request);
    if (rank->walker.state != DPERF_WALKING) {
        request->has_message = true;
    } else if (request->sends && request->side.rank != DPERF_NO_RANK) {
        send(rank, request);
    } else if (message) {
        request->message = *message;
        request->has_message = true;
        REMOVE(rank->inbox, message);
    } else if (!request->has_message) {
        DPERF_PUSH(rank->posted, request);
    }
}

/* Returns what arrived. */
static dperf_side complete(dperf_world_rank *rank, dperf_pending *request)
{
    while (!request->has_message && dperf_give_way(rank, true)) {
    }
    if (request->message.comm) {
        dperf_world_buffer filled = request->buffer;
        const int64_t count = filled.type.size ? (int64_t)request->message.envelope.bytes / filled.type.size : 0;
        filled.count =
            count > 0 && (!filled.count.is_known || count < filled.count.integer) ? dperf_known(count) : filled.count;
        dperf_unpack_buffer(rank, &filled, 0, &request->message.cells);
    }
    free(request->message.cells.items);
    request->message.cells = (dperf_cells){0};
    request->is_active = false;
    return request->message.envelope;
}

static uint32_t wildcards_of(const dperf_pending *request)
{
    return (request->side.rank == DPERF_ANY_RANK ? DPERF_ANY_SOURCE : 0U) |
           (request->side.tag == DPERF_ANY_TAG ? DPERF_ANY_TAGGED : 0U);
}

static void transfer(dperf_world_rank *rank, const dperf_walker_call *call, dperf_event *event, bool sends)
{
    dperf_pending own = request_at(rank, call, sends, 0, 3, 5);
    dperf_pending *request = &own;
    const dperf_call_mode mode = dperf_calls[event->call].mode;
    event->comm = own.comm.id;
    *(sends ? &event->send : &event->receive) = own.side;
    if (mode != DPERF_CALL_BLOCKING) {
        request = &dperf_handle_new(rank, DPERF_HANDLE_REQUEST, &call->arguments[6])->request;
        *request = own;
        request->id = event->created = dperf_builder_take_id(&rank->trace);
        request->is_persistent = mode == DPERF_CALL_PERSISTENT;
    }
    if (!request->is_persistent) {
        start(rank, request);
    }
    if (mode == DPERF_CALL_BLOCKING && !sends) {
        event->flags = wildcards_of(request);
        event->receive = complete(rank, request);
        fill_status(rank, &call->arguments[6], 0, event->receive);
    }
    dperf_trace_call(rank, call, event, sends ? dperf_bytes_formula(rank, &own.buffer) : 0);
}

static void exchange(dperf_world_rank *rank, const dperf_walker_call *call, dperf_event *event)
{
    const bool replaces = event->call == DPERF_MPI_Sendrecv_replace;
    const uint32_t comm = replaces ? 7 : 10;
    dperf_pending out = request_at(rank, call, true, 0, 3, comm);
    dperf_pending in = request_at(rank, call, false, replaces ? 0 : 5, comm - 2, comm);
    start(rank, &out);
    start(rank, &in);
    event->comm = out.comm.id;
    event->flags = wildcards_of(&in);
    event->send = out.side;
    event->receive = complete(rank, &in);
    fill_status(rank, &call->arguments[comm + 1], 0, event->receive);
    dperf_trace_call(rank, call, event, dperf_bytes_formula(rank, &out.buffer));
}

static void probe(dperf_world_rank *rank, const dperf_walker_call *call, dperf_event *event)
{
    const bool polls = event->call == DPERF_MPI_Iprobe;
    dperf_pending request = {.comm = dperf_comm_at(rank, call, 2), .receives = true, .buffer.count = dperf_known(0)};
    request.side = side_at(rank, call, &request, 0);
    while (request.side.rank != DPERF_NO_RANK && !find_message(rank, &request) && dperf_give_way(rank, !polls) &&
           !polls) {
    }
    const dperf_world_message *const message = find_message(rank, &request);
    const bool has_found = message || request.side.rank == DPERF_NO_RANK;
    if (polls) {
        dperf_store_int(rank, &call->arguments[3], 0, has_found);
    }
    if (has_found) {
        event->comm = request.comm.id;
        event->flags = wildcards_of(&request);
        event->receive = message ? message->envelope : request.side;
        fill_status(rank, &call->arguments[3 + polls], 0, event->receive);
        dperf_trace_call(rank, call, event, 0);
    }
}

/* NULL for a null request. */
static dperf_handle *request_in(dperf_world_rank *rank, const dperf_walker_call *call, const dperf_value *array,
                                int64_t index)
{
    const dperf_value handle = dperf_load_handle(rank, array, index);
    dperf_needed(rank, call, &handle, "a request");
    return dperf_handle_of(rank, &handle, DPERF_HANDLE_REQUEST);
}

static void release(dperf_world_rank *rank, dperf_handle *handle, const dperf_value *array, int64_t index)
{
    dperf_builder_release_id(&rank->trace, handle->request.id);
    dperf_store_handle(rank, array, index, rank->world->header[DPERF_HEADER_NO_REQUEST]);
    if (handle->request.has_message || !handle->request.is_active) { /* or else it stays posted */
        dperf_handle_free(handle);
    }
}

/* The places of a completing call's arguments; 0 for one that it lacks. */
typedef struct {
    dperf_call call;
    uint32_t requests; /* 1 where a count comes first */
    uint32_t flag;
    uint32_t index;
    uint32_t statuses;
    uint32_t completed; /* their count */
} wait_form;

static const wait_form wait_forms[] = {{DPERF_MPI_Wait, 0, 0, 0, 1, 0},     {DPERF_MPI_Test, 0, 1, 0, 2, 0},
                                       {DPERF_MPI_Waitall, 1, 0, 0, 2, 0},  {DPERF_MPI_Testall, 1, 2, 0, 3, 0},
                                       {DPERF_MPI_Waitany, 1, 0, 2, 3, 0},  {DPERF_MPI_Testany, 1, 3, 2, 4, 0},
                                       {DPERF_MPI_Waitsome, 1, 0, 3, 4, 2}, {DPERF_MPI_Testsome, 1, 0, 3, 4, 2}};

static bool may_complete(dperf_world_rank *rank, const dperf_walker_call *call, const wait_form *form, int64_t count)
{
    int64_t active = 0;
    int64_t ready = 0;
    for (int64_t i = 0; i < count; i++) {
        const dperf_handle *const handle = request_in(rank, call, &call->arguments[form->requests], i);
        active += handle && handle->request.is_active;
        ready += handle && handle->request.is_active && handle->request.has_message;
    }
    return ready == active || (form->index && ready > 0);
}

static void wait_for(dperf_world_rank *rank, const dperf_walker_call *call, dperf_event *event, const wait_form *form)
{
    const dperf_value *const arguments = call->arguments;
    const bool polls = dperf_calls[event->call].trait == DPERF_TRAIT_POLL;
    const int64_t count = form->requests ? dperf_needed(rank, call, arguments, "the count") : 1;
    while (!may_complete(rank, call, form, count) && dperf_give_way(rank, !polls) && !polls) {
    }
    const bool completes = may_complete(rank, call, form, count);
    DPERF_ARRAY(dperf_request_ref) done = {0};
    if (form->index && !form->completed) {
        dperf_store_int(rank, &arguments[form->index], 0, rank->world->header[DPERF_HEADER_UNDEFINED]);
    }
    for (int64_t i = 0; completes && i < count && !(form->index && !form->completed && done.count); i++) {
        dperf_handle *const handle = request_in(rank, call, &arguments[form->requests], i);
        if (handle && handle->request.is_active && handle->request.has_message) {
            const dperf_side matched = complete(rank, &handle->request);
            fill_status(rank, &arguments[form->statuses], form->index ? (int64_t)done.count : i, matched);
            if (form->index) {
                dperf_store_int(rank, &arguments[form->index], (int64_t)done.count, i);
            }
            DPERF_PUSH(done, (dperf_request_ref){.id = handle->request.id, .matched = matched});
            if (!handle->request.is_persistent) {
                release(rank, handle, &arguments[form->requests], i);
            }
        }
    }
    if (form->flag || form->completed) {
        const int64_t completed =
            completes && !done.count ? rank->world->header[DPERF_HEADER_UNDEFINED] : (int64_t)done.count;
        dperf_store_int(rank, &arguments[form->flag + form->completed], 0, form->flag ? completes : completed);
    }
    event->requests = done.items;
    event->request_count = (uint32_t)done.count;
    if (completes) {
        dperf_trace_call(rank, call, event, 0);
    }
    free(done.items);
}

/* MPI_Start, MPI_Startall and MPI_Request_free. */
static void use_requests(dperf_world_rank *rank, const dperf_walker_call *call, dperf_event *event)
{
    const bool has_count = event->call == DPERF_MPI_Startall;
    const int64_t count = has_count ? dperf_needed(rank, call, call->arguments, "the count") : 1;
    DPERF_ARRAY(dperf_request_ref) used = {0};
    for (int64_t i = 0; i < count; i++) {
        dperf_handle *const handle = request_in(rank, call, &call->arguments[has_count], i);
        if (handle) {
            DPERF_PUSH(used, dperf_blank_request(handle->request.id));
        }
        if (handle && event->call == DPERF_MPI_Request_free) {
            release(rank, handle, call->arguments, 0);
        } else if (handle && !handle->request.is_active) {
            start(rank, &handle->request);
            event->send.bytes += handle->request.sends ? handle->request.side.bytes : 0;
        }
    }
    event->requests = used.items;
    event->request_count = (uint32_t)used.count;
    dperf_trace_call(rank, call, event, 0);
    free(used.items);
}

bool dperf_model_message(dperf_world_rank *rank, const dperf_walker_call *call, dperf_call which)
{
    dperf_event event = dperf_blank_event(which);
    const dperf_call_kind kind = dperf_calls[which].kind;
    for (size_t i = 0; i < DPERF_COUNT(wait_forms); i++) {
        if (wait_forms[i].call == which) {
            wait_for(rank, call, &event, &wait_forms[i]);
            return true;
        }
    }
    if (kind == DPERF_KIND_SEND || which == DPERF_MPI_Recv || which == DPERF_MPI_Irecv ||
        which == DPERF_MPI_Recv_init) {
        transfer(rank, call, &event, kind == DPERF_KIND_SEND);
    } else if (which == DPERF_MPI_Sendrecv || which == DPERF_MPI_Sendrecv_replace) {
        exchange(rank, call, &event);
    } else if (which == DPERF_MPI_Probe || which == DPERF_MPI_Iprobe) {
        probe(rank, call, &event);
    } else if (kind == DPERF_KIND_START || kind == DPERF_KIND_REQUEST_FREE) {
        use_requests(rank, call, &event);
    } else {
        return false;
    }
    return true;
}
