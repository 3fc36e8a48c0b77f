#include "instrumenter/safety/solver/leads.h"

#include "instrumenter/safety/solver/meetings.h"
#include "instrumenter/safety/solver/ordinals.h"

enum {
    /* Each takes a pass over the program. Sends on the others gain only from calls on MPI_COMM_WORLD. */
    MOST_VARIABLES = 4
};

typedef struct {
    const dperf_graph *graph;
    const dperf_moment_span *moments;
    /* For each library call. */
    bool *is_asked;
    dperf_communicator *communicators;
    uint32_t *reached; /* the moment that the other ranks have reached when it returns, or 0 */
    uint32_t *used;    /* the first at which what it sends can be used */
} finder;

typedef struct {
    uint32_t call;
    uint64_t label;
    uint64_t next;
    bool is_barrier;
} meeting;

static dperf_moment_span span_at(const finder *state, dperf_graph_site site)
{
    return state->moments[dperf_graph_node_at(state->graph, site)];
}

static bool sends(const dperf_graph *graph, const dperf_library_call *call)
{
    return graph->program->globals.items[call->global].model->family && dperf_operand_for(graph, call, "SBA");
}

/* The others are in some call that this one can meet, which need not be the same. */
static void find_reached(finder *state)
{
    const dperf_graph *const graph = state->graph;
    DPERF_ARRAY(meeting) meetings = {0};
    for (uint32_t i = 0; i < graph->library_calls.count; i++) {
        const dperf_library_call *const call = &graph->library_calls.items[i];
        if (dperf_may_wait_for_all(graph, call)) {
            DPERF_PUSH(meetings, (meeting){i, dperf_label_for(graph, call, "O"), dperf_next_collectives(graph, call),
                                           !dperf_operand_for(graph, call, "O")});
        }
    }
    dperf_ordinal *const ordinals = dperf_barrier_ordinals(graph, state->is_asked);
    DPERF_EACH (own, meetings) {
        const dperf_library_call *const call = &graph->library_calls.items[own->call];
        uint32_t earliest = dperf_waits_for_all(graph, call) ? span_at(state, call->site).first : 0;
        DPERF_EACH (other, meetings) {
            const uint32_t first = span_at(state, graph->library_calls.items[other->call].site).first;
            if (first < earliest && own->is_barrier == other->is_barrier && (own->next & other->next) &&
                (own->label == other->label || !own->label || !other->label) &&
                dperf_ordinals_may_meet(ordinals[own->call], ordinals[other->call])) {
                earliest = first;
            }
        }
        state->reached[own->call] = earliest;
    }
    free(ordinals);
    free(meetings.items);
}

/* The last moment at which a variable may get another communicator. */
static uint32_t last_change_of(const finder *state, uint32_t variable)
{
    const dperf_graph *const graph = state->graph;
    uint32_t last = 0;
    DPERF_EACH (effect, graph->effects) {
        if (effect->object == dperf_object_at(graph, variable) && span_at(state, effect->site).last > last &&
            dperf_may_replace_communicator(graph, effect->site, variable)) {
            last = span_at(state, effect->site).last;
        }
    }
    DPERF_EACH (call, graph->library_calls) {
        if (span_at(state, call->site).last > last && dperf_may_replace_communicator(graph, call->site, variable)) {
            last = span_at(state, call->site).last;
        }
    }
    return last;
}

static bool is_on_variable(dperf_communicator communicator, uint32_t variable)
{
    return communicator.kind == DPERF_COMMUNICATOR_VARIABLE && communicator.index == variable;
}

/* For the sends on the communicator in a variable, or with DPERF_NONE for all. */
static void find_used(finder *state, uint32_t variable)
{
    const dperf_graph *const graph = state->graph;
    const uint32_t last_change = variable == DPERF_NONE ? 0 : last_change_of(state, variable);
    uint32_t *const marks = dperf_alloc(graph->library_calls.count, sizeof *marks);
    for (size_t i = 0; i < graph->library_calls.count; i++) {
        const bool holds = state->communicators[i].kind == DPERF_COMMUNICATOR_WORLD ||
                           (is_on_variable(state->communicators[i], variable) &&
                            span_at(state, graph->library_calls.items[i].site).first > last_change);
        marks[i] = holds ? state->reached[i] : 0;
    }
    dperf_ordinal *const passed = dperf_marks_passed(graph, marks, state->is_asked);
    for (size_t i = 0; i < graph->library_calls.count; i++) {
        if (variable == DPERF_NONE || is_on_variable(state->communicators[i], variable)) {
            state->used[i] = passed[i].mark;
        }
    }
    free(passed);
    free(marks);
}

static void start_spans(const finder *state, dperf_moment_span *moments)
{
    const dperf_graph *const graph = state->graph;
    /* Unseen code may be what a barrier meets. */
    const bool are_known = !(graph->unseen_effects & DPERF_UNSEEN_MPI);
    dperf_map used = {0};
    for (size_t i = 0; are_known && i < graph->library_calls.count; i++) {
        const uint32_t call = dperf_graph_node_at(graph, graph->library_calls.items[i].site);
        /* A call through a pointer may be several. */
        dperf_map_put(&used, call, dperf_map_find(&used, call) ? 0 : state->used[i]);
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        if (graph->nodes.items[i].is_sent) {
            const uint32_t *const first = dperf_map_find(&used, dperf_graph_node_at(graph, graph->nodes.items[i].site));
            moments[i].first = first ? *first : 0;
        }
    }
    dperf_map_free(&used);
}

void dperf_apply_leads(const dperf_graph *graph, dperf_moment_span *moments)
{
    const size_t count = graph->library_calls.count;
    finder state = {graph,
                    moments,
                    dperf_alloc(count, sizeof *state.is_asked),
                    dperf_alloc(count, sizeof *state.communicators),
                    dperf_alloc(count, sizeof *state.reached),
                    dperf_alloc(count, sizeof *state.used)};
    for (size_t i = 0; i < count; i++) {
        const dperf_library_call *const call = &graph->library_calls.items[i];
        state.is_asked[i] = sends(graph, call) || dperf_may_wait_for_all(graph, call);
        state.communicators[i] = state.is_asked[i] ? dperf_communicator_of(graph, call) : state.communicators[i];
    }
    find_reached(&state);
    find_used(&state, DPERF_NONE);
    dperf_map variables = {0};
    for (size_t i = 0; i < count && variables.count < MOST_VARIABLES; i++) {
        const dperf_communicator on = state.communicators[i];
        if (state.reached[i] && on.kind == DPERF_COMMUNICATOR_VARIABLE && !dperf_map_find(&variables, on.index)) {
            dperf_map_put(&variables, on.index, 0);
            find_used(&state, on.index);
        }
    }
    start_spans(&state, moments);
    dperf_map_free(&variables);
    free(state.is_asked);
    free(state.communicators);
    free(state.reached);
    free(state.used);
}
