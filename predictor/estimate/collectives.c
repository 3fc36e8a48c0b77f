/* Collective calls. What a nonblocking one delivers is not followed. */
#include "predictor/estimate/world.h"

#include "common/trace/events/roles.h"

#include <string.h>

enum {
    NONE = DPERF_MOST_ARGUMENTS - 1 /* the place of an argument that a call lacks */
};

dperf_contribution *dperf_contribute(const dperf_world_comm *comm)
{
    dperf_meeting *const meeting = &comm->shared->meetings[comm->shared->met % 2];
    meeting->from = meeting->from ? meeting->from : dperf_alloc(comm->shared->members.count, sizeof *meeting->from);
    dperf_contribution *const own = &meeting->from[comm->rank];
    own->cells.count = own->starts.count = 0;
    return own;
}

const dperf_meeting *dperf_meet(dperf_world_rank *rank, const dperf_world_comm *comm, dperf_call which,
                                dperf_conclusion *conclude, const void *context)
{
    dperf_shared_comm *const shared = comm->shared;
    const uint64_t turn = shared->met;
    dperf_meeting *const meeting = &shared->meetings[turn % 2];
    if (meeting->arrived > 0 && meeting->call != which) {
        dperf_walker_fail(&rank->walker, "rank %u calls %s where another calls %s", rank->walker.rank,
                          dperf_call_name(which), dperf_call_name(meeting->call));
    }
    meeting->call = which;
    if (rank->walker.state == DPERF_WALKING && ++meeting->arrived == shared->members.count) {
        if (conclude) {
            conclude(rank, comm, meeting, context);
        }
        meeting->arrived = 0;
        shared->met++;
        DPERF_EACH (member, shared->members) {
            rank->world->ranks[*member].is_blocked = false;
        }
    }
    while (shared->met == turn && dperf_give_way(rank, true)) {
    }
    return rank->walker.state == DPERF_WALKING ? meeting : NULL;
}

/* The places of one side's arguments. With displacements, `count` is an array. */
typedef struct {
    uint8_t pointer;
    uint8_t count;
    uint8_t displacements;
    uint8_t type;
} side_form;

typedef struct {
    dperf_call_kind kind;
    bool is_vector;
    side_form send;
    side_form receive;
    uint8_t operation;
    uint8_t root;
    uint8_t comm;
} form;

static const form forms[] = {{DPERF_KIND_BCAST, false, {0, 1, NONE, 2}, {0, 1, NONE, 2}, NONE, 3, 4},
                             {DPERF_KIND_REDUCE, false, {0, 2, NONE, 3}, {1, 2, NONE, 3}, 4, 5, 6},
                             {DPERF_KIND_ALLREDUCE, false, {0, 2, NONE, 3}, {1, 2, NONE, 3}, 4, NONE, 5},
                             {DPERF_KIND_SCAN, false, {0, 2, NONE, 3}, {1, 2, NONE, 3}, 4, NONE, 5},
                             {DPERF_KIND_EXSCAN, false, {0, 2, NONE, 3}, {1, 2, NONE, 3}, 4, NONE, 5},
                             {DPERF_KIND_REDUCE_SCATTER, false, {0, 2, NONE, 3}, {1, 2, NONE, 3}, 4, NONE, 5},
                             {DPERF_KIND_REDUCE_SCATTER, true, {0, 2, 2, 3}, {1, 2, NONE, 3}, 4, NONE, 5},
                             {DPERF_KIND_GATHER, false, {0, 1, NONE, 2}, {3, 4, NONE, 5}, NONE, 6, 7},
                             {DPERF_KIND_GATHER, true, {0, 1, NONE, 2}, {3, 4, 5, 6}, NONE, 7, 8},
                             {DPERF_KIND_SCATTER, false, {0, 1, NONE, 2}, {3, 4, NONE, 5}, NONE, 6, 7},
                             {DPERF_KIND_SCATTER, true, {0, 1, 2, 3}, {4, 5, NONE, 6}, NONE, 7, 8},
                             {DPERF_KIND_ALLGATHER, false, {0, 1, NONE, 2}, {3, 4, NONE, 5}, NONE, NONE, 6},
                             {DPERF_KIND_ALLGATHER, true, {0, 1, NONE, 2}, {3, 4, 5, 6}, NONE, NONE, 7},
                             {DPERF_KIND_ALLTOALL, false, {0, 1, NONE, 2}, {3, 4, NONE, 5}, NONE, NONE, 6},
                             {DPERF_KIND_ALLTOALL, true, {0, 1, 2, 3}, {4, 5, 6, 7}, NONE, NONE, 8}};

