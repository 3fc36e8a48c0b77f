/* Collectives, by the algorithm that the platform's MPI would choose (predictor/replay/mpi/).
 *
 * Among a few ranks a blocking one is simulated message by message. Any other is priced, once for each size, and takes
 * that time from when the members that it needs have entered. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_COLLECTIVES_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_COLLECTIVES_H

#include "predictor/replay/replayer/meetings.h"

/* A rank's part in a nonblocking collective. All zero is none. */
typedef struct {
    dperf_replay_meeting *meeting;
    bool leaves_early;  /* it only sends a small message */
    double mpi_seconds; /* that the rank had spent inside MPI when it began */
} dperf_collective_part;

/* The current step, which blocks. */
void dperf_run_collective(dperf_rank *rank, dperf_replay_comm *comm);
/* The cost of a call in which the members only agree on something, such as a new communicator or a fence. */
void dperf_synchronise(dperf_rank *rank, dperf_replay_comm *comm);

/* The current step, which does not block. It may have started direct messages, which must be finished first. */
dperf_collective_part dperf_start_collective(dperf_rank *rank, dperf_replay_comm *comm, dperf_transfers *started);
void dperf_finish_collective(dperf_rank *rank, dperf_collective_part *part);

#endif
