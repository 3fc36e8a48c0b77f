/* Compute that the cost model priced, on a platform whose operations cost something else. */
#ifndef DPERF_PREDICTOR_COMPUTE_OPERATION_COSTS_H
#define DPERF_PREDICTOR_COMPUTE_OPERATION_COSTS_H

#include "common/probes/operations.h"
#include "common/trace/store/metadata.h"
#include "predictor/platform/platform.h"

/* False for a platform that `dperf calibrate` has not given all of them. */
bool dperf_platform_costs(const dperf_platform *platform, dperf_costs *costs);

typedef struct {
    double ns;        /* all that was priced; 0 for a rank that was timed */
    double memory_ns; /* of that, for lines from main memory */
    double line_ns;   /* the price of one of those */
} dperf_priced;

dperf_priced dperf_priced_work(const dperf_rank_info *info);

/* How many times longer a rank's priced work takes at these costs, apart from main memory. */
double dperf_repricing(const dperf_rank_info *info, const dperf_costs *costs);

#endif
