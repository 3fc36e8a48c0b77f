#include "runtime/mpi/id_pool.h"

enum {
    WORD_BITS = 64
};

uint32_t dperf_id_take(dperf_id_pool *pool)
{
    while (pool->first_open < pool->taken.count && pool->taken.items[pool->first_open] == UINT64_MAX) {
        pool->first_open++;
    }
    if (pool->first_open == pool->taken.count) {
        DPERF_PUSH(pool->taken, 0);
    }
    uint64_t *const word = &pool->taken.items[pool->first_open];
    const unsigned bit = (unsigned)__builtin_ctzll(~*word);
    *word |= UINT64_C(1) << bit;
    return (uint32_t)(pool->first_open * WORD_BITS + bit + 1);
}

void dperf_id_release(dperf_id_pool *pool, uint32_t id)
{
    const size_t word = (id - 1) / WORD_BITS;
    pool->taken.items[word] &= ~(UINT64_C(1) << (id - 1) % WORD_BITS);
    if (word < pool->first_open) {
        pool->first_open = word;
    }
}
