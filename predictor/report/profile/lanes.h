/* A rank's timeline in a bounded number of segments: its first steps and its long ones singly, the rest in groups. */
#ifndef DPERF_PREDICTOR_REPORT_PROFILE_LANES_H
#define DPERF_PREDICTOR_REPORT_PROFILE_LANES_H

#include "predictor/report/profile/tally.h"

typedef struct {
    dperf_times times; /* the total also holds time outside the chosen region */
    uint64_t steps;
    uint32_t site; /* of the last */
    bool is_exact; /* one step whose times were measured or simulated */
} dperf_segment;

typedef struct {
    uint32_t rank;
    DPERF_ARRAY(dperf_segment) segments;
    size_t single_segments; /* how many to keep before grouping begins */
    double grain;           /* the length at which a group is closed */
    bool is_grouping;
} dperf_lane;

dperf_lane dperf_lane_new(uint32_t rank, uint64_t steps, double seconds, size_t most_segments);
void dperf_lane_add(dperf_lane *lane, const dperf_segment *step);

#endif
