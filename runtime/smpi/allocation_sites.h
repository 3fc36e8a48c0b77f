/* Tells which of the analysis's allocations is being made, from the calls on the stack and the program's line tables.
 */
#ifndef DPERF_RUNTIME_SMPI_ALLOCATION_SITES_H
#define DPERF_RUNTIME_SMPI_ALLOCATION_SITES_H

#include "common/trace/events/blocks.h"

typedef struct {
    dperf_block block; /* under which the first touch of its pages is traced */
} dperf_allocation_site;

/* Reads what the analysis found, if there was one. The images must be prepared. */
void dperf_allocation_sites_prepare(const char *run_folder);

/* A quick test: whether there are such arrays at all, and the program's own code made the call. */
bool dperf_may_fold_for(const void *caller);

/* The site of the allocation in progress, if it is proved to steer nothing; otherwise NULL. */
const dperf_allocation_site *dperf_foldable_site(void);

#endif
