#include "instrumenter/safety/solver/cuts.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_SOURCES = 200,
    DEEPEST_SOURCE = 20
};

const dperf_source_loop *dperf_loop_with_id(const dperf_solver *state, uint64_t id)
{
    const uint32_t *const index = dperf_map_find(&state->loop_by_id, id);
    return index ? state->verdicts->loops.items[*index].loop : NULL;
}

static bool hint_conditions(dperf_solver *state, const dperf_hint *hint)
{
    bool found = false;
    DPERF_EACH (each, state->conditions) {
        const dperf_source_condition *const condition = each->forcing.condition;
        const dperf_source_loop *const loop = dperf_loop_with_id(state, condition->exits_loop);
        const bool counts = hint->kind == DPERF_HINT_ITERATIONS;
        const bool value = counts ? !condition->exits_when : hint->value;
        const bool applies =
            counts ? loop && dperf_hint_applies(hint, loop->place) : dperf_hint_applies(hint, condition->place);
        if (applies && (condition->forcible & (1U << value))) {
            each->forcing = (dperf_forced_condition){condition, value, true, {0}};
            each->hint = hint;
            each->is_cut = found = true;
        }
    }
    return found;
}

static bool stands_at(const dperf_summary_value *value, const dperf_hint *hint)
{
    return value->place.line == hint->line && value->place.file && dperf_hint_applies(hint, value->place);
}

static bool has_code_at(const dperf_program *program, const dperf_hint *hint)
{
    DPERF_EACH (global, program->globals) {
        DPERF_EACH (value, global->symbol->code.values) {
            if (stands_at(value, hint)) {
                return true;
            }
        }
    }
    return false;
}

bool dperf_apply_hint(dperf_solver *state, const dperf_hint *hint, dperf_error *error)
{
    const char *missing = "there is no loop there";
    if (hint->kind == DPERF_HINT_ASSUME || hint->kind == DPERF_HINT_ITERATIONS) {
        if (hint_conditions(state, hint)) {
            return true;
        }
        missing = "no condition there has a hook; if the place is right, put the hint in the source as '#pragma dperf' "
                  "and build again";
    }
    if (hint->kind == DPERF_HINT_STEADY) {
        if (has_code_at(state->graph.program, hint)) {
            DPERF_PUSH(state->steady, hint);
            return true;
        }
        missing = "nothing is computed there";
    }
    bool found = false;
    for (size_t i = 0; hint->kind <= DPERF_HINT_SHORTEN && i < state->verdicts->loops.count; i++) {
        const dperf_source_loop *const loop = state->verdicts->loops.items[i].loop;
        if (dperf_hint_applies(hint, loop->place)) {
            state->loops[i].hint = hint;
            found = true;
        }
    }
    return found ||
           dperf_fail(error, "%s: the hint for %s:%" PRIu32 " does not apply: %s. 'dperf loops' lists the places",
                      hint->origin, hint->file, hint->line, missing);
}

uint32_t *dperf_find_stale(const dperf_solver *state, bool all)
{
    dperf_indexes starts = {0};
    for (size_t i = 0; i < state->verdicts->loops.count; i++) {
        DPERF_EACH (marker, state->loops[i].markers) {
            if (all || state->verdicts->loops.items[i].shortened) {
                DPERF_PUSH(starts, *marker);
            }
        }
    }
    if (starts.count) {
        DPERF_PUSH(starts, state->graph.clock);
    }
    uint32_t *const stale = dperf_search(&state->graph, &state->forward, &starts, state->blocked);
    free(starts.items);
    return stale;
}

bool dperf_any_is_reached(const dperf_indexes *nodes, const uint32_t *reached)
{
    DPERF_EACH (node, *nodes) {
        if (reached[*node] != DPERF_NONE) {
            return true;
        }
    }
    return false;
}

/* The runtime forces a condition for all its callers, so it must be a check for each of them. */
static bool is_self_check(dperf_solver *state, dperf_condition_state *each)
{
    bool passing = false;
    for (size_t i = 0; i < each->nodes.count; i++) {
        if (!dperf_is_self_check(&state->graph, state->graph.nodes.items[each->nodes.items[i]].site, &passing) ||
            (i > 0 && passing != each->forcing.value)) {
            return false;
        }
        each->forcing.value = passing;
    }
    return each->forcing.condition->forcible & (1U << passing);
}

