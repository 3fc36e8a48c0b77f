/* The state of one analysis, and the places where staleness stops: hints, self-checks and branches of bookkeeping. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_CUTS_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_CUTS_H

#include "instrumenter/safety/solver/paths.h"

typedef struct {
    dperf_forced_condition forcing;
    dperf_indexes nodes;
    const dperf_hint *hint;
    bool is_cut;       /* staleness stops here, since the runtime can decide it */
    bool may_be_stale; /* if every loop were shortened, until the verdicts show otherwise */
} dperf_condition_state;

typedef struct {
    dperf_indexes markers; /* nodes */
    const dperf_hint *hint;
    bool waives; /* a sink */
} dperf_loop_state;

typedef struct {
    dperf_graph graph;
    dperf_verdicts *verdicts;
    dperf_loop_state *loops; /* beside verdicts->loops */
    DPERF_ARRAY(dperf_condition_state) conditions;
    DPERF_ARRAY(const dperf_hint *) steady;
    dperf_map loop_by_id;
    dperf_map loop_by_place;
    dperf_map condition_by_id;
    dperf_adjacency forward;
    dperf_adjacency backward;
    dperf_moment_span *moments;
    bool *blocked;       /* for each node */
    uint32_t *stale;     /* as dperf_find_stale gives it for all loops, before any cut */
    dperf_indexes minor; /* branches that may go either way */

    /* What dperf_trace_sinks leaves. */
    uint32_t *toward_sink;
    uint32_t *from_clock; /* the same for the clock's own paths */
    uint32_t *until;
    dperf_map sink_at;
    bool *is_waived; /* for each sink */
} dperf_solver;

static inline uint64_t dperf_place_key(dperf_place place)
{
    return dperf_hash_mix(dperf_hash_string(place.file), place.line);
}

const dperf_source_loop *dperf_loop_with_id(const dperf_solver *state, uint64_t id);
bool dperf_apply_hint(dperf_solver *state, const dperf_hint *hint, dperf_error *error);

/* What the loops can make stale: all of them, or only those that are shortened. The caller frees it. */
uint32_t *dperf_find_stale(const dperf_solver *state, bool all);
bool dperf_any_is_reached(const dperf_indexes *nodes, const uint32_t *reached);
void dperf_cut_conditions(dperf_solver *state);

/* Whether a hint has given it a value for good, so that the code of its other value never runs. */
static inline bool dperf_is_assumed(const dperf_condition_state *each)
{
    return each->hint && each->hint->kind == DPERF_HINT_ASSUME && each->may_be_stale;
}

/* The loops around a site, in its function and up its callers, nearest first. The caller frees them. */
dperf_indexes dperf_loops_around(const dperf_solver *state, dperf_graph_site start);

/* A hint to shorten a loop lets stale data decide what its iterations cost, and choose among addresses to read, as an
 * upwind scheme does. `sources` gets the nodes that those addresses are made from, which must still be fresh. */
bool dperf_may_be_waived(const dperf_graph *graph, const dperf_sink *sink, dperf_indexes *sources);

/* Finds the paths to the sinks, under the hints and cuts as they now stand. */
void dperf_trace_sinks(dperf_solver *state);
/* The node from which such a path leaves a loop, or DPERF_NONE. */
uint32_t dperf_path_from(const dperf_solver *state, size_t loop);
static inline const uint32_t *dperf_paths_from(const dperf_solver *state, uint32_t start)
{
    return start == state->graph.clock ? state->from_clock : state->toward_sink;
}
const dperf_sink *dperf_sink_of_path(const dperf_solver *state, uint32_t node);

/* bookkeeping.c: fills in `minor`. */
void dperf_find_minor_branches(dperf_solver *solver, const uint32_t *stale);

/* advice.c: the hint that would cut the path of a loop, or NULL; and the fewest that free the loops of most weight. */
char *dperf_suggest_hint(const dperf_solver *state, size_t loop);
void dperf_advise(dperf_solver *state);

#endif
