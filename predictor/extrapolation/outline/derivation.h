/* Reaching other ranks and sizes by exact formulas: the front door of outline/, formulas/, compute/ and unfolding/.
 *
 * alignment.h learns one outline of the program from the recordings, and validation.h tests it. compute/ fits the time
 * between the calls, unfolding/ runs the outline at the target, and writing.h makes that a trace. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_DERIVATION_H
#define DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_DERIVATION_H

#include "common/trace/store/writer.h"
#include "predictor/extrapolation/extrapolation.h"
#include "predictor/extrapolation/study.h"

/* Adds the target's ranks to the merger, and what it found to the result. See dperf_find_outline for `is_thorough`. */
bool dperf_derive_run(dperf_trace_study *study, bool is_thorough, dperf_merger *merger, dperf_extrapolation *result,
                      dperf_error *error);

#endif
