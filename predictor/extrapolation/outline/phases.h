/* Dividing stretches of calls into phases that follow one another in all of them. A phase is one call, or a set of
 * calls that come round again: a strongly connected component of the graph of which call follows which. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_PHASES_H
#define DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_PHASES_H

#include "predictor/extrapolation/outline/learner.h"

typedef struct {
    uint32_t first_site;
    uint32_t site_count;
    bool is_loop;
} dperf_phase;

typedef struct {
    DPERF_ARRAY(dperf_phase) in_order;
    uint32_t *of_site; /* the position in that order */
} dperf_phases;

dperf_phases dperf_find_phases(const dperf_learner *learner, const dperf_stretches *stretches);
void dperf_phases_free(dperf_phases *phases);

#endif
