/* Small numbers for live objects. Always giving the lowest free one makes each turn of a loop use the same ids. */
#ifndef DPERF_RUNTIME_MPI_ID_POOL_H
#define DPERF_RUNTIME_MPI_ID_POOL_H

#include "common/base/memory.h"

#include <stdint.h>

/* All zero is empty. */
typedef struct {
    DPERF_ARRAY(uint64_t) taken; /* a bit for each id */
    size_t first_open;           /* the words before it are full */
} dperf_id_pool;

/* Ids start at 1. */
uint32_t dperf_id_take(dperf_id_pool *pool);
void dperf_id_release(dperf_id_pool *pool, uint32_t id);

#endif
