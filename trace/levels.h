/* The levels of a clustered series: a step function that follows drift and phases, but not noise. */
#ifndef DPERF_TRACE_LEVELS_H
#define DPERF_TRACE_LEVELS_H

#include "support/bytes.h"

/* A stretch of consecutive values. */
typedef struct {
    double count;
    double sum;
    double level;
} dperf_level_fit;

/* Sets each level to the mean of a run of stretches. A change of level must be more than values with this `variance`
 * would show by chance, and must move more than `negligible` of the sum. */
void dperf_fit_levels(dperf_level_fit *stretches, size_t count, double variance, double negligible);

/* Stretches but the last have `length` values. Levels near the mean are rounded to the relative `step`. */
void dperf_encode_levels(const dperf_level_fit *stretches, size_t count, uint64_t length, double step,
                         dperf_bytes *encoded);

#endif
