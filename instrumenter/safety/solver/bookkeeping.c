/* Branches that may go either way although their arms differ, as `if (rate > 0) report.add(rate); else
 * report.add("inf");`
 *
 * Such a branch runs once, and its arms only call functions that keep books: they make no MPI calls, and have no loops
 * over floating-point data. Either arm leaves the program in a sound state. So it is enough that all that the choice
 * can change, by any means, ends in such functions too. */
#include "instrumenter/safety/solver/cuts.h"

#include "instrumenter/safety/program/dominators.h"

#include <string.h>

enum {
    MOST_ROUNDS = 16
};

typedef struct {
    const dperf_graph *graph;
    const dperf_adjacency *forward;
    bool *is_weighty;     /* for each instance: it, or what it calls, does more than keep books */
    bool *repeats;        /* for each instance: it may run in a loop */
    dperf_indexes *sinks; /* for each node */
} survey;

static const dperf_global *callee_at(const dperf_graph *graph, dperf_graph_site site)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    const uint32_t callee =
        value->op == DPERF_OP_CALL ? dperf_direct_callee(dperf_code_of(graph, site.instance), value) : DPERF_NONE;
    return callee == DPERF_NONE ? NULL : &graph->program->globals.items[callee];
}

static bool is_in_loop(const dperf_graph *graph, dperf_graph_site site)
{
    const dperf_control *const control = graph->instances.items[site.instance].control;
    return control->blocks[control->block_of[site.value]].loop != DPERF_NONE;
}

static bool is_weighty_value(const dperf_graph *graph, dperf_graph_site site)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    const dperf_global *const callee = callee_at(graph, site);
    if (value->op != DPERF_OP_CALL) {
        const bool computes =
            value->op == DPERF_OP_COMPUTE
                ? value->weight > 1
                : (value->op == DPERF_OP_LOAD || value->op == DPERF_OP_STORE) && value->detail == DPERF_DATA_FLOAT;
        return computes && is_in_loop(graph, site);
    }
    if (!callee) {
        bool is_unseen = false;
        DPERF_EACH (target, graph->nodes.items[dperf_operand_node(graph, site, 0)].targets) {
            const uint32_t global = graph->objects.items[dperf_object_at(graph, *target)].global;
            is_unseen |= global == DPERF_NONE || !dperf_has_code(&graph->program->globals.items[global]);
        }
        return is_unseen;
    }
    if (!callee->model) {
        return !dperf_has_code(callee);
    }
    const dperf_model_kind kind = callee->model->kind;
    return kind == DPERF_MODEL_MPI || kind == DPERF_MODEL_MPI_UNKNOWN || kind == DPERF_MODEL_EXIT ||
           kind == DPERF_MODEL_KERNEL || kind == DPERF_MODEL_PLAN || kind == DPERF_MODEL_READ ||
           kind == DPERF_MODEL_MAP || kind == DPERF_MODEL_RENAME ||
           (kind == DPERF_MODEL_THROW && graph->program->catches_exceptions &&
            !strstr(callee->symbol->name, "rethrow")) ||
           (kind == DPERF_MODEL_EFFECT && strcmp(callee->symbol->name, "mkdir") != 0 &&
            strcmp(callee->symbol->name, "fclose") != 0);
}

static void classify_instances(survey *state)
{
    const dperf_graph *const graph = state->graph;
    for (uint32_t i = 0; i < graph->instances.count; i++) {
        const dperf_instance *const instance = &graph->instances.items[i];
        const dperf_control *const control = instance->control;
        state->repeats[i] = instance->is_recursive || (instance->is_root && instance->global != graph->program->main);
        for (dperf_graph_site site = {i, 0}; !state->is_weighty[i] && site.value < control->code->values.count;
             site.value++) {
            const uint32_t block = control->block_of[site.value];
            state->is_weighty[i] = block != DPERF_NONE && control->blocks[block].live && is_weighty_value(graph, site);
        }
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = graph->instances.count; i-- > 0;) {
            DPERF_EACH (call, graph->instances.items[i].callers) {
                const bool repeats = state->repeats[call->instance] || is_in_loop(graph, *call);
                changed |=
                    (state->is_weighty[i] && !state->is_weighty[call->instance]) || (repeats && !state->repeats[i]);
                state->is_weighty[call->instance] |= state->is_weighty[i];
                state->repeats[i] |= repeats;
            }
        }
    }
}

static bool only_keeps_books(const survey *state, dperf_graph_site branch)
{
    const dperf_graph *const graph = state->graph;
    const dperf_control *const control = graph->instances.items[branch.instance].control;
    bool has_calls = false;
    for (uint32_t block = 0; block < control->code->blocks.count; block++) {
        bool is_in_arm = false;
        DPERF_EACH (controller, control->blocks[block].controllers) {
            is_in_arm |= *controller == control->block_of[branch.value];
        }
        for (dperf_graph_site site = {branch.instance, control->code->blocks.items[block].first_value};
             is_in_arm && site.value < control->blocks[block].end; site.value++) {
            const dperf_global *const callee = callee_at(graph, site);
            const uint32_t entered =
                callee ? dperf_callee_of(graph, site, (uint32_t)(callee - graph->program->globals.items)) : DPERF_NONE;
            if (is_in_loop(graph, site) || is_weighty_value(graph, site) ||
                (entered != DPERF_NONE && state->is_weighty[entered]) ||
                (!callee && dperf_value_at(graph, site)->op == DPERF_OP_CALL)) {
                return false;
            }
            has_calls |= entered != DPERF_NONE;
        }
    }
    return has_calls;
}

