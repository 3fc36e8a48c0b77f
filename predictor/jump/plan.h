/* What the two halves of jumps.h share: plan.c picks the windows and times them, and settle.c prices the rest. */
#ifndef DPERF_PREDICTOR_JUMP_PLAN_H
#define DPERF_PREDICTOR_JUMP_PLAN_H

#include "predictor/jump/jumps.h"
#include "predictor/jump/loops.h"

enum {
    DPERF_WINDOW_ROUNDS = 5
};

typedef struct {
    uint64_t first_round;
    double peak_compute; /* sum over its rounds of the longest compute on any rank, in seconds on the platform */
    double end;          /* when the last rank left it */
} dperf_window;

/* One rank in a sampled loop. */
typedef struct {
    double jumped_compute;
    dperf_jump_mark first; /* before the first window */
    dperf_jump_mark last;  /* after the last */
} dperf_passage;

typedef struct {
    dperf_common_loop loop;
    uint64_t jumped_rounds;
    double jumped_peak_compute;
    dperf_window *windows;
    dperf_passage *passages; /* for each rank */
} dperf_sampled_loop;

struct dperf_jumps {
    uint32_t ranks;
    uint32_t windows; /* in each loop */
    DPERF_ARRAY(dperf_sampled_loop) loops;
    uint64_t *stops_passed; /* by each rank; a loop has one before its windows and one after each */
};

#endif
