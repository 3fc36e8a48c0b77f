/* Runs a loop: in order while its results may steer the program and that is cheap, and otherwise by samples. */
#include "common/base/paths.h"
#include "common/cost/counting.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    FEWEST_SAMPLES = 8,
    MOST_SAMPLES = 2048,
    FEWEST_SMOOTH_TRIPS = 12,
    SHORT_TRIPS = 32,           /* that are always taken in order, if their results may matter */
    STEPS_FOR_EACH_RANK = 100,  /* enough to fill a table of counts or partners */
    LONGEST_CYCLE = 12,         /* of pointers that change places */
    LEAST_SEARCH_STEPS = 20000, /* of a loop that may end before its count */
    MOST_REPEATS = 3
};

/* Steps for one entry of an outermost loop; each level further in gets a small part. */
static const double budget_steps = 1e6;
static const double inner_budget_share = 0.02;
static const double most_uncounted_steps = 5e7;
static const double longest_trips = 0x1p52;

typedef struct {
    dperf_walker *walker;
    dperf_loop_run *run;
    dperf_loop_level *level; /* NULL for a loop that is no level */
    dperf_loop_variable *variables;
    uint32_t count;
    uint32_t first; /* the instruction of the first phi */
    double budget;
} runner;

/* Whether it leaves before its body, so that its header runs once more than that. */
static bool tests_first(const dperf_walker *walker, const dperf_loop_run *run, uint32_t block)
{
    const dperf_cost_place *const places = walker->study->code->places.items;
    return block != DPERF_NO_INDEX && block != run->facts->latch &&
           places[dperf_last_of(run->frame->function, block)->place].line == places[run->facts->place].line;
}

bool dperf_loop_goes_on(dperf_walker *walker, dperf_loop_run *run, uint32_t block, const dperf_value *condition,
                        bool stays_if)
{
    if (run->is_sampled && run->is_last && block == run->exit) {
        /* The count should have ended it here, and nothing else before. */
        const bool is_as_counted = run->has_one_test && condition->is_known && condition->integer != stays_if;
        if (!is_as_counted && !run->is_unresolved && run->hinted == 0) {
            dperf_note_doubt(walker, DPERF_DOUBT_EARLY_EXIT, run->facts->place, condition->origin, NULL);
        }
        return false;
    }
    if (condition->is_known && !(run->is_sampled && (condition->varies & run->bit))) {
        /* Where it ends by more than a count, the iterations of the loops around it differ. */
        const uint8_t outer = run->has_one_test ? 0 : condition->varies & (uint8_t)~run->bit;
        run->ends_with |= outer;
        EACH_LEVEL (level, outer) {
            walker->study->levels[level + 1].paths_vary |= outer >> level & 1;
        }
        run->left_at_once = run->is_sampled && condition->integer != stays_if && run->exit != block;
        return condition->integer == stays_if || (run->is_sampled && run->exit == block);
    }
    if (run->hinted > 0) {
        return run->is_sampled || run->iteration + !tests_first(walker, run, block) < run->hinted;
    }
    if (run->is_sampled && (run->is_unresolved || (run->has_one_test && condition->is_known))) {
        return true;
    }
    run->origin = condition->origin;
    run->is_unresolved = run->trips == 0;
    if (!run->is_unresolved) {
        dperf_note_doubt(walker, DPERF_DOUBT_EARLY_EXIT, run->facts->place, run->origin, NULL);
    }
    return !run->is_unresolved || (run->iteration == 0 && tests_first(walker, run, block));
}

