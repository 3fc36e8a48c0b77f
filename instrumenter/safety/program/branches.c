/* Weighs the arms of each branch, to tell those that stale data may decide from those that steer the run. */
#include "instrumenter/safety/program/control.h"

#include "common/base/hash.h"

#include <math.h>

enum {
    TYPICAL_TRIPS = 100,
    MOST_FIXED_TRIPS = 32,
    UNSEEN_WEIGHT = 100,
    SHAPE_DEPTH = 5
};
/* Loops with the same bounds count as equal work while their bodies' weights differ by less than this. */
static const float LOOP_TOLERANCE = 0.3F;

typedef struct {
    dperf_control *control;
    dperf_cost *memo;
    uint32_t *started; /* the query in which each block's walk began, and ended */
    uint32_t *finished;
    uint32_t query;
    uint32_t stop;
} walker;

static dperf_cost in_sequence(dperf_cost a, dperf_cost b)
{
    return (dperf_cost){a.least + b.least,    a.most + b.most,
                        a.loops + b.loops,    a.loop_weight + b.loop_weight,
                        a.uneven || b.uneven, a.communicates || b.communicates};
}

static dperf_cost either(dperf_cost a, dperf_cost b)
{
    const float heavier = fmaxf(a.loop_weight, b.loop_weight);
    const bool differ = a.loops != b.loops || fabsf(a.loop_weight - b.loop_weight) > LOOP_TOLERANCE * heavier;
    return (dperf_cost){fminf(a.least, b.least),        fmaxf(a.most, b.most),           a.loops | b.loops, heavier,
                        differ || a.uneven || b.uneven, a.communicates || b.communicates};
}

/* A hash that is the same for two values that are computed in the same way. A loop's index is known by its start and
 * its step. */
static uint64_t shape_of(const dperf_control *control, uint32_t index, uint32_t depth)
{
    const dperf_code *const code = control->code;
    const dperf_summary_value *const value = &code->values.items[index];
    const uint32_t block = control->block_of[index];
    const bool is_index = value->op == DPERF_OP_PHI && block != DPERF_NONE && control->blocks[block].loop == block;
    if (value->op == DPERF_OP_LOCAL || (value->op == DPERF_OP_PHI && !is_index) ||
        (depth == 0 && value->operand_count)) {
        return dperf_hash_mix(DPERF_OP_COUNT, index);
    }
    uint64_t shape = dperf_hash_mix((uint64_t)value->op << 8 | value->detail, (uint64_t)value->number);
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const uint32_t operand = dperf_summary_operand(code, value, i);
        const dperf_summary_value *const next = &code->values.items[operand];
        if (!is_index ||
            !dperf_is_in_loop(control, dperf_summary_operand(code, value, value->operand_count + i), block)) {
            shape += dperf_hash_mix(is_index ? 0 : i, shape_of(control, operand, depth - 1));
        } else if (next->op == DPERF_OP_COMPUTE && next->operand_count == 2 &&
                   dperf_summary_operand(code, next, 0) == index) {
            shape += dperf_hash_mix(next->detail, shape_of(control, dperf_summary_operand(code, next, 1), depth - 1));
        } else {
            shape += dperf_hash_mix(DPERF_OP_COUNT, operand);
        }
    }
    return shape;
}

static dperf_cost cost_of_call(dperf_controls *controls, const dperf_control *control, const dperf_summary_value *call)
{
    const dperf_code *const code = control->code;
    const uint32_t callee = dperf_direct_callee(code, call);
    const dperf_global *const global = callee == DPERF_NONE ? NULL : &controls->program->globals.items[callee];
    dperf_cost cost = {.loops = 1, .loop_weight = UNSEEN_WEIGHT};
    if (global && global->model) {
        const dperf_model_kind kind = global->model->kind;
        const bool has_length = (kind == DPERF_MODEL_COPY || kind == DPERF_MODEL_FILL) && call->operand_count > 3;
        const dperf_summary_value *const length =
            has_length ? &code->values.items[dperf_summary_operand(code, call, 3)] : NULL;
        const bool is_long = kind == DPERF_MODEL_SORT || kind == DPERF_MODEL_KERNEL || kind == DPERF_MODEL_SEARCH ||
                             (length && (length->op != DPERF_OP_CONSTANT || length->number > 1024));
        const float weight = length && !is_long ? (float)length->number / 4 : (float)global->model->weight;
        cost = (dperf_cost){weight, weight, is_long, is_long,
                            .communicates = kind == DPERF_MODEL_MPI || kind == DPERF_MODEL_MPI_UNKNOWN};
    } else if (global && dperf_has_code(global) && !dperf_control_of(controls, callee)->in_progress) {
        cost = dperf_control_of(controls, callee)->cost;
    }
    /* Two calls do the same work if they run the same loops on the same integers and structures. */
    for (uint32_t i = 0; cost.loops && i < call->operand_count; i++) {
        cost.loops = dperf_hash_mix(cost.loops, shape_of(control, dperf_summary_operand(code, call, i), SHAPE_DEPTH));
    }
    return cost;
}

