/* The memory of each rank. The allocation functions of C, C++, MPI and smpicc's macros all come here. */
#ifndef DPERF_RUNTIME_SMPI_HEAP_H
#define DPERF_RUNTIME_SMPI_HEAP_H

#include "common/base/memory.h"

#include <stdint.h>

typedef struct {
    const char *start;
    size_t bytes;
} dperf_extent;

typedef DPERF_ARRAY(dperf_extent) dperf_extents;

/* The current rank's blocks, but for the smallest, and their sum. One that another thread has freed may still be
 * listed, so they are only good for hints to the processor. */
const dperf_extents *dperf_heap_blocks(void);
size_t dperf_heap_bytes(void);
/* The largest that the sum has been. */
size_t dperf_heap_peak_bytes(void);

#endif