static dperf_value induction_at(const runner *state, const dperf_loop_variable *variable, uint32_t bits)
{
    const dperf_loop_run *const run = state->run;
    dperf_cost_formulas *const formulas = state->walker->study->formulas;
    dperf_value value = dperf_add_scaled(NULL, &variable->start, (int64_t)run->iteration, &variable->step);
    value.integer = dperf_fit(value.integer, bits);
    value.is_constant = false;
    if (run->bit) {
        value.varies |= run->bit;
        value.slope[state->walker->depth - 1] = (int32_t)variable->step.integer;
    }
    if (formulas && !value.object && (variable->start.formula || !variable->start.varies)) {
        const dperf_cost_formula moved = dperf_formula_multiply(formulas, dperf_formula_of(formulas, &variable->step),
                                                                dperf_formula_index(formulas, run->depth));
        value.formula = dperf_formula_add(formulas, dperf_formula_of(formulas, &variable->start), 1, moved);
    }
    return value;
}

/* In a sampled iteration, a variable that is no induction is known only if it changes places with others. */
static dperf_value carried_at(const runner *state, uint32_t index)
{
    const dperf_loop_run *const run = state->run;
    const dperf_loop_variable *const variables = state->variables;
    uint32_t source = index;
    uint32_t period = 0;
    do {
        source = variables[source].update - state->first;
    } while (++period < LONGEST_CYCLE && source < state->count && source != index);
    if (source == index) {
        for (uint32_t left = (uint32_t)fmod(run->iteration, period); left > 0; left--) {
            source = variables[source].update - state->first;
        }
        state->level->paths_vary |= period > 1;
        return variables[source].start;
    }
    const dperf_value *const last = &variables[index].next;
    dperf_value value =
        last->object || run->frame->function->instructions[state->first + index].type == DPERF_AS_INTEGER
            ? variables[index].start
            : (dperf_value){0};
    value.is_known = value.is_constant = false;
    value.formula = value.origin = 0;
    value.varies |= run->bit;
    value.irregular |= run->bit;
    return value;
}

/* Finds what the iteration before would hand on, as far as that follows from the inductions. The optimiser may have
 * turned a load of starts[i] into the last iteration's starts[i + 1]. */
static void recall_previous(const runner *state, double iteration)
{
    dperf_loop_run *const run = state->run;
    const dperf_instruction *const phis = run->frame->function->instructions + state->first;
    bool is_wanted = false;
    for (uint32_t i = 0; i < state->count; i++) {
        const dperf_loop_variable *const variable = &state->variables[i];
        is_wanted |= !variable->is_induction && !variable->is_steady && phis[i].type != DPERF_AS_REAL;
    }
    state->level->iteration = run->iteration = fmax(0, iteration - 1);
    for (uint32_t i = 0; is_wanted && i < state->count; i++) {
        const dperf_loop_variable *const variable = &state->variables[i];
        run->frame->values[state->first + i] = variable->is_induction ? induction_at(state, variable, phis[i].bits)
                                               : variable->is_steady
                                                   ? variable->start
                                                   : (dperf_value){.varies = run->bit, .irregular = run->bit};
    }
    for (uint32_t i = 0; is_wanted && i < state->count; i++) {
        dperf_loop_variable *const variable = &state->variables[i];
        const bool is_open = !variable->is_induction && !variable->is_steady && phis[i].type != DPERF_AS_REAL;
        variable->recalled = is_open ? dperf_peek(state->walker, run, variable->update) : (dperf_value){0};
        variable->recalled.formula = 0;
        if (iteration == 0) {
            variable->recalled.integer = variable->start.integer;
            variable->recalled.object = variable->start.object;
            variable->recalled.is_known = variable->recalled.is_known && variable->start.is_known;
        }
        variable->recalled.varies |= run->bit;
    }
}

