#include "instrumenter/safety/solver/steadiness.h"

#include "instrumenter/safety/program/dominators.h"

static bool sets_work(dperf_reason reason)
{
    return reason == DPERF_REASON_TRIP_COUNT || reason == DPERF_REASON_GUARDS_WORK ||
           reason == DPERF_REASON_BLOCK_COST || reason == DPERF_REASON_CALL_TARGET || reason == DPERF_REASON_SIZE;
}

dperf_steadiness dperf_steadiness_new(const dperf_graph *graph, const dperf_adjacency *backward,
                                      const dperf_moment_span *moments, const bool *is_waived)
{
    const size_t count = graph->instances.count;
    const dperf_steadiness state = {graph,
                                    backward,
                                    moments,
                                    dperf_alloc(count, sizeof *state.callees),
                                    dperf_alloc(count, sizeof *state.sinks),
                                    dperf_alloc(count, sizeof *state.inside),
                                    dperf_alloc(graph->nodes.count, sizeof *state.seen),
                                    0};
    for (uint32_t i = 0; i < count; i++) {
        DPERF_EACH (call, graph->instances.items[i].callers) {
            DPERF_PUSH(state.callees[call->instance], i);
        }
    }
    for (uint32_t i = 0; i < graph->sinks.count; i++) {
        const dperf_sink *const sink = &graph->sinks.items[i];
        if (sets_work(sink->reason) && sink->site.instance != DPERF_NONE && !is_waived[i]) {
            DPERF_PUSH(state.sinks[sink->site.instance], i);
        }
    }
    return state;
}

void dperf_steadiness_free(dperf_steadiness *state)
{
    dperf_free_lists(state->callees, (uint32_t)state->graph->instances.count);
    dperf_free_lists(state->sinks, (uint32_t)state->graph->instances.count);
    free(state->inside);
    free(state->seen);
}

static bool is_in_body(const dperf_graph *graph, dperf_graph_site marker, dperf_graph_site site)
{
    const dperf_control *const control = graph->instances.items[marker.instance].control;
    if (site.instance != marker.instance || control->block_of[site.value] == DPERF_NONE) {
        return false;
    }
    DPERF_EACH (controller, control->blocks[control->block_of[site.value]].controllers) {
        if (*controller == control->block_of[marker.value]) {
            return true;
        }
    }
    return false;
}

static void reach(dperf_steadiness *state, uint32_t node, dperf_indexes *pending)
{
    if (state->seen[node] != state->query) {
        state->seen[node] = state->query;
        DPERF_PUSH(*pending, node);
    }
}

static void take_in(dperf_steadiness *state, uint32_t instance, dperf_indexes *pending)
{
    if (state->inside[instance] == state->query) {
        return;
    }
    state->inside[instance] = state->query;
    DPERF_EACH (sink, state->sinks[instance]) {
        reach(state, state->graph->sinks.items[*sink].node, pending);
    }
    DPERF_EACH (callee, state->callees[instance]) {
        take_in(state, *callee, pending);
    }
}

static dperf_indexes find_starts(dperf_steadiness *state, dperf_graph_site marker)
{
    const dperf_graph *const graph = state->graph;
    dperf_indexes pending = {0};
    DPERF_EACH (sink, state->sinks[marker.instance]) {
        if (is_in_body(graph, marker, graph->sinks.items[*sink].site)) {
            reach(state, graph->sinks.items[*sink].node, &pending);
        }
    }
    DPERF_EACH (callee, state->callees[marker.instance]) {
        DPERF_EACH (call, graph->instances.items[*callee].callers) {
            if (is_in_body(graph, marker, *call)) {
                take_in(state, *callee, &pending);
            }
        }
    }
    return pending;
}

