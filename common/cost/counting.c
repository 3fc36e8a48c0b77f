#include "common/cost/counting.h"

#include <math.h>
#include <string.h>

enum {
    MOST_PEEKS = 120,
    DEEPEST_TEST = 6
};

typedef struct {
    dperf_walker *walker;
    const dperf_loop_run *run;
    uint32_t level;
    uint8_t bit;
    const dperf_loop_variable *variables;
    uint32_t variable_count;
    uint32_t peeks;
    dperf_trip_count count;
} counter;

static const dperf_value *peek(counter *state, uint32_t operand);

/* The optimiser may have put the same increment on both sides of a branch. */
static dperf_value peek_phi(counter *state, const dperf_instruction *phi, dperf_value otherwise)
{
    const uint32_t *const pairs = dperf_operands(state->walker, phi);
    const dperf_value first = *peek(state, pairs[0]);
    for (uint32_t i = 2; i < phi->operand_count; i += 2) {
        const dperf_value *const other = peek(state, pairs[i]);
        if (!first.is_known || !other->is_known || other->integer != first.integer ||
            other->irregular != first.irregular || other->bent != first.bent ||
            memcmp(other->slope, first.slope, sizeof first.slope) != 0) {
            return otherwise;
        }
    }
    return first;
}

static const dperf_value *peek(counter *state, uint32_t operand)
{
    dperf_walker_frame *const frame = state->run->frame;
    const dperf_flow_function *const function = frame->function;
    if ((operand & DPERF_CONSTANT_BIT) ||
        !dperf_lies_in_loop(function, function->block_of[operand], state->run->index) ||
        (function->block_of[operand] == state->run->facts->header &&
         function->instructions[operand].action == DPERF_DO_PHI)) {
        return dperf_operand_value(state->walker, frame, operand);
    }
    for (uint32_t i = 0; i < state->variable_count; i++) {
        if (state->variables[i].is_steady && state->variables[i].update == operand) {
            frame->values[operand] = state->variables[i].start;
            return &frame->values[operand];
        }
    }
    const dperf_instruction *const instruction = &function->instructions[operand];
    frame->values[operand] = (dperf_value){.varies = state->bit, .irregular = state->bit};
    if (++state->peeks > MOST_PEEKS || function->facts[function->block_of[operand]].loop != state->run->index) {
        return &frame->values[operand];
    }
    if (instruction->action == DPERF_DO_PHI) {
        frame->values[operand] = peek_phi(state, instruction, frame->values[operand]);
    } else if (dperf_is_pure(state->walker, instruction)) {
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            peek(state, dperf_operands(state->walker, instruction)[i]);
        }
        frame->values[operand] = dperf_evaluate(state->walker, frame, instruction);
        state->walker->study->steps++;
    }
    return &frame->values[operand];
}

dperf_value dperf_peek(dperf_walker *walker, const dperf_loop_run *run, uint32_t operand)
{
    return *peek(&(counter){walker, run, walker->depth - 1, .bit = run->bit}, operand);
}

/* Whether a value only ever comes from `phi`, or from loads of fixed places. The optimiser keeps a variable so when a
 * call or a store may have changed it. */
static bool is_reloaded(const counter *state, uint32_t operand, uint32_t phi, dperf_index_list *seen)
{
    const dperf_flow_function *const function = state->run->frame->function;
    bool is_seen = operand == phi;
    DPERF_EACH (earlier, *seen) {
        is_seen = is_seen || *earlier == operand;
    }
    if (is_seen || (operand & DPERF_CONSTANT_BIT) || seen->count == MOST_PEEKS ||
        !dperf_lies_in_loop(function, function->block_of[operand], state->run->index)) {
        return is_seen;
    }
    const dperf_instruction *const instruction = &function->instructions[operand];
    const uint32_t *const parts = dperf_operands(state->walker, instruction);
    if (instruction->action == DPERF_DO_LOAD) {
        return (*parts & DPERF_CONSTANT_BIT) ||
               !dperf_lies_in_loop(function, function->block_of[*parts], state->run->index);
    }
    bool all = instruction->action == DPERF_DO_PHI && function->block_of[operand] != state->run->facts->header;
    if (all) {
        DPERF_PUSH(*seen, operand);
    }
    for (uint32_t i = 0; all && i < instruction->operand_count; i += 2) {
        all = is_reloaded(state, parts[i], phi, seen);
    }
    return all;
}

static bool is_straight(const counter *state, const dperf_value *value)
{
    return !((value->irregular | value->bent) & state->bit);
}

/* With the variable at 0, its next value is the step, if that follows it with a slope of 1. */
static void find_step(counter *state, dperf_loop_variable *variable, dperf_value *phi)
{
    const dperf_value before = *phi;
    *phi = (dperf_value){.is_known = true, .is_constant = true, .varies = state->bit};
    phi->slope[state->level] = 1;
    phi->formula = state->walker->study->formulas ? dperf_formula_number(state->walker->study->formulas, 0) : 0;
    state->peeks = 0;
    variable->step = *peek(state, variable->update);
    variable->is_induction = is_straight(state, &variable->step) && variable->step.slope[state->level] == 1 &&
                             variable->step.is_known && fabs((double)variable->step.integer) < INT32_MAX;
    dperf_leave_levels(&variable->step, state->level);
    *phi = before;
}