static const dperf_summary_value *last_value(const dperf_control *control, uint32_t block)
{
    return &control->code->values.items[control->blocks[block].end - 1];
}

/* The trips of a loop such as `for (i = 0; i < 3; i++)`, or 0. */
static float fixed_trips(const dperf_control *control, uint32_t header)
{
    const dperf_code *const code = control->code;
    const dperf_summary_value *const branch = last_value(control, header);
    const dperf_summary_value *const test =
        branch->op == DPERF_OP_BRANCH ? &code->values.items[dperf_summary_operand(code, branch, 0)] : branch;
    if (test->op != DPERF_OP_COMPUTE || test->detail < DPERF_OPERATOR_LESS || test->operand_count != 2) {
        return 0;
    }
    const dperf_summary_value *const index = &code->values.items[dperf_summary_operand(code, test, 0)];
    const dperf_summary_value *const bound = &code->values.items[dperf_summary_operand(code, test, 1)];
    for (uint32_t i = 0; index->op == DPERF_OP_PHI && bound->op == DPERF_OP_CONSTANT && i < index->operand_count; i++) {
        const dperf_summary_value *const start = &code->values.items[dperf_summary_operand(code, index, i)];
        const float trips =
            (float)bound->number - (float)start->number + (test->detail != DPERF_OPERATOR_LESS ? 1.0F : 0.0F);
        if (start->op == DPERF_OP_CONSTANT && trips > 0 && trips <= MOST_FIXED_TRIPS) {
            return trips;
        }
    }
    return 0;
}

static bool ends_in_iteration_marker(const dperf_control *control, uint32_t block)
{
    const dperf_code *const code = control->code;
    const dperf_summary_value *const branch = last_value(control, block);
    return branch->op == DPERF_OP_BRANCH &&
           code->values.items[dperf_summary_operand(code, branch, 0)].op == DPERF_OP_ITERATION;
}

static dperf_cost cost_of_loop(const dperf_control *control, uint32_t header)
{
    const dperf_block_facts *const facts = &control->blocks[header];
    dperf_cost cost = facts->iteration;
    if (facts->trips > 0) {
        cost.least *= facts->trips;
        cost.most *= facts->trips;
        cost.loop_weight *= facts->trips;
        return cost;
    }
    const dperf_summary_value *const branch = last_value(control, header);
    const uint32_t bound = branch->op == DPERF_OP_BRANCH ? dperf_summary_operand(control->code, branch, 0) : DPERF_NONE;
    const uint64_t shape = bound == DPERF_NONE ? header : shape_of(control, bound, SHAPE_DEPTH);
    return (dperf_cost){.loops = dperf_hash_mix(cost.loops, shape),
                        .loop_weight = cost.most + TYPICAL_TRIPS * cost.loop_weight + 1,
                        .uneven = cost.uneven,
                        .communicates = cost.communicates};
}

static dperf_cost walk(walker *state, uint32_t block, uint32_t loop);

/* From the end of `block`, which lies directly in `loop`. A skippable iteration counts as run. */
static dperf_cost walk_successors(walker *state, uint32_t block, uint32_t loop)
{
    const dperf_indexes *const next = &state->control->blocks[block].next;
    const size_t count = next->count && ends_in_iteration_marker(state->control, block) ? 1 : next->count;
    dperf_cost cost = {0};
    bool first = true;
    for (size_t i = 0; i < count; i++) {
        if (next->items[i] == state->stop || dperf_is_in_loop(state->control, next->items[i], loop)) {
            const dperf_cost arm = walk(state, next->items[i], loop);
            cost = first ? arm : either(cost, arm);
            first = false;
        }
    }
    return cost;
}

/* From the start of `block` to the walker's stop, or to the end of an iteration of `loop`. */
static dperf_cost walk(walker *state, uint32_t block, uint32_t loop)
{
    const dperf_control *const control = state->control;
    if (block == state->stop || block == loop || block == DPERF_NONE || !dperf_is_in_loop(control, block, loop)) {
        return (dperf_cost){0};
    }
    if (state->started[block] == state->query) {
        /* A cycle that is no natural loop. */
        return state->finished[block] == state->query ? state->memo[block] : (dperf_cost){.loops = 1, .uneven = true};
    }
    state->started[block] = state->query;
    dperf_cost cost;
    if (control->blocks[block].loop == block) {
        uint32_t after = block;
        while (after != state->stop && dperf_is_in_loop(control, after, block)) {
            after = control->blocks[after].join;
        }
        cost = in_sequence(cost_of_loop(control, block), walk(state, after, loop));
    } else {
        cost = in_sequence(control->blocks[block].own, walk_successors(state, block, loop));
    }
    state->finished[block] = state->query;
    return state->memo[block] = cost;
}

static dperf_cost weigh_arms(walker *state, uint32_t block, uint32_t stop)
{
    state->query++;
    state->stop = stop;
    return walk_successors(state, block, state->control->blocks[block].loop);
}

static uint32_t depth_of(const dperf_control *control, uint32_t header)
{
    return header == DPERF_NONE ? 0 : 1 + depth_of(control, control->blocks[header].outer_loop);
}

