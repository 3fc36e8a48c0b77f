#include "common/base/heap.h"

void dperf_heap_push(dperf_heap *heap, dperf_keyed entry)
{
    DPERF_RESERVE(*heap, heap->count + 1);
    size_t hole = heap->count++;
    for (; hole > 0 && dperf_keyed_before(&entry, &heap->items[(hole - 1) / 2]); hole = (hole - 1) / 2) {
        heap->items[hole] = heap->items[(hole - 1) / 2];
    }
    heap->items[hole] = entry;
}

dperf_keyed dperf_heap_pop(dperf_heap *heap)
{
    const dperf_keyed least = heap->items[0];
    const dperf_keyed last = heap->items[--heap->count];
    size_t hole = 0;
    for (size_t child = 1; child < heap->count; hole = child, child = 2 * hole + 1) {
        child += child + 1 < heap->count && dperf_keyed_before(&heap->items[child + 1], &heap->items[child]);
        if (!dperf_keyed_before(&heap->items[child], &last)) {
            break;
        }
        heap->items[hole] = heap->items[child];
    }
    heap->items[hole] = last;
    return least;
}
