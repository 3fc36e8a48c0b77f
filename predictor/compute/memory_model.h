/* The part of compute that follows memory bandwidth, and not core speed. */
#ifndef DPERF_PREDICTOR_COMPUTE_MEMORY_MODEL_H
#define DPERF_PREDICTOR_COMPUTE_MEMORY_MODEL_H

#include "predictor/compute/cores.h"

/* Takes slowdowns by core speed alone, and mixes in that of each rank's part of its node's memory bandwidth.
 * `is_same_processor` says that the platform was calibrated on the recording's kind of processor. */
bool dperf_scale_memory(dperf_scaling *scaling, const dperf_trace *trace, const dperf_machine *machine,
                        const dperf_scenario *scenario, bool is_same_processor, dperf_strings *warnings,
                        dperf_error *error);

#endif
