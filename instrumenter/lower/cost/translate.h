/* From LLVM's code to the cost model's. */
#ifndef DPERF_INSTRUMENTER_LOWER_COST_TRANSLATE_H
#define DPERF_INSTRUMENTER_LOWER_COST_TRANSLATE_H

#include "common/cost/code.h"

#include <llvm-c/Core.h>

/* Functions that stand for DPERF_DO_NAME and DPERF_DO_ASSUME. The first is followed by a digit for the kind, a letter
 * for the type, the type's bits, a dot and the name. */
#define DPERF_NAME_FUNCTION "dperf.name."
#define DPERF_ASSUME_FUNCTION "dperf.assume"
/* The attribute in which a function carries its dperf_build, as digits. */
#define DPERF_BUILD_ATTRIBUTE "dperf-build"

/* Does to one source's module what its compiler would with `flags`, as far as that changes the count of operations,
 * but leaves loops as they were written. */
bool dperf_prepare_module(LLVMModuleRef module, const dperf_strings *flags, bool is_clang, dperf_error *error);

void dperf_translate_module(LLVMModuleRef module, dperf_model_code *code);

/* Adds a text to the code's bytes, and returns where. */
uint32_t dperf_add_text(dperf_model_code *code, const char *text, size_t length);

static inline const char *dperf_name_of(LLVMValueRef value)
{
    size_t length = 0;
    const char *const name = LLVMGetValueName2(value, &length);
    return length ? name + (*name == 1) : "";
}

/* Of the function that an instruction calls directly, or "". */
static inline const char *dperf_callee_name(LLVMValueRef instruction)
{
    const bool calls = LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction);
    return calls && LLVMIsAFunction(LLVMGetCalledValue(instruction)) ? dperf_name_of(LLVMGetCalledValue(instruction))
                                                                     : "";
}

typedef DPERF_ARRAY(LLVMValueRef) dperf_llvm_values;

/* All of a function's instructions, in a list that changes to them do not disturb. */
dperf_llvm_values dperf_instructions_of(LLVMValueRef function);
/* Gives a function an attribute of LLVM's own. */
void dperf_add_attribute(LLVMValueRef function, const char *name, uint64_t value);

#endif
