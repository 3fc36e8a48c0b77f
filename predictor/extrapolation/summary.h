/* What an extrapolation says of itself: in its result, and in the trace that it writes. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_SUMMARY_H
#define DPERF_PREDICTOR_EXTRAPOLATION_SUMMARY_H

#include "predictor/extrapolation/extrapolation.h"
#include "predictor/extrapolation/study.h"

/* Completes the result, and gives the description of the run. `nearest` is the trace that it is most like. */
dperf_run_info dperf_sum_up(const dperf_trace_study *study, const dperf_strings *command, const dperf_trace *nearest,
                            dperf_extrapolation *result);

#endif
