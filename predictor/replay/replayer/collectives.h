/* Blocking collectives, by SMPI's algorithms. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_COLLECTIVES_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_COLLECTIVES_H

#include "predictor/replay/replayer/communicators.h"

/* Looks through the trace, once before the replay. */
void dperf_collectives_prepare(void);

/* Algorithms that know of nodes exchange real data on their first call, which must come while SMPI moves payloads. */
void dperf_collectives_warm_up(MPI_Comm comm);

/* Whether SMPI has a choice of algorithms for the current step. All members come to the same answer. */
bool dperf_has_algorithm(const dperf_event *event, const dperf_replay_comm *comm);
void dperf_run_algorithm(dperf_rank *rank, dperf_replay_comm *comm);

/* The cost of a call in which the members only agree on something, such as a new communicator or a fence. */
void dperf_synchronise(dperf_rank *rank, dperf_replay_comm *comm);

#endif
