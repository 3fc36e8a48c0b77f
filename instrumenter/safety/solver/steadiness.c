#include "instrumenter/safety/solver/steadiness.h"

#include "instrumenter/safety/program/dominators.h"

static bool sets_work(dperf_reason reason)
{
    return reason == DPERF_REASON_TRIP_COUNT || reason == DPERF_REASON_GUARDS_WORK ||
           reason == DPERF_REASON_BLOCK_COST || reason == DPERF_REASON_CALL_TARGET || reason == DPERF_REASON_SIZE;
}

dperf_steadiness dperf_steadiness_new(const dperf_graph *graph, const dperf_adjacency *backward,
                                      const dperf_moment_span *moments)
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
        if (sets_work(sink->reason) && sink->site.instance != DPERF_NONE) {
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

/* Goes back from what sets the work to the writes outside the loop. Values that come from before it are in its keys. */
static bool varies_at(dperf_steadiness *state, dperf_graph_site marker, dperf_moment_span calls)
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
        varies = node == graph->unknown;
        for (uint32_t edge = state->backward->first[node]; edge < state->backward->first[node + 1]; edge++) {
            reach(state, state->backward->other_end[edge], &pending);
        }
    }
    free(pending.items);
    return varies;
}

bool dperf_work_may_vary(dperf_steadiness *state, const dperf_indexes *markers)
{
    dperf_moment_span calls = {UINT32_MAX, 0};
    DPERF_EACH (marker, *markers) {
        calls = dperf_spans_joined(calls, state->moments[*marker]);
    }
    DPERF_EACH (marker, *markers) {
        if (varies_at(state, state->graph->nodes.items[*marker].site, calls)) {
            return true;
        }
    }
    return false;
}
