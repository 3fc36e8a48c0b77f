/* Facts about the node and the process. */
#ifndef DPERF_RUNTIME_RECORDER_HOST_H
#define DPERF_RUNTIME_RECORDER_HOST_H

#include "common/trace/store/metadata.h"

#include <sched.h>

/* Fills in the host's name, its CPU model and its number of cores. */
void dperf_host_describe(dperf_rank_info *info);

/* Fills in the process's CPU time, peak memory and data so far. */
void dperf_host_read_usage(dperf_rank_info *info);

/* The cores of `cores`, or fewer where a container grants the time of only a few; 0 if the set is empty. */
uint32_t dperf_host_usable_cores(const cpu_set_t *cores);

/* Whether that many ranks, which between them may use `cores`, have less than a core each. */
bool dperf_host_is_crowded(uint32_t ranks, const cpu_set_t *cores);

/* Adds the path of each MPI library in this process, or only of those that have been initialised. */
void dperf_host_list_mpis(dperf_strings *paths, bool only_initialized);

#endif
