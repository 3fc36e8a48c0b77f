/* A running mean and its standard error, by Welford's method. All zero is empty. */
#ifndef DPERF_PREDICTOR_REPLAY_JUMP_MEAN_H
#define DPERF_PREDICTOR_REPLAY_JUMP_MEAN_H

#include <math.h>

typedef struct {
    double count;
    double mean;
    double squares;
} dperf_mean;

static inline void dperf_mean_add(dperf_mean *values, double value)
{
    const double step = value - values->mean;
    values->mean += step / ++values->count;
    values->squares += step * (value - values->mean);
}

static inline double dperf_mean_error(const dperf_mean *values)
{
    return values->count > 1 ? sqrt(values->squares / (values->count - 1) / values->count) : 0;
}

#endif
