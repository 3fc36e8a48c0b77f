/* What every measurement needs. */
#ifndef DPERF_COMMON_BASE_MEASURING_H
#define DPERF_COMMON_BASE_MEASURING_H

#include <stddef.h>

/* Seconds on a clock that never jumps. */
double dperf_steady_seconds(void);

/* Sorts the values. Gives 0 for none. */
double dperf_median(double *values, size_t count);

#endif
