/* Keeps memory in the state that a full run would leave it in. A page that was never written is read from one shared
 * page of zeros, faster than any real memory, and its first write costs a fault. */
#ifndef DPERF_RUNTIME_SAMPLER_SAMPLER_PAGES_H
#define DPERF_RUNTIME_SAMPLER_SAMPLER_PAGES_H

#include "common/base/memory.h"

#include <stdint.h>

/* How many pages the process has touched for the first time. Faults on memory that is freed and allocated over and over
 * are part of the work, and do not count. */
uint64_t dperf_pages_touched(void);

typedef struct {
    char *start;
    size_t pages;
    unsigned char *resident;
} dperf_page_range;

/* Which of the process's private pages were in memory at some time. */
typedef DPERF_ARRAY(dperf_page_range) dperf_page_map;

void dperf_page_map_take(dperf_page_map *map);
/* Touches about `expected` of the pages that lie between those that came into memory since, and releases the map. */
void dperf_page_map_fill(dperf_page_map *map, double expected);

/* Between these two, the kernel notes which pages are used. Each takes milliseconds for every 100 MB in memory, and the
 * work between them runs slower. The second returns the bytes in those pages, or 0 where all the program's data fits in
 * its share of the cache, or where the kernel cannot tell. */
void dperf_footprint_start(void);
double dperf_footprint_end(uint32_t ranks_on_node);
/* About what the two cost together. */
double dperf_footprint_cost_ns(void);

#endif
