/* The argument lists that common/trace/events/calls.def names, each with what is done before the call and after its
 * success. COUNT and OFFSET are the types of counts and displacements, which are wider in a large-count call. */
#ifndef DPERF_RUNTIME_MPI_FORMS_H
#define DPERF_RUNTIME_MPI_FORMS_H

#include "runtime/mpi/collectives.h"
#include "runtime/mpi/point_to_point.h"
#include "runtime/mpi/wrapper.h"

// clang-format off

/* Written by hand, in lifetime.c and marks.c. */
#define FORM_special(row, COUNT, OFFSET)

#define FORM_opaque(row, COUNT, OFFSET) LOOSE_WRAPPER(row, dperf_word, ())

#define FORM_bare(row, COUNT, OFFSET) UNCHECKED_WRAPPER(row, (void), (), (), ())

/* Point to point */

#define NEED_STATUS MPI_Status own_status; status = status == MPI_STATUS_IGNORE ? &own_status : status
#define ANNOUNCE_SEND if (dperf_calls_may_overlap) { dperf_announce_send(frame, count, type, to, tag, comm); }

#define FORM_send(row, COUNT, OFFSET) WRAPPER(row, \
    (const void *data, COUNT count, MPI_Datatype type, int to, int tag, MPI_Comm comm), \
    (data, count, type, to, tag, comm), (ANNOUNCE_SEND), (dperf_describe_send(frame, count, type, to, tag, comm)))
#define FORM_recv(row, COUNT, OFFSET) WRAPPER(row, \
    (void *data, COUNT count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status), \
    (data, count, type, from, tag, comm, status), (NEED_STATUS), \
    (dperf_describe_receive(frame, type, from, tag, comm, status)))
#define FORM_irecv(row, COUNT, OFFSET) WRAPPER(row, \
    (void *data, COUNT count, MPI_Datatype type, int from, int tag, MPI_Comm comm), \
    (data, count, type, from, tag, comm), (), (dperf_describe_posted_receive(frame, count, type, from, tag, comm)))
#define FORM_sendrecv(row, COUNT, OFFSET) WRAPPER(row, \
    (const void *data, COUNT count, MPI_Datatype type, int to, int tag, void *in, COUNT in_count, \
     MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status), \
    (data, count, type, to, tag, in, in_count, in_type, from, in_tag, comm, status), (NEED_STATUS; ANNOUNCE_SEND), \
    (dperf_describe_send(frame, count, type, to, tag, comm); \
     dperf_describe_receive(frame, in_type, from, in_tag, comm, status)))
#define FORM_sendrecv_replace(row, COUNT, OFFSET) WRAPPER(row, \
    (void *data, COUNT count, MPI_Datatype type, int to, int tag, int from, int in_tag, MPI_Comm comm, \
     MPI_Status *status), \
    (data, count, type, to, tag, from, in_tag, comm, status), (NEED_STATUS; ANNOUNCE_SEND), \
    (dperf_describe_send(frame, count, type, to, tag, comm); \
     dperf_describe_receive(frame, type, from, in_tag, comm, status)))

#define DESCRIBE_ISENDRECV(in_count, in_type) \
    frame->step.event.call = DPERF_MPI_Irecv; \
    dperf_describe_posted_receive(frame, in_count, in_type, from, in_tag, comm); \
    const uint32_t id = dperf_describe_new_request(frame, request); \
    dperf_frame_split(frame, DPERF_MPI_Isend); \
    dperf_describe_send(frame, count, type, to, tag, comm); \
    dperf_describe_companion(frame, id)
#define FORM_isendrecv(row, COUNT, OFFSET) UNCHECKED_WRAPPER(row, \
    (const void *data, COUNT count, MPI_Datatype type, int to, int tag, void *in, COUNT in_count, \
     MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Request *request), \
    (data, count, type, to, tag, in, in_count, in_type, from, in_tag, comm, request), (), \
    (DESCRIBE_ISENDRECV(in_count, in_type)))
