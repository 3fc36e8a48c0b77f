/* Collective calls meet in the order in which each rank makes them. So the broadcast of a program's parameters, which
 * is always the first, cannot receive what a later one sends. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_ORDINALS_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_ORDINALS_H

#include "instrumenter/safety/solver/graph.h"

/* How many calls of its family on MPI_COMM_WORLD can come before a call. Counts stop at DPERF_MANY. */
typedef struct {
    uint8_t least;
    uint8_t most;
    bool is_reached;
    bool is_on_world; /* for sure */
    uint32_t mark;    /* for dperf_marks_passed */
} dperf_ordinal;

enum {
    DPERF_MANY = 40
};

/* One for each of the graph's library calls; meaningful for collectives. */
dperf_ordinal *dperf_collective_ordinals(const dperf_graph *graph);

/* The same for the calls that `is_asked` marks, but counting the calls in which all ranks wait for each other. What a
 * rank does after more of those than another has made comes after what that other does. */
dperf_ordinal *dperf_barrier_ordinals(const dperf_graph *graph, const bool *is_asked);

/* `marks` has a number for each call that is asked about. Each such call gets the highest of those that every path to
 * it passes. */
dperf_ordinal *dperf_marks_passed(const dperf_graph *graph, const uint32_t *marks, const bool *is_asked);

static inline bool dperf_ordinals_may_meet(dperf_ordinal a, dperf_ordinal b)
{
    return !(a.is_on_world || b.is_on_world) || (a.least <= b.most && b.least <= a.most);
}

#endif
