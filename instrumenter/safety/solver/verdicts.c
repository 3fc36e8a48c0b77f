#include "instrumenter/safety/solver/verdicts.h"

#include "instrumenter/safety/solver/cuts.h"
#include "instrumenter/safety/solver/inert_arrays.h"
#include "instrumenter/safety/solver/leads.h"
#include "instrumenter/safety/solver/steadiness.h"

#include <string.h>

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
static void list_loops(dperf_solver *state, const dperf_program *program)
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
                DPERF_PUSH(state->conditions, (dperf_condition_state){.forcing.condition = condition});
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
        dperf_map_intern(&state->loop_by_place, dperf_place_key(verdicts->loops.items[i].loop->place), i);
    }
    state->loops = dperf_alloc(verdicts->loops.count, sizeof *state->loops);
}

static void find_markers(dperf_solver *state)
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

/* A hint's counts for the uses of a loop stay in step only if none of them is skipped. */
static void keep_uses_counted(dperf_solver *state)
{
    DPERF_EACH (each, state->conditions) {
        for (size_t i = 0; each->hint && each->hint->iterations.count > 1 && i < each->nodes.count; i++) {
            const dperf_graph_site site = state->graph.nodes.items[each->nodes.items[i]].site;
            dperf_add_sink(&state->graph, dperf_runs(&state->graph, site), DPERF_REASON_TRIP_COUNT, site);
        }
    }
}

static void judge_loop(dperf_solver *state, size_t index)
{
    dperf_verdict *const verdict = &state->verdicts->loops.items[index];
    const dperf_loop_state *const loop = &state->loops[index];
    const uint32_t start = dperf_path_from(state, index);
    verdict->reason = verdict->loop->refusal;
    if (verdict->reason == DPERF_REASON_NONE && loop->markers.count == 0) {
        verdict->reason = DPERF_REASON_NOT_REACHED;
    } else if (verdict->reason == DPERF_REASON_NONE && (verdict->loop->traits & DPERF_LOOP_OF_TEAM) &&
               state->graph.program->starts_threads) {
        verdict->reason = DPERF_REASON_DIRECTIVE; /* two teams could be in it at once */
    } else if (verdict->reason == DPERF_REASON_NONE && start != DPERF_NONE) {
        const dperf_sink *const sink = dperf_sink_of_path(state, start);
        if (!loop->hint || sink->reason == DPERF_REASON_CONTAINS_MPI) {
            dperf_explain_path(&state->graph, dperf_paths_from(state, start), start, sink, verdict);
            verdict->hint = dperf_suggest_hint(state, index);
            return;
        }
        verdict->reason = DPERF_REASON_HINT_SHORTEN;
    }
    verdict->reason = loop->hint && loop->hint->kind == DPERF_HINT_WHOLE     ? DPERF_REASON_HINT_WHOLE
                      : loop->waives && verdict->reason == DPERF_REASON_NONE ? DPERF_REASON_HINT_SHORTEN
                                                                             : verdict->reason;
    verdict->shortened = verdict->reason == DPERF_REASON_NONE || verdict->reason == DPERF_REASON_HINT_SHORTEN;
    verdict->explanation = dperf_copy_string(dperf_reason_phrase(verdict->reason));
}

/* A loop that a hint keeps whole is not cut from outside either. */
static void keep_outer_loops_whole(dperf_solver *state)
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

static void forget_verdict(dperf_verdict *verdict)
{
    DPERF_EACH (link, verdict->chain) {
        free(link->what);
    }
    free(verdict->chain.items);
    free(verdict->explanation);
    free(verdict->hint);
    *verdict = (dperf_verdict){.loop = verdict->loop, .irregular = verdict->irregular};
}

/* An assumed condition that stays fresh is not forced, so it rules out no code after all. Returns whether there was
 * one. */
static bool release_fresh_conditions(dperf_solver *state)
{
    uint32_t *const stale = dperf_find_stale(state, false);
    bool found = false;
    DPERF_EACH (each, state->conditions) {
        if (dperf_is_assumed(each) && !dperf_any_is_reached(&each->nodes, stale)) {
            each->may_be_stale = false;
            found = true;
        }
    }
    free(stale);
    return found;
}

static void judge_loops(dperf_solver *state)
{
    do {
        dperf_trace_sinks(state);
        for (size_t i = 0; i < state->verdicts->loops.count; i++) {
            forget_verdict(&state->verdicts->loops.items[i]);
            judge_loop(state, i);
        }
        keep_outer_loops_whole(state);
    } while (release_fresh_conditions(state));
}

static void find_varying_work(dperf_solver *state)
{
    dperf_steadiness steadiness =
        dperf_steadiness_new(&state->graph, &state->backward, state->moments, state->is_waived);
    for (size_t i = 0; i < state->verdicts->loops.count; i++) {
        dperf_verdict *const verdict = &state->verdicts->loops.items[i];
        verdict->varies = verdict->reason == DPERF_REASON_NONE && (verdict->loop->traits & DPERF_LOOP_HIDES_WORK) &&
                          dperf_work_may_vary(&steadiness, &state->loops[i].markers, verdict->loop->traits);
    }
    dperf_steadiness_free(&steadiness);
}

