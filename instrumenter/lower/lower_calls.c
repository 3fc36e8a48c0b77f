/* Calls: markers, intrinsics, assembly and functions. */
#include "instrumenter/lower/lower_values.h"

#include "instrumenter/safety/summary/effects.h"
#include "instrumenter/safety/summary/marks.h"

#include <fnmatch.h>
#include <string.h>

static bool matches_any(const char *name, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0) {
        patterns++;
    }
    return *patterns != NULL;
}

/* Returns false for an intrinsic that must be treated as a call. */
static bool lower_intrinsic(lowering *state, LLVMValueRef call, const char *name, bool takes_pointers, draft *made)
{
    static const char *const without_effect[] = {"lifetime.*",      "dbg.*",       "assume",
                                                 "prefetch*",       "stack*",      "objectsize*",
                                                 "is.constant*",    "invariant.*", "experimental.noalias*",
                                                 "var.annotation*", NULL};
    static const char *const passing_on[] = {"expect*", "threadlocal.address*", "*.invariant.group*", "ptr.annotation*",
                                             NULL};
    if (matches_any(name, passing_on)) {
        dperf_lower_compute(state, call, DPERF_OPERATOR_COPY, 0, 1, made);
    } else if (!takes_pointers && !matches_any(name, without_effect)) {
        char *const stem = dperf_format("%.*s", (int)strcspn(name, "."), name);
        const dperf_model *const model = dperf_model_for(stem);
        dperf_lower_compute(state, call, DPERF_OPERATOR_OTHER,
                            model && model->weight <= UINT8_MAX ? (uint8_t)model->weight : FLOAT_WEIGHT + 1,
                            LLVMGetNumArgOperands(call), made);
        free(stem);
    }
    return !takes_pointers || made->value.op == DPERF_OP_COMPUTE || matches_any(name, without_effect);
}

static bool lower_marker(lowering *state, LLVMValueRef call, const char *name, draft *made)
{
    const dperf_file_summary *const summary = state->module->summary;
    const bool is_loop = strcmp(name, DPERF_MARK_ITERATION) == 0;
    if (is_loop || strcmp(name, DPERF_MARK_CONDITION) == 0) {
        const uint64_t index = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
        made->value.op = is_loop ? DPERF_OP_ITERATION : DPERF_OP_CONDITION;
        made->value.number = (int64_t)(is_loop ? summary->loops.items[index].id : summary->conditions.items[index].id);
        if (!is_loop) {
            dperf_add_operand(state, made, LLVMGetOperand(call, 1));
        }
    }
    if (strcmp(name, DPERF_MARK_OPERATION) == 0) {
        dperf_lower_compute(state, call, DPERF_OPERATOR_OTHER, FLOAT_WEIGHT, LLVMGetNumArgOperands(call), made);
    }
    return strncmp(name, "__dperf_", 8) == 0;
}

static LLVMAttributeRef attribute_of(LLVMValueRef call, unsigned argument, const char *name)
{
    return LLVMGetCallSiteEnumAttribute(call, argument + 1, LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

/* A model of a C++ function reads and writes no further than the objects that it is given. */
static void add_arguments(lowering *state, LLVMValueRef call, bool is_bounded, draft *made)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMAttributeRef result = attribute_of(call, i, "sret");
        LLVMAttributeRef reference = attribute_of(call, i, "dereferenceable");
        const uint64_t size = result      ? LLVMABISizeOfType(state->module->layout, LLVMGetTypeAttributeValue(result))
                              : reference ? LLVMGetEnumAttributeValue(reference)
                                          : 0;
        const uint32_t argument = dperf_index_of(state, LLVMGetOperand(call, i));
        made->value.detail |= result != NULL;
        DPERF_PUSH(made->operands,
                   is_bounded && size ? dperf_add_step(state, DPERF_OP_ARRAY, argument, size, NULL, false) : argument);
    }
}

/* By __attribute__((const)), which says that it touches no memory. */
static bool is_declared_const(LLVMValueRef callee)
{
    const unsigned kind = LLVMGetEnumAttributeKindForName("memory", strlen("memory"));
    LLVMAttributeRef memory = LLVMIsAFunction(callee) && LLVMIsDeclaration(callee)
                                  ? LLVMGetEnumAttributeAtIndex(callee, (unsigned)LLVMAttributeFunctionIndex, kind)
                                  : NULL;
    return memory && LLVMGetEnumAttributeValue(memory) == 0;
}

void dperf_lower_call(lowering *state, LLVMValueRef call, draft *made)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    size_t length = 0;
    const char *const name = LLVMIsAGlobalValue(callee) ? LLVMGetValueName2(callee, &length) : "";
    const dperf_model *const model =
        strncmp(name, "_Z", 2) == 0 || strncmp(name, "llvm.", 5) == 0 ? dperf_model_for(name) : NULL;
    bool takes_pointers = false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        takes_pointers |= dperf_type_of(LLVMGetOperand(call, i)) == DPERF_TYPE_POINTER;
    }
    if (lower_marker(state, call, name, made) ||
        (!model && strncmp(name, "llvm.", 5) == 0 && lower_intrinsic(state, call, name + 5, takes_pointers, made))) {
        return;
    }
    if (!takes_pointers && made->value.type != DPERF_TYPE_POINTER && is_declared_const(callee) &&
        !dperf_model_for(name)) {
        dperf_lower_compute(state, call, DPERF_OPERATOR_OTHER, UNKNOWN_FUNCTION_WEIGHT, LLVMGetNumArgOperands(call),
                            made);
        return;
    }
    if (LLVMIsAInlineAsm(callee) && (LLVMGetInlineAsmAsmString(callee, &length), length == 0)) {
        dperf_lower_compute(state, call, DPERF_OPERATOR_COPY, 0, LLVMGetNumArgOperands(call),
                            made); /* a barrier to the optimiser */
        return;
    }
    made->value.op = DPERF_OP_CALL;
    if (LLVMIsAInlineAsm(callee)) {
        const char *const stand_in = takes_pointers ? "inline.assembly.on.memory" : "inline.assembly";
        DPERF_PUSH(made->operands, dperf_add_leaf(state, DPERF_OP_SYMBOL,
                                                  dperf_symbol_named(state->module, stand_in, DPERF_SYMBOL_FUNCTION)));
    } else {
        dperf_add_operand(state, made, callee);
    }
    add_arguments(state, call, dperf_model_replaces_code(model, name) && model->kind != DPERF_MODEL_LINK, made);
}
