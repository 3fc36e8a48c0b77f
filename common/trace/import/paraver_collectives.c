/* Finds the calls that make up each collective of a Paraver trace, and what they moved. */
#include "common/trace/import/paraver.h"

#include <string.h>

static size_t length_of(const dperf_prv_queue *queue)
{
    return queue->calls.count - queue->first;
}

static const dperf_prv_call *head_of(const dperf_prv_comm *comm, size_t member)
{
    return &comm->queues[member].calls.items[comm->queues[member].first];
}

static void pop(dperf_prv_comm *comm, size_t member)
{
    dperf_prv_queue *const queue = &comm->queues[member];
    queue->first++;
    comm->waiting -= length_of(queue) == 0;
    comm->ahead -= length_of(queue) == 1;
    if (queue->first >= length_of(queue)) {
        queue->calls.count -= queue->first;
        memmove(queue->calls.items, queue->calls.items + queue->first, queue->calls.count * sizeof *queue->calls.items);
        queue->first = 0;
    }
}

static void drop(dperf_prv *prv, dperf_prv_comm *comm, size_t member)
{
    const dperf_prv_call *const call = head_of(comm, member);
    dperf_prv_add_pause(prv, (uint32_t)comm->members.items[member], call->begin, call->on_master ? call->end : 0);
    prv->counts[DPERF_PRV_LONE_COLLECTIVE]++;
    pop(comm, member);
}