/* One that holds what another had in the iteration before moves as that does. */
static void find_follower(counter *state, dperf_loop_variable *variable)
{
    state->peeks = 0;
    const dperf_value *const next = peek(state, variable->update);
    const int32_t slope = next->slope[state->level];
    variable->is_induction = next->is_known && variable->start.is_known && is_straight(state, next) &&
                             next->integer - slope == variable->start.integer;
    variable->step = dperf_known(slope);
}

static void start_induction(const counter *state, const dperf_loop_variable *variable, dperf_value *phi)
{
    dperf_cost_formulas *const formulas = state->walker->study->formulas;
    if (variable->is_induction) {
        *phi = variable->start;
        phi->formula = formulas && !phi->varies ? dperf_formula_of(formulas, phi) : phi->formula;
        phi->varies |= state->bit;
        phi->slope[state->level] = (int32_t)variable->step.integer;
    }
}

/* Slopes are plain numbers, but a variable that moves so far may know why. */
static dperf_cost_formula formula_of_step(const counter *state, double step)
{
    dperf_cost_formulas *const formulas = state->walker->study->formulas;
    for (const dperf_loop_variable *each = state->variables; each < state->variables + state->variable_count; each++) {
        if (each->is_induction && each->step.formula && fabs((double)each->step.integer) == step) {
            return dperf_formula_add(formulas, dperf_formula_number(formulas, 0), each->step.integer > 0 ? 1 : -1,
                                     each->step.formula);
        }
    }
    return dperf_formula_number(formulas, step);
}

/* The loop goes on while the distance, which falls by `step` in each iteration, has one of the outcomes. */
static void count_distance(counter *state, uint32_t block, const dperf_value *distance, double step, uint8_t outcomes)
{
    dperf_cost_formulas *const formulas = state->walker->study->formulas;
    const double gap = (double)distance->integer;
    const bool is_inclusive = outcomes == (DPERF_IF_GREATER | DPERF_IF_EQUAL);
    const bool is_unequal = outcomes == (DPERF_IF_GREATER | DPERF_IF_LESS);
    if (!(is_inclusive || is_unequal || outcomes == DPERF_IF_GREATER) ||
        (is_unequal && distance->is_known && (gap < 0 || fmod(gap, step) != 0))) {
        return;
    }
    dperf_trip_count *const count = &state->count;
    const double trips = distance->is_known ? fmax(0, ceil((gap + is_inclusive) / step)) + 1 : 0;
    if (count->exit != DPERF_NO_INDEX && count->trips > 0 && (trips == 0 || trips >= count->trips)) {
        return;
    }
    *count = (dperf_trip_count){trips, 0, block, count->tests, *distance};
    dperf_leave_levels(&count->bound, state->level);
    count->bound.bent |= step == 1 ? 0 : count->bound.varies;
    if (formulas) {
        const dperf_cost_formula one = dperf_formula_number(formulas, 1);
        const dperf_cost_formula stride = formula_of_step(state, step);
        count->formula = dperf_formula_add(formulas, dperf_formula_of(formulas, distance), 1, stride);
        count->formula = dperf_formula_divide(formulas, "ceil",
                                              dperf_formula_add(formulas, count->formula, is_inclusive, one), stride);
    }
}

static void count_comparison(counter *state, uint32_t block, const dperf_instruction *test, bool stays_if)
{
    state->peeks = 0;
    const dperf_value a = *peek(state, dperf_operands(state->walker, test)[0]);
    const dperf_value b = *peek(state, dperf_operands(state->walker, test)[1]);
    const double slope = (double)a.slope[state->level] - b.slope[state->level];
    if (slope == 0 || !is_straight(state, &a) || !is_straight(state, &b)) {
        return;
    }
    uint8_t outcomes =
        (stays_if ? test->detail : (uint8_t)~test->detail) & (DPERF_IF_LESS | DPERF_IF_EQUAL | DPERF_IF_GREATER);
    if (slope > 0) {
        outcomes = (outcomes & DPERF_IF_EQUAL) | (outcomes & DPERF_IF_LESS ? DPERF_IF_GREATER : 0) |
                   (outcomes & DPERF_IF_GREATER ? DPERF_IF_LESS : 0);
    }
    dperf_value sides[2] = {slope > 0 ? b : a, slope > 0 ? a : b};
    for (size_t i = 0; i < 2; i++) {
        if ((test->detail & DPERF_UNSIGNED) && test->number < 64 && sides[i].integer < 0) {
            sides[i].integer += INT64_C(1) << test->number;
        }
        /* Its first value, so that the other side's formula is kept. */
        sides[i].varies &= (uint8_t)~state->bit;
        sides[i].slope[state->level] = 0;
    }
    const dperf_value distance = dperf_add_scaled(state->walker->study->formulas, &sides[0], -1, &sides[1]);
    count_distance(state, block, &distance, fabs(slope), outcomes);
}