#define FORM_isendrecv_replace(row, COUNT, OFFSET) UNCHECKED_WRAPPER(row, \
    (void *data, COUNT count, MPI_Datatype type, int to, int tag, int from, int in_tag, MPI_Comm comm, \
     MPI_Request *request), \
    (data, count, type, to, tag, from, in_tag, comm, request), (), (DESCRIBE_ISENDRECV(count, type)))

#define FORM_partitioned(row, COUNT, OFFSET) UNCHECKED_WRAPPER(row, \
    (void *data, int partitions, MPI_Count count, MPI_Datatype type, int partner, int tag, MPI_Comm comm, \
     MPI_Info info, MPI_Request *request), \
    (data, partitions, count, type, partner, tag, comm, info, request), (), \
    (dperf_describe_partitioned(frame, partitions * count, type, partner, tag, comm); \
     dperf_describe_new_partitions(frame, request, partitions)))
#define FORM_pready(row, COUNT, OFFSET) UNCHECKED_WRAPPER(row, \
    (int partition, MPI_Request handle), (partition, handle), (), (dperf_describe_ready(frame, handle, 1)))
#define FORM_pready_range(row, COUNT, OFFSET) UNCHECKED_WRAPPER(row, \
    (int low, int high, MPI_Request handle), (low, high, handle), (), \
    (dperf_describe_ready(frame, handle, high - low + 1)))
#define FORM_pready_list(row, COUNT, OFFSET) UNCHECKED_WRAPPER(row, \
    (int count, const int *list, MPI_Request handle), (count, list, handle), (), \
    (dperf_describe_ready(frame, handle, count)))
#define FORM_parrived(row, COUNT, OFFSET) UNCHECKED_WRAPPER(row, \
    (MPI_Request handle, int partition, int *flag), (handle, partition, flag), (), \
    (dperf_describe_all_complete(frame, &(dperf_wait_list){1, &handle, &handle, NULL}, *flag)))
#define FORM_iflush(row, COUNT, OFFSET) LOOSE_WRAPPER(row, dperf_word, \
    (frame->step.event.call = DPERF_MPI_Isend; frame->step.event.comm = DPERF_COMM_SELF))

#define FORM_probe(row, COUNT, OFFSET) WRAPPER(row, \
    (int from, int tag, MPI_Comm comm, MPI_Status *status), (from, tag, comm, status), (NEED_STATUS), \
    (dperf_describe_arrival(frame, from, tag, comm, status)))
#define FORM_iprobe(row, COUNT, OFFSET) WRAPPER(row, \
    (int from, int tag, MPI_Comm comm, int *flag, MPI_Status *status), (from, tag, comm, flag, status), (NEED_STATUS), \
    (if (dperf_describe_poll(frame, *flag)) { dperf_describe_arrival(frame, from, tag, comm, status); }))
#define FORM_mprobe(row, COUNT, OFFSET) WRAPPER(row, \
    (int from, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status), \
    (from, tag, comm, message, status), (NEED_STATUS), \
    (dperf_describe_arrival(frame, from, tag, comm, status); dperf_keep_message(frame, *message)))
#define FORM_improbe(row, COUNT, OFFSET) WRAPPER(row, \
    (int from, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status), \
    (from, tag, comm, flag, message, status), (NEED_STATUS), \
    (if (dperf_describe_poll(frame, *flag)) { \
         dperf_describe_arrival(frame, from, tag, comm, status); dperf_keep_message(frame, *message); }))
#define FORM_mrecv(row, COUNT, OFFSET) WRAPPER(row, \
    (void *data, COUNT count, MPI_Datatype type, MPI_Message *message, MPI_Status *status), \
    (data, count, type, message, status), (MPI_Message given = message ? *message : MPI_MESSAGE_NULL), \
    (dperf_describe_matched_receive(frame, given, type)))
#define FORM_imrecv(row, COUNT, OFFSET) WRAPPER(row, \
    (void *data, COUNT count, MPI_Datatype type, MPI_Message *message), \
    (data, count, type, message), (MPI_Message given = message ? *message : MPI_MESSAGE_NULL), \
    (dperf_describe_matched_receive(frame, given, type)))

/* Requests */

