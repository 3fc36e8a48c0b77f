/* Counts the trips of a loop before it runs, from the variables that move by a fixed step. */
#ifndef DPERF_COMMON_COST_COUNTING_H
#define DPERF_COMMON_COST_COUNTING_H

#include "common/cost/walker.h"

/* One phi of a loop's header. */
typedef struct {
    dperf_value start;
    dperf_value step;
    dperf_value next;     /* after the last iteration that was walked */
    dperf_value recalled; /* for a sampled iteration */
    uint32_t update;      /* the operand that gives that */
    bool is_induction;
    bool is_steady; /* it stands for a variable in memory that the loop has not been seen to change */
} dperf_loop_variable;

typedef struct {
    double trips; /* 0 where they are not known */
    dperf_cost_formula formula;
    uint32_t exit; /* DPERF_NO_INDEX where no test moves toward its bound */
    uint32_t tests;
    dperf_value bound; /* tells with what the trips vary, and why they are not known */
} dperf_trip_count;

/* Works at the walker's innermost level, and leaves the loop's values in the frame undefined. */
dperf_trip_count dperf_count_trips(dperf_walker *walker, const dperf_loop_run *run, dperf_loop_variable *variables,
                                   uint32_t count);

/* Evaluates a value of the loop ahead of its turn, from the header's phis. */
dperf_value dperf_peek(dperf_walker *walker, const dperf_loop_run *run, uint32_t operand);

enum {
    DPERF_SMOOTH_SAMPLES = 6
};

/* Iterations below `count`, and weights with which they give the exact sum of any polynomial of degree below 6. */
void dperf_choose_smooth_samples(double count, double *iterations, double *weights);

#endif