void dperf_cut_conditions(dperf_solver *state)
{
    uint32_t *const stale = dperf_find_stale(state, true);
    DPERF_EACH (each, state->conditions) {
        each->may_be_stale = dperf_any_is_reached(&each->nodes, stale);
        each->is_cut = each->is_cut || (each->may_be_stale && is_self_check(state, each));
    }
    dperf_find_minor_branches(state, stale);
    state->stale = stale;
}

/* A rewritten loop has a marker. Any other is known by the line of its head. */
static const uint32_t *loop_headed_by(const dperf_solver *state, const dperf_control *control, uint32_t header)
{
    const dperf_summary_value *const last = &control->code->values.items[control->blocks[header].end - 1];
    const dperf_summary_value *first = &control->code->values.items[control->code->blocks.items[header].first_value];
    while (first < last && (!first->place.file || first->op == DPERF_OP_PHI)) {
        first++;
    }
    const dperf_place places[] = {first->place, last->place};
    for (size_t i = 0; i < DPERF_COUNT(places); i++) {
        const uint32_t *const index =
            places[i].file ? dperf_map_find(&state->loop_by_place, dperf_place_key(places[i])) : NULL;
        if (index && state->verdicts->loops.items[*index].loop->refusal != DPERF_REASON_NONE) {
            return index;
        }
    }
    return NULL;
}

dperf_indexes dperf_loops_around(const dperf_solver *state, dperf_graph_site start)
{
    dperf_indexes loops = {0};
    dperf_map met = {0};
    DPERF_ARRAY(dperf_graph_site) sites = {0};
    DPERF_PUSH(sites, start);
    for (size_t next = 0; start.instance != DPERF_NONE && next < sites.count; next++) {
        const dperf_graph_site site = sites.items[next];
        const dperf_instance *const instance = &state->graph.instances.items[site.instance];
        const dperf_control *const control = instance->control;
        const dperf_block_facts *const facts = &control->blocks[control->block_of[site.value]];
        for (uint32_t header = facts->loop; header != DPERF_NONE; header = control->blocks[header].outer_loop) {
            const uint32_t *index = loop_headed_by(state, control, header);
            DPERF_EACH (controller, facts->controllers) {
                const dperf_graph_site branch = {site.instance, control->blocks[*controller].end - 1};
                const dperf_summary_value *const test =
                    dperf_value_at(&state->graph, dperf_operand_site(&state->graph, branch, 0));
                if (test->op == DPERF_OP_ITERATION && control->blocks[*controller].loop == header) {
                    index = index ? index : dperf_map_find(&state->loop_by_id, (uint64_t)test->number);
                }
            }
            if (index) {
                DPERF_PUSH(loops, *index);
            }
        }
        if (dperf_map_intern(&met, site.instance, (uint32_t)next) == next) {
            DPERF_EACH (call, instance->callers) {
                DPERF_PUSH(sites, *call);
            }
        }
    }
    dperf_map_free(&met);
    free(sites.items);
    return loops;
}

/* Returns whether a branch or a selection chooses among the sources. */
static bool add_sources(const dperf_graph *graph, dperf_graph_site site, uint32_t depth, dperf_indexes *sources)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    const dperf_control *const control = graph->instances.items[site.instance].control;
    const uint32_t block = control->block_of[site.value];
    const bool chooses =
        value->op == DPERF_OP_SELECT || (value->op == DPERF_OP_PHI && control->blocks[block].loop != block);
    if (depth == 0 || !(chooses || value->op == DPERF_OP_COMPUTE || value->op == DPERF_OP_INDEX ||
                        value->op == DPERF_OP_FIELD || value->op == DPERF_OP_ARRAY)) {
        DPERF_PUSH(*sources, dperf_graph_node_at(graph, site));
        return false;
    }
    bool has_choice = chooses;
    for (uint32_t i = value->op == DPERF_OP_SELECT; i < value->operand_count && sources->count < MOST_SOURCES; i++) {
        has_choice |= add_sources(graph, dperf_operand_site(graph, site, i), depth - 1, sources);
    }
    return has_choice;
}

