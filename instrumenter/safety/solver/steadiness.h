/* Whether one call of a loop can stand for others with the same keys. It cannot if memory that sets its work, such as a
 * global that bounds a loop in a helper, may be written between two of its calls. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_STEADINESS_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_STEADINESS_H

#include "instrumenter/safety/solver/paths.h"

typedef struct {
    const dperf_graph *graph;
    const dperf_adjacency *backward;
    const dperf_moment_span *moments;
    dperf_indexes *callees; /* for each instance */
    dperf_indexes *sinks;   /* for each instance, those that set the work */
    uint32_t *inside;       /* for each instance and each node, the last query that took it in */
    uint32_t *seen;
    uint32_t query;
} dperf_steadiness;

/* `is_waived` marks the sinks that a hint lets stale data decide. No run on such data could tell what those cost. */
dperf_steadiness dperf_steadiness_new(const dperf_graph *graph, const dperf_adjacency *backward,
                                      const dperf_moment_span *moments, const bool *is_waived);
void dperf_steadiness_free(dperf_steadiness *state);

/* `markers` are the nodes of the loop's iterations, one for each instance. */
bool dperf_work_may_vary(dperf_steadiness *state, const dperf_indexes *markers, uint32_t traits);

#endif