static bool is_constant(const counter *state, uint32_t operand, bool value)
{
    return (operand & DPERF_CONSTANT_BIT) && dperf_operand_value(state->walker, NULL, operand)->integer == value;
}

/* Takes apart a condition of which every part must hold for the loop to go on. */
static void count_test(counter *state, uint32_t block, uint32_t operand, bool stays_if, uint32_t depth)
{
    const dperf_flow_function *const function = state->run->frame->function;
    const dperf_instruction *const test = operand & DPERF_CONSTANT_BIT ? NULL : &function->instructions[operand];
    const uint32_t *const parts = test ? dperf_operands(state->walker, test) : NULL;
    const uint8_t action = test && depth < DEEPEST_TEST ? test->action : DPERF_DO_OTHER;
    if (action == (stays_if ? DPERF_DO_AND : DPERF_DO_OR) ||
        (action == DPERF_DO_SELECT && is_constant(state, parts[1 + stays_if], !stays_if))) {
        count_test(state, block, parts[0], stays_if, depth + 1);
        count_test(state, block, parts[action == DPERF_DO_SELECT && !stays_if ? 2 : 1], stays_if, depth + 1);
    } else if (action == DPERF_DO_ASSUME || (action == DPERF_DO_XOR && is_constant(state, parts[1], true))) {
        count_test(state, block, parts[0], stays_if == (action == DPERF_DO_ASSUME), depth + 1);
    } else {
        state->count.tests++;
        if (action == DPERF_DO_COMPARE && dperf_dominates(function, block, state->run->facts->latch)) {
            count_comparison(state, block, test, stays_if);
        }
    }
}

dperf_trip_count dperf_count_trips(dperf_walker *walker, const dperf_loop_run *run, dperf_loop_variable *variables,
                                   uint32_t count)
{
    const dperf_flow_function *const function = run->frame->function;
    const uint32_t first = function->blocks[run->facts->header].first;
    dperf_value *const phis = run->frame->values + first;
    counter state = {walker, run, walker->depth - 1,       (uint8_t)(1U << (walker->depth - 1)), variables,
                     count,  0,   {.exit = DPERF_NO_INDEX}};
    for (uint32_t i = 0; i < count; i++) {
        dperf_index_list seen = {0};
        variables[i].is_steady = function->instructions[first + i].type != DPERF_AS_REAL &&
                                 is_reloaded(&state, variables[i].update, first + i, &seen);
        free(seen.items);
        phis[i] =
            variables[i].is_steady ? variables[i].start : (dperf_value){.varies = state.bit, .irregular = state.bit};
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t type = function->instructions[first + i].type;
        if ((type == DPERF_AS_INTEGER || type == DPERF_AS_POINTER) && !variables[i].is_steady) {
            find_step(&state, &variables[i], &phis[i]);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        start_induction(&state, &variables[i], &phis[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!variables[i].is_induction && !variables[i].is_steady &&
            function->instructions[first + i].type != DPERF_AS_REAL) {
            find_follower(&state, &variables[i]);
            start_induction(&state, &variables[i], &phis[i]);
        }
    }
    DPERF_EACH (exit, run->facts->exits) {
        count_test(&state, *exit, dperf_operands(walker, dperf_last_of(function, *exit))[0],
                   dperf_lies_in_loop(function, function->blocks[*exit].successors[0], run->index), 0);
    }
    return state.count;
}

void dperf_choose_smooth_samples(double count, double *iterations, double *weights)
{
    enum {
        SIZE = DPERF_SMOOTH_SAMPLES
    };
    /* The points of Gauss and Legendre, moved to whole iterations. */
    static const double points[SIZE] = {-0.9324695142, -0.6612093865, -0.2386191861,
                                        0.2386191861,  0.6612093865,  0.9324695142};
    double at[SIZE];
    for (size_t i = 0; i < SIZE; i++) {
        iterations[i] = round((count * (1 + points[i]) - 1) / 2);
        at[i] = (2 * iterations[i] + 1) / count - 1;
    }
    /* The means of the powers of those positions over all iterations. */
    const double fine = 1 / (count * count);
    const double means[SIZE] = {1, 0, (1 - fine) / 3, 0, (1 - fine) * (3 - 7 * fine) / 15, 0};
    for (size_t i = 0; i < SIZE; i++) {
        double lagrange[SIZE + 1] = {1};
        for (size_t j = 0; j < SIZE; j++) {
            for (size_t power = SIZE; j != i && power-- > 0;) {
                lagrange[power] = ((power ? lagrange[power - 1] : 0) - at[j] * lagrange[power]) / (at[i] - at[j]);
            }
        }
        weights[i] = 0;
        for (size_t power = 0; power < SIZE; power++) {
            weights[i] += count * means[power] * lagrange[power];
        }
    }
}
