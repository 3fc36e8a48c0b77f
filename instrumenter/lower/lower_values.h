/* Making the values of one function, for lower_function.c and lower_calls.c. */
#ifndef DPERF_INSTRUMENTER_LOWER_LOWER_VALUES_H
#define DPERF_INSTRUMENTER_LOWER_LOWER_VALUES_H

#include "instrumenter/lower/lowering.h"

enum {
    INTEGER_WEIGHT = 1,
    FLOAT_WEIGHT = 2,
    MEMORY_WEIGHT = 2,
    DIVISION_WEIGHT = 16,
    UNKNOWN_FUNCTION_WEIGHT = 100
};

typedef struct {
    dperf_lowering *module;
    dperf_code code;
    dperf_map indexes; /* of values and blocks, by their addresses in LLVM */
} lowering;

/* A value before its operands are in the pool. */
typedef struct {
    dperf_summary_value value;
    dperf_indexes operands;
} draft;

uint8_t dperf_type_of(LLVMValueRef value);
uint32_t dperf_index_of(lowering *state, LLVMValueRef value);
void dperf_add_operand(lowering *state, draft *made, LLVMValueRef operand);
uint32_t dperf_add_leaf(lowering *state, dperf_op op, int64_t number);
uint32_t dperf_add_step(lowering *state, dperf_op op, uint32_t from, uint64_t number, LLVMValueRef index, bool repeats);
void dperf_lower_compute(lowering *state, LLVMValueRef value, dperf_operator operator, uint8_t weight, unsigned count,
                         draft *made);
void dperf_lower_call(lowering *state, LLVMValueRef call, draft *made);

#endif
