/* A quick replay on a network that costs almost nothing, where a run's time depends most on which rank is slow when.
 * It tells how far one form of the times moves a prediction from another's; it is no prediction itself. */
#ifndef DPERF_COMMON_TRACE_STORE_CLUSTERING_REHEARSAL_H
#define DPERF_COMMON_TRACE_STORE_CLUSTERING_REHEARSAL_H

#include "common/trace/store/reader.h"

/* Receives wait for their sends, and blocking collectives for all members; no other call waits. Returns the time of
 * the last rank in nanoseconds, or 0 when some rank would wait for ever. */
double dperf_rehearse(const dperf_trace *trace);

#endif
