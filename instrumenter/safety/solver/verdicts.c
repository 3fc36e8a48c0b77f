#include "instrumenter/safety/solver/verdicts.h"

#include "common/base/paths.h"
#include "instrumenter/safety/solver/inert_arrays.h"
#include "instrumenter/safety/solver/steadiness.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    dperf_forced_condition forcing;
    dperf_indexes nodes;
    const dperf_hint *hint;
    bool is_cut; /* staleness stops here, since the runtime can decide it */
} condition_state;

typedef struct {
    dperf_indexes markers; /* nodes */
    const dperf_hint *hint;
    bool waives; /* a sink */
} loop_state;

typedef struct {
    dperf_graph graph;
    dperf_verdicts *verdicts;
    loop_state *loops; /* beside verdicts->loops */
    DPERF_ARRAY(condition_state) conditions;
    dperf_map loop_by_id;
    dperf_map condition_by_id;
    dperf_adjacency forward;
    dperf_adjacency backward;
    dperf_span *moments;
    uint32_t *until;
    bool *blocked;
} solver;

static int by_place(const void *left, const void *right)
{
    const dperf_source_loop *const a = ((const dperf_verdict *)left)->loop;
    const dperf_source_loop *const b = ((const dperf_verdict *)right)->loop;
    const int files = strcmp(a->place.file, b->place.file);
    const uint64_t first = (uint64_t)a->place.line << 32 | a->column;
    const uint64_t second = (uint64_t)b->place.line << 32 | b->column;
    return files ? files : first != second ? (first > second) - (first < second) : (a->id > b->id) - (a->id < b->id);
}

/* A loop in a header stands in many summaries, and counts as rewritten if it was in any. */
static void list_loops(solver *state, const dperf_program *program)
{
    dperf_verdicts *const verdicts = state->verdicts;
    DPERF_EACH (summary, program->summaries) {
        DPERF_EACH (loop, summary->loops) {
            const uint32_t fresh = (uint32_t)verdicts->loops.count;
            const uint32_t index = dperf_map_intern(&state->loop_by_id, loop->id, fresh);
            if (index == fresh) {
                DPERF_PUSH(verdicts->loops, (dperf_verdict){.loop = loop});
            } else if (loop->refusal == DPERF_REASON_NONE) {
                verdicts->loops.items[index].loop = loop;
            }
        }
        DPERF_EACH (condition, summary->conditions) {
            const uint32_t fresh = (uint32_t)state->conditions.count;
            if (dperf_map_intern(&state->condition_by_id, condition->id, fresh) == fresh) {
                DPERF_PUSH(state->conditions, (condition_state){.forcing.condition = condition});
            }
        }
        if (*summary->problem) {
            dperf_strings_addf(&verdicts->problems, "%s was compiled as it is: %s", summary->source, summary->problem);
        }
        if (*summary->unplaced) {
            dperf_strings_addf(&verdicts->unplaced, "the loops of %s do not lie where the plain build has them, as %s",
                               summary->source, summary->unplaced);
        }
    }
    if (verdicts->loops.count) {
        qsort(verdicts->loops.items, verdicts->loops.count, sizeof *verdicts->loops.items, by_place);
    }
    for (uint32_t i = 0; i < verdicts->loops.count; i++) {
        dperf_map_put(&state->loop_by_id, verdicts->loops.items[i].loop->id, i);
    }
    state->loops = dperf_alloc(verdicts->loops.count, sizeof *state->loops);
}

static const dperf_source_loop *loop_with_id(const solver *state, uint64_t id)
{
    const uint32_t *const index = dperf_map_find(&state->loop_by_id, id);
    return index ? state->verdicts->loops.items[*index].loop : NULL;
}

static bool hint_conditions(solver *state, const dperf_hint *hint)
{
    bool found = false;
    DPERF_EACH (each, state->conditions) {
        const dperf_source_condition *const condition = each->forcing.condition;
        const dperf_source_loop *const loop = loop_with_id(state, condition->exits_loop);
        const bool counts = hint->kind == DPERF_HINT_ITERATIONS;
        const bool value = counts ? !condition->exits_when : hint->value;
        const bool applies =
            counts ? loop && dperf_hint_applies(hint, loop->place) : dperf_hint_applies(hint, condition->place);
        if (applies && (condition->forcible & (1U << value))) {
            each->forcing = (dperf_forced_condition){condition, value, counts ? hint->value : 0, true};
            each->hint = hint;
            each->is_cut = found = true;
        }
    }
    return found;
}

