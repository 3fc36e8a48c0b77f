/* Live requests, and the calls that start, complete, cancel and free them. */
#ifndef DPERF_RUNTIME_MPI_REQUESTS_H
#define DPERF_RUNTIME_MPI_REQUESTS_H

#include "runtime/mpi/plans.h"

/* Gives an id to the request that the frame's call, already described, has put at `place`. The work that the frame has
 * after the call then waits for the request to complete. */
uint32_t dperf_describe_new_request(dperf_frame *frame, const MPI_Request *place);
/* Gives the frame's call an id that ends together with the request `first`. */
void dperf_describe_companion(dperf_frame *frame, uint32_t first);
/* The same as the first, for a call that makes a plan. */
uint32_t dperf_describe_new_plan(dperf_frame *frame, const MPI_Request *place);
void dperf_describe_new_partitions(dperf_frame *frame, const MPI_Request *place, int partitions);

void dperf_describe_start(dperf_frame *frame, int count, const MPI_Request *places);
/* So many more partitions of a send are ready. */
void dperf_describe_ready(dperf_frame *frame, MPI_Request handle, int partitions);
void dperf_describe_cancel(dperf_frame *frame, const MPI_Request *place);

/* What can be learnt of a request only before it is freed. */
typedef struct {
    MPI_Request handle;
    dperf_side message; /* that it moves although it was cancelled, or that its wildcard took */
} dperf_last_look;

dperf_last_look dperf_look_before_free(dperf_frame *frame, const MPI_Request *place);
void dperf_describe_request_free(dperf_frame *frame, const dperf_last_look *look, const MPI_Request *place);

/* Makes the frame a poll that found nothing. */
void dperf_describe_failed_poll(dperf_frame *frame);

/* The requests given to a wait or a test, as they were before MPI overwrote them. */
typedef struct {
    int count;
    const MPI_Request *handles;
    const MPI_Request *places;
    MPI_Status *statuses; /* or NULL */
} dperf_wait_list;

/* Copies the handles. Where the program ignores statuses, it replaces `*statuses` with room for `status_count`. The
 * list holds until the thread's next one, and making it needs no turn. */
dperf_wait_list dperf_wait_list_of(int count, const MPI_Request *places, int status_count, MPI_Status **statuses);

/* All the requests completed, or for a test none did. */
void dperf_describe_all_complete(dperf_frame *frame, const dperf_wait_list *list, bool are_complete);
/* Those at `indices` did. `count` may be MPI_UNDEFINED. */
void dperf_describe_some_complete(dperf_frame *frame, const dperf_wait_list *list, int count, const int *indices);
/* The call returned an error, having freed whichever requests are now null. */
void dperf_describe_failed_wait(dperf_frame *frame, const dperf_wait_list *list);

#endif
