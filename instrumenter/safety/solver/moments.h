/* When things happen on a rank. A value cannot be made stale by what only runs later, so what set-up reads is safe from
 * what the time steps write. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_MOMENTS_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_MOMENTS_H

#include "instrumenter/safety/solver/graph.h"

/* Moments are numbered so that whatever can run before something else has no higher number. All that an outermost loop
 * runs shares one. */
typedef struct {
    uint32_t first;
    uint32_t last;
} dperf_moment_span;

#define DPERF_ANY_TIME ((dperf_moment_span){0, UINT32_MAX})

static inline bool dperf_spans_meet(dperf_moment_span a, dperf_moment_span b)
{
    return a.first <= b.last && b.first <= a.last;
}

static inline dperf_moment_span dperf_spans_joined(dperf_moment_span a, dperf_moment_span b)
{
    return (dperf_moment_span){a.first < b.first ? a.first : b.first, a.last > b.last ? a.last : b.last};
}

/* Jumps back, and threads that take different ways through the code, undo the order of the text. */
bool dperf_runs_in_order(const dperf_program *program);

/* A span for each node. The caller frees them. */
dperf_moment_span *dperf_find_moments(const dperf_graph *graph);

#endif
