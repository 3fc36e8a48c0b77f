/* A series is the values of one time or counter at one place in the program, in the order in which they came.
 *
 * It is stored exactly, or clustered as
 *
 *     value i = level at i * pattern[i mod period] + outlier at i
 *
 * scaled so that the total is exact. Levels follow drift and phases, the pattern is a sample of the real noise, and
 * outliers are the rare long steps. common/trace/store/clustering/clustering.h chooses them. */
#ifndef DPERF_COMMON_TRACE_STORE_SERIES_H
#define DPERF_COMMON_TRACE_STORE_SERIES_H

#include "common/trace/store/decoding.h"

typedef enum {
    DPERF_SERIES_EXACT,
    DPERF_SERIES_CLUSTERED,
    DPERF_SERIES_FORMS
} dperf_series_form;

/* Levels, the pattern and outliers are stored as square roots, which are finer for small values. */
enum {
    DPERF_MAX_ROOT = 1 << 24
};

typedef struct {
    uint64_t end;
    double level;
    double weight_before;  /* of all earlier values, before scaling */
    double pattern_before; /* the pattern's sum over the same */
} dperf_level;

typedef struct {
    uint64_t index;
    uint64_t sum; /* of the outliers up to this one */
} dperf_outlier;

/* Where every 256th exact value is. */
typedef struct {
    uint64_t offset;
    uint64_t sum;
} dperf_series_mark;

typedef struct {
    uint64_t count;
    uint64_t total;

    const dperf_series_mark *marks; /* NULL when clustered */
    dperf_input values;

    const dperf_level *levels;
    const double *pattern_sums; /* of the first 0 to `period` entries */
    const dperf_outlier *outliers;
    uint32_t period;
    uint32_t outlier_count;
    uint64_t ordinary_total; /* without the outliers */
    double scale;
} dperf_series;

/* `gain` multiplies the pattern's deviations from the level. */
bool dperf_series_decode(dperf_series *series, uint64_t count, double gain, dperf_input *input, dperf_arena *arena);

/* The values before `end`, from the end of the level before, are so many times the mean. */
typedef struct {
    uint64_t end;
    double factor;
} dperf_series_level;

/* The stored form of a series that is made up rather than measured. `period` may be 0. */
void dperf_series_compose(double mean, const float *pattern, uint32_t period, const dperf_series_level *levels,
                          uint32_t level_count, dperf_bytes *encoded);

/* All zero is the start. */
typedef struct {
    uint64_t index;
    uint64_t sum;
    union {
        uint64_t offset;
        uint64_t cycles;
    };
    uint32_t phase;
    uint32_t level;
    uint32_t outlier;
} dperf_series_position;

/* Returns the sum of the next `count` values, which the series must have, and moves past them. */
uint64_t dperf_series_take(const dperf_series *series, dperf_series_position *position, uint64_t count);

#endif
