/* Runs a rank's steps and accounts for their time. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_STEPS_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_STEPS_H

#include "predictor/replay/replayer/replay.h"

void dperf_replay_steps(dperf_rank *rank);

#endif
