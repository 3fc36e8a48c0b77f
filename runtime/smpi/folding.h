/* Arrays that steer nothing, and that all ranks therefore share.
 *
 * Every rank that allocates at the same place, by the same calls, gets the same memory at its full size. So one rank's
 * arrays never overlap, and a block that is timed walks through as much memory as in a real run. Only one rank pays
 * for touching a page first; that time is taken from it, and charged to all. */
#ifndef DPERF_RUNTIME_SMPI_FOLDING_H
#define DPERF_RUNTIME_SMPI_FOLDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DPERF_LEAST_FOLDED_BYTES = 4096
};

/* Memory for the allocation that returns to `caller`, or NULL if it must be the rank's own. */
void *dperf_fold(size_t bytes, size_t alignment, const void *caller);
void dperf_release_folded(void *block);

/* Any thread may ask these. The second gives at least the size of the block, and no more than may be read. */
bool dperf_is_folded(const void *block);
size_t dperf_folded_bytes(const void *block);

/* After the current rank has had page faults: how many pages of its shared arrays are new. */
uint64_t dperf_folding_note_touches(void);
/* What a first touch costs for each page. */
double dperf_page_touch_ns(void);

/* The current rank's predicted time begins. */
void dperf_folding_start(void);

#endif
