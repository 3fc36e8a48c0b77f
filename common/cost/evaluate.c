/* The meaning of single instructions, and of calls. */
#include "common/cost/library.h"
#include "common/cost/walker.h"

#include <math.h>
#include <string.h>

enum {
    MOST_RECURSIVE_STEPS = 5000000,
    DEEPEST_CONTEXT = 12 /* calls, beyond which loops are not told apart by their callers */
};

const dperf_library_function *dperf_model_called(const dperf_walker *walker, const dperf_instruction *call)
{
    const uint32_t callee = dperf_operands(walker, call)[0];
    const uint32_t object =
        callee & DPERF_CONSTANT_BIT ? walker->study->constants[callee & ~DPERF_CONSTANT_BIT].object : 0;
    return object ? walker->study->functions[object - 1].model : NULL;
}

bool dperf_is_pure(const dperf_walker *walker, const dperf_instruction *instruction)
{
    const dperf_library_function *const model =
        instruction->action == DPERF_DO_CALL ? dperf_model_called(walker, instruction) : NULL;
    return model ? model->kind == DPERF_LIBRARY_PURE
                 : instruction->action >= DPERF_DO_ADD && instruction->action <= DPERF_DO_LOAD;
}

dperf_value dperf_make_pair(dperf_walker *walker, dperf_value first, dperf_value second)
{
    dperf_study *const study = walker->study;
    study->next_pair = (study->next_pair + 1) % DPERF_PAIRS;
    study->pairs[study->next_pair][0] = first;
    study->pairs[study->next_pair][1] = second;
    return dperf_known(study->next_pair);
}

static dperf_value part_of_pair(const dperf_walker *walker, const dperf_value *pair, int64_t which)
{
    return pair->is_known ? walker->study->pairs[(uint64_t)pair->integer % DPERF_PAIRS][which]
                          : dperf_derived(pair, pair);
}

static dperf_value address_of(dperf_walker *walker, const dperf_walker_frame *frame,
                              const dperf_instruction *instruction)
{
    dperf_cost_formulas *const formulas = walker->study->formulas;
    dperf_value address = *dperf_operand(walker, frame, instruction, 0);
    if (instruction->number) {
        const dperf_value offset = dperf_known(instruction->number);
        address = dperf_add_scaled(address.varies ? NULL : formulas, &address, 1, &offset);
    }
    for (uint32_t i = 1; i < instruction->operand_count; i += 2) {
        const dperf_value *const index = dperf_operand(walker, frame, instruction, i);
        /* Only the end of an array needs a formula, for the loop that runs up to it. */
        address = dperf_add_scaled(index->varies || walker->depth > 0 ? NULL : formulas, &address,
                                   dperf_operand(walker, frame, instruction, i + 1)->integer, index);
    }
    return address;
}

static dperf_value name_value(dperf_walker *walker, const dperf_instruction *instruction, dperf_value value)
{
    dperf_study *const study = walker->study;
    const char *const name = study->code->bytes.items + instruction->number;
    const bool is_real = instruction->type == DPERF_AS_REAL;
    if (instruction->detail == DPERF_NAME_VARIABLE && value.is_known) {
        return value;
    }
    const dperf_answer *const given = dperf_answer_for(&study->answers->parameters, name, 0);
    if (given && instruction->detail != DPERF_NAME_MACRO) {
        const int64_t whole = is_real || !(fabs(given->value) < 0x1p63) ? 0 : (int64_t)given->value;
        if (!is_real && (double)dperf_fit(whole, instruction->bits) != given->value) {
            walker->place = instruction->place;
            return dperf_walker_fail(walker, "%s is an integer of %u bits, and cannot be %.15g", name,
                                     instruction->bits, given->value);
        }
        const bool is_constant = value.is_constant;
        value = is_real ? dperf_known_real(given->value) : dperf_known(whole);
        value.is_constant = is_constant;
    }
    const double number = !value.is_known ? NAN : is_real ? value.real : (double)value.integer;
    dperf_note_parameter(&study->findings, name, number, instruction->detail != DPERF_NAME_MACRO);
    value.origin = value.is_known ? 0 : dperf_origin_at(walker, instruction);
    /* One that is not known counts as 1 in the time, but the formulas stay general. */
    value.formula =
        value.varies || !study->formulas ? 0 : dperf_formula_symbol(study->formulas, name, value.is_known ? number : 1);
    return value;
}