#define WAIT_LIST(count, requests, status_count) \
    const dperf_wait_list list = dperf_wait_list_of(count, requests, status_count, &statuses)

#define FORM_start(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Request *place), (place), (), (dperf_describe_start(frame, 1, place)))
#define FORM_startall(row, COUNT, OFFSET) WRAPPER(row, \
    (int count, MPI_Request *places), (count, places), (), (dperf_describe_start(frame, count, places)))
#define FORM_cancel(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Request *place), (place), (), (dperf_describe_cancel(frame, place)))
#define FORM_request_free(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Request *place), (place), (const dperf_last_look look = dperf_look_before_free(frame, place)), \
    (dperf_describe_request_free(frame, &look, place)))
#define FORM_wait(row, COUNT, OFFSET) WAIT_WRAPPER(row, \
    (MPI_Request *place, MPI_Status *statuses), (place, statuses), \
    (WAIT_LIST(1, place, 1)), (dperf_describe_all_complete(frame, &list, true)))
#define FORM_test(row, COUNT, OFFSET) WAIT_WRAPPER(row, \
    (MPI_Request *place, int *flag, MPI_Status *statuses), (place, flag, statuses), \
    (WAIT_LIST(1, place, 1)), (dperf_describe_all_complete(frame, &list, *flag)))
#define FORM_get_status(row, COUNT, OFFSET) WAIT_WRAPPER(row, \
    (MPI_Request handle, int *flag, MPI_Status *statuses), (handle, flag, statuses), \
    (WAIT_LIST(1, &handle, 1)), (dperf_describe_all_complete(frame, &list, *flag)))
#define FORM_get_status_all(row, COUNT, OFFSET) UNCHECKED_WRAPPER(row, \
    (int count, const MPI_Request *places, int *flag, MPI_Status *statuses), (count, places, flag, statuses), \
    (WAIT_LIST(count, places, count)), (dperf_describe_all_complete(frame, &list, *flag)))
#define FORM_get_status_any(row, COUNT, OFFSET) UNCHECKED_WRAPPER(row, \
    (int count, const MPI_Request *places, int *index, int *flag, MPI_Status *statuses), \
    (count, places, index, flag, statuses), \
    (WAIT_LIST(count, places, 1)), (dperf_describe_some_complete(frame, &list, *flag != 0, index)))
#define FORM_get_status_some(row, COUNT, OFFSET) UNCHECKED_WRAPPER(row, \
    (int count, const MPI_Request *places, int *done, int *indices, MPI_Status *statuses), \
    (count, places, done, indices, statuses), \
    (WAIT_LIST(count, places, count)), (dperf_describe_some_complete(frame, &list, *done, indices)))
#define FORM_waitall(row, COUNT, OFFSET) WAIT_WRAPPER(row, \
    (int count, MPI_Request *places, MPI_Status *statuses), (count, places, statuses), \
    (WAIT_LIST(count, places, count)), (dperf_describe_all_complete(frame, &list, true)))
#define FORM_testall(row, COUNT, OFFSET) WAIT_WRAPPER(row, \
    (int count, MPI_Request *places, int *flag, MPI_Status *statuses), (count, places, flag, statuses), \
    (WAIT_LIST(count, places, count)), (dperf_describe_all_complete(frame, &list, *flag)))
#define FORM_waitany(row, COUNT, OFFSET) WAIT_WRAPPER(row, \
    (int count, MPI_Request *places, int *index, MPI_Status *statuses), (count, places, index, statuses), \
    (WAIT_LIST(count, places, 1)), (dperf_describe_some_complete(frame, &list, 1, index)))
#define FORM_testany(row, COUNT, OFFSET) WAIT_WRAPPER(row, \
    (int count, MPI_Request *places, int *index, int *flag, MPI_Status *statuses), \
    (count, places, index, flag, statuses), \
    (WAIT_LIST(count, places, 1)), (dperf_describe_some_complete(frame, &list, *flag != 0, index)))
