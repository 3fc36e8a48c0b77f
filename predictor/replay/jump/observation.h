/* What the replay saw of one step. */
#ifndef DPERF_PREDICTOR_REPLAY_JUMP_OBSERVATION_H
#define DPERF_PREDICTOR_REPLAY_JUMP_OBSERVATION_H

#include "common/base/memory.h"

#include <stdint.h>

/* When a rank began one of its calls. */
typedef struct {
    double time;
    uint32_t rank;
    uint64_t step;
} dperf_arrival;

/* A rank's part in a blocking collective. */
typedef struct {
    uint64_t key;   /* the same on all members, or 0 for none */
    bool is_needed; /* others cannot end before this rank arrives */
    bool needs;     /* it cannot end before those that are needed arrive */
} dperf_observed_membership;

typedef struct {
    dperf_arrival arrival;
    double end;
    DPERF_ARRAY(dperf_arrival) partners; /* the posts that its messages needed, on any rank */
    dperf_observed_membership meeting;
    dperf_arrival latest; /* of those partners and the meeting's members; its time is negative without any */
} dperf_observation;

#endif
