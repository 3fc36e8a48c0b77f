/* Looking ahead for how a request ends. */
#ifndef DPERF_COMMON_TRACE_STORE_ENDING_H
#define DPERF_COMMON_TRACE_STORE_ENDING_H

#include "common/trace/store/reader.h"

/* What the next wait after `cursor` says of a request. Without one it matches nothing, and is as good as cancelled if
 * it was asked to be. `scout` is a spare cursor of the same rank. */
dperf_request_ref dperf_find_ending(dperf_cursor *scout, const dperf_cursor *cursor, uint32_t id);

#endif