#define FORM_waitsome(row, COUNT, OFFSET) WAIT_WRAPPER(row, \
    (int count, MPI_Request *places, int *done, int *indices, MPI_Status *statuses), \
    (count, places, done, indices, statuses), \
    (WAIT_LIST(count, places, count)), (dperf_describe_some_complete(frame, &list, *done, indices)))

/* Collectives. A side is given in one of three ways: a block for all ranks, counts by rank, or types by rank too. */

#define BLOCK_PARAMETERS(side, COUNT, OFFSET) void *side, COUNT side##_count, MPI_Datatype side##_type
#define BLOCK_ARGUMENTS(side) side, side##_count, side##_type
#define BLOCK_BUFFER(side) &(dperf_buffer){side, side##_count, .type = side##_type}

#define COUNT_LIST(list) \
    .counts = _Generic(list, const int *: list, default: NULL), \
    .large_counts = _Generic(list, const int *: NULL, default: list)

#define VECTOR_PARAMETERS(side, COUNT, OFFSET) \
    void *side, const COUNT *side##_counts, const OFFSET *side##_offsets, MPI_Datatype side##_type
#define VECTOR_ARGUMENTS(side) side, side##_counts, side##_offsets, side##_type
#define VECTOR_BUFFER(side) &(dperf_buffer){side, COUNT_LIST(side##_counts), .type = side##_type}

#define MIXED_PARAMETERS(side, COUNT, OFFSET) \
    void *side, const COUNT *side##_counts, const OFFSET *side##_offsets, const MPI_Datatype *side##_types
#define MIXED_ARGUMENTS(side) side, side##_counts, side##_offsets, side##_types
#define MIXED_BUFFER(side) &(dperf_buffer){side, COUNT_LIST(side##_counts), .types = side##_types}

#define ROOTED(row, COUNT, OFFSET, OUT, IN) WRAPPER(row, \
    (const OUT##_PARAMETERS(out, COUNT, OFFSET), IN##_PARAMETERS(in, COUNT, OFFSET), int root, MPI_Comm comm), \
    (OUT##_ARGUMENTS(out), IN##_ARGUMENTS(in), root, comm), (), \
    (dperf_describe_collective(frame, comm, root, OUT##_BUFFER(out), IN##_BUFFER(in))))
#define ROOTLESS(row, COUNT, OFFSET, OUT, IN) WRAPPER(row, \
    (const OUT##_PARAMETERS(out, COUNT, OFFSET), IN##_PARAMETERS(in, COUNT, OFFSET), MPI_Comm comm), \
    (OUT##_ARGUMENTS(out), IN##_ARGUMENTS(in), comm), (), \
    (dperf_describe_collective(frame, comm, 0, OUT##_BUFFER(out), IN##_BUFFER(in))))
#define BOTH_SIDES(out, in, ...) &(dperf_buffer){out, __VA_ARGS__}, &(dperf_buffer){in, __VA_ARGS__}

#define FORM_gather(row, COUNT, OFFSET)              ROOTED(row, COUNT, OFFSET, BLOCK, BLOCK)
#define FORM_gatherv(row, COUNT, OFFSET)             ROOTED(row, COUNT, OFFSET, BLOCK, VECTOR)
#define FORM_scatterv(row, COUNT, OFFSET)            ROOTED(row, COUNT, OFFSET, VECTOR, BLOCK)
#define FORM_allgather(row, COUNT, OFFSET)           ROOTLESS(row, COUNT, OFFSET, BLOCK, BLOCK)
#define FORM_allgatherv(row, COUNT, OFFSET)          ROOTLESS(row, COUNT, OFFSET, BLOCK, VECTOR)
#define FORM_alltoallv(row, COUNT, OFFSET)           ROOTLESS(row, COUNT, OFFSET, VECTOR, VECTOR)
#define FORM_alltoallw(row, COUNT, OFFSET)           ROOTLESS(row, COUNT, OFFSET, MIXED, MIXED)
#define FORM_neighbor_alltoallw(row, COUNT, OFFSET)  ROOTLESS(row, COUNT, MPI_Aint, MIXED, MIXED)

#define FORM_barrier(row, COUNT, OFFSET) WRAPPER(row, (MPI_Comm comm), (comm), (), (dperf_frame_comm(frame, comm)))
#define FORM_bcast(row, COUNT, OFFSET) WRAPPER(row, \
    (void *data, COUNT count, MPI_Datatype type, int root, MPI_Comm comm), (data, count, type, root, comm), (), \
    (dperf_describe_collective(frame, comm, root, BOTH_SIDES(data, data, count, .type = type))))
#define FORM_reduce(row, COUNT, OFFSET) WRAPPER(row, \
    (const void *out, void *in, COUNT count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm), \
    (out, in, count, type, op, root, comm), (), \
    (dperf_describe_collective(frame, comm, root, BOTH_SIDES(out, in, count, .type = type))))
#define FORM_allreduce(row, COUNT, OFFSET) WRAPPER(row, \
    (const void *out, void *in, COUNT count, MPI_Datatype type, MPI_Op op, MPI_Comm comm), \
    (out, in, count, type, op, comm), (), \
    (dperf_describe_collective(frame, comm, 0, BOTH_SIDES(out, in, count, .type = type))))
#define FORM_reduce_scatter(row, COUNT, OFFSET) WRAPPER(row, \
    (const void *out, void *in, const COUNT *shares, MPI_Datatype type, MPI_Op op, MPI_Comm comm), \
    (out, in, shares, type, op, comm), (), \
    (dperf_describe_collective(frame, comm, 0, BOTH_SIDES(out, in, COUNT_LIST(shares), .type = type))))

/* Communicators */

#define FORM_new_comm(row, COUNT, OFFSET) LOOSE_WRAPPER(row, MPI_Comm, \
    (dperf_describe_new_comm(frame, first, *(MPI_Comm *)last, *(MPI_Comm *)last)))
#define FORM_comm_from_group(row, COUNT, OFFSET) LOOSE_WRAPPER(row, dperf_word, \
    (dperf_describe_new_comm(frame, MPI_COMM_WORLD, *(MPI_Comm *)last, *(MPI_Comm *)last)))
#define FORM_split_type(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made), (comm, type, key, info, made), (), \
    (dperf_describe_split_by_node(frame, comm, type, key, made)))
#define FORM_idup(row, COUNT, OFFSET) WRAPPER(row, (MPI_Comm comm, MPI_Comm *made), (comm, made), (), \
    (dperf_describe_new_comm(frame, comm, *made, comm)))
