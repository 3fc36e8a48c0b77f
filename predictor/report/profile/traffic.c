#include "predictor/report/profile/traffic.h"

dperf_traffic_meter dperf_traffic_meter_new(uint32_t rank, uint32_t ranks)
{
    return (dperf_traffic_meter){.rank = (int32_t)rank, .ranks = ranks};
}

void dperf_traffic_meter_free(dperf_traffic_meter *meter)
{
    dperf_map_free(&meter->slot_of_comm);
    dperf_map_free(&meter->slot_of_request);
    free(meter->comms.items);
    free(meter->requests.items);
    free(meter->last.hops.items);
}

static dperf_peers peers_of(const dperf_traffic_meter *meter, uint32_t comm)
{
    if (comm == DPERF_COMM_WORLD) {
        return (dperf_peers){NULL, meter->ranks};
    }
    if (comm == DPERF_COMM_SELF) {
        return (dperf_peers){&meter->rank, 1};
    }
    const uint32_t *const slot = dperf_map_find(&meter->slot_of_comm, comm);
    return slot ? meter->comms.items[*slot] : (dperf_peers){0};
}

static void set_peers(dperf_traffic_meter *meter, uint32_t comm, dperf_peers peers)
{
    const uint32_t slot = dperf_map_intern(&meter->slot_of_comm, comm, (uint32_t)meter->comms.count);
    if (slot == meter->comms.count) {
        DPERF_PUSH(meter->comms, {0});
    }
    meter->comms.items[slot] = peers;
}

static void create_comm(dperf_traffic_meter *meter, const dperf_event *event)
{
    const uint32_t local = event->root > 0 && (uint32_t)event->root < event->member_count ? (uint32_t)event->root : 0;
    if (event->member_count > 0) {
        set_peers(meter, event->created, (dperf_peers){event->members + local, event->member_count - local});
    }
}

static int32_t world_rank(const dperf_traffic_meter *meter, uint32_t comm, int32_t peer)
{
    const dperf_peers peers = peers_of(meter, comm);
    const int32_t rank = (uint32_t)peer >= peers.count ? DPERF_NO_RANK : peers.ranks ? peers.ranks[peer] : peer;
    return (uint32_t)rank < meter->ranks ? rank : DPERF_NO_RANK;
}

static dperf_posting *posting_of(dperf_traffic_meter *meter, uint32_t request)
{
    const uint32_t slot = dperf_map_intern(&meter->slot_of_request, request, (uint32_t)meter->requests.count);
    if (slot == meter->requests.count) {
        DPERF_PUSH(meter->requests, {.kind = DPERF_KIND_UNMODELLED});
    }
    return &meter->requests.items[slot];
}

static void add_hop(dperf_traffic_meter *meter, int32_t from, int32_t to, uint64_t bytes)
{
    if (from != DPERF_NO_RANK && to != DPERF_NO_RANK) {
        DPERF_PUSH(meter->last.hops, {(uint32_t)from, (uint32_t)to, bytes});
    }
}

static void count_message(dperf_traffic_meter *meter, const dperf_event *event, dperf_call_kind kind)
{
    dperf_traffic *const traffic = &meter->last;
    const dperf_call_mode mode = dperf_calls[event->call].mode;
    const bool sends = kind != DPERF_KIND_RECEIVE && kind != DPERF_KIND_GET;
    const bool reads_window = kind == DPERF_KIND_GET || kind == DPERF_KIND_FETCH;
    const dperf_side *const side = sends ? &event->send : &event->receive;
    traffic->partner = world_rank(meter, event->comm, side->rank);
    traffic->size = side->bytes;
    traffic->names_message = sends && mode != DPERF_CALL_PERSISTENT;
    traffic->received = mode == DPERF_CALL_BLOCKING || reads_window ? event->receive.bytes : 0;
    if (traffic->names_message) {
        add_hop(meter, meter->rank, traffic->partner, side->bytes);
    }
    if (reads_window) {
        add_hop(meter, traffic->partner, meter->rank, event->receive.bytes);
    }
}

static void count_collective(dperf_traffic_meter *meter, const dperf_event *event, dperf_call_kind kind)
{
    dperf_traffic *const traffic = &meter->last;
    const bool hears_from_each =
        kind == DPERF_KIND_GATHER || kind == DPERF_KIND_ALLGATHER || kind == DPERF_KIND_ALLTOALL;
    const bool comes_from_root = kind == DPERF_KIND_BCAST || kind == DPERF_KIND_SCATTER;
    traffic->partner = world_rank(meter, event->comm, event->root);
    traffic->names_message = kind != DPERF_KIND_BARRIER;
    traffic->size = event->send_size_count ? traffic->sent : event->send.bytes;
    traffic->size = comes_from_root && traffic->size == 0 ? event->receive.bytes : traffic->size;
    traffic->received = event->receive.bytes * (hears_from_each ? peers_of(meter, event->comm).count : 1);
    for (uint32_t i = 0; i < event->receive_size_count; i++) {
        traffic->received += event->receive_sizes[i];
    }
}

static void count_start(dperf_traffic_meter *meter, const dperf_event *event)
{
    for (uint32_t i = 0; i < event->request_count; i++) {
        const dperf_posting posting = *posting_of(meter, event->requests[i].id);
        if (posting.kind == DPERF_KIND_SEND) {
            add_hop(meter, meter->rank, posting.partner, posting.bytes);
            meter->last.names_message = true;
            meter->last.size += posting.bytes;
        }
    }
}

/* An imported trace may not say what arrived; then it is what was posted. */
static void count_wait(dperf_traffic_meter *meter, const dperf_event *event)
{
    for (const dperf_request_ref *done = event->requests; done != event->requests + event->request_count; done++) {
        if (done->matched.rank != DPERF_NO_RANK) {
            meter->last.received += done->matched.bytes;
        } else if (!done->cancelled) {
            const dperf_posting *const posting = posting_of(meter, done->id);
            meter->last.received += posting->kind == DPERF_KIND_RECEIVE ? posting->bytes : 0;
        }
    }
    meter->last.size = meter->last.received;
}

const dperf_traffic *dperf_traffic_of(dperf_traffic_meter *meter, const dperf_event *event)
{
    dperf_traffic *const traffic = &meter->last;
    traffic->hops.count = 0;
    *traffic = (dperf_traffic){.sent = dperf_event_bytes_sent(event), .partner = DPERF_NO_RANK, .hops = traffic->hops};
    const dperf_call_kind kind = dperf_event_kind(event);
    switch (kind) {
    case DPERF_KIND_SEND:
    case DPERF_KIND_RECEIVE:
    case DPERF_KIND_SENDRECV:
    case DPERF_KIND_PUT:
    case DPERF_KIND_GET:
    case DPERF_KIND_FETCH:
        count_message(meter, event, kind);
        break;
    case DPERF_KIND_START:
        count_start(meter, event);
        break;
    case DPERF_KIND_WAIT:
        count_wait(meter, event);
        break;
    case DPERF_KIND_COMM_CREATE:
        create_comm(meter, event);
        return traffic;
    case DPERF_KIND_WIN_CREATE:
        set_peers(meter, event->created, peers_of(meter, event->comm));
        return traffic;
    default:
        if (dperf_kind_is_collective(kind)) {
            count_collective(meter, event, kind);
        }
    }
    if (dperf_calls[event->call].mode != DPERF_CALL_BLOCKING) {
        *posting_of(meter, event->created) = (dperf_posting){kind, traffic->partner, traffic->size};
    }
    return traffic;
}