/* One side of a call: one block, or one for each rank. */
typedef struct {
    bool is_used;
    bool is_in_place;
    bool has_many;
    side_form form;
    dperf_world_buffer whole;
} side;

typedef struct {
    dperf_world_rank *rank;
    const dperf_walker_call *call;
    const form *form;
    dperf_world_comm comm;
    int64_t size;
    int64_t root;
    side send;
    side receive;
} collective;

/* Sets `start` to the block's offset in the side's buffer. */
static dperf_world_buffer block_of(const collective *state, const side *from, int64_t member, int64_t *start)
{
    const dperf_value *const arguments = state->call->arguments;
    dperf_world_buffer block = from->whole;
    dperf_value displacement = dperf_known(from->has_many ? member * block.count.integer : 0);
    if (from->form.displacements != NONE) {
        block.count = dperf_load_int(state->rank, &arguments[from->form.count], member);
        displacement = dperf_load_int(state->rank, &arguments[from->form.displacements], member);
    }
    *start = displacement.is_known ? displacement.integer * block.type.extent : INT64_MAX / 2;
    block.pointer = dperf_offset(&block.pointer, displacement.is_known ? *start : 0);
    block.pointer.is_known = block.pointer.is_known && displacement.is_known;
    return block;
}

static side read_side(const collective *state, side_form places, bool is_used, bool has_many)
{
    side result = {is_used,
                   is_used &&
                       dperf_is_header(state->rank, &state->call->arguments[places.pointer], DPERF_HEADER_IN_PLACE),
                   has_many, .form = places};
    if (is_used && !result.is_in_place) {
        result.whole = dperf_buffer_at(state->rank, state->call, places.pointer, places.count, places.type);
    }
    return result;
}

/* The side that is given as MPI_IN_PLACE is the other one, or this rank's block of it. */
static side in_place(const collective *state, const side *other, bool has_many)
{
    side result = *other;
    int64_t start = 0;
    if (!has_many && other->has_many) {
        result = (side){true, .form.displacements = NONE, .whole = block_of(state, other, state->comm.rank, &start)};
    }
    result.is_in_place = true;
    return result;
}

static void read_sides(collective *state)
{
    const form *const places = state->form;
    const dperf_call_kind kind = places->kind;
    const bool is_root = state->root == state->comm.rank;
    const bool sends_many = dperf_roles_of(kind).to_each;
    const bool receives_many = dperf_roles_of(kind).from_each;
    state->send = read_side(state, places->send, dperf_member_sends(kind, is_root), sends_many);
    state->receive = read_side(state, places->receive, dperf_member_receives(kind, is_root), receives_many);
    if (state->send.is_in_place && kind == DPERF_KIND_REDUCE_SCATTER) {
        state->send.whole = state->receive.whole;
    } else if (state->send.is_in_place) {
        state->send = in_place(state, &state->receive, sends_many);
    } else if (state->receive.is_in_place) {
        state->receive = in_place(state, &state->send, receives_many);
    }
    if (kind == DPERF_KIND_REDUCE_SCATTER && places->is_vector) {
        state->receive.whole.count =
            dperf_load_int(state->rank, &state->call->arguments[places->send.count], state->comm.rank);
    }
}

/* Sets the bytes of a side, or returns the list of them, which the caller frees. */
static uint64_t *sizes_of(const collective *state, const side *from, uint64_t *bytes, uint32_t *count)
{
    if (!from->is_used || from->form.displacements == NONE) {
        *bytes = from->is_used ? dperf_buffer_bytes(state->rank, state->call, &from->whole) : 0;
        return NULL;
    }
    uint64_t *const sizes = dperf_alloc((size_t)state->size, sizeof *sizes);
    for (int64_t member = 0, start = 0; member < state->size; member++) {
        const dperf_world_buffer block = block_of(state, from, member, &start);
        sizes[member] = dperf_buffer_bytes(state->rank, state->call, &block);
    }
    *count = (uint32_t)state->size;
    return sizes;
}

