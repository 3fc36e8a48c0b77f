#include "instrumenter/safety/solver/inert_arrays.h"

#include "common/base/paths.h"

#include <string.h>

/* What may be allocated by a call, or anywhere under it. */
enum {
    INERT = 1,
    OTHER = 2
};

typedef struct {
    dperf_allocating_line line;
    uint8_t allocates;
} line_state;

typedef struct {
    const dperf_graph *graph;
    uint8_t *under; /* for each instance */
    DPERF_ARRAY(line_state) lines;
    dperf_map by_place;
} finder;

/* A long copy has no node for what it reads, so an object steers whatever its copies' destinations do. */
static bool *find_steering_objects(const dperf_graph *graph, const uint32_t *toward_sink)
{
    bool *const steers = dperf_alloc(graph->objects.count, sizeof *steers);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < graph->objects.count; i++) {
            const dperf_graph_object *const object = &graph->objects.items[i];
            if (steers[i]) {
                continue;
            }
            steers[i] = object->escaped || i == DPERF_OBJECT_OUTSIDE;
            DPERF_EACH (read, object->reads) {
                steers[i] |= toward_sink[read->node] != DPERF_NONE;
            }
            DPERF_EACH (copy, object->copies) {
                steers[i] |= steers[dperf_object_at(graph, copy->destination)];
            }
            changed |= steers[i];
        }
    }
    return steers;
}

/* The runtime cannot tell by which root the program was entered, so they are one context. */
static uint32_t context_of(const dperf_graph *graph, uint32_t instance)
{
    return graph->instances.items[instance].is_root ? 0 : instance + 1;
}

static void note_call(finder *state, dperf_graph_site site, uint8_t allocates, uint32_t callee)
{
    const dperf_place place = dperf_value_at(state->graph, site)->place;
    if (!place.file || !allocates) {
        return;
    }
    const uint32_t context = context_of(state->graph, site.instance);
    const uint64_t key =
        dperf_hash_mix(dperf_hash_mix(dperf_hash_string(dperf_base_name(place.file)), place.line), context);
    const uint32_t index = dperf_map_intern(&state->by_place, key, (uint32_t)state->lines.count);
    if (index == state->lines.count) {
        DPERF_PUSH(state->lines, (line_state){{context, place, false, callee}, allocates});
    } else {
        /* Of two calls on a line, the runtime cannot tell in which it is. */
        state->lines.items[index].line.inside = DPERF_NONE;
        state->lines.items[index].allocates |= allocates;
    }
}

static void spread_to_callers(finder *state, uint32_t instance, uint8_t allocates)
{
    dperf_indexes pending = {0};
    DPERF_PUSH(pending, instance);
    while (pending.count > 0) {
        const uint32_t next = pending.items[--pending.count];
        if (!(state->under[next] & allocates)) {
            state->under[next] |= allocates;
            DPERF_EACH (call, state->graph->instances.items[next].callers) {
                DPERF_PUSH(pending, call->instance);
            }
        }
    }
    free(pending.items);
}

static void note_allocation(finder *state, dperf_graph_site site, uint8_t allocates)
{
    note_call(state, site, allocates, DPERF_NONE);
    spread_to_callers(state, site.instance, allocates);
}

/* Code that the graph does not hold may be linked into the program all the same, as C++'s library templates are. */
static bool may_allocate_unseen(const dperf_program *program, uint32_t callee)
{
    if (callee == DPERF_NONE) {
        return true;
    }
    const dperf_global *const global = &program->globals.items[callee];
    if (!global->model) {
        return !dperf_has_code(global);
    }
    const dperf_model_kind kind = global->model->kind;
    return dperf_model_replaces_code(global->model, global->symbol->name) && kind != DPERF_MODEL_ALLOCATE &&
           kind != DPERF_MODEL_FREE && kind != DPERF_MODEL_CHOOSE && kind != DPERF_MODEL_SEARCH &&
           kind != DPERF_MODEL_THROW && kind != DPERF_MODEL_ABORT;
}

static void note_unseen_allocations(finder *state, uint32_t instance)
{
    const dperf_control *const control = state->graph->instances.items[instance].control;
    for (dperf_graph_site site = {instance, 0}; site.value < control->code->values.count; site.value++) {
        const dperf_summary_value *const value = dperf_value_at(state->graph, site);
        const uint32_t block = control->block_of[site.value]; /* none after a call that does not return */
        if (value->op == DPERF_OP_CALL && block != DPERF_NONE && control->blocks[block].live &&
            may_allocate_unseen(state->graph->program, dperf_direct_callee(control->code, value))) {
            note_allocation(state, site, OTHER);
        }
    }
}

/* The graph also gives new memory to the result of std::min and its kin. */
static bool is_allocated(const dperf_graph *graph, const dperf_graph_object *object)
{
    if (!object->is_heap || object->origin.instance == DPERF_NONE) {
        return false;
    }
    const uint32_t callee =
        dperf_direct_callee(dperf_code_of(graph, object->origin.instance), dperf_value_at(graph, object->origin));
    const dperf_model *const model = callee == DPERF_NONE ? NULL : graph->program->globals.items[callee].model;
    return !model || (model->kind != DPERF_MODEL_CHOOSE && model->kind != DPERF_MODEL_SEARCH);
}

void dperf_find_inert_arrays(const dperf_graph *graph, const uint32_t *toward_sink, dperf_verdicts *verdicts)
{
    finder state = {.graph = graph, .under = dperf_alloc(graph->instances.count, sizeof *state.under)};
    bool *const steers = find_steering_objects(graph, toward_sink);
    for (size_t i = 0; i < graph->objects.count; i++) {
        if (is_allocated(graph, &graph->objects.items[i])) {
            note_allocation(&state, graph->objects.items[i].origin, steers[i] ? OTHER : INERT);
        }
    }
    for (uint32_t instance = 0; instance < graph->instances.count; instance++) {
        note_unseen_allocations(&state, instance);
    }
    for (uint32_t instance = 0; instance < graph->instances.count; instance++) {
        DPERF_EACH (call, graph->instances.items[instance].callers) {
            note_call(&state, *call, state.under[instance], context_of(graph, instance));
        }
    }
    DPERF_EACH (each, state.lines) {
        each->line.is_inert = each->allocates == INERT;
        if (each->allocates & INERT) {
            DPERF_PUSH(verdicts->allocating_lines, each->line);
        }
    }
    free(steers);
    free(state.under);
    free(state.lines.items);
    dperf_map_free(&state.by_place);
}