/* Inner loops first, since outer ones add them up. */
static void weigh_loops(walker *state)
{
    dperf_control *const control = state->control;
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < control->code->blocks.count; i++) {
        const uint32_t depth = depth_of(control, control->blocks[i].loop);
        deepest = depth > deepest ? depth : deepest;
    }
    for (uint32_t depth = deepest; depth > 0; depth--) {
        for (uint32_t i = 0; i < control->code->blocks.count; i++) {
            dperf_block_facts *const facts = &control->blocks[i];
            if (facts->loop == i && depth_of(control, i) == depth) {
                facts->iteration = in_sequence(facts->own, weigh_arms(state, i, DPERF_NONE));
                facts->trips = fixed_trips(control, i);
            }
        }
    }
}

static bool leaves_loop(const dperf_control *control, uint32_t block)
{
    const dperf_block_facts *const facts = &control->blocks[block];
    return facts->loop != DPERF_NONE && !dperf_is_in_loop(control, facts->join, facts->loop);
}

/* Tells the blocks between a branch and its join that it controls them, and those where its arms meet that it decides
 * their phis. Returns false if an arm comes back to the branch or to the head of its loop before the join. */
static bool mark_region(walker *state, uint32_t branch, bool record)
{
    dperf_control *const control = state->control;
    const dperf_block_facts *const facts = &control->blocks[branch];
    const uint32_t first_arm = state->query + 1;
    dperf_indexes pending = {0};
    bool closed = true;
    DPERF_EACH (arm, facts->next) {
        state->query++;
        DPERF_PUSH(pending, *arm);
        while (pending.count) {
            const uint32_t block = pending.items[--pending.count];
            dperf_block_facts *const reached = &control->blocks[block];
            const uint32_t earlier = state->started[block];
            if (earlier == state->query || state->finished[block] == first_arm) {
                continue;
            }
            state->started[block] = state->query;
            if (earlier >= first_arm) {
                state->finished[block] = first_arm;
            }
            if (record && earlier >= first_arm) {
                DPERF_PUSH(reached->deciders, branch);
            } else if (record && block != facts->join) {
                DPERF_PUSH(reached->controllers, branch);
            }
            closed &= block == facts->join || (block != branch && block != facts->loop);
            for (size_t i = 0; closed && block != facts->join && i < reached->next.count; i++) {
                DPERF_PUSH(pending, reached->next.items[i]);
            }
        }
    }
    free(pending.items);
    return closed;
}

static void judge_branch(walker *state, uint32_t block)
{
    dperf_control *const control = state->control;
    dperf_block_facts *const facts = &control->blocks[block];
    if (leaves_loop(control, block)) {
        facts->steers = DPERF_REASON_TRIP_COUNT;
        return;
    }
    const dperf_cost arms = weigh_arms(state, block, facts->join);
    const bool is_marker = ends_in_iteration_marker(control, block);
    facts->irregular = is_marker && arms.uneven;
    facts->imbalance = is_marker ? 0 : arms.most - arms.least;
    if (facts->join == DPERF_NONE) {
        facts->steers = DPERF_REASON_EXIT;
    } else if (arms.communicates) {
        facts->steers = is_marker ? DPERF_REASON_CONTAINS_MPI : DPERF_REASON_GUARDS_MPI;
    } else if (arms.uneven && !is_marker) {
        facts->steers = DPERF_REASON_GUARDS_WORK;
        if (facts->loop == DPERF_NONE && mark_region(state, block, false)) {
            mark_region(state, block, true); /* it may turn out only to keep books */
        }
    } else if (!mark_region(state, block, false)) {
        facts->steers = DPERF_REASON_TRIP_COUNT;
    } else {
        mark_region(state, block, true);
    }
}

void dperf_weigh_branches(dperf_controls *controls, dperf_control *control)
{
    const dperf_code *const code = control->code;
    const uint32_t count = (uint32_t)code->blocks.count;
    for (uint32_t i = 0; i < count; i++) {
        dperf_block_facts *const facts = &control->blocks[i];
        for (uint32_t k = code->blocks.items[i].first_value; facts->live && k < facts->end; k++) {
            const dperf_summary_value *const value = &code->values.items[k];
            const dperf_cost simple = {.least = value->weight, .most = value->weight};
            facts->own =
                in_sequence(facts->own, value->op == DPERF_OP_CALL ? cost_of_call(controls, control, value) : simple);
        }
    }
    walker state = {control,
                    dperf_alloc(count, sizeof *state.memo),
                    dperf_alloc(count, sizeof *state.started),
                    dperf_alloc(count, sizeof *state.finished),
                    0,
                    DPERF_NONE};
    weigh_loops(&state);
    control->cost = in_sequence(control->blocks[0].own, weigh_arms(&state, 0, DPERF_NONE));
    for (uint32_t i = 0; i < count; i++) {
        if (control->blocks[i].next.count > 1) {
            judge_branch(&state, i);
        }
    }
    free(state.memo);
    free(state.started);
    free(state.finished);
}