static dperf_edge walk_iteration(const runner *state, double iteration, double weight, bool records)
{
    dperf_walker *const walker = state->walker;
    dperf_loop_run *const run = state->run;
    dperf_walker_frame *const frame = run->frame;
    if (run->is_sampled) {
        recall_previous(state, iteration);
    }
    run->iteration = iteration;
    for (uint32_t i = 0; i < state->count; i++) {
        const dperf_loop_variable *const variable = &state->variables[i];
        dperf_value *const phi = &frame->values[state->first + i];
        if (variable->is_induction) {
            *phi = induction_at(state, variable, frame->function->instructions[state->first + i].bits);
        } else if (variable->is_steady) {
            *phi = variable->start;
        } else if (run->is_sampled) {
            *phi = variable->recalled.is_known ? variable->recalled : carried_at(state, i);
        } else {
            *phi = variable->next;
            /* A parameter keeps its name through the loop that reads it. Other formulas would grow with each iteration.
             */
            if (phi->formula != variable->start.formula && phi->formula &&
                !dperf_formula_is_symbol(walker->study->formulas, phi->formula)) {
                phi->formula = 0;
            }
            phi->is_constant = false;
            phi->varies |= run->bit;
            phi->irregular |= run->bit;
        }
    }
    if (state->level) {
        walker->weight = weight;
        state->level->iteration = iteration;
        state->level->records = records;
        state->level->streams.count = 0;
    }
    const dperf_edge edge = dperf_walk(walker, frame, run, run->facts->header, state->first + state->count);
    const bool is_whole = edge.from == run->facts->latch;
    for (dperf_loop_variable *variable = state->variables; is_whole && variable < state->variables + state->count;
         variable++) {
        const dperf_value *const next = dperf_operand_value(walker, frame, variable->update);
        if (variable->is_steady && (next->is_known != variable->start.is_known ||
                                    next->integer != variable->start.integer || (next->varies & run->bit))) {
            variable->is_steady = false;
            dperf_level_of(walker)->changed_memory = true;
        }
        variable->next = run->is_sampled ? variable->next : *next;
    }
    /* An iteration that skips most of the body is not typical. */
    if (state->level && records && 2 * state->level->streams.count > state->level->typical.count) {
        const dperf_streams typical = state->level->streams;
        state->level->streams = state->level->typical;
        state->level->typical = typical;
        state->level->typical_iteration = iteration;
    }
    return edge;
}

/* Sets `done`, and returns the way back to the header if the rest is to be sampled. */
static dperf_edge walk_in_order(const runner *state, double *done)
{
    const dperf_loop_run *const run = state->run;
    const dperf_study *const study = state->walker->study;
    const uint64_t start = study->steps;
    for (;;) {
        const uint64_t next = (uint64_t)*done + 1;
        const dperf_edge edge = walk_iteration(state, *done, 1, (next & (next - 1)) == 0);
        ++*done;
        const double spent = (double)(study->steps - start);
        const double trips = run->trips > 0 ? run->trips : run->hinted;
        /* A search may end at any time, so it gets the whole budget. */
        const double foreseen = run->has_one_test && run->trips > 0 ? spent / *done * trips : spent;
        const bool gives_up = trips > 0 ? *done + 2 < trips && foreseen > state->budget : spent > most_uncounted_steps;
        if (edge.to != run->facts->header || (state->level && gives_up)) {
            return edge;
        }
    }
}

static dperf_edge walk_sample(const runner *state, double iteration, double weight, bool records, size_t first_change)
{
    dperf_forget_changes(state->walker, first_change);
    state->run->is_last = iteration == state->run->trips - 1;
    return walk_iteration(state, iteration, weight, records);
}

