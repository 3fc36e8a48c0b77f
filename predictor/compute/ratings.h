/* The platform's cores against the recording's, by their speeds in flop/s. */
#ifndef DPERF_PREDICTOR_COMPUTE_RATINGS_H
#define DPERF_PREDICTOR_COMPUTE_RATINGS_H

#include "predictor/platform/machine.h"

typedef struct {
    double *slowdowns; /* of each rank's core; the caller frees it, also after a failure */
    bool by_design; /* the platform's design and clock are to be compared; slowdowns then hold only changes to those */
    double error;   /* relative standard error: 0 where the scale is known or was given */
} dperf_ratings;

/* Adds a warning when the scale rests on a probe or on an assumption, and refuses a speed that is a placeholder. */
bool dperf_rate_cores(dperf_ratings *ratings, const dperf_trace *trace, const dperf_machine *machine,
                      const dperf_scenario *scenario, dperf_strings *warnings, dperf_error *error);

/* Whether the platform was calibrated on the kind of processor that all ranks were recorded on. */
bool dperf_has_recording_model(const dperf_platform *platform, const dperf_trace *trace);

#endif
