#include "common/cost/flow.h"

#include "common/cost/library.h"

#include <string.h>

enum {
    DEEPEST_STATUS = 8
};

bool dperf_lies_in_loop(const dperf_flow_function *function, uint32_t block, uint32_t loop)
{
    uint32_t around = function->facts[block].loop;
    while (around != loop && around != DPERF_NO_INDEX) {
        around = function->loops.items[around].parent;
    }
    return around == loop;
}

bool dperf_dominates(const dperf_flow_function *function, uint32_t above, uint32_t below)
{
    while (below > above) {
        below = function->facts[below].dominator;
    }
    return below == above;
}

static const uint32_t *operands_of(const dperf_model_code *code, const dperf_instruction *instruction)
{
    return code->operands.items + instruction->first_operand;
}

static const dperf_constant *constant_of(const dperf_model_code *code, uint32_t operand)
{
    return operand & DPERF_CONSTANT_BIT ? &code->constants.items[operand & ~DPERF_CONSTANT_BIT] : NULL;
}

/* The global that a call names, or DPERF_NO_INDEX. */
static uint32_t callee_of(const dperf_model_code *code, const dperf_instruction *call)
{
    const dperf_constant *const callee = constant_of(code, operands_of(code, call)[0]);
    return callee ? callee->global - 1 : DPERF_NO_INDEX;
}

static void add_loop(dperf_flow_function *function, const dperf_index_list *predecessors, uint32_t header,
                     uint32_t latch)
{
    const dperf_instruction *const back = dperf_last_of(function, latch);
    const uint32_t index = (uint32_t)function->loops.count;
    DPERF_PUSH(function->loops, (dperf_loop_facts){header, latch, function->facts[header].loop,
                                                   .place = back->number ? (uint32_t)back->number : back->place});
    function->facts[header].loop = index;
    function->facts[header].is_heavy = true;
    dperf_index_list waiting = {0};
    DPERF_PUSH(waiting, latch);
    while (waiting.count) {
        const uint32_t block = waiting.items[--waiting.count];
        if (function->facts[block].loop != index && block > header) {
            function->facts[block].loop = index;
            DPERF_EACH (before, predecessors[block]) {
                DPERF_PUSH(waiting, *before);
            }
        }
    }
    free(waiting.items);
}

/* Outer loops come first, because their headers do. */
static void find_loops(dperf_flow_function *function)
{
    const uint32_t count = function->global->block_count;
    dperf_index_list *const predecessors = dperf_alloc(count, sizeof *predecessors);
    for (uint32_t block = 0; block < count; block++) {
        function->facts[block].loop = DPERF_NO_INDEX;
        for (size_t i = 0; i < 2 && function->blocks[block].successors[i] != DPERF_NO_INDEX; i++) {
            DPERF_PUSH(predecessors[function->blocks[block].successors[i]], block);
        }
        for (uint32_t i = 0; i < function->blocks[block].count; i++) {
            function->block_of[function->blocks[block].first + i] = block;
        }
    }
    for (uint32_t block = 1; block < count; block++) {
        uint32_t dominator = predecessors[block].items[0];
        DPERF_EACH (before, predecessors[block]) {
            while (*before < block && !dperf_dominates(function, dominator, *before)) {
                dominator = function->facts[dominator].dominator;
            }
        }
        function->facts[block].dominator = dominator;
        const uint32_t last = predecessors[block].items[predecessors[block].count - 1];
        if (last >= block) {
            add_loop(function, predecessors, block, last);
        }
    }
    for (uint32_t block = 0; block < count; block++) {
        free(predecessors[block].items);
    }
    free(predecessors);
}

/* Marks the edges on which main's result becomes a status other than 0. */
static void mark_bad_status(const dperf_model_code *code, dperf_flow_function *function, uint32_t operand,
                            uint32_t depth)
{
    const dperf_instruction *const phi = constant_of(code, operand) ? NULL : &function->instructions[operand];
    for (uint32_t i = 0; phi && phi->action == DPERF_DO_PHI && i < phi->operand_count && depth < DEEPEST_STATUS;
         i += 2) {
        const uint32_t *const pair = operands_of(code, phi) + i;
        const dperf_constant *const status = constant_of(code, pair[0]);
        if (status && status->integer != 0 && function->facts[function->block_of[operand]].loop == DPERF_NO_INDEX) {
            function->facts[pair[1]].fails[function->blocks[pair[1]].successors[0] != function->block_of[operand]] =
                true;
        }
        mark_bad_status(code, function, pair[0], depth + 1);
    }
}