static bool is_mild(const survey *state, const dperf_sink *sink)
{
    if (sink->site.instance == DPERF_NONE) {
        return false;
    }
    const dperf_global *const callee = callee_at(state->graph, sink->site);
    const bool is_throw = callee && callee->model && callee->model->kind == DPERF_MODEL_THROW;
    return !state->is_weighty[sink->site.instance] && (sink->reason != DPERF_REASON_UNSEEN_CODE || is_throw);
}

static void touch(uint32_t *origin, dperf_indexes *queue, uint32_t node, uint32_t from)
{
    if (origin[node] == DPERF_NONE) {
        origin[node] = from;
        DPERF_PUSH(*queue, node);
    }
}

/* Drops branches whose choice can reach a sink that matters, and returns whether there were any. The graph has no edges
 * on from a sink, so all that a function does is taken to depend on any sink in it. */
static bool drop_culprits(const survey *state, dperf_indexes *branches)
{
    const dperf_graph *const graph = state->graph;
    uint32_t *const origin =
        memset(dperf_alloc(graph->nodes.count, sizeof *origin), 0xff, graph->nodes.count * sizeof *origin);
    bool *const is_touched = dperf_alloc(graph->instances.count, sizeof *is_touched);
    dperf_indexes queue = {0};
    for (uint32_t i = 0; i < branches->count; i++) {
        touch(origin, &queue, branches->items[i], i);
    }
    bool *const is_culprit = dperf_alloc(branches->count, sizeof *is_culprit);
    for (size_t i = 0; i < queue.count; i++) {
        const uint32_t node = queue.items[i];
        if (is_culprit[origin[node]]) {
            continue;
        }
        for (size_t k = 0; i >= branches->count && k < state->sinks[node].count; k++) {
            const dperf_sink *const sink = &graph->sinks.items[state->sinks[node].items[k]];
            if (!is_mild(state, sink)) {
                is_culprit[origin[node]] = true;
            } else if (!is_touched[sink->site.instance]) {
                const dperf_instance *const instance = &graph->instances.items[sink->site.instance];
                is_touched[sink->site.instance] = true;
                for (uint32_t own = instance->first_node; own <= instance->result; own++) {
                    touch(origin, &queue, own, origin[node]);
                }
            }
        }
        for (uint32_t edge = state->forward->first[node]; edge < state->forward->first[node + 1]; edge++) {
            touch(origin, &queue, state->forward->other_end[edge], origin[node]);
        }
    }
    const size_t before = branches->count;
    branches->count = 0;
    for (size_t i = 0; i < before; i++) {
        branches->items[branches->count] = branches->items[i];
        branches->count += !is_culprit[i];
    }
    free(queue.items);
    free(is_touched);
    free(origin);
    free(is_culprit);
    return branches->count < before;
}

static void list_candidates(const survey *state, const uint32_t *stale, dperf_indexes *branches)
{
    const dperf_graph *const graph = state->graph;
    for (uint32_t i = 0; i < graph->instances.count; i++) {
        const dperf_control *const control = graph->instances.items[i].control;
        for (uint32_t block = 0; !state->repeats[i] && block < control->code->blocks.count; block++) {
            const dperf_block_facts *const facts = &control->blocks[block];
            const dperf_graph_site branch = {i, facts->end - 1};
            if (facts->next.count > 1 && facts->loop == DPERF_NONE && dperf_value_at(graph, branch)->place.file &&
                (facts->steers == DPERF_REASON_NONE || facts->steers == DPERF_REASON_GUARDS_WORK) &&
                stale[dperf_graph_node_at(graph, branch)] != DPERF_NONE && only_keeps_books(state, branch)) {
                DPERF_PUSH(*branches, dperf_graph_node_at(graph, branch));
            }
        }
    }
}

void dperf_find_minor_branches(dperf_solver *solver, const uint32_t *stale)
{
    const dperf_graph *const graph = &solver->graph;
    survey state = {graph, &solver->forward, dperf_alloc(graph->instances.count, sizeof(bool)),
                    dperf_alloc(graph->instances.count, sizeof(bool)),
                    dperf_alloc(graph->nodes.count, sizeof *state.sinks)};
    classify_instances(&state);
    dperf_indexes *const branches = &solver->minor;
    list_candidates(&state, stale, branches);
    for (uint32_t i = 0; branches->count && i < graph->sinks.count; i++) {
        DPERF_PUSH(state.sinks[graph->sinks.items[i].node], i);
    }
    for (uint32_t round = 1; branches->count && drop_culprits(&state, branches); round++) {
        branches->count = round < MOST_ROUNDS ? branches->count : 0;
    }
    dperf_free_lists(state.sinks, (uint32_t)graph->nodes.count);
    free(state.is_weighty);
    free(state.repeats);
}