static bool apply_hint(solver *state, const dperf_hint *hint, dperf_error *error)
{
    const char *missing = "there is no loop there";
    if (hint->kind == DPERF_HINT_ASSUME || hint->kind == DPERF_HINT_ITERATIONS) {
        if (hint_conditions(state, hint)) {
            return true;
        }
        missing = "no condition there has a hook; if the place is right, put the hint in the source as '#pragma dperf' "
                  "and build again";
    }
    bool found = false;
    for (size_t i = 0; hint->kind <= DPERF_HINT_SHORTEN && i < state->verdicts->loops.count; i++) {
        const dperf_source_loop *const loop = state->verdicts->loops.items[i].loop;
        if (dperf_hint_applies(hint, loop->place)) {
            const bool is_possible = hint->kind == DPERF_HINT_WHOLE || loop->refusal == DPERF_REASON_NONE;
            state->loops[i].hint = is_possible ? hint : state->loops[i].hint;
            missing = dperf_reason_phrase(loop->refusal);
            found |= is_possible;
        }
    }
    return found ||
           dperf_fail(error, "%s: the hint for %s:%" PRIu32 " does not apply: %s. 'dperf loops' lists the places",
                      hint->origin, hint->file, hint->line, missing);
}

static void find_markers(solver *state)
{
    const dperf_graph *const graph = &state->graph;
    for (uint32_t i = 0; i < graph->instances.count; i++) {
        const dperf_control *const control = graph->instances.items[i].control;
        for (dperf_graph_site site = {i, 0}; site.value < control->code->values.count; site.value++) {
            const dperf_summary_value *const value = dperf_value_at(graph, site);
            const uint32_t block = control->block_of[site.value];
            const bool is_marker = value->op == DPERF_OP_ITERATION;
            if ((!is_marker && value->op != DPERF_OP_CONDITION) || block == DPERF_NONE ||
                !control->blocks[block].live) {
                continue;
            }
            const uint32_t *const index =
                dperf_map_find(is_marker ? &state->loop_by_id : &state->condition_by_id, (uint64_t)value->number);
            if (index && is_marker) {
                DPERF_PUSH(state->loops[*index].markers, dperf_graph_node_at(graph, site));
                state->verdicts->loops.items[*index].irregular |= control->blocks[block].irregular;
            } else if (index) {
                DPERF_PUSH(state->conditions.items[*index].nodes, dperf_graph_node_at(graph, site));
            }
        }
    }
}

/* What the loops can make stale: all of them, or only those that are shortened. */
static uint32_t *find_stale(const solver *state, bool all)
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

static bool any_is_reached(const dperf_indexes *nodes, const uint32_t *reached)
{
    DPERF_EACH (node, *nodes) {
        if (reached[*node] != DPERF_NONE) {
            return true;
        }
    }
    return false;
}

/* The runtime forces a condition for all its callers, so it must be a check for each of them. */
static bool is_self_check(solver *state, condition_state *each)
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

static void cut_conditions(solver *state)
{
    uint32_t *const stale = find_stale(state, true);
    DPERF_EACH (each, state->conditions) {
        each->is_cut = each->is_cut || (any_is_reached(&each->nodes, stale) && is_self_check(state, each));
        DPERF_EACH (node, each->nodes) {
            state->blocked[*node] = each->is_cut;
        }
    }
    free(stale);
}

/* The rewritten loops around a site, in its function and up its first callers, innermost first. */
static dperf_indexes loops_around(const solver *state, dperf_graph_site site)
{
    dperf_indexes loops = {0};
    while (site.instance != DPERF_NONE) {
        const dperf_instance *const instance = &state->graph.instances.items[site.instance];
        const dperf_control *const control = instance->control;
        const dperf_indexes *const controllers = &control->blocks[control->block_of[site.value]].controllers;
        for (size_t i = controllers->count; i-- > 0;) {
            const dperf_graph_site branch = {site.instance, control->blocks[controllers->items[i]].end - 1};
            const dperf_summary_value *const test =
                dperf_value_at(&state->graph, dperf_operand_site(&state->graph, branch, 0));
            const uint32_t *const index =
                test->op == DPERF_OP_ITERATION ? dperf_map_find(&state->loop_by_id, (uint64_t)test->number) : NULL;
            if (index) {
                DPERF_PUSH(loops, *index);
            }
        }
        site = instance->callers.count == 1 && !instance->is_root ? instance->callers.items[0] : DPERF_NO_SITE;
    }
    return loops;
}

