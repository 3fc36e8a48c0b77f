/* Scaling compute from the recording core to the machine's. */
#ifndef DPERF_PREDICTOR_COMPUTE_CORES_H
#define DPERF_PREDICTOR_COMPUTE_CORES_H

#include "common/trace/store/reader.h"
#include "predictor/platform/machine.h"

/* How a rank's compute fares on its host. */
typedef struct {
    double slowdown; /* seconds on a core of the host, for each recorded second */
    bool contended;  /* the core is shared or its speed varies, so SimGrid's CPU model must time the work */
} dperf_core;

typedef struct {
    dperf_core *cores; /* for each rank; the caller frees it */
    double error;      /* relative standard error of the scale: 0 where it is known or was given */
} dperf_scaling;

/* Adds a warning when the scale rests on a probe or on an assumption. */
bool dperf_scale_cores(dperf_scaling *scaling, const dperf_trace *trace, const dperf_machine *machine,
                       const dperf_scenario *scenario, dperf_strings *warnings, dperf_error *error);

#endif