static void find_mathematics(dperf_solver *state)
{
    DPERF_EACH (call, state->graph.library_calls) {
        if (dperf_is_slow_mathematics(state->graph.program->globals.items[call->global].model)) {
            const dperf_indexes around = dperf_loops_around(state, call->site);
            DPERF_EACH (loop, around) {
                state->verdicts->loops.items[*loop].calls_mathematics = true;
            }
            free(around.items);
        }
    }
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
static void list_forced(dperf_solver *state)
{
    uint32_t *const stale = dperf_find_stale(state, false);
    DPERF_EACH (each, state->conditions) {
        if (each->is_cut && dperf_any_is_reached(&each->nodes, stale)) {
            dperf_forced_condition forced = each->forcing;
            for (size_t i = 0; each->hint && i < each->hint->iterations.count; i++) {
                DPERF_PUSH(forced.iterations, each->hint->iterations.items[i]);
            }
            DPERF_PUSH(state->verdicts->forced, forced);
            if (each->hint) {
                note_hint(state->verdicts, each->hint);
            }
        }
    }
    free(stale);
    for (size_t i = 0; i < state->verdicts->loops.count; i++) {
        if (state->verdicts->loops.items[i].reason == DPERF_REASON_HINT_SHORTEN || state->loops[i].waives) {
            note_hint(state->verdicts, state->loops[i].hint);
        }
    }
    DPERF_EACH (hint, state->steady) {
        note_hint(state->verdicts, *hint);
    }
}

/* What ranks share is stale from the start, so it may reach no sink, nor a condition that is left to the program. */
static void list_inert_arrays(dperf_solver *state)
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

static void solve(dperf_solver *state, const dperf_program *program, bool wants_advice)
{
    dperf_graph_build(&state->graph, program);
    if (dperf_graph_is_exhausted(&state->graph)) {
        keep_all_whole(state->verdicts);
        dperf_graph_free(&state->graph);
        return;
    }
    find_markers(state);
    keep_uses_counted(state);
    state->forward = dperf_adjacency_new(&state->graph, false);
    state->blocked = dperf_alloc(state->graph.nodes.count, sizeof *state->blocked);
    state->backward = dperf_adjacency_new(&state->graph, true);
    state->moments = dperf_find_moments(&state->graph);
    dperf_apply_leads(&state->graph, state->moments);
    state->until = dperf_alloc(state->graph.nodes.count, sizeof *state->until);
    state->is_waived = dperf_alloc(state->graph.sinks.count, sizeof *state->is_waived);
    dperf_cut_conditions(state);
    judge_loops(state);
    find_varying_work(state);
    find_mathematics(state);
    list_forced(state);
    list_inert_arrays(state);
    if (wants_advice) {
        dperf_advise(state);
    }
    free(state->toward_sink);
    free(state->stale);
    free(state->from_clock);
    free(state->minor.items);
    dperf_map_free(&state->sink_at);
    free(state->blocked);
    dperf_adjacency_free(&state->forward);
    dperf_adjacency_free(&state->backward);
    free(state->moments);
    free(state->until);
    free(state->is_waived);
    dperf_graph_free(&state->graph);
}

bool dperf_decide(const dperf_program *program, dperf_hints *hints, bool wants_advice, dperf_verdicts *verdicts,
                  dperf_error *error)
{
    *verdicts = (dperf_verdicts){0};
    dperf_solver state = {.graph.program = program, .verdicts = verdicts};
    list_loops(&state, program);
    bool valid = true;
    DPERF_EACH (summary, program->summaries) {
        DPERF_EACH (text, summary->hints) {
            valid = valid && dperf_hints_parse(hints, *text, "#pragma dperf", error);
        }
    }
    /* Last to first, so that an option wins over a pragma. */
    for (size_t i = hints->count; valid && i-- > 0;) {
        valid = dperf_apply_hint(&state, &hints->items[i], error);
    }
    if (valid) {
        solve(&state, program, wants_advice);
    }
    for (size_t i = 0; i < verdicts->loops.count; i++) {
        free(state.loops[i].markers.items);
    }
    DPERF_EACH (each, state.conditions) {
        free(each->nodes.items);
    }
    free(state.loops);
    free(state.steady.items);
    free(state.conditions.items);
    dperf_map_free(&state.loop_by_id);
    dperf_map_free(&state.loop_by_place);
    dperf_map_free(&state.condition_by_id);
    return valid;
}

void dperf_verdicts_free(dperf_verdicts *verdicts)
{
    DPERF_EACH (verdict, verdicts->loops) {
        forget_verdict(verdict);
    }
    free(verdicts->loops.items);
    DPERF_EACH (forced, verdicts->forced) {
        free(forced->iterations.items);
    }
    free(verdicts->forced.items);
    free(verdicts->saved);
    free(verdicts->allocating_lines.items);
    dperf_strings_free(&verdicts->hints);
    dperf_strings_free(&verdicts->advice);
    dperf_strings_free(&verdicts->problems);
    dperf_strings_free(&verdicts->unplaced);
    *verdicts = (dperf_verdicts){0};
}