/* A hint to shorten a loop lets stale data decide what its own iterations cost, wherever that data comes from. */
static bool is_waived(solver *state, const dperf_sink *sink)
{
    const dperf_indexes loops =
        loops_around(state, sink->reason == DPERF_REASON_BLOCK_COST ? sink->site : DPERF_NO_SITE);
    bool waived = false;
    DPERF_EACH (index, loops) {
        loop_state *const loop = &state->loops[*index];
        loop->waives = loop->hint && loop->hint->kind == DPERF_HINT_SHORTEN;
        waived |= loop->waives;
    }
    free(loops.items);
    return waived;
}

static char *suggest_hint(const solver *state, const uint32_t *toward_sink, uint32_t node, const dperf_sink *sink,
                          const dperf_verdict *verdict)
{
    const dperf_indexes around =
        loops_around(state, sink->reason == DPERF_REASON_BLOCK_COST ? sink->site : DPERF_NO_SITE);
    const dperf_place loop = (around.count ? &state->verdicts->loops.items[around.items[0]] : verdict)->loop->place;
    free(around.items);
    const dperf_source_condition *last = NULL;
    for (; toward_sink[node] != node; node = toward_sink[node]) {
        const dperf_graph_site site = state->graph.nodes.items[node].site;
        const dperf_summary_value *const value =
            site.instance == DPERF_NONE ? NULL : dperf_value_at(&state->graph, site);
        const uint32_t *const index = value && value->op == DPERF_OP_CONDITION
                                          ? dperf_map_find(&state->condition_by_id, (uint64_t)value->number)
                                          : NULL;
        last = index ? state->conditions.items[*index].forcing.condition : last;
    }
    const dperf_source_loop *const ended = last ? loop_with_id(state, last->exits_loop) : NULL;
    if (ended && verdict->reason == DPERF_REASON_TRIP_COUNT) {
        return dperf_format("iterations %s:%" PRIu32 " N", dperf_base_name(ended->place.file), ended->place.line);
    }
    if (last) {
        return dperf_format("assume %s:%" PRIu32 " %s", dperf_base_name(last->place.file), last->place.line,
                            last->forcible == 1   ? "false"
                            : last->forcible == 2 ? "true"
                                                  : "true|false");
    }
    return verdict->reason == DPERF_REASON_CONTAINS_MPI
               ? NULL
               : dperf_format("shorten %s:%" PRIu32, dperf_base_name(loop.file), loop.line);
}

static void judge_loop(solver *state, size_t index, const uint32_t *toward_sink, const dperf_map *sink_at)
{
    dperf_verdict *const verdict = &state->verdicts->loops.items[index];
    const loop_state *const loop = &state->loops[index];
    uint32_t start = DPERF_NONE;
    DPERF_EACH (marker, loop->markers) {
        start = start == DPERF_NONE && toward_sink[*marker] != DPERF_NONE ? *marker : start;
    }
    const uint32_t clock = state->graph.clock;
    DPERF_EACH (marker, loop->markers) {
        const bool is_in_time =
            toward_sink[clock] != DPERF_NONE && state->moments[*marker].first <= state->until[clock];
        start = start == DPERF_NONE && is_in_time ? clock : start;
    }
    verdict->reason = verdict->loop->refusal;
    if (verdict->reason == DPERF_REASON_NONE && loop->markers.count == 0) {
        verdict->reason = DPERF_REASON_NOT_REACHED;
    } else if (verdict->reason == DPERF_REASON_NONE && (verdict->loop->traits & DPERF_LOOP_OF_TEAM) &&
               state->graph.program->starts_threads) {
        verdict->reason = DPERF_REASON_DIRECTIVE; /* two teams could be in it at once */
    } else if (verdict->reason == DPERF_REASON_NONE && start != DPERF_NONE) {
        uint32_t end = start;
        while (toward_sink[end] != end) {
            end = toward_sink[end];
        }
        const dperf_sink *const sink = &state->graph.sinks.items[*dperf_map_find(sink_at, end)];
        if (!loop->hint || sink->reason == DPERF_REASON_CONTAINS_MPI) {
            dperf_explain_path(&state->graph, toward_sink, start, sink, verdict);
            verdict->hint = suggest_hint(state, toward_sink, start, sink, verdict);
            return;
        }
        verdict->reason = DPERF_REASON_HINT_SHORTEN;
    }
    verdict->reason = loop->hint && loop->hint->kind == DPERF_HINT_WHOLE ? DPERF_REASON_HINT_WHOLE
                      : loop->waives                                     ? DPERF_REASON_HINT_SHORTEN
                                                                         : verdict->reason;
    verdict->shortened = verdict->reason == DPERF_REASON_NONE || verdict->reason == DPERF_REASON_HINT_SHORTEN;
    verdict->explanation = dperf_copy_string(dperf_reason_phrase(verdict->reason));
}