/* Walks iterations that stand for the `count` from `from` on, which differ from each other. */
static void walk_spread(const runner *state, double from, double count, double steps_for_one, size_t first_change)
{
    const double affordable = floor(fmin(MOST_SAMPLES, fmax(FEWEST_SAMPLES, state->budget / steps_for_one)));
    const bool is_smooth = !state->level->paths_vary && count >= FEWEST_SMOOTH_TRIPS;
    const double samples = is_smooth                     ? DPERF_SMOOTH_SAMPLES
                           : count < FEWEST_SMOOTH_TRIPS ? count
                                                         : fmin(count, affordable);
    double iterations[DPERF_SMOOTH_SAMPLES];
    double weights[DPERF_SMOOTH_SAMPLES];
    if (is_smooth) {
        dperf_choose_smooth_samples(count, iterations, weights);
    }
    for (uint32_t i = 0; i < samples && state->walker->state == DPERF_WALKING; i++) {
        /* One from each stretch, at a place that no period of the program follows. Mirrored stretches cancel a trend.
         */
        const double low = floor(count * i / samples);
        const double length = floor(count * (i + 1) / samples) - low;
        const bool is_mirrored = 2 * i >= samples;
        const double shift =
            (double)(dperf_hash_mix(state->run->depth, is_mirrored ? (uint32_t)samples - 1 - i : i) >> 12) * 0x1p-52;
        const double place = is_mirrored ? length - 1 - floor(shift * length) : floor(shift * length);
        const bool records =
            i == (uint32_t)(samples / 2) || (i > samples / 2 && state->level->typical.count == 0) || i == 0;
        walk_sample(state, from + (is_smooth ? iterations[i] : low + place), is_smooth ? weights[i] : length, records,
                    first_change);
    }
}

/* The sums of a level, apart from its streams, so that a trial can be taken back. */
static dperf_loop_level copy_sums(const dperf_loop_level *level)
{
    dperf_loop_level copy = *level;
    copy.tallies.items = NULL;
    copy.tallies.count = copy.tallies.capacity = 0;
    DPERF_EACH (tally, level->tallies) {
        DPERF_PUSH(copy.tallies, *tally);
    }
    return copy;
}

static void restore_sums(dperf_loop_level *level, const dperf_loop_level *copy)
{
    memcpy(level, copy, offsetof(dperf_loop_level, tallies));
    level->tallies.count = 0;
    DPERF_EACH (tally, copy->tallies) {
        DPERF_PUSH(level->tallies, *tally);
    }
}

/* Walks the iterations from `from` on. The last one comes last, and leaves the loop's results. */
static dperf_edge walk_samples(const runner *state, double from, double weight)
{
    dperf_walker *const walker = state->walker;
    dperf_loop_run *const run = state->run;
    dperf_loop_level *const level = state->level;
    const size_t first_change = walker->memory.changes.count;
    const double last = run->trips - 1;
    const bool is_last_partial = run->exit != run->facts->latch && last > from;
    const double count = run->trips - from - is_last_partial;
    dperf_loop_level before = copy_sums(level);
    run->is_sampled = true;
    walker->sampled |= run->bit;
    level->trips = run->trips;
    level->inner_trips_vary = level->paths_vary = false;
    dperf_edge edge;
    uint64_t start;
    uint32_t repeats = 0;
    do {
        restore_sums(level, &before);
        level->changed_memory = false;
        start = walker->study->steps;
        edge = walk_sample(state, last - is_last_partial, weight * count, true, first_change);
    } while (level->changed_memory && ++repeats < MOST_REPEATS && walker->state == DPERF_WALKING);
    const bool is_cut_short = run->left_at_once || (edge.to != run->facts->header && edge.from != run->exit);
    const bool is_uneven = (level->inner_trips_vary || level->paths_vary) && count > 1;
    if (walker->state == DPERF_WALKING && (is_uneven || is_cut_short)) {
        restore_sums(level, &before);
        level->typical.count = 0;
    }
    if (walker->state == DPERF_WALKING && is_cut_short) {
        if (!run->left_at_once) { /* a loop inside has left this one too */
            dperf_note_doubt(walker, DPERF_DOUBT_ITERATIONS, run->facts->place, 0, NULL);
        }
        level->trips = run->trips = from + 1;
        edge = walk_sample(state, from, weight, true, first_change);
    } else if (walker->state == DPERF_WALKING && (is_uneven || is_last_partial)) {
        if (is_uneven) {
            walk_spread(state, from, count, (double)(walker->study->steps - start), first_change);
        }
        edge = walk_sample(state, last, weight * is_last_partial, false, first_change);
    }
    free(before.tallies.items);
    if (run->is_unresolved) {
        dperf_forget_changes(walker, first_change);
    }
    walker->sampled &= (uint8_t)~run->bit;
    walker->memory.changes.count = walker->sampled ? walker->memory.changes.count : 0;
    if (edge.to == run->facts->header && run->exit != DPERF_NO_INDEX) {
        const uint32_t *const successors = run->frame->function->blocks[run->exit].successors;
        edge = (dperf_edge){run->exit, successors[dperf_lies_in_loop(run->frame->function, successors[0], run->index)]};
    }
    return edge;
}