typedef struct {
    const dperf_model_code *code;
    dperf_flow_function *functions;
    bool pointers_communicate; /* a function whose address is taken does */
} survey;

/* Returns whether the block ends the program with success. */
static bool read_calls(const survey *state, const dperf_flow_function *function, uint32_t block)
{
    dperf_flow_block *const facts = &function->facts[block];
    bool succeeds = false;
    for (uint32_t i = 0; i < function->blocks[block].count; i++) {
        const dperf_instruction *const call = &function->instructions[function->blocks[block].first + i];
        if (call->action != DPERF_DO_CALL) {
            continue;
        }
        const uint32_t index = callee_of(state->code, call);
        const dperf_flow_function *const callee = index == DPERF_NO_INDEX ? NULL : &state->functions[index];
        const dperf_constant *const first =
            call->operand_count > 1 ? constant_of(state->code, operands_of(state->code, call)[1]) : NULL;
        const bool is_exit = callee && callee->model && callee->model->kind == DPERF_LIBRARY_EXIT;
        succeeds |= is_exit && first && first->integer == 0;
        facts->is_doomed |= callee && callee->always_fails && !succeeds;
        facts->communicates |= callee ? callee->communicates : state->pointers_communicate;
        facts->is_heavy |= !callee || callee->is_heavy;
    }
    return succeeds;
}

/* Returns whether anything that its callers see has changed. */
static bool find_effects(const survey *state, dperf_flow_function *function)
{
    const dperf_flow_function before = *function;
    for (uint32_t block = function->global->block_count; block-- > 0;) {
        dperf_flow_block *const facts = &function->facts[block];
        const bool succeeds = read_calls(state, function, block);
        bool all_fail = !succeeds && dperf_last_of(function, block)->action != DPERF_DO_RETURN;
        for (size_t i = 0; i < 2 && function->blocks[block].successors[i] != DPERF_NO_INDEX; i++) {
            facts->fails[i] |= function->facts[function->blocks[block].successors[i]].is_doomed;
            all_fail = all_fail && facts->fails[i];
        }
        facts->is_doomed |= all_fail;
        function->communicates |= facts->communicates && !facts->is_doomed;
        function->is_heavy |= facts->is_heavy;
    }
    function->always_fails = function->facts[0].is_doomed;
    return before.communicates != function->communicates || before.is_heavy != function->is_heavy ||
           before.always_fails != function->always_fails;
}

static bool pointers_communicate(const survey *state)
{
    const dperf_model_code *const code = state->code;
    bool found = false;
    DPERF_EACH (pointer, code->pointers) {
        const uint32_t global = code->constants.items[pointer->constant].global;
        found |= global && state->functions[global - 1].communicates;
    }
    DPERF_EACH (each, code->instructions) {
        for (uint32_t i = each->action == DPERF_DO_CALL; i < each->operand_count; i++) {
            const dperf_constant *const constant = constant_of(code, operands_of(code, each)[i]);
            found |= constant && constant->global && state->functions[constant->global - 1].communicates;
        }
    }
    return found;
}

static void note_uses(const survey *state, dperf_flow_function *function, uint32_t index, bool *is_listed)
{
    const dperf_instruction *const user = &function->instructions[index];
    for (uint32_t i = 0; i < user->operand_count; i += user->action == DPERF_DO_PHI ? 2 : 1) {
        const uint32_t used = operands_of(state->code, user)[i];
        if (used & DPERF_CONSTANT_BIT) {
            continue;
        }
        for (uint32_t loop = function->facts[function->block_of[used]].loop;
             !dperf_lies_in_loop(function, function->block_of[index], loop);
             loop = function->loops.items[loop].parent) {
            if (!is_listed[used] || loop != function->facts[function->block_of[used]].loop) {
                DPERF_PUSH(function->loops.items[loop].live_outs, used);
            }
            is_listed[used] = true;
        }
    }
    const uint32_t callee = user->action == DPERF_DO_CALL ? callee_of(state->code, user) : DPERF_NO_INDEX;
    const dperf_library_function *const model = callee == DPERF_NO_INDEX ? NULL : state->functions[callee].model;
    const bool keeps = user->action == DPERF_DO_STORE
                           ? user->type == DPERF_AS_INTEGER || user->type == DPERF_AS_POINTER
                           : user->action == DPERF_DO_CALL && !(model && model->kind == DPERF_LIBRARY_PURE);
    const dperf_flow_block *const facts = &function->facts[function->block_of[index]];
    for (uint32_t loop = facts->loop; loop != DPERF_NO_INDEX; loop = function->loops.items[loop].parent) {
        function->loops.items[loop].keeps_integers |= keeps;
        function->loops.items[loop].communicates |= facts->communicates;
    }
}

