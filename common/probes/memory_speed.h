/* The bandwidth of main memory, counted as STREAM's Triad counts it: 24 bytes for each element. */
#ifndef DPERF_COMMON_PROBES_MEMORY_SPEED_H
#define DPERF_COMMON_PROBES_MEMORY_SPEED_H

#include <stdbool.h>
#include <stddef.h>

/* Sets each sum to a + 3 b, and returns the bytes that this counts as. */
double dperf_stream_triad(double *restrict sums, const double *restrict a, const double *restrict b, size_t count);

/* Bytes a second for the calling core, in a few milliseconds: it streams small arrays that were flushed from the
 * caches. Where `meet` is not NULL, it is called before each trial, so that several cores can make theirs at once.
 * Gives 0 on a processor that does not let a program flush its caches. */
double dperf_measure_memory_speed(void (*meet)(void *context), void *context);

/* Seconds for a load that waits for the one before it; 0 on such a processor. */
double dperf_measure_memory_latency(void);

/* Seconds for the kernel to provide a page that is touched for the first time, and to take it back. */
double dperf_measure_page_fault(void);

/* False on a processor that does not let a program flush its caches. */
bool dperf_flush_caches(const double *items, size_t count);

#endif
