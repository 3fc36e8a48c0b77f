#include "instrumenter/safety/program/exceptions.h"

#include "common/base/hash.h"
#include "instrumenter/safety/program/control.h"

#include <string.h>

#define STREAM_BUFFER_TYPE "_ZTISt15basic_streambuf"

enum {
    MOST_BLOCKS = 400 /* on all paths from one handler; a loop in it uses them up */
};

typedef struct {
    const dperf_program *program;
    const dperf_code *code;
    bool is_main;
    bool pointers_may_exit;
    uint32_t blocks_left;
    dperf_map callees; /* that were looked into */
} handler_walk;

/* The value that a phi has on the path so far. Clang leads a return through cleanups by such. */
typedef struct choice {
    const struct choice *earlier;
    uint32_t block;
    uint32_t from;
} choice;

static const dperf_summary_value *value_on_path(const dperf_code *code, uint32_t index, const choice *path)
{
    for (; path; path = path->earlier) {
        const dperf_summary_value *const value = &code->values.items[index];
        const dperf_basic_block *const block = &code->blocks.items[path->block];
        const bool is_chosen_here = value->op == DPERF_OP_PHI && index - block->first_value < block->value_count;
        for (uint32_t i = 0; is_chosen_here && i < value->operand_count; i++) {
            index = dperf_summary_operand(code, value, value->operand_count + i) == path->from
                        ? dperf_summary_operand(code, value, i)
                        : index;
        }
    }
    return &code->values.items[index];
}

static bool is_failing_status(const dperf_summary_value *status)
{
    return status->op == DPERF_OP_CONSTANT && (status->number & 0xff) != 0;
}

static const dperf_global *callee_of(const dperf_program *program, const dperf_code *code,
                                     const dperf_summary_value *value)
{
    const uint32_t callee = value->op == DPERF_OP_CALL ? dperf_direct_callee(code, value) : DPERF_NONE;
    return callee == DPERF_NONE ? NULL : &program->globals.items[callee];
}

static bool is_good_exit(const dperf_code *code, const dperf_summary_value *call, const dperf_global *callee)
{
    return callee && callee->model && callee->model->kind == DPERF_MODEL_EXIT &&
           !(call->operand_count > 1 && is_failing_status(&code->values.items[dperf_summary_operand(code, call, 1)]));
}

static bool may_exit(handler_walk *state, const dperf_global *function);

static bool call_may_exit(handler_walk *state, const dperf_code *code, const dperf_summary_value *value)
{
    const dperf_global *const callee = callee_of(state->program, code, value);
    if (callee || value->op != DPERF_OP_CALL) {
        return is_good_exit(code, value, callee) || (callee && !callee->model && may_exit(state, callee));
    }
    return state->pointers_may_exit;
}

static bool may_exit(handler_walk *state, const dperf_global *function)
{
    const uint32_t fresh = (uint32_t)state->callees.count;
    if (dperf_map_intern(&state->callees, (uintptr_t)function, fresh) != fresh) {
        return false;
    }
    const dperf_code *const code = &function->symbol->code;
    DPERF_EACH (value, code->values) {
        if (call_may_exit(state, code, value)) {
            return true;
        }
    }
    return !dperf_has_code(function);
}

static bool always_fails(handler_walk *state, const choice *path);

static bool successors_fail(handler_walk *state, const choice *path, const dperf_summary_value *last)
{
    const dperf_code *const code = state->code;
    const dperf_basic_block *const block = &code->blocks.items[path->block];
    const dperf_summary_value *const tested =
        last->op == DPERF_OP_BRANCH ? value_on_path(code, dperf_summary_operand(code, last, 0), path) : last;
    uint32_t taken = tested->op == DPERF_OP_CONSTANT ? 0 : DPERF_NONE;
    for (uint32_t i = 1; taken == 0 && i < block->successor_count; i++) {
        taken = code->values.items[dperf_summary_operand(code, last, i)].number == tested->number ? i : 0;
    }
    for (uint32_t i = 0; i < block->successor_count; i++) {
        const choice next = {path, code->pool.items[block->first_successor + i], path->block};
        if ((taken == DPERF_NONE || taken == i) && !always_fails(state, &next)) {
            return false;
        }
    }
    return true;
}

