#include "runtime/mpi/point_to_point.h"

#include "runtime/mpi/requests.h"
#include "runtime/recorder/inside.h"

typedef struct {
    MPI_Message handle;
    uint32_t comm;
    dperf_side envelope;
} probed_message;

static DPERF_RANK_LOCAL DPERF_ARRAY(probed_message) probed;

void dperf_describe_send(dperf_frame *frame, MPI_Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    if (dperf_frame_comm(frame, comm)) {
        frame->step.event.send = dperf_side_of(to, tag, count, type);
        frame->work_before_ns = dperf_pack_ns(frame->step.event.send.bytes, type);
    }
}

void dperf_announce_send(dperf_frame *frame, MPI_Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    if (dperf_calls[frame->step.event.call].mode == DPERF_CALL_BLOCKING) {
        dperf_frame_resume(frame);
        dperf_describe_send(frame, count, type, to, tag, comm);
        dperf_frame_announce_send(frame);
    }
}

void dperf_describe_posted_receive(dperf_frame *frame, MPI_Count count, MPI_Datatype type, int from, int tag,
                                   MPI_Comm comm)
{
    if (dperf_frame_comm(frame, comm)) {
        frame->step.event.receive = dperf_side_of(from, tag, count, type);
        frame->work_after_ns += dperf_unpack_ns(frame->step.event.receive.bytes, type);
    }
}

/* These match only each other, so they get tags that programs hardly use. */
void dperf_describe_partitioned(dperf_frame *frame, MPI_Count count, MPI_Datatype type, int partner, int tag,
                                MPI_Comm comm)
{
    const bool sends = frame->step.event.call == DPERF_MPI_Psend_init;
    frame->step.event.call = sends ? DPERF_MPI_Isend : DPERF_MPI_Irecv;
    (sends ? dperf_describe_send : dperf_describe_posted_receive)(frame, count, type, partner, tag ^ 1 << 30, comm);
}

void dperf_describe_receive(dperf_frame *frame, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                            const MPI_Status *status)
{
    dperf_describe_arrival(frame, from, tag, comm, status);
    frame->work_after_ns += dperf_unpack_ns(frame->step.event.receive.bytes, type);
}

void dperf_describe_arrival(dperf_frame *frame, int from, int tag, MPI_Comm comm, const MPI_Status *status)
{
    if (dperf_frame_comm(frame, comm) && from != MPI_PROC_NULL) {
        dperf_event *const event = &frame->step.event;
        event->receive = dperf_side_from_status(status);
        event->flags |= (from == MPI_ANY_SOURCE ? DPERF_ANY_SOURCE : 0U) | (tag == MPI_ANY_TAG ? DPERF_ANY_TAGGED : 0U);
    }
}

bool dperf_describe_poll(dperf_frame *frame, bool succeeded)
{
    frame->subject = frame->step.event.call;
    if (!succeeded) {
        dperf_describe_failed_poll(frame);
    }
    return succeeded;
}

void dperf_keep_message(const dperf_frame *frame, MPI_Message message)
{
    const dperf_event *const event = &frame->step.event;
    if (message != MPI_MESSAGE_NO_PROC && !(event->flags & DPERF_FOREIGN)) {
        DPERF_PUSH(probed, (probed_message){message, event->comm, event->receive});
    }
}

void dperf_describe_matched_receive(dperf_frame *frame, MPI_Message message, MPI_Datatype type)
{
    dperf_event *const event = &frame->step.event;
    if (message == MPI_MESSAGE_NO_PROC) {
        event->comm = DPERF_COMM_SELF;
        return;
    }
    /* Oldest first: another thread may already have been given the same handle anew. */
    for (size_t i = 0; i < probed.count; i++) {
        if (probed.items[i].handle == message) {
            event->comm = probed.items[i].comm;
            event->receive = probed.items[i].envelope;
            frame->work_after_ns += dperf_unpack_ns(event->receive.bytes, type);
            for (probed.count--; i < probed.count; i++) {
                probed.items[i] = probed.items[i + 1];
            }
            return;
        }
    }
    event->flags |= DPERF_FOREIGN;
}

void dperf_describe_access(dperf_frame *frame, MPI_Win window, int target, uint64_t out_bytes, uint64_t back_bytes)
{
    if (!dperf_frame_window(frame, window) || target == MPI_PROC_NULL) {
        return;
    }
    dperf_event *const event = &frame->step.event;
    const dperf_call_kind kind = dperf_event_kind(event);
    if (kind != DPERF_KIND_GET) {
        event->send = (dperf_side){.rank = target, .bytes = out_bytes};
    }
    if (kind != DPERF_KIND_PUT) {
        event->receive = (dperf_side){.rank = target, .bytes = back_bytes};
    }
}

void dperf_describe_window_sync(dperf_frame *frame, MPI_Win window, int target, uint32_t flags)
{
    if (!dperf_frame_window(frame, window)) {
        return;
    }
    dperf_event *const event = &frame->step.event;
    const dperf_call_kind kind = dperf_event_kind(event);
    if (kind == DPERF_KIND_WIN_LOCK || kind == DPERF_KIND_WIN_UNLOCK || kind == DPERF_KIND_WIN_FLUSH) {
        event->send.rank = dperf_rank_of(target);
    }
    event->flags |= flags;
}
