/* Hints to offer. Each is tried on the graph, so what is offered does free the loops that it is offered for. */
#include "instrumenter/safety/solver/cuts.h"
#include "instrumenter/safety/solver/meetings.h"

#include "common/base/heap.h"
#include "common/base/paths.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_HINTS = 8,
    /* Each trial searches the whole graph. */
    MOST_NODES_IN_TRIALS = 12000000,
    TYPICAL_TRIPS = 100,
    UNDECIDED = 2
};

/* A lighter loop is not worth a hint of its own. */
static const double LEAST_SHARE = 0.01;

typedef struct {
    dperf_hint_kind kind;
    uint32_t index; /* of the loop for `shorten`, a node for `steady`, or the condition; DPERF_NONE for no offer */
    uint32_t value;
} offer;

typedef struct {
    dperf_solver *state;
    DPERF_ARRAY(offer) offers;
    dperf_condition_state *given_conditions; /* as they were before any offer */
    dperf_loop_state *given_loops;
    size_t given_steady;
    size_t searched;
} adviser;

/* Within one iteration of the loop around both. */
static bool leads_to(const dperf_control *control, uint32_t from, uint32_t to, uint32_t header)
{
    bool *const seen = dperf_alloc(control->code->blocks.count, sizeof *seen);
    dperf_indexes pending = {0};
    DPERF_PUSH(pending, from);
    while (pending.count) {
        const uint32_t block = pending.items[--pending.count];
        for (size_t i = 0; !seen[block] && block != header && i < control->blocks[block].next.count; i++) {
            DPERF_PUSH(pending, control->blocks[block].next.items[i]);
        }
        seen[block] = true;
    }
    const bool leads = seen[to];
    free(pending.items);
    free(seen);
    return leads;
}

/* The usual value of a guard is the one that stays in the loop, or else passes by what it guards. */
static uint32_t usual_value(const dperf_solver *state, const dperf_source_condition *condition, uint32_t node)
{
    const dperf_graph_site site = state->graph.nodes.items[node].site;
    const dperf_control *const control = state->graph.instances.items[site.instance].control;
    const dperf_block_facts *const facts = &control->blocks[control->block_of[site.value]];
    const dperf_graph_site branch = {site.instance, facts->end - 1};
    if (condition->forcible != 3) {
        return condition->forcible == 2;
    }
    /* As in `status = failed ? 1 : 0`. */
    for (dperf_graph_site user = site; user.value < facts->end; user.value++) {
        if (dperf_value_at(&state->graph, user)->op == DPERF_OP_SELECT &&
            dperf_operand_node(&state->graph, user, 0) == node) {
            const dperf_summary_value *const if_true =
                dperf_constant_at(&state->graph, dperf_operand_site(&state->graph, user, 1));
            return if_true && if_true->op == DPERF_OP_CONSTANT ? if_true->number == 0 : UNDECIDED;
        }
    }
    if (facts->next.count != 2 || dperf_operand_node(&state->graph, branch, 0) != node) {
        return UNDECIDED;
    }
    const uint32_t yes = facts->next.items[0];
    const uint32_t no = facts->next.items[1];
    if (dperf_is_in_loop(control, yes, facts->loop) != dperf_is_in_loop(control, no, facts->loop)) {
        return dperf_is_in_loop(control, yes, facts->loop);
    }
    return leads_to(control, yes, no, facts->loop) ? 0 : leads_to(control, no, yes, facts->loop) ? 1 : UNDECIDED;
}

/* Only MPI_Wtime counts the time that was skipped. */
static bool starts_at_wtime(const dperf_solver *state)
{
    const dperf_graph *const graph = &state->graph;
    DPERF_EACH (call, graph->library_calls) {
        if (state->from_clock && call->mix == state->from_clock[graph->clock]) {
            return strstr(dperf_name_called(graph, call), "MPI_Wtime");
        }
    }
    return false;
}

/* For each node, how many sinks the clock reaches by way of it, on the shortest paths there. */
static uint32_t *count_sinks_behind(const dperf_solver *state)
{
    const dperf_graph *const graph = &state->graph;
    uint32_t start = graph->clock;
    uint32_t *const before = dperf_search(graph, &state->forward, &(dperf_indexes){&start, 1, 1}, state->blocked);
    uint32_t *const counts = dperf_alloc(graph->nodes.count, sizeof *counts);
    DPERF_EACH (sink, graph->sinks) {
        for (uint32_t node = sink->node; before[node] != DPERF_NONE && node != start; node = before[node]) {
            counts[node]++;
        }
    }
    free(before);
    return counts;
}

