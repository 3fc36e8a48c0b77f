/* Finds the allocations whose content steers nothing, so that ranks in one process may share them. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_INERT_ARRAYS_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_INERT_ARRAYS_H

#include "instrumenter/safety/solver/graph.h"
#include "instrumenter/safety/solver/verdicts.h"

/* `toward_sink` is DPERF_NONE for the nodes that may be stale. Fills in verdicts->allocating_lines. */
void dperf_find_inert_arrays(const dperf_graph *graph, const uint32_t *toward_sink, dperf_verdicts *verdicts);

#endif
