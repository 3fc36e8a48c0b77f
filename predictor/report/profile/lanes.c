#include "predictor/report/profile/lanes.h"

dperf_lane dperf_lane_new(uint32_t rank, uint64_t steps, double seconds, size_t most_segments)
{
    /* A long step also cuts short the group before it, so a grain's worth of time makes at most two segments. */
    const size_t third = most_segments / 3 + 1;
    return (dperf_lane){
        .rank = rank, .single_segments = steps <= most_segments ? steps : third, .grain = seconds / (double)third};
}

void dperf_lane_add(dperf_lane *lane, const dperf_segment *step)
{
    if (step->times.total == 0 && !lane->is_grouping) {
        return;
    }
    const bool stands_alone = lane->segments.count < lane->single_segments || step->times.total > lane->grain;
    if (stands_alone || !lane->is_grouping) {
        DPERF_PUSH(lane->segments, *step);
        lane->is_grouping = !stands_alone;
        return;
    }
    dperf_segment *const group = &lane->segments.items[lane->segments.count - 1];
    dperf_times_add(&group->times, &step->times);
    group->steps++;
    group->is_exact = false;
    group->site = step->site;
    /* Ending where the segment before did, a group holds whole rounds of a loop, and so their true shares. */
    const bool is_round = lane->segments.count > 1 && group[-1].site == step->site;
    lane->is_grouping = group->times.total <= lane->grain * (is_round ? 1 : 2);
}
