/* Makes the MPI call of a step. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_CALLS_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_CALLS_H

#include "predictor/replay/replayer/replay.h"

/* Returns true when the call has no model, or a part of it has none, and so keeps its measured time. */
bool dperf_replay_call(dperf_rank *rank);

#endif
