/* What the parts of jumps.h share: plan.c picks the windows and times them, pricing.c runs the model, and settle.c
 * adds the rounds that were left out to the outcome. */
#ifndef DPERF_PREDICTOR_JUMP_PLAN_H
#define DPERF_PREDICTOR_JUMP_PLAN_H

#include "predictor/jump/jumps.h"
#include "predictor/jump/mean.h"
#include "predictor/jump/model.h"

enum {
    DPERF_WARM_UP_ROUNDS = DPERF_LEARNING_ROUND + 2,
    DPERF_WINDOW_ROUNDS = 4
};

/* Each rank stops once before the first window, and once after each. */
typedef struct {
    dperf_common_loop loop;
    uint64_t jumped_rounds;
    uint64_t *window_starts; /* rounds */
    dperf_round_model *model;
    double *marks;       /* when each rank came to each stop, stop after stop */
    double *transfer;    /* of each rank, over the windows */
    bool hides_transfer; /* one from before the windows was still in progress after them */
} dperf_sampled_loop;

struct dperf_jumps {
    const dperf_trace *trace;
    const dperf_job *job;
    DPERF_ARRAY(dperf_sampled_loop) loops;
    uint64_t *stops_passed; /* by each rank, in all loops */
};

static inline uint64_t dperf_first_step(const dperf_sampled_loop *sampled, uint32_t rank, uint64_t round)
{
    return sampled->loop.parts[rank].start + round * sampled->loop.parts[rank].length;
}

/* The last round is always simulated, since the requests of the one before may reach into it. */
static inline uint64_t dperf_end_of_sampling(const dperf_sampled_loop *sampled)
{
    return sampled->loop.rounds - 1;
}

/* Seconds, by the model. The caller frees the two lists. */
typedef struct {
    double *windows;
    double jumped;
    double error;           /* standard error of that, where not every round was modelled */
    double *jumped_compute; /* of each rank, which is exact */
} dperf_loop_price;

dperf_loop_price dperf_price_loop(const dperf_jumps *jumps, const dperf_sampled_loop *sampled);

#endif
