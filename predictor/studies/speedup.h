/* A scaling study: one program's predicted time over a list of rank counts, and what follows from those times. */
#ifndef DPERF_PREDICTOR_STUDIES_SPEEDUP_H
#define DPERF_PREDICTOR_STUDIES_SPEEDUP_H

#include "predictor/predict.h"

typedef DPERF_ARRAY(uint32_t) dperf_rank_counts;

typedef struct {
    uint32_t ranks;
    bool is_extrapolated;
    char *failure; /* or NULL; the figures are then NAN */
    uint32_t nodes;
    double seconds;
    double low;
    double high;
    dperf_times mean;
    double speedup; /* over the first count. Under weak scaling it is of the work done in a given time. */
    double efficiency;
    dperf_strings warnings;
} dperf_scale_point;

typedef struct {
    const char *program;
    const char *platform;
    bool is_weak;
    double least_efficiency;
    DPERF_ARRAY(dperf_scale_point) points; /* by rising ranks */
    dperf_rank_counts sources;             /* that the extrapolated points come from */
    /* NULL when no point has a time. */
    const dperf_scale_point *base;
    const dperf_scale_point *fastest;
    const dperf_scale_point *last_paying;
    const dperf_scale_point *first_wasteful; /* the one after that, or NULL */
} dperf_scale_study;

void dperf_scale_point_predict(dperf_scale_point *point, const char *trace, const dperf_scenario *scenario);
void dperf_scale_point_fail(dperf_scale_point *point, const char *cause);

/* Sets the speed-ups and the points that stand out. More ranks pay for as long as the efficiency is at least the
 * study's least and, under strong scaling, the time falls. */
void dperf_scale_study_conclude(dperf_scale_study *study);
void dperf_scale_study_free(dperf_scale_study *study);

/* Rank counts up to `most` to extrapolate from, the best first. Programs often need a square, a cube or a power of two,
 * so counts that share what all of the listed ones have come before others. The caller frees the items. */
dperf_rank_counts dperf_source_counts(const dperf_rank_counts *listed, uint32_t most);

#endif