static dperf_walker_call site_of(const dperf_walker *walker, const dperf_walker_frame *frame,
                                 const dperf_instruction *call, dperf_value *arguments)
{
    const uint32_t count = call->operand_count - 1;
    for (uint32_t i = 0; i < count || i < DPERF_MOST_ARGUMENTS; i++) {
        arguments[i] = i < count ? *dperf_operand(walker, frame, call, i + 1) : (dperf_value){0};
    }
    return (dperf_walker_call){"", call, arguments, count, frame};
}

static dperf_value call(dperf_walker *walker, const dperf_walker_frame *frame, const dperf_instruction *instruction)
{
    const dperf_study *const study = walker->study;
    const dperf_value *const callee = dperf_operand(walker, frame, instruction, 0);
    dperf_value arguments[instruction->operand_count + DPERF_MOST_ARGUMENTS];
    dperf_walker_call site = site_of(walker, frame, instruction, arguments);
    const bool is_known = callee->is_known && callee->object && callee->object <= study->code->globals.count &&
                          study->code->globals.items[callee->object - 1].is_function;
    dperf_flow_function *const function = is_known ? &study->functions[callee->object - 1] : NULL;
    site.name = function ? study->code->bytes.items + function->global->name : "a function pointer";
    walker->place = instruction->place ? instruction->place : walker->place;
    return !function         ? dperf_call_without_source(walker, &site)
           : function->model ? function->model->run(walker, &site, function->model)
                             : dperf_call_function(walker, function, &site);
}

dperf_value dperf_evaluate(dperf_walker *walker, const dperf_walker_frame *frame, const dperf_instruction *instruction)
{
    const dperf_value *operands[3] = {0};
    for (uint32_t i = 0; i < instruction->operand_count && i < DPERF_COUNT(operands); i++) {
        operands[i] = dperf_operand(walker, frame, instruction, i);
    }
    if (!operands[0]) {
        return (dperf_value){0};
    }
    switch (instruction->action) {
    case DPERF_DO_ADDRESS:
        return address_of(walker, frame, instruction);
    case DPERF_DO_INSERT:
        return dperf_make_pair(walker, instruction->number ? part_of_pair(walker, operands[0], 0) : *operands[1],
                               instruction->number ? *operands[1] : part_of_pair(walker, operands[0], 1));
    case DPERF_DO_EXTRACT:
        return part_of_pair(walker, operands[0], instruction->number);
    case DPERF_DO_NAME:
        return name_value(walker, instruction, *operands[0]);
    case DPERF_DO_ASSUME: {
        dperf_value condition = *operands[0];
        if (!condition.is_known) {
            condition.chance = (float)operands[1]->real;
            condition = condition.chance > 0 && condition.chance < 1 ? condition : dperf_known(condition.chance > 0);
        }
        return condition;
    }
    case DPERF_DO_LOAD: {
        dperf_value value = dperf_load(walker, operands[0], instruction->type, (uint32_t)instruction->number);
        value.integer = instruction->bits == 1 ? value.integer & 1 : value.integer;
        return value;
    }
    case DPERF_DO_CALL:
        return call(walker, frame, instruction);
    default:
        return dperf_compute(walker->study->formulas, instruction, operands);
    }
}

