#include "instrumenter/safety/solver/ordinals.h"

#include "instrumenter/safety/solver/meetings.h"

#include <string.h>

typedef struct {
    dperf_ordinal *blocks; /* on entering each; NULL for an instance that makes no call of the family */
    dperf_ordinal on_return;
} instance_counts;

typedef struct {
    const dperf_graph *graph;
    dperf_ordinal *ordinals;
    const bool *is_counted; /* for each library call */
    const uint32_t *marks;  /* likewise, or NULL */
    instance_counts *instances;
    dperf_map calls;   /* node -> library call that is counted or asked about */
    dperf_map callees; /* node -> the instance that it enters, or DPERF_NONE for several */
    bool changed;
} counter;

static const dperf_ordinal ANY_COUNT = {0, DPERF_MANY, true, false, 0};

static void widen(counter *state, dperf_ordinal *range, dperf_ordinal other)
{
    if (other.is_reached &&
        (!range->is_reached || other.least < range->least || other.most > range->most || other.mark < range->mark)) {
        range->mark = range->is_reached && range->mark < other.mark ? range->mark : other.mark;
        range->least = range->is_reached && range->least < other.least ? range->least : other.least;
        range->most = range->is_reached && range->most > other.most ? range->most : other.most;
        range->is_reached = state->changed = true;
    }
}

static bool is_on_world(const dperf_graph *graph, const dperf_library_call *call)
{
    return dperf_communicator_of(graph, call).kind == DPERF_COMMUNICATOR_WORLD;
}

static void follow_callers(counter *state, uint32_t index)
{
    const dperf_instance *const instance = &state->graph->instances.items[index];
    if (state->instances[index].blocks) {
        return;
    }
    state->instances[index].blocks = dperf_alloc(instance->control->code->blocks.count, sizeof(dperf_ordinal));
    if (instance->is_root) {
        state->instances[index].blocks[0] =
            instance->global == state->graph->program->main ? (dperf_ordinal){.is_reached = true} : ANY_COUNT;
    }
    DPERF_EACH (caller, instance->callers) {
        const bool is_direct = dperf_direct_callee(dperf_code_of(state->graph, caller->instance),
                                                   dperf_value_at(state->graph, *caller)) == instance->global;
        dperf_map_put(&state->callees, dperf_graph_node_at(state->graph, *caller), is_direct ? index : DPERF_NONE);
        if (!is_direct) {
            state->instances[index].blocks[0] = ANY_COUNT;
        }
        follow_callers(state, caller->instance);
    }
}

static dperf_ordinal after_value(counter *state, uint32_t node, dperf_ordinal count)
{
    const uint32_t *const call = dperf_map_find(&state->calls, node);
    const uint32_t *const callee = dperf_map_find(&state->callees, node);
    if (call) {
        widen(state, &state->ordinals[*call], count);
        count.least = (uint8_t)(count.least + (state->ordinals[*call].is_on_world && count.least < DPERF_MANY));
        count.most = (uint8_t)(count.most + (state->is_counted[*call] && count.most < DPERF_MANY));
        count.mark = state->marks && state->marks[*call] > count.mark ? state->marks[*call] : count.mark;
    } else if (callee && *callee == DPERF_NONE) {
        count.most = DPERF_MANY;
    } else if (callee) {
        widen(state, &state->instances[*callee].blocks[0], count);
        count = state->instances[*callee].on_return;
    }
    return count;
}

static void count_through(counter *state, uint32_t index)
{
    const dperf_control *const control = state->graph->instances.items[index].control;
    instance_counts *const counts = &state->instances[index];
    for (uint32_t block = 0; counts->blocks && block < control->code->blocks.count; block++) {
        dperf_ordinal count = counts->blocks[block];
        for (dperf_graph_site site = {index, control->code->blocks.items[block].first_value};
             count.is_reached && site.value < control->blocks[block].end; site.value++) {
            const uint8_t op = dperf_value_at(state->graph, site)->op;
            count = op == DPERF_OP_CALL ? after_value(state, dperf_graph_node_at(state->graph, site), count) : count;
            widen(state, &counts->on_return, op == DPERF_OP_RETURN ? count : (dperf_ordinal){0});
        }
        DPERF_EACH (next, control->blocks[block].next) {
            widen(state, &counts->blocks[*next], count);
        }
    }
}