bool dperf_may_be_waived(const dperf_graph *graph, const dperf_sink *sink, dperf_indexes *sources)
{
    sources->count = 0;
    if (sink->reason != DPERF_REASON_ADDRESS || dperf_value_at(graph, sink->site)->op != DPERF_OP_LOAD) {
        return sink->reason == DPERF_REASON_BLOCK_COST;
    }
    return add_sources(graph, dperf_operand_site(graph, sink->site, 0), DEEPEST_SOURCE, sources) &&
           sources->count < MOST_SOURCES;
}

static bool is_waived(dperf_solver *state, const dperf_sink *sink)
{
    const dperf_indexes loops = dperf_loops_around(state, sink->site);
    bool waived = false;
    DPERF_EACH (index, loops) {
        dperf_loop_state *const loop = &state->loops[*index];
        loop->waives = loop->hint && loop->hint->kind == DPERF_HINT_SHORTEN;
        waived |= loop->waives;
    }
    free(loops.items);
    return waived;
}

static uint64_t code_key(const dperf_graph *graph, const dperf_sink *sink)
{
    return sink->site.instance == DPERF_NONE
               ? UINT64_MAX
               : (uint64_t)graph->instances.items[sink->site.instance].global << 32 | sink->site.value;
}

/* What a hint says of a branch or an address holds wherever its function is called. */
static dperf_map find_waived(dperf_solver *state)
{
    bool has_hint = false;
    for (size_t i = 0; i < state->verdicts->loops.count; i++) {
        has_hint |= state->loops[i].hint && state->loops[i].hint->kind == DPERF_HINT_SHORTEN;
    }
    dperf_map waived = {0};
    dperf_indexes sources = {0};
    DPERF_EACH (sink, state->graph.sinks) {
        if (has_hint && state->stale[sink->node] != DPERF_NONE && dperf_may_be_waived(&state->graph, sink, &sources) &&
            is_waived(state, sink)) {
            dperf_map_put(&waived, code_key(&state->graph, sink), 0);
        }
    }
    free(sources.items);
    return waived;
}

/* Marks as dead the values of an instance that only the other values of its assumed conditions lead to. */
static void prune_instance(const dperf_solver *state, uint32_t index, const dperf_map *assumed, bool *dead)
{
    const dperf_instance *const instance = &state->graph.instances.items[index];
    const dperf_control *const control = instance->control;
    bool *const reached = dperf_alloc(control->code->blocks.count, sizeof *reached);
    dperf_indexes pending = {0};
    DPERF_PUSH(pending, 0);
    while (pending.count) {
        const uint32_t at = pending.items[--pending.count];
        if (at == DPERF_NONE || reached[at]) {
            continue;
        }
        reached[at] = true;
        const dperf_basic_block *const block = &control->code->blocks.items[at];
        const dperf_graph_site last = {index, block->first_value + block->value_count - 1};
        const bool is_test = dperf_value_at(&state->graph, last)->op == DPERF_OP_BRANCH && block->successor_count == 2;
        const uint32_t *const value =
            is_test ? dperf_map_find(assumed, dperf_operand_node(&state->graph, last, 0)) : NULL;
        for (uint32_t i = 0; i < block->successor_count; i++) {
            DPERF_PUSH(pending,
                       value && *value == i ? DPERF_NONE : control->code->pool.items[block->first_successor + i]);
        }
        DPERF_PUSH(pending, block->handler);
    }
    for (uint32_t i = 0; i < control->code->values.count; i++) {
        dead[instance->first_node + i] = control->block_of[i] != DPERF_NONE && !reached[control->block_of[i]];
    }
    free(pending.items);
    free(reached);
}

/* For the node of each value, whether the hints keep it from running. */
static bool *find_dead_code(const dperf_solver *state)
{
    const dperf_graph *const graph = &state->graph;
    bool *const dead = dperf_alloc(graph->nodes.count, sizeof *dead);
    bool *const has_assumed = dperf_alloc(graph->instances.count, sizeof *has_assumed);
    dperf_map assumed = {0};
    DPERF_EACH (each, state->conditions) {
        for (size_t i = 0; dperf_is_assumed(each) && i < each->nodes.count; i++) {
            dperf_map_put(&assumed, each->nodes.items[i], each->forcing.value);
            has_assumed[graph->nodes.items[each->nodes.items[i]].site.instance] = true;
        }
    }
    for (uint32_t i = 0; assumed.count && i < graph->instances.count; i++) {
        const dperf_instance *const instance = &graph->instances.items[i];
        bool is_called = instance->is_root;
        DPERF_EACH (call, instance->callers) {
            is_called |= !dead[dperf_graph_node_at(graph, *call)];
        }
        if (!is_called) {
            memset(dead + instance->first_node, true, instance->called - instance->first_node);
        } else if (has_assumed[i]) {
            prune_instance(state, i, &assumed, dead);
        }
    }
    dperf_map_free(&assumed);
    free(has_assumed);
    return dead;
}