/* As DPERF_LOOP_KEYS_SCALARS has it. */
static bool loads_scalar(const dperf_graph *graph, dperf_graph_site marker, dperf_graph_site site)
{
    const dperf_summary_value *const load = dperf_value_at(graph, site);
    if (load->op != DPERF_OP_LOAD || load->number != sizeof(int32_t) || !is_in_body(graph, marker, site)) {
        return false;
    }
    const dperf_graph_site address = dperf_operand_site(graph, site, 0);
    const uint8_t op = dperf_value_at(graph, address)->op;
    bool is_key = op == DPERF_OP_PARAMETER || op == DPERF_OP_LOCAL;
    const size_t count = dperf_code_of(graph, site.instance)->values.count;
    for (dperf_graph_site store = {site.instance, 0}; is_key && store.value < count; store.value++) {
        is_key = dperf_value_at(graph, store)->op != DPERF_OP_STORE ||
                 dperf_operand_site(graph, store, 0).value != address.value || !is_in_body(graph, marker, store);
    }
    return is_key;
}

/* What a key held before the loop is known, so only what the loop's callees write to it is followed. */
static void reach_inner_writers(dperf_steadiness *state, uint32_t load, dperf_indexes *pending)
{
    const dperf_adjacency *const backward = state->backward;
    dperf_indexes memory = {0};
    dperf_map met = {0};
    DPERF_PUSH(memory, load);
    while (memory.count) {
        const uint32_t node = memory.items[--memory.count];
        const uint32_t instance = node == load ? DPERF_NONE : state->graph->nodes.items[node].site.instance;
        if (node == state->graph->unknown || (instance != DPERF_NONE && state->inside[instance] == state->query)) {
            reach(state, node, pending);
        } else if (instance == DPERF_NONE && !dperf_map_find(&met, node)) {
            dperf_map_put(&met, node, 0);
            for (uint32_t edge = backward->first[node]; edge < backward->first[node + 1]; edge++) {
                DPERF_PUSH(memory, backward->other_end[edge]);
            }
        }
    }
    dperf_map_free(&met);
    free(memory.items);
}

/* Goes back from what sets the work to the writes outside the loop. Values that come from before it are in its keys. */
static bool varies_at(dperf_steadiness *state, dperf_graph_site marker, dperf_moment_span calls, uint32_t traits)
{
    const dperf_graph *const graph = state->graph;
    state->query++;
    dperf_indexes pending = find_starts(state, marker);
    bool varies = false;
    while (pending.count && !varies) {
        const uint32_t node = pending.items[--pending.count];
        const dperf_graph_site site = graph->nodes.items[node].site;
        const bool has_site = site.instance != DPERF_NONE;
        const uint8_t op = has_site ? dperf_value_at(graph, site)->op : DPERF_OP_OPAQUE;
        const bool is_address = op == DPERF_OP_FIELD || op == DPERF_OP_ARRAY || op == DPERF_OP_INDEX;
        if (has_site && !is_address && state->inside[site.instance] != state->query &&
            !is_in_body(graph, marker, site)) {
            const bool writes =
                op == DPERF_OP_STORE || op == DPERF_OP_EXCHANGE || node != dperf_graph_node_at(graph, site);
            varies = writes && dperf_spans_meet(state->moments[node], calls);
            continue;
        }
        if (has_site && (traits & DPERF_LOOP_KEYS_SCALARS) && loads_scalar(graph, marker, site)) {
            reach_inner_writers(state, node, &pending);
            continue;
        }
        varies = node == graph->unknown;
        for (uint32_t edge = state->backward->first[node]; edge < state->backward->first[node + 1]; edge++) {
            reach(state, state->backward->other_end[edge], &pending);
        }
    }
    free(pending.items);
    return varies;
}

bool dperf_work_may_vary(dperf_steadiness *state, const dperf_indexes *markers, uint32_t traits)
{
    dperf_moment_span calls = {UINT32_MAX, 0};
    DPERF_EACH (marker, *markers) {
        calls = dperf_spans_joined(calls, state->moments[*marker]);
    }
    DPERF_EACH (marker, *markers) {
        if (varies_at(state, state->graph->nodes.items[*marker].site, calls, traits)) {
            return true;
        }
    }
    return false;
}
