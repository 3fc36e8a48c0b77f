/* A series is the values of one time or counter at one place in the program, in the order in which they came. */
#ifndef DPERF_TRACE_SERIES_H
#define DPERF_TRACE_SERIES_H

#include "trace/decoding.h"

typedef struct {
    uint64_t offset;
    uint64_t sum;
} dperf_series_mark;

typedef struct {
    uint64_t total;
    dperf_input values;
    const dperf_series_mark *marks;
} dperf_series;

bool dperf_series_decode(dperf_series *series, uint64_t count, dperf_input *input, dperf_arena *arena);
uint64_t dperf_series_sum(const dperf_series *series, uint64_t from, uint64_t to);

typedef struct {
    dperf_bytes values;
} dperf_series_builder;

#endif
