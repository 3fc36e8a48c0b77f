/* A priority queue of numbers. */
#ifndef DPERF_COMMON_BASE_HEAP_H
#define DPERF_COMMON_BASE_HEAP_H

#include "common/base/memory.h"

#include <stdint.h>

/* Ordered by each field in turn. */
typedef struct {
    uint64_t major;
    uint64_t minor;
    uint64_t value;
} dperf_keyed;

static inline bool dperf_keyed_before(const dperf_keyed *a, const dperf_keyed *b)
{
    return a->major != b->major   ? a->major < b->major
           : a->minor != b->minor ? a->minor < b->minor
                                  : a->value < b->value;
}

/* All zero is empty, and items[0] is the least. */
typedef DPERF_ARRAY(dperf_keyed) dperf_heap;

void dperf_heap_push(dperf_heap *heap, dperf_keyed entry);
/* The heap must not be empty. */
dperf_keyed dperf_heap_pop(dperf_heap *heap);

#endif