/* An exception that is thrown on meets another handler, which is judged too. */
static bool always_fails(handler_walk *state, const choice *path)
{
    const dperf_code *const code = state->code;
    const dperf_basic_block *const block = &code->blocks.items[path->block];
    if (state->blocks_left == 0 || block->value_count == 0) {
        return false;
    }
    state->blocks_left--;
    const dperf_summary_value *const values = &code->values.items[block->first_value];
    for (const dperf_summary_value *value = values; value != values + block->value_count; value++) {
        const dperf_global *const callee = callee_of(state->program, code, value);
        const dperf_model_kind kind = callee && callee->model ? callee->model->kind : DPERF_MODEL_PURE;
        if (kind == DPERF_MODEL_ABORT || kind == DPERF_MODEL_THROW) {
            return true;
        }
        if (kind == DPERF_MODEL_EXIT || value->op == DPERF_OP_RETURN) {
            const uint32_t status = kind == DPERF_MODEL_EXIT;
            return (status || state->is_main) && status < value->operand_count &&
                   is_failing_status(value_on_path(code, dperf_summary_operand(code, value, status), path));
        }
        if (call_may_exit(state, code, value)) {
            return false;
        }
    }
    return successors_fail(state, path, &values[block->value_count - 1]);
}

/* The standard library catches only to clean up and throw again. */
static bool is_of_library(const char *name)
{
    static const char *const prefixes[] = {"_ZNSt", "_ZNKSt", "_ZSt", "_ZN9__gnu_cxx", "__clang_call_terminate"};
    bool found = false;
    for (size_t i = 0; i < DPERF_COUNT(prefixes) && !found; i++) {
        found = strncmp(name, prefixes[i], strlen(prefixes[i])) == 0;
    }
    return found;
}

static bool catches(const dperf_program *program, const dperf_code *code, const dperf_basic_block *block)
{
    bool found = false;
    for (uint32_t i = 0; i < block->value_count && !found; i++) {
        const dperf_global *const callee = callee_of(program, code, &code->values.items[block->first_value + i]);
        found = callee && callee->model && callee->model->kind == DPERF_MODEL_CATCH;
    }
    return found;
}

/* Or to keep the exception for later, as a future does. */
static bool keeps_exception(const dperf_program *program, const dperf_code *code)
{
    bool keeps = false;
    DPERF_EACH (value, code->values) {
        const dperf_global *const callee = callee_of(program, code, value);
        keeps |= callee && strstr(callee->symbol->name, "current_exception");
    }
    return keeps;
}

static bool may_survive(const dperf_program *program, uint32_t global, bool pointers_may_exit)
{
    const dperf_summary_symbol *const function = program->globals.items[global].symbol;
    const dperf_code *const code = &function->code;
    bool survives = false;
    for (uint32_t block = 0; block < code->blocks.count && !survives; block++) {
        if (catches(program, code, &code->blocks.items[block]) &&
            (!is_of_library(function->name) || keeps_exception(program, code))) {
            handler_walk state = {program, code, global == program->main, pointers_may_exit, MOST_BLOCKS, {0}};
            survives = !always_fails(&state, &(choice){NULL, block, DPERF_NONE});
            dperf_map_free(&state.callees);
        }
    }
    return survives;
}

static void add_addresses(const dperf_code *code, const dperf_summary_value *value, dperf_indexes *targets)
{
    for (uint32_t i = value->op == DPERF_OP_CALL; i < value->operand_count; i++) {
        const dperf_summary_value *const operand = &code->values.items[dperf_summary_operand(code, value, i)];
        if (operand->op == DPERF_OP_SYMBOL) {
            DPERF_PUSH(*targets, (uint32_t)operand->number);
        }
    }
}

/* All that a pointer or unseen code can lead to. */
static dperf_indexes find_targets(const dperf_program *program)
{
    dperf_indexes targets = {0};
    for (uint32_t i = 0; i < program->globals.count; i++) {
        const dperf_global *const global = &program->globals.items[i];
        if (global->used_by_unseen_code && i != program->main) {
            DPERF_PUSH(targets, i);
        }
        DPERF_EACH (pointer, global->symbol->pointers) {
            DPERF_PUSH(targets, pointer->symbol);
        }
        DPERF_EACH (value, global->symbol->code.values) {
            add_addresses(&global->symbol->code, value, &targets);
        }
    }
    return targets;
}