static double hint_for(const dperf_walker *walker, const dperf_loop_run *run)
{
    const dperf_model_code *const code = walker->study->code;
    const dperf_index_list *const exits = &run->facts->exits;
    for (size_t i = 0; walker->study->answers->iterations.count && i <= exits->count; i++) {
        const dperf_cost_place *const place =
            &code->places
                 .items[i ? dperf_last_of(run->frame->function, exits->items[i - 1])->place : run->facts->place];
        const dperf_answer *const hint =
            dperf_answer_for(&walker->study->answers->iterations, code->bytes.items + place->file, place->line);
        if (hint) {
            return hint->value;
        }
    }
    return 0;
}

/* A loop whose trips have no formula gets a symbol for them. */
static dperf_cost_formula symbol_for(const dperf_walker *walker, const dperf_loop_run *run)
{
    const dperf_model_code *const code = walker->study->code;
    const dperf_cost_place *const place = &code->places.items[run->facts->place];
    char name[256];
    snprintf(name, sizeof name, "iterations(%s:%u)", dperf_base_name(code->bytes.items + place->file), place->line);
    return dperf_formula_symbol(walker->study->formulas, name, -1.0 - run->node);
}

/* Whether what it leaves behind may steer the program. */
static bool has_results(const runner *state)
{
    const dperf_loop_run *const run = state->run;
    bool carries = false;
    for (uint32_t i = 0; i < state->count; i++) {
        const bool is_real = run->frame->function->instructions[state->first + i].type == DPERF_AS_REAL;
        carries |= !state->variables[i].is_induction && !state->variables[i].is_steady &&
                   (!is_real || run->trips <= SHORT_TRIPS) && run->facts->live_outs.count;
    }
    return carries || run->facts->keeps_integers || !run->has_one_test;
}

static dperf_edge walk_level(const runner *state, const dperf_trip_count *count, double *done)
{
    dperf_loop_run *const run = state->run;
    const dperf_walker *const walker = state->walker;
    const bool is_counted = count->exit != DPERF_NO_INDEX;
    const bool is_live = walker->block_id != 0;
    const bool is_cheap = walker->sampled || is_live ? run->trips <= SHORT_TRIPS : run->trips < state->budget / 4;
    dperf_edge edge = {run->facts->latch, run->facts->header};
    /* Under a sampled loop, results are lost anyway unless they stay inside one iteration. */
    if (!(is_counted && run->trips == 0 && run->has_one_test) &&
        (run->trips == 0 || !run->has_one_test || (is_cheap && has_results(state)))) {
        edge = walk_in_order(state, done);
    }
    if (walker->state != DPERF_WALKING || (edge.to != run->facts->header && !run->is_unresolved)) {
        return edge;
    }
    if (edge.to != run->facts->header) {
        run->exit = edge.from;
    } else if (run->exit == DPERF_NO_INDEX && run->facts->exits.count) {
        run->exit = run->facts->exits.items[run->facts->exits.count - 1];
    }
    const double extra = tests_first(walker, run, run->exit);
    if (run->hinted > 0 && (run->trips == 0 || !run->has_one_test)) {
        run->trips = fmax(*done + 1, fmin(run->trips > 0 ? run->trips : INFINITY, run->hinted + extra));
    }
    /* Of a loop that is not resolved, what was walked counts; the samples only forget what more iterations may change.
     */
    const bool is_only_for_effects = run->trips == 0 && *done > 0;
    if (run->trips == 0) {
        run->is_unresolved = state->level->has_unsteady_trips = true;
        run->trips = *done + 1 + extra;
    }
    edge = walk_samples(state, *done, !is_only_for_effects);
    *done = is_only_for_effects ? *done : run->trips;
    return edge;
}