/* At the last line that most of the clock's paths go through, which is where a time becomes a count. */
static offer offer_for_clock(const dperf_solver *state)
{
    offer found = {DPERF_HINT_STEADY, DPERF_NONE, 0};
    uint32_t *const counts = count_sinks_behind(state);
    uint32_t most = 1;
    for (uint32_t node = state->graph.clock; state->from_clock[node] != node; node = state->from_clock[node]) {
        const dperf_graph_site site = state->graph.nodes.items[node].site;
        const dperf_summary_value *const value =
            site.instance == DPERF_NONE ? NULL : dperf_value_at(&state->graph, site);
        if (value && value->place.file && value->op == DPERF_OP_COMPUTE && 2 * counts[node] > most) {
            found.index = node;
        }
        most = counts[node] > most ? counts[node] : most;
    }
    free(counts);
    return found;
}

/* At the last condition on the loop's path, or else at the loop whose branch it ends in: the innermost, or `outermost`.
 */
static offer offer_for(const dperf_solver *state, size_t loop, bool outermost)
{
    uint32_t node = dperf_path_from(state, loop);
    const dperf_sink *const sink = dperf_sink_of_path(state, node);
    offer found = {DPERF_HINT_SHORTEN, DPERF_NONE, 0};
    dperf_indexes sources = {0};
    const bool may_be_waived = dperf_may_be_waived(&state->graph, sink, &sources);
    bool has_stale_source = false;
    DPERF_EACH (source, sources) {
        has_stale_source |= state->stale[*source] != DPERF_NONE;
    }
    free(sources.items);
    if (may_be_waived && !has_stale_source) {
        const dperf_indexes around = dperf_loops_around(state, sink->site);
        found.index = around.count ? around.items[0] : DPERF_NONE;
        bool has_steps = false;
        for (size_t i = 1; outermost && i < around.count; i++) {
            /* A loop over time steps is not rewritten. */
            const bool may_step = state->verdicts->loops.items[around.items[i]].loop->refusal != DPERF_REASON_NONE;
            found.index = may_step || !has_steps ? around.items[i] : found.index;
            has_steps |= may_step;
        }
        free(around.items);
    }
    const bool is_decided = sink->reason == DPERF_REASON_TRIP_COUNT || sink->reason == DPERF_REASON_GUARDS_MPI ||
                            sink->reason == DPERF_REASON_GUARDS_WORK || sink->reason == DPERF_REASON_EXIT ||
                            (sink->reason == DPERF_REASON_BLOCK_COST && found.index == DPERF_NONE);
    for (const uint32_t *const next = dperf_paths_from(state, node); is_decided && next[node] != node;
         node = next[node]) {
        const dperf_graph_site site = state->graph.nodes.items[node].site;
        const dperf_summary_value *const value =
            site.instance == DPERF_NONE ? NULL : dperf_value_at(&state->graph, site);
        const uint32_t *const index = value && value->op == DPERF_OP_CONDITION
                                          ? dperf_map_find(&state->condition_by_id, (uint64_t)value->number)
                                          : NULL;
        const dperf_source_condition *const condition =
            index ? state->conditions.items[*index].forcing.condition : NULL;
        if (condition && sink->reason == DPERF_REASON_TRIP_COUNT && dperf_loop_with_id(state, condition->exits_loop)) {
            found = (offer){DPERF_HINT_ITERATIONS, *index, 1};
        } else if (condition) {
            found = (offer){DPERF_HINT_ASSUME, *index, usual_value(state, condition, node)};
        }
    }
    return found;
}

static dperf_place place_of(const dperf_solver *state, offer made)
{
    if (made.kind == DPERF_HINT_SHORTEN) {
        return state->verdicts->loops.items[made.index].loop->place;
    }
    if (made.kind == DPERF_HINT_STEADY) {
        return dperf_value_at(&state->graph, state->graph.nodes.items[made.index].site)->place;
    }
    const dperf_source_condition *const condition = state->conditions.items[made.index].forcing.condition;
    return made.kind == DPERF_HINT_ASSUME ? condition->place : dperf_loop_with_id(state, condition->exits_loop)->place;
}

