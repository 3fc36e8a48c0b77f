/* Keeps the verdicts of a slow analysis in the user's cache, so that an unchanged program is not analysed again. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_SAVED_VERDICTS_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_SAVED_VERDICTS_H

#include "instrumenter/safety/solver/verdicts.h"

/* As dperf_decide. A missing, stale or damaged copy only costs the time. */
bool dperf_decide_once(const dperf_program *program, dperf_hints *hints, bool wants_advice, dperf_verdicts *verdicts,
                       dperf_error *error);

#endif
