/* How far an extrapolation can be trusted: its standard errors, and warnings of what the recordings cannot show. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_DOUBTS_H
#define DPERF_PREDICTOR_EXTRAPOLATION_DOUBTS_H

#include "predictor/extrapolation/compute/gaps.h"
#include "predictor/extrapolation/extrapolation.h"
#include "predictor/extrapolation/validation.h"

/* The result has the errors of the held-out trace. `gap_shares` is each gap's share of the compute at the target. */
void dperf_weigh_doubts(const dperf_compute_model *model, const double *gap_shares, const dperf_validation *validation,
                        dperf_extrapolation *result);

/* The parts of that which do not depend on formulas. Errors add in squares. */
void dperf_widen(dperf_extrapolation *result, double compute_error, double message_error);
/* For what no fit can see, so many times as far as the recordings reach. */
void dperf_doubt_reach(double factor, dperf_extrapolation *result);
/* The same from the nearest recording, and for a crossing of a cache by `what`, the heaviest compute. */
void dperf_doubt_distance(const dperf_trace_study *study, const char *what, dperf_extrapolation *result);
/* For the error of the curves of compute, or that of the held-out trace if it is larger. */
void dperf_doubt_compute(double fit_error, dperf_extrapolation *result);
void dperf_doubt_untested(const char *path, dperf_extrapolation *result);

#endif
