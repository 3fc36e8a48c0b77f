/* The resolution of simulated time.
 *
 * Whenever a flow starts or ends, SimGrid shares the links anew among all flows that touch each other. In a halo
 * exchange those are all, so with each rank a few nanoseconds off the others a step costs the square of the ranks.
 * Events closer than the resolution happen together. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_RESOLUTION_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_RESOLUTION_H

#include "predictor/replay/replayer/tasks.h"

/* For many ranks, makes it a small part of a message's mean time, unless the platform sets it. The ranks must have
 * their hosts. */
void dperf_choose_resolution(void);

/* Lets a rank's compute pass. What is too short for the resolution is carried over, so that nothing is lost. */
void dperf_pass_compute(dperf_rank *rank, double seconds);

#endif