#define FORM_idup_with_info(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Comm comm, MPI_Info info, MPI_Comm *made), (comm, info, made), (), \
    (dperf_describe_new_comm(frame, comm, *made, comm)))
#define FORM_free_comm(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Comm *comm), (comm), (MPI_Comm given = comm ? *comm : MPI_COMM_NULL), (dperf_describe_free_comm(frame, given)))

/* One-sided */

#define TARGET_PARAMETERS(COUNT) int target, MPI_Aint offset, COUNT target_count, MPI_Datatype target_type
#define TARGET_ARGUMENTS target, offset, target_count, target_type
#define BYTES(count, type) (target == MPI_PROC_NULL ? 0 : dperf_bytes_of(count, type))

#ifdef DPERF_SMPI
#define COMPARED_VALUE void
#else
#define COMPARED_VALUE const void
#endif

#define FORM_new_win(row, COUNT, OFFSET) WRAPPER(row, \
    (void *base, MPI_Aint size, OFFSET unit, MPI_Info info, MPI_Comm comm, MPI_Win *made), \
    (base, size, unit, info, comm, made), (), (dperf_describe_new_window(frame, comm, *made)))
#define FORM_allocate_win(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Aint size, OFFSET unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *made), \
    (size, unit, info, comm, base, made), (), (dperf_describe_new_window(frame, comm, *made)))
#define FORM_dynamic_win(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Info info, MPI_Comm comm, MPI_Win *made), (info, comm, made), (), \
    (dperf_describe_new_window(frame, comm, *made)))
