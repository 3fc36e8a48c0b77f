/* Runs that differ only in their length, and how the value that sets it turns into steps. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_STEPS_CLOCK_H
#define DPERF_PREDICTOR_EXTRAPOLATION_STEPS_CLOCK_H

#include "predictor/extrapolation/setting.h"
#include "predictor/extrapolation/steps/loops.h"
#include "predictor/extrapolation/steps/trend.h"

typedef struct {
    const char *name; /* of the value: a count of steps, or an end time */
    double target;
    size_t count;                         /* at least 2 */
    double values[DPERF_MOST_RECORDINGS]; /* rising, and at most the target */
    dperf_course *courses[DPERF_MOST_RECORDINGS];
} dperf_ladder;

/* Whether the longer run goes on from the shorter one. If not, the value changes the steps themselves, as a size does.
 */
bool dperf_goes_on(const dperf_course *shorter, const dperf_course *longer, double value_ratio);
/* Adds the sites that the longest run comes to more often than the one before it. */
void dperf_find_growing_sites(const dperf_ladder *ladder, dperf_map *sites);

/* A site whose visits on one rank count the program's steps, or a fixed multiple of them. Those are its ticks. */
typedef struct {
    const dperf_ladder *ladder;
    uint64_t site;
    double granule; /* to a multiple of which the program rounds its value: up, or if negative down; 0 for none */
    double values[DPERF_MOST_RECORDINGS]; /* of each run, so rounded */
    double ticks[DPERF_MOST_RECORDINGS];  /* of each run */
    dperf_trend pace;                     /* ticks for each unit of the value */
    bool is_exact;
} dperf_step_clock;

/* The steadiest among some sites. False if none of them grows. */
bool dperf_choose_clock(const dperf_ladder *ladder, uint32_t rank, const dperf_map *sites, dperf_step_clock *clock);
double dperf_ticks_at(const dperf_step_clock *clock, double value);
/* The value at which a run has so many ticks, within the runs that were made. */
double dperf_value_at_ticks(const dperf_step_clock *clock, double ticks);
/* The relative standard error of the ticks that lie between the longest run and the target. */
double dperf_clock_error(const dperf_step_clock *clock);

/* The ticks before each cut of a loop, from its first. The caller frees them. */
double *dperf_ticks_of_cuts(const dperf_run_loop *loop, uint64_t site);

#endif
