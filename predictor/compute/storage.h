/* Time off the core on the platform: sleep stays as it was, and files follow its storage where it states a speed. */
#ifndef DPERF_PREDICTOR_COMPUTE_STORAGE_H
#define DPERF_PREDICTOR_COMPUTE_STORAGE_H

#include "predictor/platform/machine.h"

typedef struct {
    double bandwidth; /* for all ranks together, or 0 */
    double factor;    /* on the recording's own speed, where there is no such figure */
    double all_bytes;
    double most_bytes; /* of one rank */
} dperf_storage_model;

dperf_storage_model dperf_storage_model_new(const dperf_trace *trace, const dperf_machine *machine,
                                            const dperf_scenario *scenario);

/* All that a rank spends off its core in a stretch with those totals. */
double dperf_storage_seconds(const dperf_storage_model *model, const dperf_signature *signature,
                             const dperf_totals *totals);

#endif
