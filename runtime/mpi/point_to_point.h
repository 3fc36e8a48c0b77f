/* Describing messages between two ranks, and one-sided calls. */
#ifndef DPERF_RUNTIME_MPI_POINT_TO_POINT_H
#define DPERF_RUNTIME_MPI_POINT_TO_POINT_H

#include "runtime/mpi/handles.h"

void dperf_describe_send(dperf_frame *frame, MPI_Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm);
/* Before the call is passed on, and without its turn: see dperf_frame_announce_send. */
void dperf_announce_send(dperf_frame *frame, MPI_Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm);

void dperf_describe_posted_receive(dperf_frame *frame, MPI_Count count, MPI_Datatype type, int from, int tag,
                                   MPI_Comm comm);
/* A partitioned send or receive, as the nonblocking one that it stands for. */
void dperf_describe_partitioned(dperf_frame *frame, MPI_Count count, MPI_Datatype type, int partner, int tag,
                                MPI_Comm comm);
/* A blocking receive. */
void dperf_describe_receive(dperf_frame *frame, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                            const MPI_Status *status);
/* What that or a probe found. */
void dperf_describe_arrival(dperf_frame *frame, int from, int tag, MPI_Comm comm, const MPI_Status *status);

/* Makes the frame a poll for anything of its call's sort, and returns `succeeded`. */
bool dperf_describe_poll(dperf_frame *frame, bool succeeded);

/* A matched probe, once described, keeps what it found for the receive that takes the message. */
void dperf_keep_message(const dperf_frame *frame, MPI_Message message);
void dperf_describe_matched_receive(dperf_frame *frame, MPI_Message message, MPI_Datatype type);

/* The bytes that go to the target's window, and those that come back. */
void dperf_describe_access(dperf_frame *frame, MPI_Win window, int target, uint64_t out_bytes, uint64_t back_bytes);
/* Any other call on a window. `target` is MPI_ANY_SOURCE where it names none. */
void dperf_describe_window_sync(dperf_frame *frame, MPI_Win window, int target, uint32_t flags);

#endif