/* Rotating a loop copies its test to before it. */
static void mark_guard(dperf_flow_function *function, const dperf_loop_facts *loop)
{
    const uint32_t before = function->facts[loop->header].dominator;
    const uint32_t guard = function->facts[before].dominator;
    const uint32_t place = dperf_last_of(function, guard)->place;
    bool is_copy = place == loop->place;
    DPERF_EACH (exit, loop->exits) {
        is_copy |= place == dperf_last_of(function, *exit)->place;
    }
    for (size_t i = 0; i < 2; i++) {
        function->facts[guard].guards[i] |= is_copy && function->blocks[guard].successors[i] == before;
    }
}

static void describe_loops(const survey *state, dperf_flow_function *function)
{
    bool *const is_listed = dperf_alloc(function->global->instruction_count, sizeof *is_listed);
    for (uint32_t i = 0; i < function->global->instruction_count; i++) {
        note_uses(state, function, i, is_listed);
    }
    free(is_listed);
    for (uint32_t block = 0; block < function->global->block_count; block++) {
        const dperf_flow_block *const facts = &function->facts[block];
        for (size_t i = 0; i < 2 && function->blocks[block].successors[i] != DPERF_NO_INDEX; i++) {
            if (!dperf_lies_in_loop(function, function->blocks[block].successors[i], facts->loop) &&
                (!facts->fails[i] || function->facts[function->loops.items[facts->loop].header].is_doomed)) {
                DPERF_PUSH(function->loops.items[facts->loop].exits, block);
            }
        }
    }
    DPERF_EACH (loop, function->loops) {
        mark_guard(function, loop);
    }
}

static void start_function(const dperf_model_code *code, const dperf_code_global *global, dperf_flow_function *function)
{
    const char *const name = code->bytes.items + global->name;
    function->global = global;
    if (global->is_function && (!global->is_defined || dperf_model_replaces_body(name))) {
        function->model = dperf_library_function_named(name);
        const dperf_library_kind kind = function->model ? function->model->kind : DPERF_LIBRARY_PLAIN;
        function->communicates = kind == DPERF_LIBRARY_COMMUNICATION;
        function->always_fails = kind == DPERF_LIBRARY_EXIT || kind == DPERF_LIBRARY_FAILURE;
        function->is_heavy = !function->model;
    } else if (global->is_function) {
        function->instructions = code->instructions.items + global->first_instruction;
        function->blocks = code->blocks.items + global->first_block;
        function->facts = dperf_alloc(global->block_count, sizeof *function->facts);
        function->block_of = dperf_alloc(global->instruction_count, sizeof *function->block_of);
        find_loops(function);
        for (uint32_t block = 0; strcmp(name, "main") == 0 && block < global->block_count; block++) {
            const dperf_instruction *const last = dperf_last_of(function, block);
            if (last->action == DPERF_DO_RETURN && last->operand_count) {
                mark_bad_status(code, function, operands_of(code, last)[0], 0);
            }
        }
    }
}

dperf_flow_function *dperf_find_flow(const dperf_model_code *code)
{
    survey state = {code, dperf_alloc(code->globals.count + 1, sizeof(dperf_flow_function)), false};
    for (size_t i = 0; i < code->globals.count; i++) {
        start_function(code, &code->globals.items[i], &state.functions[i]);
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < code->globals.count; i++) {
            changed |= state.functions[i].facts && find_effects(&state, &state.functions[i]);
        }
        if (!changed && !state.pointers_communicate) {
            changed = state.pointers_communicate = pointers_communicate(&state);
        }
    }
    for (size_t i = 0; i < code->globals.count; i++) {
        if (state.functions[i].facts) {
            describe_loops(&state, &state.functions[i]);
        }
    }
    return state.functions;
}

void dperf_flow_free(const dperf_model_code *code, dperf_flow_function *functions)
{
    for (size_t i = 0; i < code->globals.count; i++) {
        DPERF_EACH (loop, functions[i].loops) {
            free(loop->exits.items);
            free(loop->live_outs.items);
        }
        free(functions[i].loops.items);
        free(functions[i].facts);
        free(functions[i].block_of);
    }
    free(functions);
}
