#include "predictor/report/profile/traffic.h"

#include "common/trace/events/roles.h"

dperf_traffic_meter dperf_traffic_meter_new(uint32_t rank, uint32_t ranks)
{
    return (dperf_traffic_meter){.rank = (int32_t)rank, .ledger = dperf_ledger_new(rank, ranks)};
}

void dperf_traffic_meter_free(dperf_traffic_meter *meter)
{
    dperf_ledger_free(meter->ledger);
    free(meter->last.hops.items);
}

static int32_t world_rank(const dperf_traffic_meter *meter, uint32_t comm, int32_t peer)
{
    return dperf_world_rank_of(dperf_ledger_comm(meter->ledger, comm), peer);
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
    const dperf_roles roles = dperf_roles_of(kind);
    traffic->partner = world_rank(meter, event->comm, event->root);
    traffic->names_message = kind != DPERF_KIND_BARRIER;
    traffic->size = event->send_size_count ? traffic->sent : event->send.bytes;
    traffic->size = roles.from_root && traffic->size == 0 ? event->receive.bytes : traffic->size;
    traffic->received =
        event->receive.bytes * (roles.from_each ? dperf_ledger_comm(meter->ledger, event->comm)->size : 1);
    for (uint32_t i = 0; i < event->receive_size_count; i++) {
        traffic->received += event->receive_sizes[i];
    }
}

static void count_start(dperf_traffic_meter *meter, const dperf_event *event)
{
    for (uint32_t i = 0; i < event->request_count; i++) {
        const dperf_request_origin *const origin = dperf_ledger_request(meter->ledger, event->requests[i].id);
        const dperf_side side = origin->event.send;
        if (dperf_event_kind(&origin->event) == DPERF_KIND_SEND) {
            add_hop(meter, meter->rank, dperf_world_rank_of(&origin->comm, side.rank), side.bytes);
            meter->last.names_message = true;
            meter->last.size += side.bytes;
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
            const dperf_event *const posted = &dperf_ledger_request(meter->ledger, done->id)->event;
            meter->last.received += dperf_event_kind(posted) == DPERF_KIND_RECEIVE ? posted->receive.bytes : 0;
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
    default:
        if (dperf_kind_is_collective(kind)) {
            count_collective(meter, event, kind);
        }
    }
    dperf_ledger_enter(meter->ledger, event);
    return traffic;
}