#define FORM_free_win(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Win *win), (win), (MPI_Win given = win ? *win : MPI_WIN_NULL), (dperf_describe_free_window(frame, given)))
#define FORM_put(row, COUNT, OFFSET) WRAPPER(row, \
    (const void *data, COUNT count, MPI_Datatype type, TARGET_PARAMETERS(COUNT), MPI_Win win), \
    (data, count, type, TARGET_ARGUMENTS, win), (), \
    (dperf_describe_access(frame, win, target, BYTES(count, type), 0); \
     frame->work_before_ns = dperf_pack_ns(frame->step.event.send.bytes, type)))
#define FORM_get(row, COUNT, OFFSET) WRAPPER(row, \
    (void *data, COUNT count, MPI_Datatype type, TARGET_PARAMETERS(COUNT), MPI_Win win), \
    (data, count, type, TARGET_ARGUMENTS, win), (), \
    (dperf_describe_access(frame, win, target, 0, BYTES(target_count, target_type)); \
     frame->work_after_ns += dperf_unpack_ns(frame->step.event.receive.bytes, type)))
#define FORM_accumulate(row, COUNT, OFFSET) WRAPPER(row, \
    (const void *data, COUNT count, MPI_Datatype type, TARGET_PARAMETERS(COUNT), MPI_Op op, MPI_Win win), \
    (data, count, type, TARGET_ARGUMENTS, op, win), (), \
    (dperf_describe_access(frame, win, target, BYTES(count, type), 0); \
     frame->work_before_ns = dperf_pack_ns(frame->step.event.send.bytes, type)))
#define FORM_get_accumulate(row, COUNT, OFFSET) WRAPPER(row, \
    (const void *data, COUNT count, MPI_Datatype type, void *in, COUNT in_count, MPI_Datatype in_type, \
     TARGET_PARAMETERS(COUNT), MPI_Op op, MPI_Win win), \
    (data, count, type, in, in_count, in_type, TARGET_ARGUMENTS, op, win), (), \
    (dperf_describe_access(frame, win, target, BYTES(op == MPI_NO_OP ? 0 : count, type), \
                           BYTES(target_count, target_type))))
#define FORM_fetch_and_op(row, COUNT, OFFSET) WRAPPER(row, \
    (const void *data, void *in, MPI_Datatype type, int target, MPI_Aint offset, MPI_Op op, MPI_Win win), \
    (data, in, type, target, offset, op, win), (), \
    (dperf_describe_access(frame, win, target, BYTES(op != MPI_NO_OP, type), BYTES(1, type))))
#define FORM_compare_and_swap(row, COUNT, OFFSET) WRAPPER(row, \
    (const void *data, COMPARED_VALUE *expected, void *in, MPI_Datatype type, int target, MPI_Aint offset, MPI_Win win), \
    (data, expected, in, type, target, offset, win), (), \
    (dperf_describe_access(frame, win, target, BYTES(2, type), BYTES(1, type))))

#define FORM_win(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Win win), (win), (), (dperf_describe_window_sync(frame, win, MPI_ANY_SOURCE, 0)))
#define FORM_win_assert(row, COUNT, OFFSET) WRAPPER(row, \
    (int promises, MPI_Win win), (promises, win), (), (dperf_describe_window_sync(frame, win, MPI_ANY_SOURCE, 0)))
#define FORM_win_rank(row, COUNT, OFFSET) WRAPPER(row, \
    (int target, MPI_Win win), (target, win), (), (dperf_describe_window_sync(frame, win, target, 0)))
#define FORM_win_lock(row, COUNT, OFFSET) WRAPPER(row, \
    (int lock, int target, int promises, MPI_Win win), (lock, target, promises, win), (), \
    (dperf_describe_window_sync(frame, win, target, lock == MPI_LOCK_EXCLUSIVE ? DPERF_EXCLUSIVE : 0U)))
#define FORM_win_group(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Group group, int promises, MPI_Win win), (group, promises, win), (), \
    (dperf_describe_window_group(frame, win, group)))
#define FORM_win_test(row, COUNT, OFFSET) WRAPPER(row, \
    (MPI_Win win, int *flag), (win, flag), (), \
    (if (dperf_describe_poll(frame, *flag)) { dperf_frame_window(frame, win); }))

// clang-format on

#endif