/* Only by the program's own call of exit: nearly every handler calls what(), whose code is unseen. */
static bool any_may_exit(const dperf_program *program, const dperf_indexes *targets)
{
    dperf_map met = {0};
    dperf_indexes pending = {0};
    bool may = false;
    DPERF_EACH (target, *targets) {
        const dperf_model *const model = program->globals.items[*target].model;
        may |= model && model->kind == DPERF_MODEL_EXIT;
        DPERF_PUSH(pending, *target);
    }
    while (pending.count && !may) {
        const uint32_t function = pending.items[--pending.count];
        const dperf_code *const code = &program->globals.items[function].symbol->code;
        const uint32_t fresh = (uint32_t)met.count;
        for (size_t i = dperf_map_intern(&met, function, fresh) == fresh ? code->values.count : 0; i-- > 0;) {
            const dperf_global *const callee = callee_of(program, code, &code->values.items[i]);
            may |= is_good_exit(code, &code->values.items[i], callee);
            if (callee) {
                DPERF_PUSH(pending, (uint32_t)(callee - program->globals.items));
            }
        }
    }
    free(pending.items);
    dperf_map_free(&met);
    return may;
}

typedef struct {
    dperf_program *program;
    dperf_indexes targets; /* that are not marked yet */
    dperf_indexes marked;
} marking;

static void mark(marking *state, uint32_t global)
{
    if (!state->program->globals.items[global].may_be_caught) {
        state->program->globals.items[global].may_be_caught = true;
        DPERF_PUSH(state->marked, global);
    }
}

static void mark_targets(marking *state)
{
    while (state->targets.count) {
        mark(state, state->targets.items[--state->targets.count]);
    }
}

static void mark_callees(marking *state, const dperf_code *code, const dperf_basic_block *block)
{
    for (uint32_t i = 0; i < block->value_count; i++) {
        const dperf_summary_value *const value = &code->values.items[block->first_value + i];
        const dperf_global *const callee = callee_of(state->program, code, value);
        if (callee && dperf_has_code(callee)) {
            mark(state, dperf_direct_callee(code, value));
        } else if (value->op == DPERF_OP_CALL &&
                   (!callee || !callee->model || callee->model->kind == DPERF_MODEL_SORT)) {
            mark_targets(state);
        }
    }
}

void dperf_find_catches(dperf_program *program)
{
    dperf_indexes catchers = {0};
    marking state = {program, find_targets(program), {0}};
    const bool pointers_may_exit = any_may_exit(program, &state.targets);
    for (uint32_t i = 0; i < program->globals.count; i++) {
        program->globals.items[i].catches = may_survive(program, i, pointers_may_exit);
        if (program->globals.items[i].catches) {
            DPERF_PUSH(catchers, i);
        }
        /* A stream catches what a buffer of the program's own throws. */
        if (strncmp(program->globals.items[i].symbol->name, STREAM_BUFFER_TYPE, strlen(STREAM_BUFFER_TYPE)) == 0) {
            mark_targets(&state);
        }
    }
    DPERF_EACH (catcher, catchers) {
        const dperf_code *const code = &program->globals.items[*catcher].symbol->code;
        DPERF_EACH (block, code->blocks) {
            if (block->handler != DPERF_NONE) {
                mark_callees(&state, code, block);
            }
        }
    }
    for (size_t i = 0; i < state.marked.count; i++) {
        const dperf_code *const code = &program->globals.items[state.marked.items[i]].symbol->code;
        DPERF_EACH (block, code->blocks) {
            mark_callees(&state, code, block);
        }
    }
    DPERF_EACH (catcher, catchers) {
        program->globals.items[*catcher].may_be_caught = true;
    }
    program->catches_exceptions = catchers.count + state.marked.count > 0;
    free(catchers.items);
    free(state.marked.items);
    free(state.targets.items);
}
