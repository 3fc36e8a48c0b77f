/* Shortest paths through the flow graph, and their telling. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_PATHS_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_PATHS_H

#include "instrumenter/safety/solver/moments.h"
#include "instrumenter/safety/solver/verdicts.h"

/* The edges by one of their ends. */
typedef struct {
    uint32_t *first; /* for each node, and one more */
    uint32_t *other_end;
} dperf_adjacency;

dperf_adjacency dperf_adjacency_new(const dperf_graph *graph, bool backward);
void dperf_adjacency_free(dperf_adjacency *adjacency);

/* Searches breadth first from `starts`, and never leaves a node that is `blocked`. Returns for each node the one before
 * it, itself for a start, or DPERF_NONE. */
uint32_t *dperf_search(const dperf_graph *graph, const dperf_adjacency *adjacency, const dperf_indexes *starts,
                       const bool *blocked);

/* The same backward from the sinks `starts`, by paths that keep to the order of time. `until` gets for each node that
 * is reached the last moment at which staleness there still matters. */
uint32_t *dperf_search_back(const dperf_graph *graph, const dperf_adjacency *backward, const dperf_moment_span *moments,
                            const dperf_indexes *starts, const bool *blocked, uint32_t *until);

/* Fills in a verdict's chain and explanation from the path that leads from `node` to a sink by `toward_sink`. */
void dperf_explain_path(const dperf_graph *graph, const uint32_t *toward_sink, uint32_t node, const dperf_sink *sink,
                        dperf_verdict *verdict);

#endif
