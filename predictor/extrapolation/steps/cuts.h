/* What loops.c, which chooses anchors, needs of cuts.c. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_STEPS_CUTS_H
#define DPERF_PREDICTOR_EXTRAPOLATION_STEPS_CUTS_H

#include "predictor/extrapolation/steps/loops.h"

/* A step that has a predecessor answers to this key, and to its own shape. */
static inline uint64_t dperf_pair_key(const dperf_course *course, uint32_t step)
{
    return dperf_hash_mix(step ? dperf_event_at(course, step - 1)->shape : 0, dperf_event_at(course, step)->shape);
}

static inline bool dperf_is_anchor(const dperf_course *course, uint32_t step, uint64_t key)
{
    return dperf_event_at(course, step)->shape == key || dperf_pair_key(course, step) == key;
}

/* Nothing may cross the beginning of the region. */
dperf_run_loop dperf_cut_region(const dperf_course *course, dperf_course_piece region, dperf_anchor anchor,
                                bool may_coarsen);

#endif
