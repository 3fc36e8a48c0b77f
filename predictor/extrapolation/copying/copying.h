/* Reaching other ranks and sizes without formulas: the front door of copying/.
 *
 * lattice.h finds the grid that the ranks form, proportions.h how sizes and compute change, and casting.h lets each
 * rank of the target copy a recorded one. It needs no call stacks and no exact sizes, and suits the halo exchanges of
 * real codes. With the same ranks, each copies itself, so any partners will do. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_COPYING_COPYING_H
#define DPERF_PREDICTOR_EXTRAPOLATION_COPYING_COPYING_H

#include "predictor/extrapolation/steps/lengthening.h"
#include "predictor/extrapolation/steps/staging.h"
#include "predictor/extrapolation/study.h"

/* Adds the target's ranks to the merger, and what it found to the result. With a `lengthening`, the recordings were
 * made with its value at `value`, and the target has its full length. */
bool dperf_copy_run(const dperf_trace_study *study, const dperf_lengthening *lengthening, double value,
                    dperf_merger *merger, dperf_extrapolation *result, dperf_error *error);

#endif
