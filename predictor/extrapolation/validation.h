/* Putting an outline to the test: it must give back the recordings, and also one that it has not seen. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_VALIDATION_H
#define DPERF_PREDICTOR_EXTRAPOLATION_VALIDATION_H

#include "predictor/extrapolation/outline/outline.h"

typedef struct {
    uint32_t held_out;       /* the recording that was predicted from the others */
    bool is_nearest;         /* to the target; if not, the nearest shows something that no other does */
    bool is_exact;           /* its calls and partners came out step by step, and not only in their numbers */
    double call_error;       /* relative, of its number of calls */
    double byte_error;       /* the sizes' summed distance from its own, over all its bytes */
    bool may_leave_messages; /* the recordings have some that are never received */
} dperf_validation;

bool dperf_validate(const dperf_outline *outline, dperf_expressions *pool, dperf_validation *validation,
                    dperf_error *error);

/* All but the recording and those with its setting. */
dperf_run_set dperf_other_runs(const dperf_trace_study *study, uint32_t run);

#endif