static void offer(const collective *state, dperf_contribution *own)
{
    dperf_world_buffer all = state->send.whole;
    if (!state->send.is_used || (state->form->kind == DPERF_KIND_REDUCE_SCATTER && state->form->is_vector)) {
        return;
    }
    if (state->send.has_many && all.type.extent > 0) {
        all.count = dperf_known(0);
        for (int64_t member = 0, start = 0; member < state->size; member++) {
            const dperf_world_buffer block = block_of(state, &state->send, member, &start);
            const int64_t end =
                block.count.is_known && block.pointer.is_known ? start / all.type.extent + block.count.integer : 0;
            all.count.integer = end > all.count.integer ? end : all.count.integer;
            DPERF_PUSH(own->starts, start);
        }
    }
    dperf_pack_buffer(state->rank, &all, &own->cells);
}

static dperf_value combine(const collective *state, const dperf_value *a, const dperf_value *b)
{
    const dperf_value *const operation = &state->call->arguments[state->form->operation];
    const bool is_real = state->send.whole.type.type == DPERF_AS_REAL;
    const bool is_less = is_real ? a->real < b->real : a->integer < b->integer;
    const uint64_t x = (uint64_t)a->integer;
    const uint64_t y = (uint64_t)b->integer;
    const struct {
        dperf_header_constant operation;
        dperf_value result;
    } results[] = {
        {DPERF_HEADER_SUM, is_real ? dperf_known_real(a->real + b->real) : dperf_known((int64_t)(x + y))},
        {DPERF_HEADER_PRODUCT, is_real ? dperf_known_real(a->real * b->real) : dperf_known((int64_t)(x * y))},
        {DPERF_HEADER_MAXIMUM, is_less ? *b : *a},
        {DPERF_HEADER_MINIMUM, is_less ? *a : *b},
        {DPERF_HEADER_LOGICAL_AND, dperf_known(x && y)},
        {DPERF_HEADER_LOGICAL_OR, dperf_known(x || y)},
        {DPERF_HEADER_BITWISE_AND, dperf_known((int64_t)(x & y))},
        {DPERF_HEADER_BITWISE_OR, dperf_known((int64_t)(x | y))}};
    for (size_t i = 0; i < DPERF_COUNT(results) && a->is_known && b->is_known; i++) {
        if (dperf_is_header(state->rank, operation, results[i].operation)) {
            return results[i].result;
        }
    }
    return dperf_derived(a, b);
}

/* Gives each rank's contribution one cell for each element, so that they can be combined. */
static void offer_elements(const collective *state, dperf_contribution *own)
{
    const dperf_world_buffer *const all = &state->send.whole;
    const int64_t count = all->count.integer * (state->send.has_many ? state->size : 1);
    const bool is_followed = own->cells.count > 0 && all->type.type != DPERF_AS_OTHER && all->type.size <= 8;
    own->cells.count = 0;
    for (int64_t i = 0; is_followed && i < count; i++) {
        const dperf_value place = dperf_offset(&all->pointer, i * all->type.size);
        DPERF_PUSH(own->cells, (dperf_memory_cell){
                                   i * all->type.size, (uint32_t)all->type.size, all->type.type, 0,
                                   dperf_load(&state->rank->walker, &place, all->type.type, (uint32_t)all->type.size)});
    }
}

/* Leaves with each rank the result over those up to it. */
static void accumulate(dperf_world_rank *rank, const dperf_world_comm *comm, dperf_meeting *meeting,
                       const void *context)
{
    (void)rank;
    for (size_t member = 1; member < comm->shared->members.count; member++) {
        const dperf_cells *const before = &meeting->from[member - 1].cells;
        dperf_cells *const own = &meeting->from[member].cells;
        own->count = own->count == before->count ? own->count : 0;
        for (size_t i = 0; i < own->count; i++) {
            own->items[i].value = combine(context, &before->items[i].value, &own->items[i].value);
        }
    }
}

static void deliver(const collective *state, const dperf_meeting *meeting)
{
    const dperf_call_kind kind = state->form->kind;
    const int64_t own = state->comm.rank;
    const int64_t first = state->receive.has_many                                ? 0
                          : dperf_roles_of(kind).from_root                       ? state->root
                          : kind == DPERF_KIND_SCAN || kind == DPERF_KIND_EXSCAN ? own - (kind == DPERF_KIND_EXSCAN)
                                                                                 : state->size - 1;
    const dperf_contribution nothing = {0};
    if (state->receive.has_many && state->receive.whole.type.type == DPERF_AS_REAL && !state->form->is_vector) {
        dperf_world_buffer all = state->receive.whole;
        all.count.integer *= state->size;
        dperf_unpack_buffer(state->rank, &all, 0, &nothing.cells);
        return;
    }
    for (int64_t member = first, start = 0; member >= 0 && member < (state->receive.has_many ? state->size : first + 1);
         member++) {
        const dperf_contribution *const source = meeting ? &meeting->from[member] : &nothing;
        const dperf_world_buffer block = block_of(state, &state->receive, member, &start);
        dperf_unpack_buffer(state->rank, &block, source->starts.count ? source->starts.items[own] : 0, &source->cells);
    }
}

