/* The shortest formula without cases that gives the value of every example exactly. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_SEARCH_H
#define DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_SEARCH_H

#include "predictor/extrapolation/formulas/vocabulary.h"

/* Finds none that is longer than the values that it explains, as that could fit by chance. `effort` rises by about one
 * for each term that was evaluated. */
dperf_formula dperf_search_formula(const dperf_inquiry *inquiry, const dperf_vocabulary *vocabulary,
                                   const dperf_example *const *examples, size_t count, uint64_t *effort);

double dperf_number_bits(int64_t number);

#endif
