/* Pools what the ranks of a run found of their stretches into signatures.
 *
 * Few ranks look, and each sees little. Ranks with about the same amount of data therefore share all that was found of
 * the same stretch, which also keeps noise in it from unbalancing them. */
#ifndef DPERF_COMMON_TRACE_STORE_POOLING_H
#define DPERF_COMMON_TRACE_STORE_POOLING_H

#include "common/base/bytes.h"

typedef struct dperf_pool dperf_pool;

dperf_pool *dperf_pool_new(void);
void dperf_pool_free(dperf_pool *pool);

/* Both take a rank's encoded info. Add all ranks first. One that has nothing to pool stays as it is. */
void dperf_pool_add(dperf_pool *pool, const dperf_bytes *encoded);
void dperf_pool_apply(dperf_pool *pool, dperf_bytes *encoded);

#endif
