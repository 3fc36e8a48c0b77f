#include "predictor/replay/replayer/calls.h"

#include "predictor/replay/replayer/requests.h"

static bool is_blocking(const dperf_event *event)
{
    return dperf_calls[event->call].mode == DPERF_CALL_BLOCKING;
}

static dperf_address address_of(const dperf_rank *rank, const dperf_side *side)
{
    return dperf_comm_address(rank, dperf_comm_find(rank, rank->step->event.comm), side->rank, side->tag);
}

static void point_to_point(dperf_rank *rank, const dperf_event *event)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    const bool sends = kind != DPERF_KIND_RECEIVE && event->send.rank != DPERF_NO_RANK;
    const bool receives = kind != DPERF_KIND_SEND && event->receive.rank != DPERF_NO_RANK;
    if (!is_blocking(event)) {
        dperf_request_message(rank);
    } else if (kind == DPERF_KIND_SEND && sends && !(event->flags & DPERF_CONCURRENT)) {
        dperf_send(rank, address_of(rank, &event->send), event->send.bytes, dperf_calls[event->call].trait);
    } else {
        dperf_request *const request = dperf_request_open(rank, DPERF_NO_ID);
        const bool abandons_send = event->flags & DPERF_CONCURRENT;
        if (receives && !abandons_send) { /* first, as libraries do */
            dperf_start_receive(rank, address_of(rank, &event->receive), &request->transfers);
        }
        if (sends) {
            dperf_start_send(rank, address_of(rank, &event->send), event->send.bytes, DPERF_TRAIT_NONE,
                             &request->transfers);
        }
        if (abandons_send) {
            dperf_abandon_transfers(rank, &request->transfers);
        }
        if (receives && abandons_send) {
            dperf_start_receive(rank, address_of(rank, &event->receive), &request->transfers);
        }
        dperf_request_complete(rank, request);
    }
}

static void start_collective(dperf_rank *rank, uint32_t request_id)
{
    dperf_request *const request = dperf_request_open(rank, request_id);
    request->collective =
        dperf_start_collective(rank, dperf_comm_find(rank, rank->step->event.comm), &request->transfers);
}

static void create_communicator(dperf_rank *rank, const dperf_event *event)
{
    const bool members_only = dperf_calls[event->call].trait == DPERF_TRAIT_MEMBERS_ONLY;
    /* Imported traces make theirs from MPI_COMM_SELF, whatever the members. */
    const uint64_t birth =
        members_only || event->comm == DPERF_COMM_SELF ? 0 : dperf_comm_next_birth(dperf_comm_find(rank, event->comm));
    if (!is_blocking(event) && event->request_count > 0) {
        start_collective(rank, event->requests[0].id);
    } else if (!members_only) {
        dperf_synchronise(rank, dperf_comm_find(rank, event->comm));
    }
    if (event->created != DPERF_NO_ID) {
        dperf_replay_comm *const created = dperf_comm_create(rank, birth);
        if (members_only) {
            dperf_synchronise(rank, created);
        }
    }
}

static void access_window(dperf_rank *rank, const dperf_event *event)
{
    const dperf_accesses accesses = dperf_start_access(rank);
    if (!is_blocking(event)) {
        dperf_request_open(rank, event->created)->accesses = accesses;
    }
}

bool dperf_replay_call(dperf_rank *rank)
{
    const dperf_event *const event = &rank->step->event;
    if (rank->unseen.count > 0 && dperf_call_blocks(event)) {
        dperf_make_progress(rank);
    }
    switch (dperf_event_kind(event)) {
    case DPERF_KIND_INIT:
    case DPERF_KIND_FINALIZE:
    case DPERF_KIND_MARK:
    case DPERF_KIND_COMM_FREE:
    case DPERF_KIND_CANCEL: /* the request was never posted, if this succeeds */
        break;
    case DPERF_KIND_ABORT:
        dperf_rank_fail(rank, "ends the run");
    case DPERF_KIND_SEND:
    case DPERF_KIND_RECEIVE:
    case DPERF_KIND_SENDRECV:
        point_to_point(rank, event);
        break;
    case DPERF_KIND_PROBE:
        if (event->receive.rank != DPERF_NO_RANK) {
            dperf_probe(rank, address_of(rank, &event->receive));
        }
        break;
    case DPERF_KIND_START:
        dperf_requests_start(rank);
        break;
    case DPERF_KIND_WAIT:
        return dperf_requests_wait(rank) || event->flags & DPERF_FILE_WAIT;
    case DPERF_KIND_REQUEST_FREE:
        dperf_requests_free(rank);
        break;
    case DPERF_KIND_BARRIER:
    case DPERF_KIND_BCAST:
    case DPERF_KIND_REDUCE:
    case DPERF_KIND_ALLREDUCE:
    case DPERF_KIND_SCAN:
    case DPERF_KIND_EXSCAN:
    case DPERF_KIND_GATHER:
    case DPERF_KIND_SCATTER:
    case DPERF_KIND_ALLGATHER:
    case DPERF_KIND_ALLTOALL:
    case DPERF_KIND_REDUCE_SCATTER:
    case DPERF_KIND_NEIGHBOR:
        if (is_blocking(event)) {
            dperf_run_collective(rank, dperf_comm_find(rank, event->comm));
        } else {
            start_collective(rank, event->created);
        }
        break;
    case DPERF_KIND_COMM_CREATE:
        create_communicator(rank, event);
        break;
    case DPERF_KIND_WIN_CREATE:
        dperf_synchronise(rank, dperf_window_create(rank));
        break;
    case DPERF_KIND_PUT:
    case DPERF_KIND_GET:
    case DPERF_KIND_FETCH:
        access_window(rank, event);
        break;
    case DPERF_KIND_WIN_FREE:
    case DPERF_KIND_WIN_FENCE:
    case DPERF_KIND_WIN_POST:
    case DPERF_KIND_WIN_START:
    case DPERF_KIND_WIN_COMPLETE:
    case DPERF_KIND_WIN_WAIT:
    case DPERF_KIND_WIN_LOCK:
    case DPERF_KIND_WIN_UNLOCK:
    case DPERF_KIND_WIN_FLUSH:
        dperf_synchronise_window(rank);
        break;
    case DPERF_KIND_IO:
    case DPERF_KIND_UNMODELLED:
        if (!is_blocking(event) && event->created != DPERF_NO_ID) {
            dperf_request_open(rank, event->created);
        }
        return true;
    }
    return false;
}
