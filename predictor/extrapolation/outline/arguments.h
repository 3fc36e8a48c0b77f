/* Learning the arguments of one call. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_ARGUMENTS_H
#define DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_ARGUMENTS_H

#include "predictor/extrapolation/outline/learner.h"

/* Each visit is one step. Gives the statement its rule, and returns the length of that in bits; INFINITY when it would
 * not be under `most_bits`. */
double dperf_learn_call(dperf_learner *learner, const dperf_stretches *visits, double most_bits,
                        dperf_statement *statement);

#endif