static char *text_of(const dperf_solver *state, offer made)
{
    static const char *const verbs[] = {[DPERF_HINT_SHORTEN] = "shorten",
                                        [DPERF_HINT_ASSUME] = "assume",
                                        [DPERF_HINT_ITERATIONS] = "iterations",
                                        [DPERF_HINT_STEADY] = "steady"};
    static const char *const values[] = {" false", " true", " true|false"};
    const dperf_place place = place_of(state, made);
    return dperf_format("%s %s:%" PRIu32 "%s", verbs[made.kind], dperf_base_name(place.file), place.line,
                        made.kind == DPERF_HINT_ASSUME       ? values[made.value]
                        : made.kind == DPERF_HINT_ITERATIONS ? " N"
                                                             : "");
}

char *dperf_suggest_hint(const dperf_solver *state, size_t loop)
{
    const offer made = offer_for(state, loop, false);
    if (made.index != DPERF_NONE) {
        return text_of(state, made);
    }
    return state->verdicts->loops.items[loop].reason == DPERF_REASON_CONTAINS_MPI
               ? NULL
               : text_of(state, (offer){DPERF_HINT_SHORTEN, (uint32_t)loop, 0});
}

/* Searches under all offers but the one at `left_out`. */
static void try_offers(adviser *trial, size_t left_out)
{
    dperf_solver *const state = trial->state;
    memcpy(state->conditions.items, trial->given_conditions, state->conditions.count * sizeof *trial->given_conditions);
    memcpy(state->loops, trial->given_loops, state->verdicts->loops.count * sizeof *trial->given_loops);
    dperf_hint hints[MOST_HINTS];
    for (size_t i = 0; i < trial->offers.count; i++) {
        const offer made = trial->offers.items[i];
        const dperf_place place = place_of(state, made);
        hints[i] = (dperf_hint){made.kind, dperf_copy_string(place.file), place.line, made.value == 1, NULL, {0}};
        if (i != left_out) {
            hints[i].origin = hints[i].file;
            dperf_apply_hint(state, &hints[i], &(dperf_error){""});
        }
    }
    /* An open choice must serve with either value, so it rules out no code. */
    for (size_t i = 0; i < trial->offers.count; i++) {
        hints[i].kind = trial->offers.items[i].value == UNDECIDED ? DPERF_HINT_ITERATIONS : hints[i].kind;
    }
    dperf_trace_sinks(state);
    trial->searched += state->graph.nodes.count;
    for (size_t i = 0; i < trial->offers.count; i++) {
        free(hints[i].file);
    }
    memcpy(state->conditions.items, trial->given_conditions, state->conditions.count * sizeof *trial->given_conditions);
    memcpy(state->loops, trial->given_loops, state->verdicts->loops.count * sizeof *trial->given_loops);
    state->steady.count = trial->given_steady;
}

/* A guess at the time of a loop. `steps` is set if a loop around it communicates, as one over time steps does. */
static double weight_of(const dperf_solver *state, size_t loop, bool *steps)
{
    double total = 0;
    DPERF_EACH (marker, state->loops[loop].markers) {
        double weight = 0;
        for (dperf_graph_site site = state->graph.nodes.items[*marker].site; site.instance != DPERF_NONE;) {
            const dperf_instance *const instance = &state->graph.instances.items[site.instance];
            const dperf_block_facts *const blocks = instance->control->blocks;
            for (uint32_t header = blocks[instance->control->block_of[site.value]].loop; header != DPERF_NONE;
                 header = blocks[header].outer_loop) {
                const dperf_cost *const cost = &blocks[header].iteration;
                *steps |= cost->communicates;
                weight = weight > 0 ? weight * 2 : cost->most + (float)TYPICAL_TRIPS * cost->loop_weight + 1;
            }
            const bool has_caller = instance->callers.count && instance->callers.items[0].instance < site.instance;
            site = has_caller ? instance->callers.items[0] : DPERF_NO_SITE;
        }
        total += weight;
    }
    return total;
}

