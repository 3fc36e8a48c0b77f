/* How far an extrapolation can be trusted: its standard errors, and warnings of what the recordings cannot show. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_DOUBTS_H
#define DPERF_PREDICTOR_EXTRAPOLATION_DOUBTS_H

#include "predictor/extrapolation/compute/gaps.h"
#include "predictor/extrapolation/extrapolation.h"
#include "predictor/extrapolation/validation.h"

/* The result has the errors of the held-out trace. `gap_shares` is each gap's share of the compute at the target. */
void dperf_weigh_doubts(const dperf_compute_model *model, const double *gap_shares, const dperf_validation *validation,
                        dperf_extrapolation *result);

#endif