/* Whether no member can leave before all have entered. */
static bool synchronises(const dperf_call_info *call)
{
    return call->mode == DPERF_CALL_BLOCKING && !dperf_has_root(call->kind) && call->kind != DPERF_KIND_SCAN &&
           call->kind != DPERF_KIND_EXSCAN;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static int32_t find_root(dperf_prv *prv, const dperf_prv_comm *comm, dperf_call_kind kind)
{
    const bool root_sends = dperf_roles_of(kind).from_root;
    size_t busiest = 0;
    uint64_t most = 0;
    for (size_t member = 0; member < comm->members.count; member++) {
        const dperf_prv_call *const call = head_of(comm, member);
        const uint64_t bytes = root_sends ? call->bytes.sent : call->bytes.received;
        if (call->is_root) {
            return (int32_t)member;
        }
        busiest = bytes > most ? member : busiest;
        most = larger(most, bytes);
    }
    prv->counts[DPERF_PRV_NO_ROOT]++;
    return (int32_t)busiest;
}

/* Extrae gives one block on one side and a total on the other. Old releases have nonsense for the total. */
static uint64_t find_block(const dperf_prv_comm *comm, dperf_call_kind kind)
{
    dperf_prv_share most = {0};
    for (size_t member = 0; member < comm->members.count; member++) {
        most.sent = larger(most.sent, head_of(comm, member)->bytes.sent);
        most.received = larger(most.received, head_of(comm, member)->bytes.received);
    }
    switch (kind) {
    case DPERF_KIND_GATHER:
    case DPERF_KIND_ALLGATHER:
    case DPERF_KIND_ALLTOALL:
        return most.sent ? most.sent : most.received / comm->members.count;
    case DPERF_KIND_SCATTER:
    case DPERF_KIND_REDUCE_SCATTER:
        return most.received ? most.received : most.sent / comm->members.count;
    default:
        return larger(most.sent, most.received);
    }
}

/* Turns the first call of each member into an item. */
static void accept(dperf_prv *prv, dperf_prv_comm *comm)
{
    const dperf_call_info *const info = &dperf_calls[head_of(comm, 0)->call];
    const bool is_vector = info->trait == DPERF_TRAIT_VECTOR;
    dperf_prv_item item = {
        .kind = DPERF_PRV_COLLECTIVE,
        .call = head_of(comm, 0)->call,
        .comm = (uint32_t)(comm - prv->comms.items),
        .collective = {.bytes = is_vector ? prv->shares.size : find_block(comm, info->kind),
                       .root = dperf_has_root(info->kind) ? find_root(prv, comm, info->kind) : DPERF_NO_RANK}};
    bool has_sizes = info->kind == DPERF_KIND_BARRIER || info->kind == DPERF_KIND_COMM_CREATE;
    for (size_t member = 0; member < comm->members.count; member++) {
        const dperf_prv_call *const call = head_of(comm, member);
        item.collective.last_entry = larger(item.collective.last_entry, call->begin);
        has_sizes = has_sizes || call->has_sizes;
        if (is_vector) {
            dperf_spill_add(&prv->shares, &call->bytes, sizeof call->bytes);
        }
    }
    prv->counts[DPERF_PRV_NO_SIZES] += !has_sizes;
    prv->counts[DPERF_PRV_SPREAD] += is_vector && info->kind == DPERF_KIND_ALLTOALL;
    for (size_t member = 0; member < comm->members.count; member++) {
        const dperf_prv_call *const call = head_of(comm, member);
        item.begin = call->begin;
        item.end = call->end;
        item.on_master = call->on_master;
        item.collective.self = (uint32_t)member;
        dperf_prv_add_item(prv, (uint32_t)comm->members.items[member], &item, call->line);
        pop(comm, member);
    }
    comm->aligned = comm->aligned || synchronises(info);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* After a cut, a member may begin with a call whose partners were cut away. It shows by ending before a rank that it
 * needs has entered, unless that is only the clocks' doing: so its next call must also fit better. */
static bool is_left_over(const dperf_prv_comm *comm, size_t member, const dperf_prv_call *last_to_enter)
{
    const dperf_prv_call *const call = head_of(comm, member);
    const dperf_call_info *const info = &dperf_calls[call->call];
    const bool from_root = dperf_roles_of(info->kind).from_root;
    const bool needs_it = synchronises(info) || (info->mode == DPERF_CALL_BLOCKING && dperf_has_root(info->kind) &&
                                                 (from_root ? last_to_enter->is_root : call->is_root));
    return needs_it && call->end < last_to_enter->begin && length_of(&comm->queues[member]) > 1 &&
           distance(call[1].end, last_to_enter->end) < distance(call->end, last_to_enter->end);
}

/* Takes the first calls of all members as one collective, or drops those that cannot be part of it. */
static void resolve(dperf_prv *prv, dperf_prv_comm *comm)
{
    const dperf_prv_call *latest = head_of(comm, 0);
    for (size_t member = 1; member < comm->members.count; member++) {
        latest = head_of(comm, member)->begin > latest->begin ? head_of(comm, member) : latest;
    }
    bool dropped = false;
    for (size_t member = 0; member < comm->members.count; member++) {
        if (head_of(comm, member)->call != latest->call || (!comm->aligned && is_left_over(comm, member, latest))) {
            drop(prv, comm, member);
            dropped = true;
        }
    }
    if (dropped) {
        comm->aligned = false;
    } else {
        accept(prv, comm);
    }
}

static void start_using(dperf_prv *prv, dperf_prv_comm *comm, bool from_the_start)
{
    comm->queues = dperf_alloc(comm->members.count, sizeof *comm->queues);
    comm->aligned = from_the_start;
    for (size_t member = 0; !comm->is_world && member < comm->members.count; member++) {
        DPERF_PUSH(prv->tasks.items[comm->members.items[member]].comms, (uint32_t)(comm - prv->comms.items));
    }
}

bool dperf_prv_add_collective(dperf_prv *prv, uint32_t rank, const dperf_prv_call *call)
{
    const uint32_t world = 0;
    const bool is_named = call->has_comm && prv->comm_of_id.count > 0;
    const uint32_t *const index = is_named ? dperf_map_find(&prv->comm_of_id, call->comm_id) : &world;
    const uint32_t *const self = index ? dperf_map_find(&prv->self_in_comm, (uint64_t)*index << 32 | rank) : NULL;
    if (!self) {
        return false;
    }
    prv->counts[DPERF_PRV_NO_COMMUNICATOR] += !is_named;
    dperf_prv_comm *const listed = &prv->comms.items[*index];
    dperf_prv_comm *const comm = listed->is_world ? &prv->comms.items[world] : listed;
    if (!comm->queues) {
        start_using(prv, comm, prv->tasks.items[rank].has_init);
    }
    dperf_prv_queue *const queue = &comm->queues[*self];
    DPERF_PUSH(queue->calls, *call);
    comm->waiting += length_of(queue) == 1;
    comm->ahead += length_of(queue) == 2;
    while ((comm->aligned ? comm->waiting : comm->ahead) == comm->members.count) {
        resolve(prv, comm);
    }
    return true;
}

void dperf_prv_finish_collectives(dperf_prv *prv)
{
    DPERF_EACH (comm, prv->comms) {
        while (comm->queues && comm->waiting == comm->members.count) {
            resolve(prv, comm);
        }
        for (size_t member = 0; comm->queues && member < comm->members.count; member++) {
            while (length_of(&comm->queues[member])) {
                drop(prv, comm, member);
            }
            free(comm->queues[member].calls.items);
        }
        free(comm->queues);
        comm->queues = NULL;
    }
}

/* What one member sends to another, from the sums alone: in proportion to what each receives, if those add up. */
static uint64_t spread(const dperf_prv_lists *lists, dperf_prv_share total, size_t from, size_t to)
{
    const uint64_t sent = lists->shares.items[from].sent;
    if (total.sent != total.received || total.sent == 0) {
        return sent / lists->shares.count;
    }
    return (uint64_t)((long double)sent * lists->shares.items[to].received / total.sent);
}

void dperf_prv_describe_vector(const dperf_prv_lists *lists, uint32_t self, dperf_event *event)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    const uint32_t size = (uint32_t)lists->shares.count;
    const dperf_prv_share *const shares = lists->shares.items;
    dperf_prv_share total = {0};
    DPERF_EACH (share, lists->shares) {
        total = (dperf_prv_share){total.sent + share->sent, total.received + share->received};
    }
    uint64_t *const sent = lists->sizes.items;
    uint64_t *const received = sent + size;
    const bool splits_evenly = kind == DPERF_KIND_REDUCE_SCATTER && total.received != shares[0].sent;
    for (uint32_t peer = 0; peer < size; peer++) {
        sent[peer] = kind == DPERF_KIND_ALLTOALL ? spread(lists, total, self, peer)
                     : splits_evenly             ? (shares[0].sent + size - 1 - peer) / size
                                                 : shares[peer].received;
        received[peer] = kind == DPERF_KIND_ALLTOALL ? spread(lists, total, peer, self) : shares[peer].sent;
    }
    const bool gathers = kind == DPERF_KIND_GATHER || kind == DPERF_KIND_ALLGATHER;
    const bool has_lists = !dperf_has_root(kind) || event->root == (int32_t)self;
    event->send_sizes = sent;
    event->receive_sizes = received;
    event->send_size_count = has_lists && !gathers ? size : 0;
    event->receive_size_count = has_lists && (gathers || kind == DPERF_KIND_ALLTOALL) ? size : 0;
    event->send.bytes = gathers ? received[self] : 0;
    event->receive.bytes = gathers || kind == DPERF_KIND_ALLTOALL ? 0 : sent[self];
}

void dperf_prv_describe_collective(dperf_prv *prv, const dperf_prv_item *item, dperf_prv_lists *lists,
                                   dperf_event *event)
{
    const size_t size = prv->comms.items[item->comm].members.count;
    const dperf_call_info *const info = &dperf_calls[item->call];
    event->root = item->collective.root;
    if (info->trait == DPERF_TRAIT_VECTOR) {
        DPERF_RESERVE(lists->shares, size);
        DPERF_RESERVE(lists->sizes, 2 * size);
        lists->shares.count = size;
        dperf_spill_read(&prv->shares, item->collective.bytes, lists->shares.items, size * sizeof *lists->shares.items);
        dperf_prv_describe_vector(lists, item->collective.self, event);
    } else if (info->kind != DPERF_KIND_BARRIER && info->kind != DPERF_KIND_COMM_CREATE) {
        dperf_set_blocks(event, item->collective.bytes, (uint32_t)size, event->root == (int32_t)item->collective.self);
    }
}
