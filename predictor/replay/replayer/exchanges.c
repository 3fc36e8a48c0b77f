#include "predictor/replay/replayer/exchanges.h"

typedef struct {
    bool sends;
    bool receives;
} directions;

static int32_t tag_of(const dperf_event *event)
{
    return DPERF_TAG_COLLECTIVE - (event->send.tag & INT16_MAX);
}

/* What passes between this rank and one of its peers. */
static directions directions_to(const dperf_event *event, const dperf_replay_comm *comm, uint32_t peer)
{
    const bool inter = dperf_comm_is_inter(comm);
    const bool is_root = event->root == (inter ? DPERF_ROOT_HERE : (int32_t)comm->self);
    const bool peer_is_root = event->root == (int32_t)peer;
    switch (dperf_event_kind(event)) {
    case DPERF_KIND_BCAST:
    case DPERF_KIND_SCATTER:
        return (directions){is_root, peer_is_root};
    case DPERF_KIND_REDUCE:
    case DPERF_KIND_GATHER:
        return (directions){peer_is_root, is_root};
    default:
        return (directions){true, true};
    }
}

static uint64_t bytes_for(const dperf_event *event, const dperf_replay_comm *comm, uint32_t peer)
{
    /* Its sizes are those of the local group's shares, and the remote group splits the same total. */
    if (dperf_comm_is_inter(comm) && dperf_event_kind(event) == DPERF_KIND_REDUCE_SCATTER) {
        return dperf_event_bytes_sent(event) / comm->peer_count;
    }
    return peer < event->send_size_count ? event->send_sizes[peer] : event->send.bytes;
}

static void start_with_neighbours(dperf_rank *rank, const dperf_replay_comm *comm, dperf_transfers *started)
{
    const dperf_event *const event = &rank->step->event;
    if ((uint64_t)event->receive_size_count + event->send_size_count != event->member_count) {
        dperf_rank_fail(rank, "does not have a size for each neighbour");
    }
    for (uint32_t i = 0; i < event->member_count; i++) {
        if (event->members[i] == DPERF_NO_RANK) {
            continue;
        }
        const dperf_address neighbour = dperf_comm_address(rank, comm, event->members[i], tag_of(event));
        if (i < event->receive_size_count) {
            dperf_start_receive(rank, neighbour, started);
        } else {
            dperf_start_send(rank, neighbour, event->send_sizes[i - event->receive_size_count], DPERF_TRAIT_NONE,
                             started);
        }
    }
}

void dperf_start_exchange(dperf_rank *rank, const dperf_replay_comm *comm, dperf_transfers *started)
{
    const dperf_event *const event = &rank->step->event;
    if (dperf_event_kind(event) == DPERF_KIND_NEIGHBOR) {
        start_with_neighbours(rank, comm, started);
        return;
    }
    for (uint32_t peer = 0; peer < comm->peer_count; peer++) {
        const dperf_address address = dperf_comm_address(rank, comm, (int32_t)peer, tag_of(event));
        const directions with_peer = address.partner == rank->id ? (directions){0} : directions_to(event, comm, peer);
        if (with_peer.receives) {
            dperf_start_receive(rank, address, started);
        }
        if (with_peer.sends) {
            dperf_start_send(rank, address, bytes_for(event, comm, peer), DPERF_TRAIT_NONE, started);
        }
    }
}
