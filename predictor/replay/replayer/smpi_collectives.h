/* Blocking collectives by SMPI's algorithms, where the platform or the user names one. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_SMPI_COLLECTIVES_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_SMPI_COLLECTIVES_H

#include "predictor/replay/replayer/communicators.h"

/* Looks through the trace, once before the replay. */
void dperf_smpi_collectives_prepare(void);

/* Algorithms that know of nodes exchange real data on their first call, which must come while SMPI moves payloads. */
void dperf_smpi_collectives_warm_up(MPI_Comm comm);

/* Whether such a call is SMPI's to make. All members come to the same answer. */
bool dperf_is_picked(dperf_call call, const dperf_replay_comm *comm);
/* Makes the current step, or a barrier in its place. */
void dperf_run_picked(const dperf_rank *rank, const dperf_replay_comm *comm, bool is_barrier);

#endif
