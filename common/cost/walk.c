/* Follows the branches of one function. Where a condition is not known, both sides are walked with weights, in the
 * order of the blocks, until they meet. */
#include "common/cost/walker.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_PATHS = 24
};

/* Of the branches that data decides. */
static const double mispredicted_share = 0.1;

typedef struct {
    dperf_edge edge;
    double weight;
} path;

typedef struct {
    dperf_walker *walker;
    dperf_walker_frame *frame;
    dperf_loop_run *run;
    uint32_t loop;
    path paths[MOST_PATHS + 2]; /* that wait */
    uint32_t count;
    dperf_value cause; /* of the last fork */
} walk;

dperf_value dperf_walker_fail(dperf_walker *walker, const char *format, ...)
{
    const dperf_model_code *const code = walker->study->code;
    const dperf_cost_place *const place = &code->places.items[walker->place];
    if (walker->state != DPERF_STUCK) {
        char text[sizeof walker->error->message];
        va_list values;
        va_start(values, format);
        vsnprintf(text, sizeof text, format, values);
        va_end(values);
        dperf_fail(walker->error, "%s:%u: %s", code->bytes.items + place->file, place->line, text);
    }
    walker->state = DPERF_STUCK;
    return (dperf_value){0};
}

uint32_t dperf_incoming(const dperf_walker *walker, const dperf_instruction *phi, uint32_t from)
{
    const uint32_t *pair = dperf_operands(walker, phi);
    for (uint32_t left = phi->operand_count / 2; left > 1 && pair[1] != from; left--) {
        pair += 2;
    }
    return pair[0];
}

typedef struct {
    bool is_heavy;
    bool communicates;
    uint32_t work[2]; /* blocks with loops or messages that only one side reaches */
} region;

/* What lies between a branch and the block where its sides meet. */
static region survey_sides(const walk *state, uint32_t block)
{
    const dperf_flow_function *const function = state->frame->function;
    uint8_t *const sides = dperf_alloc(function->global->block_count, 1);
    region found = {0};
    uint32_t open = 1;
    for (uint32_t at = block; open > 0; at++) {
        if (at != block && (!sides[at] || (--open == 0 && sides[at] == 3))) {
            continue;
        }
        open -= at == block;
        const dperf_flow_block *const facts = &function->facts[at];
        if (at != block) {
            found.is_heavy |= facts->is_heavy;
            found.communicates |= facts->communicates;
            found.work[sides[at] == 2] += sides[at] != 3 && (facts->is_heavy || facts->communicates);
        }
        for (uint32_t i = 0; i < 2; i++) {
            const uint32_t next = function->blocks[at].successors[i];
            if (next != DPERF_NO_INDEX && next > at && !facts->fails[i] &&
                dperf_lies_in_loop(function, next, state->loop)) {
                open += !sides[next];
                sides[next] |= at == block ? (uint8_t)(1U << i) : sides[at];
            }
        }
    }
    free(sides);
    return found;
}

static void go(walk *state, uint32_t block, uint32_t side, double share)
{
    state->paths[state->count++] =
        (path){{block, state->frame->function->blocks[block].successors[side]}, share * state->walker->weight};
}

static void fork_at(walk *state, uint32_t block, const dperf_value *condition)
{
    dperf_walker *const walker = state->walker;
    const uint32_t place = dperf_last_of(state->frame->function, block)->place;
    const region sides = survey_sides(state, block);
    const double chance = condition->chance > 0 ? condition->chance : 0.5;
    if (sides.communicates || state->count >= MOST_PATHS) {
        dperf_note_doubt(walker, DPERF_DOUBT_CHOSEN_BRANCH, place, condition->origin, NULL);
        go(state, block, chance == 0.5 ? sides.work[1] > sides.work[0] : chance < 0.5, 1);
        return;
    }
    if (condition->chance == 0 && (sides.is_heavy || walker->depth > 0)) {
        dperf_note_doubt(walker, sides.is_heavy ? DPERF_DOUBT_HEAVY_BRANCH : DPERF_DOUBT_BRANCH, place,
                         condition->origin, NULL);
    }
    dperf_charge(walker, DPERF_COST_MISPREDICTION, mispredicted_share * 4 * chance * (1 - chance));
    state->cause = *condition;
    go(state, block, 0, chance);
    go(state, block, 1, 1 - chance);
}

static void note_variation(const dperf_walker *walker, uint8_t varies, bool is_smooth)
{
    EACH_LEVEL (level, varies) {
        dperf_loop_level *const around = &walker->study->levels[level + 1];
        *(is_smooth ? &around->inner_trips_vary : &around->paths_vary) |= varies >> level & 1;
    }
}

static void branch(walk *state, uint32_t block, const dperf_instruction *instruction)
{
    dperf_walker *const walker = state->walker;
    const dperf_flow_function *const function = state->frame->function;
    const dperf_flow_block *const facts = &function->facts[block];
    const uint32_t *const successors = function->blocks[block].successors;
    dperf_value condition = *dperf_operand(walker, state->frame, instruction, 0);
    const bool stays[2] = {dperf_lies_in_loop(function, successors[0], state->loop),
                           dperf_lies_in_loop(function, successors[1], state->loop)};
    dperf_count_instruction(walker, state->frame, instruction, &condition);
    /* The program is taken to pass its own checks. */
    if (facts->fails[0] != facts->fails[1] && (!condition.is_known || state->count > 0)) {
        go(state, block, facts->fails[0], 1);
    } else if (state->run && stays[0] != stays[1] && facts->fails[0] == facts->fails[1]) {
        condition.is_known = condition.is_known && (state->count == 0 || condition.integer == stays[0]);
        go(state, block, dperf_loop_goes_on(walker, state->run, block, &condition, stays[0]) == stays[1], 1);
    } else if (condition.is_known) {
        const bool guards = facts->guards[0] || facts->guards[1];
        note_variation(walker, facts->fails[0] || facts->fails[1] ? 0 : condition.varies, guards);
        dperf_level_of(walker)->is_scalar |= !guards && (condition.varies << 1) >> walker->depth;
        go(state, block, !condition.integer, 1);
    } else if ((facts->guards[0] != facts->guards[1] && condition.chance == 0) || facts->is_doomed) {
        walker->open_guard = facts->is_doomed ? 0 : instruction->place;
        go(state, block, facts->guards[1], 1);
    } else {
        dperf_level_of(walker)->is_scalar = true;
        fork_at(state, block, &condition);
    }
}

