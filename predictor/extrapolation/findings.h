/* The formulas of an extrapolation, as text. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_FINDINGS_H
#define DPERF_PREDICTOR_EXTRAPOLATION_FINDINGS_H

#include "predictor/extrapolation/compute/gaps.h"
#include "predictor/extrapolation/extrapolation.h"

/* `gap_shares` is each gap's share of the compute at the target. */
void dperf_list_findings(const dperf_compute_model *model, const double *gap_shares, dperf_extrapolation *result);

/* Adds one with a single formula. It takes `where` and the formula. */
void dperf_add_finding(dperf_extrapolation *result, dperf_finding_kind kind, char *where, const char *subject,
                       char *formula);

#endif
