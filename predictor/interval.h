/* The interval that is meant to hold 90% of real runs. */
#ifndef DPERF_PREDICTOR_INTERVAL_H
#define DPERF_PREDICTOR_INTERVAL_H

#include "predictor/compute/cores.h"
#include "predictor/replay/job.h"

/* Relative standard errors of skipped work. A block's own cannot see caches or neighbours in another state, and work
 * that model mode priced is off by up to a factor of 2 either way. */
#define DPERF_SAMPLING_BIAS 0.03
#define DPERF_PRICING_ERROR 0.42

typedef enum {
    DPERF_ERROR_SPREAD,        /* between runs, of which the recording is one */
    DPERF_ERROR_SAMPLING,      /* of the work that shortened loops left out */
    DPERF_ERROR_CORE_SPEED,    /* of the scale between the recording core and the platform's */
    DPERF_ERROR_NETWORK,       /* of the platform's model of a message */
    DPERF_ERROR_MEASURED,      /* of calls that keep their recorded time */
    DPERF_ERROR_JUMPS,         /* of repeats that were not simulated */
    DPERF_ERROR_CLUSTERING,    /* of times that the trace does not keep one by one */
    DPERF_ERROR_EXTRAPOLATION, /* of a trace that was derived from smaller runs */
    DPERF_ERROR_CONTENTION,    /* of compute that others on the recording core slowed; it only lowers the interval */
    DPERF_ERROR_PRICING,       /* of work that the cost model priced */
    DPERF_ERROR_COUNT
} dperf_error_source;

/* Such as "sampling". */
const char *dperf_error_source_name(dperf_error_source source);

typedef struct {
    double low;
    double high;
    double
        contention; /* by how much others on its core slowed the probe of runtime/recorder/contention.h: 0.3 for 30% */
    double errors[DPERF_ERROR_COUNT]; /* standard errors in seconds, taken as independent */
    /* The part of all those that comes from the recording, and so moves the times of all machines the same way. */
    double shared_error;
} dperf_interval;

dperf_interval dperf_estimate_interval(const dperf_trace *trace, const dperf_platform *platform,
                                       const dperf_scaling *scaling, const dperf_outcome *outcome);

#endif
