/* Keeps the names of a program's parameters, and the user's word on its conditions, in code that is yet to be
 * optimised. */
#ifndef DPERF_INSTRUMENTER_LOWER_COST_NAMES_H
#define DPERF_INSTRUMENTER_LOWER_COST_NAMES_H

#include "instrumenter/lower/cost/macros.h"
#include "instrumenter/safety/summary/hints.h"

/* The condition on a line, as a hint names it, and the chance that it holds. */
typedef struct {
    dperf_hint place;
    double chance;
    bool was_found;
} dperf_assumption;

typedef struct {
    dperf_strings settings; /* of parameters, each NAME=VALUE */
    DPERF_ARRAY(dperf_assumption) assumptions;
} dperf_given;

void dperf_keep_names(LLVMModuleRef module, dperf_source_text *source, dperf_given *given);

#endif