static void judge_loops(solver *state)
{
    dperf_map sink_at = {0};
    dperf_indexes starts = {0};
    for (uint32_t i = 0; i < state->graph.sinks.count; i++) {
        const uint32_t node = state->graph.sinks.items[i].node;
        if (!is_waived(state, &state->graph.sinks.items[i])) {
            dperf_map_intern(&sink_at, node, i);
            DPERF_PUSH(starts, node);
        }
    }
    uint32_t *const toward_sink =
        dperf_search_back(&state->graph, &state->backward, state->moments, &starts, state->blocked, state->until);
    for (size_t i = 0; i < state->verdicts->loops.count; i++) {
        judge_loop(state, i, toward_sink, &sink_at);
    }
    free(toward_sink);
    free(starts.items);
    dperf_map_free(&sink_at);
}

/* A loop that a hint keeps whole is not cut from outside either. */
static void keep_outer_loops_whole(solver *state)
{
    DPERF_EACH (verdict, state->verdicts->loops) {
        const uint32_t *index = verdict->reason == DPERF_REASON_HINT_WHOLE
                                    ? dperf_map_find(&state->loop_by_id, verdict->loop->parent)
                                    : NULL;
        for (size_t depth = 0; index && depth < state->verdicts->loops.count; depth++) {
            dperf_verdict *const outer = &state->verdicts->loops.items[*index];
            if (outer->shortened) {
                outer->shortened = false;
                outer->reason = DPERF_REASON_HINT_WHOLE;
                free(outer->explanation);
                outer->explanation = dperf_copy_string("a hint keeps a loop inside it whole");
            }
            index = dperf_map_find(&state->loop_by_id, outer->loop->parent);
        }
    }
}

static void find_varying_work(solver *state)
{
    dperf_steadiness steadiness = dperf_steadiness_new(&state->graph, &state->backward, state->moments);
    for (size_t i = 0; i < state->verdicts->loops.count; i++) {
        dperf_verdict *const verdict = &state->verdicts->loops.items[i];
        verdict->varies = verdict->reason == DPERF_REASON_NONE && (verdict->loop->traits & DPERF_LOOP_HIDES_WORK) &&
                          dperf_work_may_vary(&steadiness, &state->loops[i].markers);
    }
    dperf_steadiness_free(&steadiness);
}

static void note_hint(dperf_verdicts *verdicts, const dperf_hint *hint)
{
    char *const text = dperf_hint_text(hint);
    bool is_new = true;
    DPERF_EACH (known, verdicts->hints) {
        is_new &= strcmp(*known, text) != 0;
    }
    if (is_new) {
        dperf_strings_add(&verdicts->hints, text);
    }
    free(text);
}

/* Only what shortening does make stale is forced, so a hint pins no more of a condition than it must. */
static void list_forced(solver *state)
{
    uint32_t *const stale = find_stale(state, false);
    DPERF_EACH (each, state->conditions) {
        if (each->is_cut && any_is_reached(&each->nodes, stale)) {
            DPERF_PUSH(state->verdicts->forced, each->forcing);
            if (each->hint) {
                note_hint(state->verdicts, each->hint);
            }
        }
    }
    free(stale);
    for (size_t i = 0; i < state->verdicts->loops.count; i++) {
        if (state->verdicts->loops.items[i].reason == DPERF_REASON_HINT_SHORTEN) {
            note_hint(state->verdicts, state->loops[i].hint);
        }
    }
}

