#include "instrumenter/safety/program/dominators.h"

#include <string.h>

dperf_indexes *dperf_reversed(const dperf_indexes *successors, uint32_t count)
{
    dperf_indexes *const predecessors = dperf_alloc(count, sizeof *predecessors);
    for (uint32_t from = 0; from < count; from++) {
        DPERF_EACH (to, successors[from]) {
            DPERF_PUSH(predecessors[*to], from);
        }
    }
    return predecessors;
}

void dperf_free_lists(dperf_indexes *lists, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        free(lists[i].items);
    }
    free(lists);
}

static dperf_indexes postorder(const dperf_indexes *successors, uint32_t count, uint32_t root)
{
    dperf_indexes order = {0};
    dperf_indexes path = {0};
    uint32_t *const progress = dperf_alloc(count, sizeof *progress); /* 1 + edges followed, once visited */
    DPERF_PUSH(path, root);
    progress[root] = 1;
    while (path.count) {
        const uint32_t vertex = path.items[path.count - 1];
        if (progress[vertex] > successors[vertex].count) {
            DPERF_PUSH(order, vertex);
            path.count--;
            continue;
        }
        const uint32_t next = successors[vertex].items[progress[vertex]++ - 1];
        if (!progress[next]) {
            progress[next] = 1;
            DPERF_PUSH(path, next);
        }
    }
    free(progress);
    free(path.items);
    return order;
}

static uint32_t common_dominator(const uint32_t *dominator, const uint32_t *position, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (position[a] < position[b]) {
            a = dominator[a];
        } else {
            b = dominator[b];
        }
    }
    return a;
}

uint32_t *dperf_dominators(const dperf_indexes *successors, uint32_t count, uint32_t root)
{
    dperf_indexes *const predecessors = dperf_reversed(successors, count);
    const dperf_indexes order = postorder(successors, count, root);
    uint32_t *const position = dperf_alloc(count, sizeof *position);
    for (uint32_t i = 0; i < order.count; i++) {
        position[order.items[i]] = i;
    }
    uint32_t *const dominator = memset(dperf_alloc(count, sizeof *dominator), 0xff, count * sizeof *dominator);
    dominator[root] = root;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = order.count - 1; i-- > 0;) {
            const uint32_t vertex = order.items[i];
            uint32_t best = DPERF_NONE;
            DPERF_EACH (from, predecessors[vertex]) {
                if (dominator[*from] != DPERF_NONE) {
                    best = best == DPERF_NONE ? *from : common_dominator(dominator, position, best, *from);
                }
            }
            changed |= dominator[vertex] != best;
            dominator[vertex] = best;
        }
    }
    free(position);
    free(order.items);
    dperf_free_lists(predecessors, count);
    return dominator;
}