static void exchange_values(const collective *state, dperf_call which)
{
    const dperf_meeting *meeting = NULL;
    if (dperf_calls[which].mode == DPERF_CALL_BLOCKING) {
        const bool reduces = state->form->operation != NONE;
        dperf_contribution *const own = dperf_contribute(&state->comm);
        offer(state, own);
        if (reduces) {
            offer_elements(state, own);
        }
        meeting = dperf_meet(state->rank, &state->comm, which, reduces ? accumulate : NULL, state);
    }
    if (state->receive.is_used && state->rank->walker.state == DPERF_WALKING) {
        deliver(state, meeting);
    }
}

static void finish(dperf_world_rank *rank, const dperf_walker_call *call, dperf_event *event, uint32_t comm,
                   dperf_cost_formula bytes)
{
    if (dperf_calls[event->call].mode == DPERF_CALL_NONBLOCKING) {
        event->created = dperf_builder_take_id(&rank->trace);
        dperf_handle_new(rank, DPERF_HANDLE_REQUEST, &call->arguments[comm + 1])->request = (dperf_pending){
            event->created, .is_active = true, .has_message = true, .message.envelope.rank = DPERF_NO_RANK};
    }
    dperf_trace_call(rank, call, event, bytes);
}

static void run(dperf_world_rank *rank, const dperf_walker_call *call, dperf_event *event, const form *places)
{
    collective state = {rank, call, places, dperf_comm_at(rank, call, places->comm), .root = DPERF_NO_RANK};
    state.size = (int64_t)state.comm.shared->members.count;
    if (places->root != NONE) {
        state.root = dperf_needed(rank, call, &call->arguments[places->root], "the root");
        if (state.root < 0 || state.root >= state.size) {
            dperf_walker_fail(&rank->walker, "the root of %s is not in its communicator", call->name);
        }
    }
    read_sides(&state);
    event->comm = state.comm.id;
    event->root = (int32_t)state.root;
    event->flags = state.send.is_in_place || state.receive.is_in_place ? DPERF_IN_PLACE : 0;
    uint64_t *const send_sizes = sizes_of(&state, &state.send, &event->send.bytes, &event->send_size_count);
    uint64_t *const receive_sizes = sizes_of(&state, &state.receive, &event->receive.bytes, &event->receive_size_count);
    event->send_sizes = send_sizes;
    event->receive_sizes = receive_sizes;
    event->fan_out = state.send.is_used && state.send.has_many && !send_sizes ? (uint32_t)state.size : 0;
    exchange_values(&state, event->call);
    dperf_cost_formula bytes = state.send.is_used && !send_sizes ? dperf_bytes_formula(rank, &state.send.whole) : 0;
    if (event->fan_out) {
        const dperf_value size = dperf_size_of(rank, &state.comm);
        bytes = dperf_formula_multiply(rank->walker.study->formulas, bytes,
                                       dperf_formula_of(rank->walker.study->formulas, &size));
    }
    finish(rank, call, event, places->comm, bytes);
    free(send_sizes);
    free(receive_sizes);
}

bool dperf_model_collective(dperf_world_rank *rank, const dperf_walker_call *call, dperf_call which)
{
    const dperf_call_info *const info = &dperf_calls[which];
    dperf_event event = dperf_blank_event(which);
    if (info->mode == DPERF_CALL_PERSISTENT || which == DPERF_MPI_Alltoallw || which == DPERF_MPI_Ialltoallw) {
        return false;
    }
    if (info->kind == DPERF_KIND_BARRIER) {
        const dperf_world_comm comm = dperf_comm_at(rank, call, 0);
        event.comm = comm.id;
        if (info->mode == DPERF_CALL_BLOCKING) {
            dperf_meet(rank, &comm, which, NULL, NULL);
        }
        finish(rank, call, &event, 0, 0);
        return true;
    }
    for (size_t i = 0; i < DPERF_COUNT(forms); i++) {
        if (forms[i].kind == info->kind && forms[i].is_vector == (info->trait == DPERF_TRAIT_VECTOR)) {
            run(rank, call, &event, &forms[i]);
            return true;
        }
    }
    return false;
}
