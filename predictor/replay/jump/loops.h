/* Long loops that all ranks run together, found in the trace's grammar. */
#ifndef DPERF_PREDICTOR_REPLAY_JUMP_LOOPS_H
#define DPERF_PREDICTOR_REPLAY_JUMP_LOOPS_H

#include "common/trace/store/reader.h"

/* One rank's part in a loop. */
typedef struct {
    uint64_t start;  /* the first step of round 0 */
    uint64_t length; /* steps in a round */
} dperf_loop_part;

/* Round i of one rank is meant to go with round i of the others. That is a guess, which the replay must confirm. */
typedef struct {
    uint64_t rounds;
    dperf_loop_part *parts; /* for each rank; the caller frees it */
} dperf_common_loop;

typedef DPERF_ARRAY(dperf_common_loop) dperf_common_loops;

/* Adds the loops of at least `least_rounds`, in order. They do not overlap. */
void dperf_find_common_loops(const dperf_trace *trace, uint64_t least_rounds, dperf_common_loops *loops);

#endif
