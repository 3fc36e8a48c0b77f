/* One-sided calls. SMPI's windows need payloads, so puts and gets go by wires.h between the two hosts, in which the
 * target's rank takes no part. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_ONE_SIDED_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_ONE_SIDED_H

#include "predictor/replay/replayer/communicators.h"

/* The accesses of one rank to one target through one window, up to some point. All zero is none. */
typedef struct {
    struct dperf_lane *lane;
    uint64_t count;
} dperf_accesses;

void dperf_one_sided_prepare(void);

/* Starts the put, get or fetch of the current step. */
dperf_accesses dperf_start_access(dperf_rank *rank);
void dperf_finish_accesses(dperf_rank *rank, dperf_accesses accesses);
bool dperf_has_accesses_in_flight(const dperf_rank *rank);

/* Any other call on a window. */
void dperf_synchronise_window(dperf_rank *rank);

#endif
