#include "common/trace/export/otf2_events.h"

typedef struct {
    OTF2_CollectiveOp operation;
    uint32_t root;
    uint64_t sent;
    uint64_t received;
} collective;

static uint64_t sum(const uint64_t *sizes, uint32_t count)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        total += sizes[i];
    }
    return total;
}

/* Score-P counts bytes as if each rank sent straight to every one that needs its data, itself included. */
static collective describe(const dperf_event *event, uint64_t size, uint64_t own)
{
    const bool is_vector = dperf_calls[event->call].trait == DPERF_TRAIT_VECTOR;
    const uint64_t out = event->send.bytes;
    const uint64_t in = event->receive.bytes;
    const uint64_t all_out = is_vector ? sum(event->send_sizes, event->send_size_count) : size * out;
    const uint64_t all_in = is_vector ? sum(event->receive_sizes, event->receive_size_count) : size * in;
    const uint32_t root = (uint32_t)event->root;
    const uint32_t none = OTF2_UNDEFINED_UINT32;
    switch (dperf_event_kind(event)) {
    case DPERF_KIND_BCAST:
        return (collective){OTF2_COLLECTIVE_OP_BCAST, root, all_out, out + in};
    case DPERF_KIND_REDUCE:
        return (collective){OTF2_COLLECTIVE_OP_REDUCE, root, out, all_in};
    case DPERF_KIND_ALLREDUCE:
        return (collective){OTF2_COLLECTIVE_OP_ALLREDUCE, none, all_out, all_in};
    case DPERF_KIND_SCAN:
        return (collective){OTF2_COLLECTIVE_OP_SCAN, none, (size - own) * out, (own + 1) * out};
    case DPERF_KIND_EXSCAN:
        return (collective){OTF2_COLLECTIVE_OP_EXSCAN, none, (size - own - 1) * out, own * out};
    case DPERF_KIND_GATHER:
        return (collective){is_vector ? OTF2_COLLECTIVE_OP_GATHERV : OTF2_COLLECTIVE_OP_GATHER, root, out, all_in};
    case DPERF_KIND_SCATTER:
        return (collective){is_vector ? OTF2_COLLECTIVE_OP_SCATTERV : OTF2_COLLECTIVE_OP_SCATTER, root, all_out, in};
    case DPERF_KIND_ALLGATHER:
        return (collective){is_vector ? OTF2_COLLECTIVE_OP_ALLGATHERV : OTF2_COLLECTIVE_OP_ALLGATHER, none, size * out,
                            all_in};
    case DPERF_KIND_ALLTOALL:
        return (collective){is_vector ? OTF2_COLLECTIVE_OP_ALLTOALLV : OTF2_COLLECTIVE_OP_ALLTOALL, none, all_out,
                            all_in};
    case DPERF_KIND_REDUCE_SCATTER:
        return (collective){is_vector ? OTF2_COLLECTIVE_OP_REDUCE_SCATTER : OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK,
                            none, all_out, size * in};
    case DPERF_KIND_COMM_CREATE:
        return (collective){OTF2_COLLECTIVE_OP_CREATE_HANDLE, none, 0, 0};
    default:
        return (collective){OTF2_COLLECTIVE_OP_BARRIER, none, 0, 0};
    }
}

static collective describe_call(const dperf_canvas *canvas, const dperf_drawn_call *call, const dperf_event *event)
{
    return describe(event, canvas->comms.items[call->comm - 1].count, call->rank_in_comm);
}

static bool has_collective_record(const dperf_event *event)
{
    return dperf_kind_is_collective(dperf_event_kind(event)) && dperf_event_kind(event) != DPERF_KIND_NEIGHBOR;
}

static dperf_otf2_request *request_of(dperf_otf2_rank *rank, uint32_t id)
{
    const uint32_t index = dperf_map_intern(&rank->request_of_id, id, (uint32_t)rank->requests.count);
    if (index == rank->requests.count) {
        DPERF_PUSH(rank->requests, {0});
    }
    return &rank->requests.items[index];
}

static OTF2_ErrorCode start(dperf_otf2_rank *rank, dperf_otf2_request *request, uint64_t time)
{
    const dperf_event *const event = &request->event;
    const dperf_call_kind kind = dperf_event_kind(event);
    const bool sends = kind == DPERF_KIND_SEND && event->send.rank >= 0;
    const bool receives = kind == DPERF_KIND_RECEIVE && event->receive.rank != DPERF_NO_RANK;
    if (!request->made.comm || !(sends || receives || has_collective_record(event))) {
        return OTF2_SUCCESS;
    }
    request->number = ++rank->transfers;
    if (sends) {
        return OTF2_EvtWriter_MpiIsend(rank->writer, NULL, time, (uint32_t)event->send.rank, request->made.comm - 1,
                                       (uint32_t)event->send.tag, event->send.bytes, request->number);
    }
    return receives ? OTF2_EvtWriter_MpiIrecvRequest(rank->writer, NULL, time, request->number)
                    : OTF2_EvtWriter_NonBlockingCollectiveRequest(rank->writer, NULL, time, request->number);
}

