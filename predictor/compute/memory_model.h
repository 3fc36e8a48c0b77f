/* The memory bandwidth of a recording, and the part of compute that followed it where no signature tells. */
#ifndef DPERF_PREDICTOR_COMPUTE_MEMORY_MODEL_H
#define DPERF_PREDICTOR_COMPUTE_MEMORY_MODEL_H

#include "predictor/platform/machine.h"

/* The mean of the ranks' probes, so that noise in them cannot unbalance the ranks; 0 without any. */
double dperf_probed_bandwidth(const dperf_trace *trace);

/* What a rank had, in the terms of the platform's own figures. `is_calibrated` says that those were measured on the
 * recording's kind of processor. */
double dperf_recorded_bandwidth(const dperf_rank_info *info, const dperf_machine *machine, bool is_calibrated,
                                double probed);

/* Of the rank's compute, by its cost model, its counters or its loops; negative when none of them tells. */
double dperf_memory_share(const dperf_trace *trace, uint32_t rank, double bandwidth);

#endif
