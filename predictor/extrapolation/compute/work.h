/* How much work each rank has: the iterations of the program's loops, and what one of them costs. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_COMPUTE_WORK_H
#define DPERF_PREDICTOR_EXTRAPOLATION_COMPUTE_WORK_H

#include "predictor/extrapolation/outline/outline.h"

/* A formula that says how unevenly work is split, with its mean over the ranks of each run. */
typedef struct {
    const dperf_expression *formula; /* NULL for work that is the same everywhere */
    double at_aim;                   /* of work that has a curve in place of a formula; otherwise 0 */
    double of_run[DPERF_MOST_RECORDINGS];
} dperf_work;

typedef struct {
    bool is_measured;      /* in some recording */
    dperf_work iterations; /* in a call */
    dperf_curve mean_iterations;
    dperf_curve calls;
    dperf_curve cost; /* of an iteration, in ns */
    /* In the recording that is nearest to the target. */
    double call_ns;
    double bytes_per_ns;
    bool is_weighed;
} dperf_block_model;

typedef DPERF_ARRAY(dperf_block_model) dperf_block_models;

/* One for each block of the catalogue. The caller frees the items. */
dperf_block_models dperf_model_blocks(const dperf_outline *outline, dperf_expressions *pool, dperf_run_set runs,
                                      const dperf_setting *aim);

/* For compute in no known loop: the split of the problem that the sizes of the messages use, or that the ranks' times
 * bear out. It may have no formula. */
dperf_work dperf_find_split(const dperf_outline *outline, dperf_expressions *pool, const dperf_history *times);

/* With the variables of a run and a rank. */
dperf_situation dperf_rank_situation(const dperf_outline *outline, const dperf_setting *setting, uint32_t rank);
/* Of a rank: at least 0. Without a formula it is that at the aim, or else 1. */
double dperf_work_of(const dperf_work *work, const dperf_situation *situation);
/* Sets the means, over the ranks that have the history. */
void dperf_weigh_work(dperf_work *work, const dperf_outline *outline, const dperf_history *history);

#endif