void dperf_trace_sinks(dperf_solver *state)
{
    const dperf_graph *const graph = &state->graph;
    bool *const dead = find_dead_code(state);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const dperf_graph_site site = graph->nodes.items[i].site;
        state->blocked[i] = site.instance != DPERF_NONE && dead[dperf_graph_node_at(graph, site)];
        DPERF_EACH (hint, state->steady) {
            state->blocked[i] |= site.instance != DPERF_NONE && stands_at(dperf_value_at(graph, site), *hint);
        }
    }
    DPERF_EACH (each, state->conditions) {
        DPERF_EACH (node, each->nodes) {
            state->blocked[*node] |= each->is_cut;
        }
    }
    DPERF_EACH (branch, state->minor) {
        state->blocked[*branch] = true;
    }
    dperf_map_free(&state->sink_at);
    dperf_indexes starts = {0};
    dperf_indexes for_clock = {0};
    dperf_indexes sources = {0};
    dperf_map waived = find_waived(state);
    for (uint32_t i = 0; i < graph->sinks.count; i++) {
        const dperf_sink *const sink = &graph->sinks.items[i];
        /* What unseen code may read is filed under only one of its calls. */
        const bool is_dead = sink->reason != DPERF_REASON_UNSEEN_CODE && sink->site.instance != DPERF_NONE &&
                             dead[dperf_graph_node_at(graph, sink->site)];
        if (is_dead) {
            continue;
        }
        state->is_waived[i] =
            dperf_map_find(&waived, code_key(graph, sink)) && dperf_may_be_waived(graph, sink, &sources);
        if (state->is_waived[i]) {
            DPERF_EACH (source, sources) {
                DPERF_PUSH(starts, *source);
                dperf_map_intern(&state->sink_at, *source, i);
            }
            continue;
        }
        DPERF_PUSH(starts, sink->node);
        /* Any time is one that a full run could read, so reading where it points is safe. What is read may not be. */
        if (sink->reason != DPERF_REASON_ADDRESS || dperf_value_at(graph, sink->site)->op != DPERF_OP_LOAD) {
            DPERF_PUSH(for_clock, sink->node);
        }
        dperf_map_intern(&state->sink_at, sink->node, i);
    }
    free(state->toward_sink);
    free(state->from_clock);
    state->toward_sink =
        dperf_search_back(graph, &state->backward, state->moments, &starts, state->blocked, state->until);
    const bool reaches_clock = state->toward_sink[graph->clock] != DPERF_NONE;
    state->from_clock = reaches_clock ? dperf_search_back(graph, &state->backward, state->moments, &for_clock,
                                                          state->blocked, state->until)
                                      : NULL;
    free(for_clock.items);
    free(sources.items);
    dperf_map_free(&waived);
    DPERF_EACH (branch, state->minor) {
        state->blocked[*branch] = false; /* what they decide is stale all the same */
    }
    free(starts.items);
    free(dead);
}

uint32_t dperf_path_from(const dperf_solver *state, size_t loop)
{
    const uint32_t clock = state->graph.clock;
    uint32_t start = DPERF_NONE;
    DPERF_EACH (marker, state->loops[loop].markers) {
        if (state->toward_sink[*marker] != DPERF_NONE) {
            return *marker;
        }
        start = state->from_clock && state->from_clock[clock] != DPERF_NONE &&
                        state->moments[*marker].first <= state->until[clock]
                    ? clock
                    : start;
    }
    return start;
}

const dperf_sink *dperf_sink_of_path(const dperf_solver *state, uint32_t node)
{
    for (const uint32_t *const next = dperf_paths_from(state, node); next[node] != node;) {
        node = next[node];
    }
    return &state->graph.sinks.items[*dperf_map_find(&state->sink_at, node)];
}