static void run_block(walk *state, uint32_t block, uint32_t first)
{
    dperf_walker *const walker = state->walker;
    const dperf_flow_function *const function = state->frame->function;
    const dperf_instruction *const last = dperf_last_of(function, block);
    const uint32_t end = (uint32_t)(last - function->instructions);
    walker->study->steps += end + 1 - first;
    for (uint32_t at = first; at < end && walker->state == DPERF_WALKING; at++) {
        dperf_execute(walker, state->frame, at);
    }
    if (walker->study->steps > walker->study->most_steps) {
        walker->place = last->place ? last->place : walker->place;
        dperf_walker_fail(walker, "the program has more steps than can be followed one by one. Take fewer ranks or "
                                  "iterations, or record it in model mode");
    }
    if (walker->state != DPERF_WALKING) {
        return;
    }
    if (last->action == DPERF_DO_BRANCH) {
        branch(state, block, last);
    } else if (last->action == DPERF_DO_JUMP) {
        go(state, block, 0, 1);
    } else if (last->action == DPERF_DO_RETURN) {
        state->frame->result = last->operand_count ? *dperf_operand(walker, state->frame, last, 0) : (dperf_value){0};
        walker->place = last->place && !state->frame->caller ? last->place : walker->place;
        state->paths[state->count++] = (path){{block, DPERF_NO_INDEX}, walker->weight};
    } else {
        walker->state = DPERF_EXITED;
        walker->status = EXIT_FAILURE;
    }
}

/* Takes all the paths to the earliest block that any waits at, and sets its phis. Returns one of their edges. */
static dperf_edge join(walk *state, uint32_t *first)
{
    dperf_walker *const walker = state->walker;
    const dperf_flow_function *const function = state->frame->function;
    dperf_edge edge = state->paths[0].edge;
    for (uint32_t i = 1; i < state->count; i++) {
        edge = state->paths[i].edge.to < edge.to ? state->paths[i].edge : edge;
    }
    const bool has_phis = edge.to != DPERF_NO_INDEX && function->facts[edge.to].loop == state->loop;
    for (*first = has_phis ? function->blocks[edge.to].first : 0;
         has_phis && function->instructions[*first].action == DPERF_DO_PHI; ++*first) {
        const dperf_instruction *const phi = &function->instructions[*first];
        dperf_value value = *dperf_operand_value(walker, state->frame, dperf_incoming(walker, phi, edge.from));
        for (const path *other = state->paths; other < state->paths + state->count; other++) {
            if (other->edge.to == edge.to && other->edge.from != edge.from) {
                value = dperf_select(
                    &state->cause, &value,
                    dperf_operand_value(walker, state->frame, dperf_incoming(walker, phi, other->edge.from)));
            }
        }
        state->frame->values[*first] = value;
    }
    walker->weight = 0;
    for (uint32_t i = state->count; i-- > 0;) {
        if (state->paths[i].edge.to == edge.to) {
            walker->weight += state->paths[i].weight;
            state->paths[i] = state->paths[--state->count];
        }
    }
    return edge;
}

/* Whether the newest path ends this walk. */
static bool has_left(const walk *state)
{
    const uint32_t to = state->paths[state->count - 1].edge.to;
    return to == DPERF_NO_INDEX ? state->count == 1 || state->run
                                : state->run && (to == state->run->facts->header ||
                                                 !dperf_lies_in_loop(state->frame->function, to, state->loop));
}

dperf_edge dperf_walk(dperf_walker *walker, dperf_walker_frame *frame, dperf_loop_run *run, uint32_t block,
                      uint32_t first)
{
    const dperf_flow_function *const function = frame->function;
    const double weight = walker->weight;
    const uint64_t fork_serial = walker->fork_serial;
    walk state;
    state.walker = walker;
    state.frame = frame;
    state.run = run;
    state.loop = function->facts[block].loop;
    state.count = 0;
    dperf_edge edge = {block, block};
    while (edge.to != DPERF_NO_INDEX) {
        const uint32_t waiting = state.count;
        walker->fork_serial = fork_serial || waiting == 0 ? fork_serial
                              : walker->fork_serial       ? walker->fork_serial
                                                          : ++walker->study->serial;
        if (function->facts[edge.to].loop == state.loop) {
            run_block(&state, edge.to, first);
        } else {
            const dperf_edge exit = dperf_run_loop(walker, frame, edge);
            state.paths[state.count++] = (path){exit, walker->weight};
        }
        if (walker->state == DPERF_EXITED && waiting > 0) { /* only one side of a fork has */
            walker->state = DPERF_WALKING;
            state.count = waiting;
            state.paths[0].weight += walker->weight;
        } else if (walker->state != DPERF_WALKING) {
            edge.to = DPERF_NO_INDEX;
            break;
        } else if (has_left(&state)) {
            edge = state.paths[state.count - 1].edge;
            break;
        }
        edge = join(&state, &first);
    }
    walker->weight = weight;
    walker->fork_serial = fork_serial;
    return edge;
}