static const char *family_of(const dperf_graph *graph, size_t call)
{
    return graph->program->globals.items[graph->library_calls.items[call].global].model->family;
}

static void count_calls(const dperf_graph *graph, const bool *is_counted, const uint32_t *marks, const bool *is_asked,
                        dperf_ordinal *ordinals)
{
    counter state = {
        graph,          ordinals, is_counted, marks, dperf_alloc(graph->instances.count, sizeof *state.instances),
        .changed = true};
    for (uint32_t i = 0; i < graph->library_calls.count; i++) {
        if (is_counted[i] || is_asked[i]) {
            dperf_map_put(&state.calls, dperf_graph_node_at(graph, graph->library_calls.items[i].site), i);
            follow_callers(&state, graph->library_calls.items[i].site.instance);
        }
    }
    /* Nothing is known of the order where an exception or unseen code can lead to a call. */
    bool is_ordered = !graph->program->catches_exceptions;
    for (uint32_t i = 0; i < graph->instances.count; i++) {
        is_ordered &= !state.instances[i].blocks || !graph->instances.items[i].is_root ||
                      graph->instances.items[i].global == graph->program->main;
    }
    while (is_ordered && state.changed) {
        state.changed = false;
        for (uint32_t i = 0; i < graph->instances.count; i++) {
            count_through(&state, i);
        }
    }
    for (uint32_t i = 0; i < graph->library_calls.count; i++) {
        if (is_asked[i] && !ordinals[i].is_reached) {
            widen(&state, &ordinals[i], ANY_COUNT);
        }
    }
    for (uint32_t i = 0; i < graph->instances.count; i++) {
        free(state.instances[i].blocks);
    }
    free(state.instances);
    dperf_map_free(&state.calls);
    dperf_map_free(&state.callees);
}

static void count_family(const dperf_graph *graph, const char *family, dperf_ordinal *ordinals)
{
    bool *const is_member = dperf_alloc(graph->library_calls.count, sizeof *is_member);
    for (size_t i = 0; i < graph->library_calls.count; i++) {
        is_member[i] = family_of(graph, i) && strcmp(family_of(graph, i), family) == 0;
        if (is_member[i]) {
            ordinals[i].is_on_world = is_on_world(graph, &graph->library_calls.items[i]);
        }
    }
    count_calls(graph, is_member, NULL, is_member, ordinals);
    free(is_member);
}

dperf_ordinal *dperf_barrier_ordinals(const dperf_graph *graph, const bool *is_asked)
{
    dperf_ordinal *const ordinals = dperf_alloc(graph->library_calls.count, sizeof *ordinals);
    bool *const is_counted = dperf_alloc(graph->library_calls.count, sizeof *is_counted);
    for (size_t i = 0; i < graph->library_calls.count; i++) {
        const dperf_library_call *const call = &graph->library_calls.items[i];
        is_counted[i] = dperf_may_wait_for_all(graph, call);
        ordinals[i].is_on_world = dperf_waits_for_all(graph, call) && is_on_world(graph, call);
    }
    count_calls(graph, is_counted, NULL, is_asked, ordinals);
    free(is_counted);
    return ordinals;
}

dperf_ordinal *dperf_marks_passed(const dperf_graph *graph, const uint32_t *marks, const bool *is_asked)
{
    dperf_ordinal *const ordinals = dperf_alloc(graph->library_calls.count, sizeof *ordinals);
    bool *const is_counted = dperf_alloc(graph->library_calls.count, sizeof *is_counted);
    count_calls(graph, is_counted, marks, is_asked, ordinals);
    free(is_counted);
    return ordinals;
}

dperf_ordinal *dperf_collective_ordinals(const dperf_graph *graph)
{
    dperf_ordinal *const ordinals = dperf_alloc(graph->library_calls.count, sizeof *ordinals);
    for (size_t i = 0; i < graph->library_calls.count; i++) {
        if (family_of(graph, i) && dperf_family_is_collective(family_of(graph, i)) && !ordinals[i].is_reached) {
            count_family(graph, family_of(graph, i), ordinals);
        }
    }
    return ordinals;
}
