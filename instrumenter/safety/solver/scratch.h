/* Locals that a loop uses as scratch. What every iteration writes before it reads it, and nothing after the loop reads,
 * is the same whether or not other iterations ran. In Fortran each variable that is passed to a routine is such a
 * local. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_SCRATCH_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_SCRATCH_H

#include "instrumenter/safety/solver/graph.h"

typedef struct dperf_scratch dperf_scratch;

/* Once memory is connected. */
dperf_scratch *dperf_scratch_new(const dperf_graph *graph);
void dperf_scratch_free(dperf_scratch *scratch);

/* Whether what an effect writes to a local is written again before any read, on all paths from the end of `block`.
 * That is a block of the local's own function. */
bool dperf_is_dead_after(dperf_scratch *scratch, const dperf_effect *effect, uint32_t block);

#endif