static void leave_results(const runner *state, const dperf_trip_count *count)
{
    const dperf_walker *const walker = state->walker;
    const dperf_loop_run *const run = state->run;
    dperf_cost_formulas *const formulas = walker->study->formulas;
    DPERF_EACH (index, run->facts->live_outs) {
        dperf_value *const value = &run->frame->values[*index];
        if (value->varies & run->bit) {
            value->is_known = value->is_known && !run->is_unresolved;
            value->origin = run->is_unresolved ? run->origin : value->origin;
            value->varies |= count->bound.varies | run->ends_with;
            value->irregular |= count->bound.varies | run->ends_with;
        }
        dperf_leave_levels(value, walker->depth - (run->bit != 0));
        value->formula = value->formula && dperf_formula_has_index(formulas, value->formula) ? 0 : value->formula;
    }
}

/* In model mode. Where the two counts differ, the walk has some value wrong. */
static void take_counted_trips(dperf_walker *walker, dperf_loop_run *run)
{
    run->exit = run->facts->exits.count == 1 ? run->facts->exits.items[0] : DPERF_NO_INDEX;
    const double trips = walker->block_trips + tests_first(walker, run, run->exit);
    if (run->exit == DPERF_NO_INDEX || (run->trips > 0 && fabs(run->trips - trips) > 1)) {
        dperf_walker_fail(walker, "the model cannot follow it");
    }
    run->trips = trips;
    run->hinted = walker->block_trips;
    run->has_one_test = true;
    walker->block_trips = 0;
}

static dperf_trip_count start_run(runner *state)
{
    dperf_walker *const walker = state->walker;
    dperf_study *const study = walker->study;
    dperf_loop_run *const run = state->run;
    dperf_trip_count count = {.exit = DPERF_NO_INDEX};
    if (walker->depth < DPERF_LEVELS) {
        dperf_loop_level *const level = &study->levels[++walker->depth];
        dperf_level_clear(level);
        level->serial = ++study->serial;
        level->iteration = 0;
        count = dperf_count_trips(walker, run, state->variables, state->count);
        state->level = run->facts->communicates ? NULL : level;
        walker->depth -= !state->level;
        run->bit = state->level ? (uint8_t)(1U << (walker->depth - 1)) : 0;
        level->has_unsteady_trips = count.bound.varies != 0;
    }
    run->exit = count.exit;
    run->trips = fmin(count.trips, longest_trips);
    run->has_one_test = count.tests == 1 && count.exit != DPERF_NO_INDEX;
    run->origin = count.bound.origin;
    /* Otherwise the loop's own test is as unknown, and is reported. */
    if (walker->open_guard && run->has_one_test && run->trips > 0) {
        dperf_note_doubt(walker, DPERF_DOUBT_CHOSEN_BRANCH, walker->open_guard, 0, NULL);
    }
    walker->open_guard = 0;
    run->hinted = run->has_one_test && run->trips > 0 ? 0 : hint_for(walker, run);
    if (walker->block_trips > 0 && run->frame->is_root &&
        study->code->places.items[run->facts->place].line == walker->block_line) {
        take_counted_trips(walker, run);
    }
    EACH_LEVEL (level, count.bound.varies) {
        const bool is_rough = (count.bound.irregular | count.bound.bent) >> level & 1;
        study->levels[level + 1].paths_vary |= is_rough && count.bound.is_known;
        study->levels[level + 1].inner_trips_vary |= (count.bound.varies >> level & 1) && count.bound.is_known;
    }
    /* A loop that is entered again and again must not make the estimate slow. */
    const double share = pow(inner_budget_share, fmax(0, walker->depth - 1.0));
    const double repeats = walker->sampled ? 0 : (double)run->facts->entries++ / study->ranks;
    state->budget = study->effort * budget_steps * share / (1 + repeats) / sqrt(study->ranks);
    state->budget = fmax(state->budget, walker->sampled ? 0 : STEPS_FOR_EACH_RANK * fmax(SHORT_TRIPS, study->ranks));
    state->budget = fmax(state->budget, run->has_one_test ? 0 : LEAST_SEARCH_STEPS);
    return count;
}

