/* Learning the statements of an outline: its phases in order, each with a condition, and loops with their counts. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_STRUCTURE_H
#define DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_STRUCTURE_H

#include "predictor/extrapolation/outline/learner.h"

/* Returns the length of the statements in bits, or INFINITY and none when that would not be under `most_bits`. */
double dperf_learn_statements(dperf_learner *learner, const dperf_stretches *stretches, double most_bits,
                              dperf_statements *statements);

#endif
