/* The loop sampler, as the recorder sees it. All of it is for the thread that called dperf_sampler_start. */
#ifndef DPERF_RUNTIME_RECORDER_SAMPLER_H
#define DPERF_RUNTIME_RECORDER_SAMPLER_H

#include "common/trace/events/blocks.h"
#include "common/trace/events/event.h"

/* Starts shortening loops if `run_folder` holds a plan; otherwise every call below does nothing. Called where the
 * predicted time begins. */
void dperf_sampler_start(const char *run_folder, uint32_t rank, uint32_t ranks, uint32_t ranks_on_node);

/* Ends a stretch of compute: takes the sampler's own time out of timing->compute_ns, and lists the work skipped
 * since the last call. The list holds until the next loop starts. */
void dperf_sampler_end_stretch(dperf_timing *timing);

/* Called where the predicted time ends, or the run fails. Fills in the table, and adds what users must be told. */
void dperf_sampler_finish(dperf_block_table *table, dperf_strings *warnings);

#endif
