#include "runtime/mpi/collectives.h"

#include "common/trace/events/roles.h"

typedef DPERF_ARRAY(uint64_t) size_list;

/* Of the event being described. */
static size_list send_sizes;
static size_list receive_sizes;

typedef struct {
    dperf_event *event;
    const dperf_comm *comm;
    const dperf_buffer *send;
    const dperf_buffer *receive;
    bool is_vector;
    bool is_root;
    bool is_leaf; /* it gives a block to the root, or gets one from it */
} collective;

static uint64_t block_bytes(const dperf_buffer *buffer, int index)
{
    const MPI_Count count = buffer->counts         ? buffer->counts[index]
                            : buffer->large_counts ? buffer->large_counts[index]
                                                   : buffer->count;
    return count > 0 ? dperf_bytes_of(count, buffer->types ? buffer->types[index] : buffer->type) : 0;
}

static const uint64_t *list_sizes(size_list *list, const dperf_buffer *buffer, int count)
{
    DPERF_RESERVE(*list, (size_t)count);
    for (int index = 0; index < count; index++) {
        list->items[index] = block_bytes(buffer, index);
    }
    return list->items;
}

static void send_to_each(const collective *call, const dperf_buffer *buffer, int count)
{
    if (call->is_vector) {
        call->event->send_sizes = list_sizes(&send_sizes, buffer, count);
        call->event->send_size_count = (uint32_t)count;
    } else {
        call->event->send.bytes = block_bytes(buffer, 0);
        call->event->fan_out = (uint32_t)count;
    }
}

static void receive_from_each(const collective *call, int count)
{
    if (call->is_vector) {
        call->event->receive_sizes = list_sizes(&receive_sizes, call->receive, count);
        call->event->receive_size_count = (uint32_t)count;
    } else {
        call->event->receive.bytes = block_bytes(call->receive, 0);
    }
}

static bool is_in_place(const collective *call, const dperf_buffer *buffer)
{
    const bool in_place = buffer->address == MPI_IN_PLACE; // NOLINT(performance-no-int-to-ptr): MPI's own constant
    call->event->flags |= in_place ? DPERF_IN_PLACE : 0U;
    return in_place;
}

/* The rank's own block on one side, which in place is its block on the other. */
static uint64_t own_bytes(const collective *call, const dperf_buffer *side, const dperf_buffer *other_side)
{
    return is_in_place(call, side) ? block_bytes(other_side, call->comm->rank) : block_bytes(side, 0);
}

static void place_root(collective *call, int root)
{
    const bool is_inter = call->comm->is_inter;
    call->is_root = is_inter ? root == MPI_ROOT : root == call->comm->rank;
    call->is_leaf = !is_inter || (root != MPI_ROOT && root != MPI_PROC_NULL);
    /* In SMPI, MPI_ROOT is 0. */
    call->event->root = is_inter && root == MPI_ROOT ? DPERF_ROOT_HERE : dperf_rank_of(root);
}

static void describe_rooted(const collective *call, dperf_call_kind kind)
{
    dperf_event *const event = call->event;
    switch (kind) {
    case DPERF_KIND_BCAST:
        event->send.bytes = call->is_root ? block_bytes(call->send, 0) : 0;
        event->receive.bytes = call->is_leaf && !call->is_root ? block_bytes(call->receive, 0) : 0;
        break;
    case DPERF_KIND_SCATTER:
        event->receive.bytes = call->is_leaf ? own_bytes(call, call->receive, call->send) : 0;
        if (call->is_root) {
            send_to_each(call, call->send, call->comm->peers);
        }
        break;
    default:
        event->send.bytes = call->is_leaf ? own_bytes(call, call->send, call->receive) : 0;
        if (call->is_root) {
            receive_from_each(call, call->comm->peers);
        }
    }
}

