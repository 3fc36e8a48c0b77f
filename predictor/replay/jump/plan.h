/* What the parts of jumps.h share: plan.c steers the ranks through the windows, windows.c judges what they show,
 * pricing.c runs the model, and settle.c adds the rounds that were left out to the outcome. */
#ifndef DPERF_PREDICTOR_REPLAY_JUMP_PLAN_H
#define DPERF_PREDICTOR_REPLAY_JUMP_PLAN_H

#include "predictor/replay/jump/jumps.h"
#include "predictor/replay/jump/mean.h"
#include "predictor/replay/jump/round.h"

/* Each rank stops once before the first window, and once after each. */
typedef struct {
    double *times; /* when each rank came */
    double front;  /* the latest of them */
    uint32_t arrivals;
} dperf_stop;

typedef struct {
    const dperf_trace *trace;
    const dperf_replay_job *job;
    dperf_common_loop loop;
    dperf_round_model *model;
    bool is_huge;     /* the trace */
    uint32_t warm_up; /* rounds */
    bool is_scant;    /* a round takes so long to simulate that the windows are too few to show their own error */
    uint32_t window_rounds;
    uint32_t most_windows;
    uint64_t places;  /* where a window can be */
    uint64_t stride;  /* between the places of one window and the next */
    uint32_t windows; /* grows until `is_decided` */
    bool is_decided;
    uint32_t sufficient; /* the first windows, if they were found to be enough; otherwise 0 */
    DPERF_ARRAY(dperf_stop) stops;
    double *transfer;    /* of each rank, over the windows */
    bool hides_transfer; /* one from before the windows was still in progress after them */
} dperf_sampled_loop;

typedef struct {
    size_t loop;
    uint32_t stop;
} dperf_next_stop;

struct dperf_jumps {
    DPERF_ARRAY(dperf_sampled_loop) loops;
    dperf_next_stop *next; /* of each rank */
    uint64_t jumped_steps;
    bool is_huge; /* simulating all of the trace would take far longer than its answer is worth */
};

static inline uint64_t dperf_first_step(const dperf_sampled_loop *sampled, uint32_t rank, uint64_t round)
{
    return sampled->loop.parts[rank].start + round * sampled->loop.parts[rank].length;
}

/* The first round of a window. */
static inline uint64_t dperf_window_start(const dperf_sampled_loop *sampled, uint32_t window)
{
    return sampled->warm_up + window * sampled->stride % sampled->places * sampled->window_rounds;
}

/* The rounds from here on are simulated. There is at least one, since requests may reach from a round into the next. */
static inline uint64_t dperf_end_of_sampling(const dperf_sampled_loop *sampled)
{
    return sampled->warm_up + sampled->places * sampled->window_rounds;
}

/* Seconds, by the model. The caller frees the lists. */
typedef struct {
    double seconds;
    double error;    /* standard error of that, where not every round was modelled */
    double *compute; /* of each rank, which is exact */
    double *lead;    /* of each rank over the last, at the end */
} dperf_jump_price;

/* Prices all rounds that a window could cover, in their order. */
dperf_jump_price dperf_price_loop(const dperf_sampled_loop *sampled);
/* Prices the first `count` windows in theirs, and gives each one's seconds in `each`. */
dperf_jump_price dperf_price_windows(const dperf_sampled_loop *sampled, uint32_t count, double *each);
void dperf_price_free(dperf_jump_price *price);

/* What the windows show, in seconds for one window. */
typedef struct {
    double duration;
    double excess; /* of the replay over the model */
    double error;  /* standard error of that; infinite when the loop is not steady */
} dperf_jump_verdict;

/* All ranks must have left the first `count` windows. */
dperf_jump_verdict dperf_judge_windows(const dperf_sampled_loop *sampled, uint32_t count);

#endif
