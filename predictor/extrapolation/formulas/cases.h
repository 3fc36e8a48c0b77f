/* Formulas with cases, such as one for the ranks on an edge and another for the rest: a decision tree. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_CASES_H
#define DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_CASES_H

#include "predictor/extrapolation/formulas/vocabulary.h"

enum {
    DPERF_MOST_EXAMPLES = 7000
};

/* One that gives every example's value, and is shorter than `most_bits`. `effort` is as in dperf_search_formula. */
dperf_formula dperf_search_cases(const dperf_inquiry *inquiry, const dperf_example *examples, size_t count,
                                 double most_bits, uint64_t *effort);

#endif
