/* Cutting the visits to a loop into its rounds. The calls alone do not say where a round ends: a call that follows
 * every tenth step may as well end a round of ten. So there are several ways, and the shortest outline decides. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_ROUNDS_H
#define DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_ROUNDS_H

#include "predictor/extrapolation/outline/learner.h"

enum {
    DPERF_USUAL_CUTS = 5, /* the others are for when these fail */
    DPERF_CUTS = 8,
    DPERF_GROUPINGS = 3 + 2 * (1 + DPERF_MOST_AXES)
};

/* These give the rounds of all visits in order, and the caller frees the items. */
dperf_stretches dperf_cut_rounds(const dperf_learner *learner, const dperf_stretches *visits, uint32_t first_site,
                                 uint32_t cut);

/* Two loops with no call between their ends look like one, except that the arguments repeat. This finds, for each
 * visit, after how many rounds they do; it returns NULL when they do not, or never change. The caller frees it. */
uint32_t *dperf_argument_periods(const dperf_learner *learner, const dperf_stretches *rounds);
/* Joins the rounds into those of the outer loop; gives none when this grouping does not fit the periods. */
dperf_stretches dperf_group_rounds(const dperf_learner *learner, const dperf_stretches *rounds, const uint32_t *periods,
                                   uint32_t grouping);

#endif
