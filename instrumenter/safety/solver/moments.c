#include "instrumenter/safety/solver/moments.h"

#include "instrumenter/safety/program/dominators.h"

#include <string.h>

typedef struct {
    const dperf_graph *graph;
    dperf_moment_span *spans;
    dperf_indexes *callees;       /* for each instance, pairs of a call and the instance that it enters */
    dperf_moment_span *elsewhere; /* for each instance, when it runs beside the time that its values were given */
    bool *visited;
    uint32_t now;
} timekeeper;

static const dperf_moment_span NEVER = {UINT32_MAX, 0};

/* The live successors of a block, then its handler; DPERF_NONE past those. */
static uint32_t successor(const dperf_control *control, uint32_t block, uint32_t position)
{
    const dperf_indexes *const next = &control->blocks[block].next;
    const uint32_t handler = control->code->blocks.items[block].handler;
    if (position < next->count) {
        return next->items[position];
    }
    return position == next->count && handler != DPERF_NONE && control->blocks[handler].live ? handler : DPERF_NONE;
}

/* Each block after those that it leads to. Returns false if some cycle is no natural loop. */
static bool post_order(const dperf_control *control, dperf_indexes *order)
{
    const size_t count = control->code->blocks.count;
    uint32_t *const taken = dperf_alloc(count, sizeof *taken); /* 1 + the successors tried, once it is met */
    bool *const is_done = dperf_alloc(count, sizeof *is_done);
    bool is_reducible = true;
    dperf_indexes path = {0};
    DPERF_PUSH(path, 0);
    taken[0] = 1;
    while (path.count) {
        const uint32_t block = path.items[path.count - 1];
        const uint32_t next = successor(control, block, taken[block]++ - 1);
        if (next == DPERF_NONE) {
            is_done[block] = true;
            DPERF_PUSH(*order, path.items[--path.count]);
        } else if (taken[next] == 0) {
            taken[next] = 1;
            DPERF_PUSH(path, next);
        } else if (!is_done[next]) {
            is_reducible &= dperf_is_in_loop(control, block, next);
        }
    }
    free(path.items);
    free(is_done);
    free(taken);
    return is_reducible;
}

static uint32_t outermost_loop(const dperf_control *control, uint32_t block)
{
    uint32_t loop = control->blocks[block].loop;
    while (loop != DPERF_NONE && control->blocks[loop].outer_loop != DPERF_NONE) {
        loop = control->blocks[loop].outer_loop;
    }
    return loop;
}

static const dperf_model *model_at(const dperf_graph *graph, dperf_graph_site call)
{
    const uint32_t callee = dperf_direct_callee(dperf_code_of(graph, call.instance), dperf_value_at(graph, call));
    return callee == DPERF_NONE ? NULL : graph->program->globals.items[callee].model;
}

/* `frozen` is the moment of a loop around the call, or 0. */
static void visit(timekeeper *state, uint32_t index, uint32_t frozen)
{
    const dperf_instance *const instance = &state->graph->instances.items[index];
    const dperf_control *const control = instance->control;
    state->visited[index] = true;
    dperf_indexes order = {0};
    if ((!post_order(control, &order) || instance->is_recursive) && !frozen) {
        frozen = ++state->now;
    }
    while (order.count) {
        const uint32_t block = order.items[--order.count];
        const uint32_t loop = outermost_loop(control, block);
        const uint32_t head =
            loop == DPERF_NONE ? 0 : instance->first_node + control->code->blocks.items[loop].first_value;
        const uint32_t fixed = frozen || loop == DPERF_NONE ? frozen
                               : loop == block              ? ++state->now
                                                            : state->spans[head].first;
        for (uint32_t value = control->code->blocks.items[block].first_value; value < control->blocks[block].end;
             value++) {
            dperf_moment_span *const span = &state->spans[instance->first_node + value];
            span->first = fixed ? fixed : ++state->now;
            const dperf_indexes *const callees = &state->callees[index];
            for (size_t i = 0; control->code->values.items[value].op == DPERF_OP_CALL && i < callees->count; i += 2) {
                if (callees->items[i] == value && !state->visited[callees->items[i + 1]]) {
                    /* A library calls back any number of times. */
                    const bool repeats = model_at(state->graph, (dperf_graph_site){index, value});
                    visit(state, callees->items[i + 1], repeats ? span->first : fixed);
                }
            }
            span->last = fixed ? fixed : state->now;
        }
    }
    free(order.items);
}

/* An instance with several callers was given the time of one of them. */
static bool spread_calls(timekeeper *state)
{
    const dperf_graph *const graph = state->graph;
    bool changed = false;
    for (uint32_t i = 0; i < graph->instances.count; i++) {
        const dperf_instance *const instance = &graph->instances.items[i];
        dperf_moment_span span = state->elsewhere[i];
        DPERF_EACH (call, instance->callers) {
            const dperf_model *const model = model_at(graph, *call);
            span = dperf_spans_joined(
                span, model && model->kind == DPERF_MODEL_AT_EXIT ? DPERF_ANY_TIME : state->elsewhere[call->instance]);
            span = instance->callers.count > 1
                       ? dperf_spans_joined(span, state->spans[dperf_graph_node_at(graph, *call)])
                       : span;
        }
        changed |= memcmp(&span, &state->elsewhere[i], sizeof span) != 0;
        state->elsewhere[i] = span;
    }
    return changed;
}

bool dperf_runs_in_order(const dperf_program *program)
{
    bool in_order = program->main != DPERF_NONE;
    DPERF_EACH (global, program->globals) {
        const char *const name = global->symbol->name;
        in_order &= !strstr(name, "setjmp") && !strstr(name, "swapcontext");
    }
    DPERF_EACH (summary, program->summaries) {
        in_order &= !summary->has_thread_roles;
    }
    return in_order;
}

dperf_moment_span *dperf_find_moments(const dperf_graph *graph)
{
    const uint32_t count = (uint32_t)graph->instances.count;
    timekeeper state = {graph,
                        dperf_alloc(graph->nodes.count, sizeof *state.spans),
                        dperf_alloc(count, sizeof *state.callees),
                        dperf_alloc(count, sizeof *state.elsewhere),
                        dperf_alloc(count, sizeof *state.visited),
                        0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        state.spans[i] = DPERF_ANY_TIME;
    }
    uint32_t start = DPERF_NONE;
    for (uint32_t i = 0; i < count; i++) {
        const dperf_instance *const instance = &graph->instances.items[i];
        const bool is_main = instance->is_root && instance->global == graph->program->main;
        start = is_main ? i : start;
        state.elsewhere[i] = instance->is_root && !is_main ? DPERF_ANY_TIME : NEVER;
        DPERF_EACH (call, instance->callers) {
            DPERF_PUSH(state.callees[call->instance], call->value);
            DPERF_PUSH(state.callees[call->instance], i);
        }
    }
    if (start != DPERF_NONE) {
        visit(&state, start, dperf_runs_in_order(graph->program) ? 0 : 1);
    }
    while (spread_calls(&state)) {
    }
    /* The further nodes of a site come after its own. */
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const dperf_graph_site site = graph->nodes.items[i].site;
        if (site.instance != DPERF_NONE) {
            state.spans[i] =
                dperf_spans_joined(state.spans[dperf_graph_node_at(graph, site)], state.elsewhere[site.instance]);
        }
        const bool is_open = graph->nodes.items[i].is_timeless || graph->nodes.items[i].lasts;
        state.spans[i].last = is_open ? UINT32_MAX : state.spans[i].last;
    }
    dperf_free_lists(state.callees, count);
    free(state.elsewhere);
    free(state.visited);
    return state.spans;
}