/* Of the loops that run in full for a reason that a hint may remove; 0 for the others. */
static double *weigh_loops(const dperf_solver *state)
{
    const size_t count = state->verdicts->loops.count;
    double *const weights = dperf_alloc(count, sizeof *weights);
    bool *const steps = dperf_alloc(count, sizeof *steps);
    bool has_steps = false;
    for (size_t i = 0; i < count; i++) {
        const dperf_verdict *const verdict = &state->verdicts->loops.items[i];
        weights[i] = verdict->shortened || verdict->hint ? weight_of(state, i, &steps[i]) : 0;
        has_steps |= steps[i];
    }
    /* Nothing tells how long inner loops are, so the weights are drawn together. */
    double heaviest = 0;
    for (size_t i = 0; i < count; i++) {
        weights[i] = steps[i] == has_steps ? sqrt(weights[i]) : 0;
        heaviest = fmax(heaviest, weights[i]);
    }
    for (size_t i = 0; i < count; i++) {
        weights[i] = state->verdicts->loops.items[i].hint && weights[i] >= LEAST_SHARE * heaviest ? weights[i] : 0;
    }
    free(steps);
    return weights;
}

/* Adds offers until the loop is free, or takes them back. One for the loop around them all beats two for inner ones. */
static void free_loop(adviser *trial, size_t loop)
{
    const size_t before = trial->offers.count;
    while (dperf_path_from(trial->state, loop) != DPERF_NONE) {
        bool waives = false;
        DPERF_EACH (earlier, trial->offers) {
            waives |= earlier->kind == DPERF_HINT_SHORTEN;
        }
        offer made = offer_for(trial->state, loop, waives);
        if (made.index == DPERF_NONE && starts_at_wtime(trial->state)) {
            made = offer_for_clock(trial->state);
        }
        if (made.index == DPERF_NONE || trial->offers.count == MOST_HINTS || trial->searched > MOST_NODES_IN_TRIALS) {
            const bool has_tried = trial->offers.count > before;
            trial->offers.count = before;
            if (has_tried) {
                try_offers(trial, SIZE_MAX);
            }
            return;
        }
        DPERF_PUSH(trial->offers, made);
        try_offers(trial, SIZE_MAX);
    }
}

static size_t count_free(const dperf_solver *state, const double *weights)
{
    size_t count = 0;
    for (size_t i = 0; i < state->verdicts->loops.count; i++) {
        count += weights[i] > 0 && dperf_path_from(state, i) == DPERF_NONE;
    }
    return count;
}

void dperf_advise(dperf_solver *state)
{
    const size_t count = state->verdicts->loops.count;
    DPERF_RESERVE(state->conditions, 1);
    adviser trial = {state, .given_steady = state->steady.count,
                     .given_conditions = dperf_alloc(state->conditions.count, sizeof *trial.given_conditions),
                     .given_loops = dperf_alloc(count, sizeof *trial.given_loops)};
    memcpy(trial.given_conditions, state->conditions.items, state->conditions.count * sizeof *trial.given_conditions);
    memcpy(trial.given_loops, state->loops, count * sizeof *trial.given_loops);
    double *const weights = weigh_loops(state);
    dperf_heap heaviest_first = {0};
    for (size_t i = 0; i < count; i++) {
        if (weights[i] > 0) {
            dperf_heap_push(&heaviest_first, (dperf_keyed){~(uint64_t)fmin(weights[i], 1e18), i, i});
        }
    }
    while (heaviest_first.count) {
        free_loop(&trial, dperf_heap_pop(&heaviest_first).value);
    }
    const size_t freed = count_free(state, weights);
    for (size_t i = trial.offers.count; i-- > 0;) {
        try_offers(&trial, i);
        if (count_free(state, weights) == freed) {
            memmove(trial.offers.items + i, trial.offers.items + i + 1, (--trial.offers.count - i) * sizeof(offer));
        }
    }
    if (trial.offers.count) {
        try_offers(&trial, SIZE_MAX);
    }
    for (size_t i = 0; trial.offers.count && i < count; i++) {
        dperf_verdict *const verdict = &state->verdicts->loops.items[i];
        verdict->follows_advice = verdict->hint && dperf_path_from(state, i) == DPERF_NONE;
    }
    DPERF_EACH (made, trial.offers) {
        char *const text = text_of(state, *made);
        dperf_strings_add(&state->verdicts->advice, text);
        free(text);
    }
    free(heaviest_first.items);
    free(weights);
    free(trial.offers.items);
    free(trial.given_conditions);
    free(trial.given_loops);
}
