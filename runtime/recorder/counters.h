/* Counters over stretches of compute, for the thread that started them: PAPI's events, and the kernel's own counts. */
#ifndef DPERF_RUNTIME_RECORDER_COUNTERS_H
#define DPERF_RUNTIME_RECORDER_COUNTERS_H

#include "common/trace/store/metadata.h"

/* `choice` names groups and events, between commas. Lists those that can be counted in info->counters. In place of
 * any that cannot, it counts the software group and says so in info->warnings. */
void dperf_counters_start(const char *choice, dperf_rank_info *info);

/* Counting runs from each resume to the next pause. */
void dperf_counters_resume(void);
void dperf_counters_pause(void);

/* The counts since this was last called. They hold until the next call. */
const uint64_t *dperf_counters_take(void);

#endif
