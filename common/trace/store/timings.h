/* The times and counters of a rank while it runs: a series for each channel of each place. */
#ifndef DPERF_COMMON_TRACE_STORE_TIMINGS_H
#define DPERF_COMMON_TRACE_STORE_TIMINGS_H

#include "common/base/bytes.h"
#include "common/base/hash.h"
#include "common/trace/events/event.h"
#include "common/trace/store/clustering/detail.h"
#include "common/trace/store/clustering/summary.h"
#include "common/trace/store/series.h"

/* Values go to `exact` until the rank turns to clustering, and from then on to `summary`. */
typedef struct {
    dperf_summary summary;
    dperf_bytes exact;
    uint64_t exact_count;
    bool is_file_time; /* time off the core or inside a call, which predictions take as it was measured */
} dperf_timing_series;

/* All zero but the first two fields is empty. */
typedef struct {
    uint32_t counter_count;
    bool keep_exact;
    bool has_off_core;
    uint64_t steps;
    uint64_t previous_call;
    dperf_map place_numbers;
    DPERF_ARRAY(dperf_timing_series) series; /* by place, then channel */
} dperf_timings;

/* Returns the step's place. Places are numbered from 0 in the order in which they first appear. */
uint32_t dperf_timings_add(dperf_timings *timings, const dperf_step *step);

/* Adds a place that comes once in each round, as dperf_series_compose describes its compute. */
uint32_t dperf_timings_add_repeated(dperf_timings *timings, const dperf_timing *mean, const float *pattern,
                                    uint32_t period, const dperf_series_level *levels, uint32_t level_count);

/* `skipped_ns` is all the work that the rank left out, beside which its other times matter less. Returns the share of
 * the rank's time that is noise in clustered compute. */
double dperf_timings_encode(const dperf_timings *timings, double skipped_ns, dperf_detail detail, dperf_bytes *encoded);
void dperf_timings_free(dperf_timings *timings);

#endif