static OTF2_ErrorCode complete(dperf_otf2_rank *rank, const dperf_canvas *canvas, const dperf_request_ref *ending,
                               uint64_t time)
{
    dperf_otf2_request *const request = request_of(rank, ending->id);
    const uint64_t number = request->number;
    const OTF2_CommRef comm = request->made.comm - 1;
    const dperf_side arrival = ending->matched.rank >= 0 ? ending->matched : request->event.receive;
    const dperf_call_kind kind = dperf_event_kind(&request->event);
    request->number = 0;
    if (!number) {
        return OTF2_SUCCESS;
    }
    if (ending->cancelled || (kind == DPERF_KIND_RECEIVE && arrival.rank < 0)) {
        return OTF2_EvtWriter_MpiRequestCancelled(rank->writer, NULL, time, number);
    }
    if (kind == DPERF_KIND_SEND) {
        return OTF2_EvtWriter_MpiIsendComplete(rank->writer, NULL, time, number);
    }
    if (kind == DPERF_KIND_RECEIVE) {
        return OTF2_EvtWriter_MpiIrecv(rank->writer, NULL, time, (uint32_t)arrival.rank, comm, (uint32_t)arrival.tag,
                                       arrival.bytes, number);
    }
    const collective done = describe_call(canvas, &request->made, &request->event);
    return OTF2_EvtWriter_NonBlockingCollectiveComplete(rank->writer, NULL, time, done.operation, comm, done.root,
                                                        done.sent, done.received, number);
}

static bool put_blocking(const dperf_otf2_rank *rank, const dperf_canvas *canvas, const dperf_drawn_call *call)
{
    const dperf_event *const event = &call->step->event;
    const dperf_call_kind kind = dperf_event_kind(event);
    const OTF2_CommRef comm = call->comm - 1;
    if (has_collective_record(event) || kind == DPERF_KIND_COMM_CREATE) {
        const collective done = describe_call(canvas, call, event);
        return !OTF2_EvtWriter_MpiCollectiveBegin(rank->writer, NULL, call->stretch.begin) &&
               !OTF2_EvtWriter_MpiCollectiveEnd(rank->writer, NULL, call->stretch.end, done.operation, comm, done.root,
                                                done.sent, done.received);
    }
    const dperf_side out = event->send;
    const dperf_side in = event->receive;
    return kind < DPERF_KIND_SEND || kind > DPERF_KIND_SENDRECV ||
           ((out.rank < 0 || !OTF2_EvtWriter_MpiSend(rank->writer, NULL, call->stretch.begin, (uint32_t)out.rank, comm,
                                                     (uint32_t)out.tag, out.bytes)) &&
            (in.rank < 0 || !OTF2_EvtWriter_MpiRecv(rank->writer, NULL, call->stretch.end, (uint32_t)in.rank, comm,
                                                    (uint32_t)in.tag, in.bytes)));
}

bool dperf_otf2_put_records(dperf_otf2_rank *rank, const dperf_canvas *canvas, const dperf_drawn_call *call)
{
    const dperf_event *const event = &call->step->event;
    const dperf_call_kind kind = dperf_event_kind(event);
    const dperf_call_mode mode = dperf_calls[event->call].mode;
    if (mode != DPERF_CALL_BLOCKING) {
        const bool lists_request = kind == DPERF_KIND_COMM_CREATE && event->request_count > 0;
        dperf_otf2_request *const request = request_of(rank, lists_request ? event->requests[0].id : event->created);
        *request = (dperf_otf2_request){*call, *event, 0};
        return mode == DPERF_CALL_PERSISTENT || !start(rank, request, call->stretch.begin);
    }
    bool done = !call->comm || put_blocking(rank, canvas, call);
    for (uint32_t i = 0; done && kind != DPERF_KIND_CANCEL && i < event->request_count; i++) {
        done = kind == DPERF_KIND_START ? !start(rank, request_of(rank, event->requests[i].id), call->stretch.begin)
                                        : !complete(rank, canvas, &event->requests[i], call->stretch.end);
    }
    return done;
}
