/* Whether the data of a rank will lie in another level of the memory than it did in the recordings. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_COMPUTE_CACHES_H
#define DPERF_PREDICTOR_EXTRAPOLATION_COMPUTE_CACHES_H

#include "predictor/extrapolation/study.h"

/* Work is fitted as if every recording had the memory of the nearest one, since a step from one cache to the next would
 * bend its curve. This sets each recording's `pace`. */
void dperf_level_memory(dperf_trace_study *study);
/* By how much a rank's data at a setting exceeds that of a recording; 1 when the traces do not show it. */
double dperf_memory_factor(const dperf_trace_study *study, dperf_run_set runs, const dperf_recording *from,
                           const dperf_setting *to);

/* In bytes; 0 when the traces do not show it. */
typedef struct {
    double recorded; /* in the recording nearest to the target */
    double target;
} dperf_working_set;

/* From the part of the ranks' memory that changes with the setting, and from their largest buffers. */
dperf_working_set dperf_estimate_working_set(const dperf_trace_study *study);

typedef struct {
    int level; /* 0 for none */
    double bytes;
} dperf_cache;

/* The outermost of this machine's caches that holds the set on one side and not on the other. */
dperf_cache dperf_crossed_cache(const dperf_trace_study *study, dperf_working_set set);

#endif
