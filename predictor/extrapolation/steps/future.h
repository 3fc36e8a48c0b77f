/* What a loop would go on to do: how many more turns of each kind, and at what cost. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_STEPS_FUTURE_H
#define DPERF_PREDICTOR_EXTRAPOLATION_STEPS_FUTURE_H

#include "predictor/extrapolation/steps/clock.h"

typedef struct {
    double turns;  /* still to come */
    double error;  /* relative standard error of that */
    double change; /* of its rate while it was seen, if that is still drifting; otherwise 0 */
    bool is_lone;  /* it came once, so late that it may come again */
} dperf_kind_future;

typedef struct {
    const dperf_run_loop *loop;
    double *ticks; /* at each cut */
    double ticks_to_come;
    uint32_t turns;   /* without the last ones if they belong to the program's ending */
    uint32_t settled; /* the turns from here on stand for those to come */
    uint32_t period;  /* after which their kinds come round again, or 0 */
    dperf_kind_future *kinds;
    dperf_trend compute;  /* of the slowest rank, over ticks */
    dperf_law *rank_laws; /* for each rank, where compute grows; otherwise NULL */
    double compute_scale; /* of all turns to come */
    double byte_scale;
} dperf_future;

/* Of a loop that goes no further. It takes `ticks`; with NULL, each turn is one. */
dperf_future dperf_future_of(const dperf_run_loop *loop, double *ticks);
void dperf_future_free(dperf_future *future);

/* Tests every rate for drift, with the same loop in the shorter runs of the clock's ladder. */
void dperf_foresee(dperf_future *future, const dperf_step_clock *clock);
/* Takes the turns of the last so many ticks as they are, for a run too short to test. */
void dperf_repeat_last(dperf_future *future, double window_ticks, double ticks_to_come);

/* By how much a rank's compute between two ticks differs from that in the settled turns. */
double dperf_compute_growth(const dperf_future *future, uint32_t rank, double from, double to);

static inline double dperf_ticks_seen(const dperf_future *future)
{
    return future->ticks[future->turns];
}

#endif
