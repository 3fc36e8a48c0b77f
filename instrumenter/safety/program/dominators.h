/* Immediate dominators, by the iterative algorithm of Cooper, Harvey and Kennedy. */
#ifndef DPERF_INSTRUMENTER_SAFETY_PROGRAM_DOMINATORS_H
#define DPERF_INSTRUMENTER_SAFETY_PROGRAM_DOMINATORS_H

#include "instrumenter/safety/summary/summary.h"

/* `successors` has a list for each of `count` vertices. Returns each vertex's immediate dominator: the root for the
 * root, and DPERF_NONE for a vertex that the root does not reach. */
uint32_t *dperf_dominators(const dperf_indexes *successors, uint32_t count, uint32_t root);

/* The same graph with every edge turned round. */
dperf_indexes *dperf_reversed(const dperf_indexes *successors, uint32_t count);
void dperf_free_lists(dperf_indexes *lists, uint32_t count);

#endif