dperf_edge dperf_run_loop(dperf_walker *walker, dperf_walker_frame *frame, dperf_edge entry)
{
    dperf_study *const study = walker->study;
    dperf_flow_function *const function = frame->function;
    const uint32_t index = function->facts[entry.to].loop;
    dperf_loop_run run = {frame, index, &function->loops.items[index], walker->loop,
                          .depth = walker->loop ? walker->loop->depth + 1 : 0};
    runner state = {walker, &run, .first = function->blocks[entry.to].first};
    while (function->instructions[state.first + state.count].action == DPERF_DO_PHI) {
        state.count++;
    }
    dperf_loop_variable variables[state.count + 1];
    state.variables = variables;
    for (uint32_t i = 0; i < state.count; i++) {
        const dperf_instruction *const phi = &function->instructions[state.first + i];
        const dperf_value *const start = dperf_operand_value(walker, frame, dperf_incoming(walker, phi, entry.from));
        variables[i] =
            (dperf_loop_variable){*start, .next = *start, .update = dperf_incoming(walker, phi, run.facts->latch)};
    }
    const double weight = walker->weight;
    const dperf_trip_count count = start_run(&state);
    bool is_new = false;
    run.node = dperf_node_at(walker, dperf_hash_mix(frame->context, function->global->first_block + entry.to),
                             run.facts->place, &is_new);
    const bool has_symbol = study->formulas && (!count.formula || !run.has_one_test || run.hinted > 0);
    if (study->formulas) {
        run.formula =
            has_symbol ? symbol_for(walker, &run)
                       : dperf_formula_add(study->formulas, count.formula, -(double)tests_first(walker, &run, run.exit),
                                           dperf_formula_number(study->formulas, 1));
        if (is_new) {
            study->findings.nodes.items[run.node].count = dperf_sum_over_loops(walker, run.formula);
        }
    }
    walker->loop = &run;
    double done = 0;
    const dperf_edge edge = state.level ? walk_level(&state, &count, &done) : walk_in_order(&state, &done);
    const double iterations = fmax(0, done - (edge.to != DPERF_NO_INDEX && tests_first(walker, &run, edge.from)));
    if (edge.to == run.facts->header) {
        walker->place = run.facts->place;
        dperf_walker_fail(walker, "this loop never ends");
    }
    if (run.is_unresolved) {
        dperf_note_doubt(walker, DPERF_DOUBT_ITERATIONS, run.facts->place, run.origin, NULL);
    }
    dperf_node *const node = &study->findings.nodes.items[run.node];
    if (has_symbol && node->rank == walker->rank) {
        dperf_formula_revalue(study->formulas, run.formula, iterations);
    }
    leave_results(&state, &count);
    if (state.level) {
        state.level->trips = fmax(1, iterations);
        state.level->typical_iteration = fmin(state.level->typical_iteration, state.level->trips - 1);
        dperf_level_finish(walker, &run, iterations, count.bound.is_constant && run.has_one_test, weight);
        walker->depth--;
    } else if (node->rank == walker->rank) {
        dperf_tally_add(&node->tally, &(dperf_cost_tally){.entries = 1, .iterations = iterations}, 1);
    }
    walker->weight = weight;
    walker->loop = run.outer;
    return walker->state == DPERF_WALKING ? edge : (dperf_edge){edge.from, DPERF_NO_INDEX};
}
