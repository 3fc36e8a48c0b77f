/* Fitting the time of each gap: its work, from the iterations of the loop that fills it, times a cost. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_COMPUTE_FITTING_H
#define DPERF_PREDICTOR_EXTRAPOLATION_COMPUTE_FITTING_H

#include "predictor/extrapolation/compute/gaps.h"

/* Fits every gap and block to the runs, for a setting. A gap that none of them has keeps its earlier fit. */
void dperf_fit_compute(dperf_compute_model *model, dperf_expressions *pool, dperf_run_set runs,
                       const dperf_setting *aim);

/* The relative error of a recording's summed compute, as it is predicted from the other runs. It changes the fit. */
double dperf_test_compute(dperf_compute_model *model, dperf_expressions *pool, dperf_run_set others, uint32_t run);

#endif
