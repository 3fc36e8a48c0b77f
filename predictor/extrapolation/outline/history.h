/* A quantity that no formula gives exactly, such as a time. Its mean follows a curve. Its noise, its imbalance between
 * ranks and its course over the run are borrowed from the nearest recording. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_HISTORY_H
#define DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_HISTORY_H

#include "predictor/extrapolation/formulas/curve.h"
#include "predictor/extrapolation/study.h"

typedef struct {
    double value;
    double progress; /* of the rank's run, from 0 to 1 */
} dperf_past_value;

/* One rank's values, in order. Each turn has `width` of them. */
typedef struct {
    uint32_t rank;
    uint32_t width;
    DPERF_ARRAY(dperf_past_value) values;
} dperf_track;

typedef DPERF_ARRAY(dperf_track) dperf_tracks;

typedef struct {
    bool is_time;
    int64_t unit; /* of which all values are multiples, unless it is a time */
    dperf_tracks runs[DPERF_MOST_RECORDINGS];

    /* Set by dperf_history_aim. */
    dperf_curve curve;
    uint32_t source;        /* the run that lends its values */
    dperf_tracks consensus; /* if it has tracks, they are lent in place of the source's */
    double scale;
    bool has_trend;
    size_t period;
    size_t turns;   /* that `levels` has */
    double *levels; /* what the source's ranks had in common at each turn */
} dperf_history;

/* A run's ranks come in ascending order. */
void dperf_history_add(dperf_history *history, uint32_t run, uint32_t rank, uint32_t width, dperf_past_value value);
void dperf_history_free(dperf_history *history);

dperf_run_set dperf_history_runs(const dperf_history *history);
double dperf_history_sum(const dperf_history *history, uint32_t run);
/* The usual value of each of a run's tracks: its mean, without the first turns and the spikes of a time. The caller
 * frees them. */
double *dperf_history_means(const dperf_history *history, uint32_t run);

typedef struct {
    const dperf_trace_study *study;
    const dperf_setting *setting;
    dperf_run_set runs; /* that may be used; the history has one of them */
    /* Or NULL. The curve is then of the value for a unit of work, and the user multiplies by the work. */
    const double *work_of_run;
    const dperf_precedent *precedents;
    size_t precedent_count;
} dperf_history_target;

/* Prepares values for a setting, and may be repeated. */
void dperf_history_aim(dperf_history *history, const dperf_history_target *target);

/* The source's track of that rank, or of the nearest. */
const dperf_track *dperf_history_track(const dperf_history *history, uint32_t rank);

typedef struct {
    uint64_t turn;
    double progress;
    uint32_t item;
    uint64_t shuffle; /* moves a time's noise to other turns, so that ranks with one track differ; or 0 */
} dperf_history_moment;

double dperf_history_value(const dperf_history *history, const dperf_track *track, dperf_history_moment moment);

#endif