/* What ranks share is stale from the start, so it may reach no sink, nor a condition that is left to the program. */
static void list_inert_arrays(solver *state)
{
    dperf_indexes starts = {0};
    DPERF_EACH (sink, state->graph.sinks) {
        DPERF_PUSH(starts, sink->node);
    }
    bool *const is_forced = dperf_alloc(state->graph.nodes.count, sizeof *is_forced);
    DPERF_EACH (forced, state->verdicts->forced) {
        const uint32_t index = *dperf_map_find(&state->condition_by_id, forced->condition->id);
        DPERF_EACH (node, state->conditions.items[index].nodes) {
            is_forced[*node] = true;
        }
    }
    uint32_t *const toward_sink = dperf_search(&state->graph, &state->backward, &starts, is_forced);
    dperf_find_inert_arrays(&state->graph, toward_sink, state->verdicts);
    free(toward_sink);
    free(is_forced);
    free(starts.items);
}

static void keep_all_whole(dperf_verdicts *verdicts)
{
    DPERF_EACH (verdict, verdicts->loops) {
        const bool was_rewritten = verdict->loop->refusal == DPERF_REASON_NONE;
        verdict->reason = was_rewritten ? DPERF_REASON_TOO_LARGE : verdict->loop->refusal;
        verdict->explanation =
            dperf_copy_string(was_rewritten ? "the program's pointers are too tangled to follow in good time"
                                            : dperf_reason_phrase(verdict->reason));
    }
}

static void solve(solver *state, const dperf_program *program)
{
    dperf_graph_build(&state->graph, program);
    if (dperf_graph_is_exhausted(&state->graph)) {
        keep_all_whole(state->verdicts);
        dperf_graph_free(&state->graph);
        return;
    }
    state->forward = dperf_adjacency_new(&state->graph, false);
    state->blocked = dperf_alloc(state->graph.nodes.count, sizeof *state->blocked);
    state->backward = dperf_adjacency_new(&state->graph, true);
    state->moments = dperf_find_moments(&state->graph);
    state->until = dperf_alloc(state->graph.nodes.count, sizeof *state->until);
    find_markers(state);
    cut_conditions(state);
    judge_loops(state);
    keep_outer_loops_whole(state);
    find_varying_work(state);
    list_forced(state);
    list_inert_arrays(state);
    free(state->blocked);
    dperf_adjacency_free(&state->forward);
    dperf_adjacency_free(&state->backward);
    free(state->moments);
    free(state->until);
    dperf_graph_free(&state->graph);
}

bool dperf_decide(const dperf_program *program, dperf_hints *hints, dperf_verdicts *verdicts, dperf_error *error)
{
    *verdicts = (dperf_verdicts){0};
    solver state = {.verdicts = verdicts};
    list_loops(&state, program);
    bool valid = true;
    DPERF_EACH (summary, program->summaries) {
        DPERF_EACH (text, summary->hints) {
            valid = valid && dperf_hints_parse(hints, *text, "#pragma dperf", error);
        }
    }
    /* Last to first, so that an option wins over a pragma. */
    for (size_t i = hints->count; valid && i-- > 0;) {
        valid = apply_hint(&state, &hints->items[i], error);
    }
    if (valid) {
        solve(&state, program);
    }
    for (size_t i = 0; i < verdicts->loops.count; i++) {
        free(state.loops[i].markers.items);
    }
    DPERF_EACH (each, state.conditions) {
        free(each->nodes.items);
    }
    free(state.loops);
    free(state.conditions.items);
    dperf_map_free(&state.loop_by_id);
    dperf_map_free(&state.condition_by_id);
    return valid;
}

void dperf_verdicts_free(dperf_verdicts *verdicts)
{
    DPERF_EACH (verdict, verdicts->loops) {
        DPERF_EACH (link, verdict->chain) {
            free(link->what);
        }
        free(verdict->chain.items);
        free(verdict->explanation);
        free(verdict->hint);
    }
    free(verdicts->loops.items);
    free(verdicts->forced.items);
    free(verdicts->allocating_lines.items);
    dperf_strings_free(&verdicts->hints);
    dperf_strings_free(&verdicts->problems);
    dperf_strings_free(&verdicts->unplaced);
    *verdicts = (dperf_verdicts){0};
}