void dperf_execute(dperf_walker *walker, dperf_walker_frame *frame, uint32_t index)
{
    dperf_study *const study = walker->study;
    const dperf_instruction *const instruction = &frame->function->instructions[index];
    dperf_value *const result = &frame->values[index];
    const dperf_value *const first = instruction->operand_count ? dperf_operand(walker, frame, instruction, 0) : result;
    switch (instruction->action) {
    case DPERF_DO_STORE:
        dperf_store(walker, first, instruction->type, (uint32_t)instruction->number,
                    dperf_operand(walker, frame, instruction, 1));
        break;
    case DPERF_DO_LOCAL:
        *result =
            dperf_allocate(walker, DPERF_OBJECT_STACK, first->is_known ? first->integer * instruction->number : -1, 0);
        DPERF_PUSH(frame->locals, result->object);
        break;
    case DPERF_DO_BLOCK_START:
        if (study->meet_block) {
            study->meet_block(study->context, (uint64_t)instruction->number);
        }
        break;
    case DPERF_DO_BLOCK_END:
        if (frame->is_root && (uint64_t)instruction->number == walker->block_id) {
            walker->state = DPERF_REACHED_END;
        }
        break;
    default:
        *result = dperf_evaluate(walker, frame, instruction);
    }
    if (instruction->action == DPERF_DO_LOAD || instruction->action == DPERF_DO_STORE) {
        dperf_note_access(walker, frame, instruction, first);
    } else if (instruction->action == DPERF_DO_CALL) {
        const dperf_library_function *const model = dperf_model_called(walker, instruction);
        if (!model || (model->times > 0 && model->operation != DPERF_COST_ROOT)) {
            dperf_charge(walker, model ? model->operation : DPERF_COST_CALL, model ? model->times : 1);
        }
    }
    dperf_count_instruction(walker, frame, instruction, result);
}

/* A recursion that unknown data steers would branch without end, and a long one has no shorter way than to run. */
static bool recurs_too_far(const dperf_walker *walker, const dperf_flow_function *function,
                           const dperf_walker_frame *caller, uint32_t *depth)
{
    const dperf_walker_frame *first = NULL;
    for (; caller; caller = caller->caller, ++*depth) {
        first = caller->function == function ? caller : first;
    }
    return first &&
           (walker->fork_serial || (!function->communicates && (double)(walker->study->steps - first->first_step) >
                                                                   walker->study->effort * MOST_RECURSIVE_STEPS));
}

dperf_value dperf_call_function(dperf_walker *walker, dperf_flow_function *function, const dperf_walker_call *call)
{
    uint32_t depth = 0;
    if (!function->facts) {
        return dperf_call_without_source(walker, call);
    }
    if (recurs_too_far(walker, function, call->frame, &depth)) {
        dperf_note_doubt(walker, DPERF_DOUBT_RECURSION, walker->place, 0, call->name);
        return (dperf_value){0};
    }
    if ((const char *)__builtin_frame_address(0) < walker->stack_limit) {
        return dperf_walker_fail(walker, "calls are nested %u deep, which is more than can be followed", depth);
    }
    const uint64_t context = call->frame ? call->frame->context : 0;
    dperf_walker_frame frame = {function, dperf_alloc(function->global->instruction_count, sizeof(dperf_value)),
                                call->frame, .first_step = walker->study->steps,
                                .context = depth < DEEPEST_CONTEXT && call->instruction
                                               ? dperf_hash_mix(context, dperf_origin_at(walker, call->instruction))
                                               : context};
    for (uint32_t i = 0; i < call->count && function->instructions[i].action == DPERF_DO_PARAMETER; i++) {
        frame.values[i] = call->arguments[i];
        frame.values[i].is_constant = false;
    }
    dperf_walk(walker, &frame, NULL, 0, function->blocks[0].first);
    while (frame.locals.count) {
        dperf_release(walker, frame.locals.items[--frame.locals.count]);
    }
    free(frame.locals.items);
    free(frame.values);
    return frame.result;
}
