/* What the arguments and the neighbours of an MPI call tell of the calls that it can meet on other ranks. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_MEETINGS_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_MEETINGS_H

#include "instrumenter/safety/solver/graph.h"

/* The operand for the first of `letters` that the call's model has, or 0. */
uint32_t dperf_operand_for(const dperf_graph *graph, const dperf_library_call *call, const char *letters);
const dperf_summary_value *dperf_constant_for(const dperf_graph *graph, const dperf_library_call *call,
                                              const char *letters);
/* The same for a tag or a reduction, as a number. 0 may be any. */
uint64_t dperf_label_for(const dperf_graph *graph, const dperf_library_call *call, const char *letters);

/* Whether a call is a barrier or a blocking allreduce; and whether it surely waits, as an empty one need not. */
bool dperf_may_wait_for_all(const dperf_graph *graph, const dperf_library_call *call);
bool dperf_waits_for_all(const dperf_graph *graph, const dperf_library_call *call);

typedef struct {
    enum {
        DPERF_COMMUNICATOR_UNKNOWN,
        DPERF_COMMUNICATOR_WORLD,
        DPERF_COMMUNICATOR_PARAMETER, /* `index` is its node */
        DPERF_COMMUNICATOR_VARIABLE   /* `index` is its location, which only the program's own code can write */
    } kind;
    uint32_t index;
} dperf_communicator;

/* Of a barrier, a collective with a family, or a send. */
dperf_communicator dperf_communicator_of(const dperf_graph *graph, const dperf_library_call *call);
/* Whether a store or a library call may put another communicator in a variable. */
bool dperf_may_replace_communicator(const dperf_graph *graph, dperf_graph_site site, uint32_t variable);

/* All members of a communicator make its collective calls in the same order, so two calls meet only if those after them
 * can. Gives a bit for each kind of call that may come next. */
uint64_t dperf_next_collectives(const dperf_graph *graph, const dperf_library_call *call);

static inline const char *dperf_name_called(const dperf_graph *graph, const dperf_library_call *call)
{
    return graph->program->globals.items[call->global].symbol->name;
}

#endif