static void describe_neighborhood(collective *call)
{
    const dperf_comm *const comm = call->comm;
    call->is_vector = true;
    send_to_each(call, call->send, (int)comm->destination_count);
    receive_from_each(call, (int)comm->source_count);
    for (uint32_t i = 0; i < comm->source_count; i++) {
        receive_sizes.items[i] = comm->neighbors[i] == DPERF_NO_RANK ? 0 : receive_sizes.items[i];
    }
    for (uint32_t i = 0; i < comm->destination_count; i++) {
        send_sizes.items[i] = comm->neighbors[comm->source_count + i] == DPERF_NO_RANK ? 0 : send_sizes.items[i];
    }
    call->event->members = comm->neighbors;
    call->event->member_count = comm->source_count + comm->destination_count;
    call->event->flags |= comm->is_cartesian ? DPERF_CARTESIAN : 0U;
}

/* The time to pack or unpack one side: a list of sizes, or else so many equal blocks. */
static uint64_t packing_ns(const dperf_buffer *buffer, const uint64_t *sizes, uint32_t size_count, uint64_t block,
                           uint32_t blocks, uint64_t (*cost)(uint64_t bytes, MPI_Datatype type))
{
    uint64_t total_ns = buffer->types ? 0 : blocks * cost(block, buffer->type);
    for (uint32_t i = 0; i < size_count; i++) {
        total_ns += cost(sizes[i], buffer->types ? buffer->types[i] : buffer->type);
    }
    return total_ns;
}

static void charge_packing(dperf_frame *frame, const collective *call, dperf_call_kind kind)
{
    const dperf_event *const event = call->event;
    const bool in_place = event->flags & DPERF_IN_PLACE;
    const bool collects = dperf_roles_of(kind).from_each;
    const dperf_buffer *const out = in_place && kind != DPERF_KIND_SCATTER ? call->receive : call->send;
    const dperf_buffer *const in = in_place && kind == DPERF_KIND_SCATTER ? call->send : call->receive;
    frame->work_before_ns = packing_ns(out, event->send_sizes, event->send_size_count, event->send.bytes,
                                       event->fan_out ? event->fan_out : 1, dperf_pack_ns);
    frame->work_after_ns += packing_ns(in, event->receive_sizes, event->receive_size_count, event->receive.bytes,
                                       collects ? (uint32_t)call->comm->peers : 1, dperf_unpack_ns);
}

void dperf_describe_collective(dperf_frame *frame, MPI_Comm handle, int root, const dperf_buffer *send,
                               const dperf_buffer *receive)
{
    dperf_comm *const comm = dperf_frame_comm(frame, handle);
    if (!comm) {
        return;
    }
    dperf_event *const event = &frame->step.event;
    const dperf_call_info *const info = &dperf_calls[event->call];
    collective call = {event, comm, send, receive, .is_vector = info->trait == DPERF_TRAIT_VECTOR};
    switch (info->kind) {
    case DPERF_KIND_BCAST:
    case DPERF_KIND_REDUCE:
    case DPERF_KIND_GATHER:
    case DPERF_KIND_SCATTER:
        place_root(&call, root);
        describe_rooted(&call, info->kind);
        break;
    case DPERF_KIND_ALLTOALL:
        send_to_each(&call, is_in_place(&call, send) ? receive : send, comm->peers);
        receive_from_each(&call, comm->peers);
        break;
    case DPERF_KIND_REDUCE_SCATTER:
        send_to_each(&call, is_in_place(&call, send) ? receive : send, comm->size);
        event->receive.bytes = block_bytes(receive, comm->rank);
        break;
    case DPERF_KIND_NEIGHBOR:
        dperf_comm_learn_neighbors(comm, handle);
        describe_neighborhood(&call);
        break;
    default: /* each rank gives one block, and gets one or one from each */
        event->send.bytes = own_bytes(&call, send, receive);
        receive_from_each(&call, comm->peers);
    }
    charge_packing(frame, &call, info->kind);
}
