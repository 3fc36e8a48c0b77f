/* A function's instructions. Each becomes one value; constants and the steps of an address become values of no block.
 */
#include "instrumenter/lower/lower_values.h"

#include <string.h>

uint8_t dperf_type_of(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    switch (LLVMGetTypeKind(type)) {
    case LLVMPointerTypeKind:
        return DPERF_TYPE_POINTER;
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(type) == 8 || LLVMGetIntTypeWidth(type) >= 64 ? DPERF_TYPE_BITS : DPERF_TYPE_NUMBER;
    case LLVMStructTypeKind:
    case LLVMArrayTypeKind:
        return DPERF_TYPE_BITS;
    case LLVMVectorTypeKind:
        return LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMIntegerTypeKind ? DPERF_TYPE_BITS : DPERF_TYPE_NUMBER;
    default:
        return DPERF_TYPE_NUMBER;
    }
}

void dperf_add_operand(lowering *state, draft *made, LLVMValueRef operand)
{
    DPERF_PUSH(made->operands, dperf_index_of(state, operand));
}

static void add_operands(lowering *state, draft *made, LLVMValueRef user, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        dperf_add_operand(state, made, LLVMGetOperand(user, i));
    }
}

static uint32_t reserve(lowering *state)
{
    DPERF_PUSH(state->code.values, (dperf_summary_value){0});
    return (uint32_t)state->code.values.count - 1;
}

static uint32_t place(lowering *state, uint32_t index, draft made)
{
    made.value.first_operand = (uint32_t)state->code.pool.count;
    made.value.operand_count = (uint32_t)made.operands.count / (made.value.op == DPERF_OP_PHI ? 2 : 1);
    DPERF_EACH (operand, made.operands) {
        DPERF_PUSH(state->code.pool, *operand);
    }
    free(made.operands.items);
    state->code.values.items[index] = made.value;
    return index;
}

uint32_t dperf_add_leaf(lowering *state, dperf_op op, int64_t number)
{
    return place(state, reserve(state),
                 (draft){.value = {.op = (uint8_t)op, .type = DPERF_TYPE_POINTER, .number = number}});
}

/* One step from the address `from`. `index` is NULL but for DPERF_OP_INDEX. */
uint32_t dperf_add_step(lowering *state, dperf_op op, uint32_t from, uint64_t number, LLVMValueRef index, bool repeats)
{
    draft made = {
        .value = {.op = (uint8_t)op, .type = DPERF_TYPE_POINTER, .detail = repeats, .number = (int64_t)number}};
    DPERF_PUSH(made.operands, from);
    if (index) {
        dperf_add_operand(state, &made, index);
    }
    return place(state, reserve(state), made);
}

/* An array of one element or none, at the end of a struct, stands for any number. */
static uint32_t bound_if_array(lowering *state, uint32_t address, LLVMTypeRef type)
{
    const bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind && LLVMGetArrayLength2(type) > 1;
    return is_array ? dperf_add_step(state, DPERF_OP_ARRAY, address, LLVMABISizeOfType(state->module->layout, type),
                                     NULL, false)
                    : address;
}

/* Clang's names show the steps of a call through a pointer to a member function. */
static bool is_named(LLVMValueRef value, const char *prefix)
{
    size_t length = 0;
    return strncmp(LLVMGetValueName2(value, &length), prefix, strlen(prefix)) == 0;
}

static void lower_address(lowering *state, LLVMValueRef address, draft *made)
{
    LLVMTargetDataRef layout = state->module->layout;
    LLVMValueRef base = LLVMGetOperand(address, 0);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    uint32_t at = dperf_index_of(state, base);
    LLVMTypeRef whole = LLVMIsAGlobalVariable(base) ? LLVMGlobalGetValueType(base) : type;
    if (whole != type && LLVMGetTypeKind(whole) == LLVMStructTypeKind && LLVMGetStructName(whole) &&
        strncmp(LLVMGetStructName(whole), "union", 5) != 0) {
        at = bound_if_array(state, at, type); /* the first field of a global has no step of its own */
    }
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(address); i++) {
        LLVMValueRef index = LLVMGetOperand(address, i);
        const int64_t constant = LLVMIsAConstantInt(index) ? LLVMConstIntGetSExtValue(index) : -1;
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            at = dperf_add_step(state, DPERF_OP_FIELD, at, LLVMOffsetOfElement(layout, type, (unsigned)constant), NULL,
                                false);
            const char *const name = LLVMGetStructName(type);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)constant);
            /* An empty hash table takes a field of its own for its array of buckets. */
            const bool is_bucket =
                name && strstr(name, "std::_Hashtable") && LLVMGetTypeKind(type) == LLVMPointerTypeKind;
            at = is_bucket ? dperf_add_step(state, DPERF_OP_ARRAY, at, sizeof(void *), NULL, false)
                           : bound_if_array(state, at, type);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        const uint64_t size = LLVMABISizeOfType(layout, type);
        if (size == 1 && constant % 8 == 0 && constant != 0 && !LLVMIsAPHINode(base)) {
            at = dperf_add_step(state, DPERF_OP_FIELD, at, (uint64_t)constant, NULL, false); /* a base class */
        } else if (constant != 0) {
            at = dperf_add_step(state, DPERF_OP_INDEX, at, size ? size : 1, index,
                                i == 1 && (LLVMIsAPHINode(base) || LLVMIsALoadInst(base)));
            state->code.values.items[at].detail |= is_named(index, "memptr.adj") ? DPERF_FOR_ODD_MEMBERS : 0;
        }
    }
    made->value.op = DPERF_OP_FIELD;
    DPERF_PUSH(made->operands, at);
}

static uint8_t data_class_of(LLVMValueRef access, LLVMTypeRef type)
{
    LLVMValueRef tag = LLVMGetMetadata(access, LLVMGetMDKindID("tbaa", 4));
    unsigned length = 0;
    const char *const name = tag && LLVMGetMDNodeNumOperands(tag) > 1
                                 ? LLVMGetMDString(LLVMGetOperand(LLVMGetOperand(tag, 1), 0), &length)
                                 : NULL;
    if (!name || strncmp(name, "omnipotent char", length) == 0) {
        return DPERF_DATA_ANY;
    }
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMDoubleTypeKind || kind == LLVMFloatTypeKind      ? DPERF_DATA_FLOAT
           : kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind ? DPERF_DATA_INTEGER
                                                                        : DPERF_DATA_ANY;
}

static void lower_access(lowering *state, LLVMValueRef access, dperf_op op, draft *made)
{
    const unsigned count = (unsigned)LLVMGetNumOperands(access);
    LLVMValueRef data = op == DPERF_OP_LOAD ? access : LLVMGetOperand(access, op == DPERF_OP_STORE ? 0 : 1);
    made->value =
        (dperf_summary_value){(uint8_t)op, dperf_type_of(data), data_class_of(access, LLVMTypeOf(data)), MEMORY_WEIGHT,
                              .number = (int64_t)LLVMStoreSizeOfType(state->module->layout, LLVMTypeOf(data))};
    if (op == DPERF_OP_LOAD && is_named(LLVMBasicBlockAsValue(LLVMGetInstructionParent(access)), "memptr.virtual")) {
        made->value.detail = DPERF_FOR_ODD_MEMBERS;
    }
    for (unsigned i = 0; i < count; i++) {
        dperf_add_operand(state, made, LLVMGetOperand(access, op == DPERF_OP_STORE ? 1 - i : i));
    }
}

void dperf_lower_compute(lowering *state, LLVMValueRef value, dperf_operator operator, uint8_t weight, unsigned count,
                         draft *made)
{
    made->value.op = DPERF_OP_COMPUTE;
    made->value.detail = (uint8_t)operator;
    made->value.weight = weight;
    add_operands(state, made, value, count);
}

static void lower_comparison(lowering *state, LLVMValueRef comparison, draft *made)
{
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    const bool is_strict =
        predicate == LLVMIntSLT || predicate == LLVMIntULT || predicate == LLVMIntSGT || predicate == LLVMIntUGT;
    const bool is_mirrored =
        predicate == LLVMIntSGT || predicate == LLVMIntUGT || predicate == LLVMIntSGE || predicate == LLVMIntUGE;
    dperf_lower_compute(state, comparison,
                        predicate == LLVMIntEQ   ? DPERF_OPERATOR_EQUAL
                        : predicate == LLVMIntNE ? DPERF_OPERATOR_UNEQUAL
                        : is_strict              ? DPERF_OPERATOR_LESS
                                                 : DPERF_OPERATOR_LESS_OR_EQUAL,
                        INTEGER_WEIGHT, 0, made);
    dperf_add_operand(state, made, LLVMGetOperand(comparison, is_mirrored));
    dperf_add_operand(state, made, LLVMGetOperand(comparison, !is_mirrored));
}

static void lower_branch(lowering *state, LLVMValueRef branch, draft *made)
{
    if (LLVMIsABranchInst(branch) && !LLVMIsConditional(branch)) {
        return;
    }
    made->value.op = DPERF_OP_BRANCH;
    made->value.weight = INTEGER_WEIGHT;
    dperf_add_operand(state, made, LLVMGetOperand(branch, 0));
    for (unsigned i = 1; i < LLVMGetNumSuccessors(branch); i++) {
        DPERF_PUSH(made->operands,
                   LLVMIsASwitchInst(branch)
                       ? dperf_index_of(state, LLVMGetOperand(branch, 2 * i))
                       : dperf_add_leaf(state, LLVMIsABranchInst(branch) ? DPERF_OP_CONSTANT : DPERF_OP_OPAQUE, 0));
    }
}

static void lower_phi(lowering *state, LLVMValueRef phi, draft *made)
{
    made->value.op = DPERF_OP_PHI;
    add_operands(state, made, phi, LLVMCountIncoming(phi));
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        dperf_add_operand(state, made, LLVMBasicBlockAsValue(LLVMGetIncomingBlock(phi, i)));
    }
}

static void lower_local(lowering *state, LLVMValueRef local, draft *made)
{
    uint32_t scopes = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(local); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        size_t length = 0;
        if (LLVMIsAIntrinsicInst(user) &&
            strncmp(LLVMGetValueName2(LLVMGetCalledValue(user), &length), "llvm.lifetime.start", 19) == 0) {
            made->value.number = scopes++ ? 0 : dperf_index_of(state, user) + 1;
        }
    }
    made->value.op = DPERF_OP_LOCAL;
    add_operands(state, made, local, 1);
}

static void lower_arithmetic(lowering *state, LLVMValueRef value, LLVMOpcode opcode, draft *made)
{
    static const struct {
        LLVMOpcode opcode;
        dperf_operator operator;
        uint8_t weight;
    } known[] = {{LLVMAdd, DPERF_OPERATOR_ADD, INTEGER_WEIGHT},
                 {LLVMAnd, DPERF_OPERATOR_AND, INTEGER_WEIGHT},
                 {LLVMOr, DPERF_OPERATOR_OR, INTEGER_WEIGHT},
                 {LLVMXor, DPERF_OPERATOR_XOR, INTEGER_WEIGHT},
                 {LLVMFAdd, DPERF_OPERATOR_OTHER, FLOAT_WEIGHT},
                 {LLVMFSub, DPERF_OPERATOR_OTHER, FLOAT_WEIGHT},
                 {LLVMFMul, DPERF_OPERATOR_OTHER, FLOAT_WEIGHT},
                 {LLVMFDiv, DPERF_OPERATOR_OTHER, DIVISION_WEIGHT},
                 {LLVMFRem, DPERF_OPERATOR_OTHER, DIVISION_WEIGHT},
                 {LLVMTrunc, DPERF_OPERATOR_COPY, 0},
                 {LLVMZExt, DPERF_OPERATOR_COPY, 0},
                 {LLVMSExt, DPERF_OPERATOR_COPY, 0},
                 {LLVMBitCast, DPERF_OPERATOR_COPY, 0},
                 {LLVMPtrToInt, DPERF_OPERATOR_COPY, 0},
                 {LLVMIntToPtr, DPERF_OPERATOR_COPY, 0},
                 {LLVMFreeze, DPERF_OPERATOR_COPY, 0},
                 {LLVMExtractValue, DPERF_OPERATOR_COPY, 0},
                 {LLVMInsertValue, DPERF_OPERATOR_COPY, 0}};
    const unsigned count = (unsigned)LLVMGetNumOperands(value);
    for (size_t i = 0; i < DPERF_COUNT(known); i++) {
        if (known[i].opcode == opcode) {
            dperf_lower_compute(state, value, known[i].operator, known[i].weight, count, made);
            return;
        }
    }
    const bool is_distance = opcode == LLVMSub && LLVMIsAPtrToIntInst(LLVMGetOperand(value, 0)) &&
                             LLVMIsAPtrToIntInst(LLVMGetOperand(value, 1));
    dperf_lower_compute(state, value, is_distance ? DPERF_OPERATOR_DISTANCE : DPERF_OPERATOR_OTHER, INTEGER_WEIGHT,
                        count, made);
    made->value.number = opcode;
    if (opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem) {
        made->value.op = DPERF_OP_DIVIDE;
        made->value.weight = LLVMIsConstant(LLVMGetOperand(value, 1)) ? FLOAT_WEIGHT : DIVISION_WEIGHT;
    }
}

static draft lower_operation(lowering *state, LLVMValueRef value, LLVMOpcode opcode)
{
    draft made = {.value.type = dperf_type_of(value)};
    switch (opcode) {
    case LLVMGetElementPtr:
        lower_address(state, value, &made);
        break;
    case LLVMLoad:
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        lower_access(state, value,
                     opcode == LLVMLoad    ? DPERF_OP_LOAD
                     : opcode == LLVMStore ? DPERF_OP_STORE
                                           : DPERF_OP_EXCHANGE,
                     &made);
        break;
    case LLVMCall:
    case LLVMInvoke:
    case LLVMCallBr:
        dperf_lower_call(state, value, &made);
        break;
    case LLVMBr:
    case LLVMSwitch:
    case LLVMIndirectBr:
        lower_branch(state, value, &made);
        break;
    case LLVMPHI:
        lower_phi(state, value, &made);
        break;
    case LLVMAlloca:
        lower_local(state, value, &made);
        break;
    case LLVMICmp:
        lower_comparison(state, value, &made);
        break;
    case LLVMRet:
    case LLVMSelect:
        made.value.op = opcode == LLVMRet ? DPERF_OP_RETURN : DPERF_OP_SELECT;
        made.value.type =
            LLVMGetNumOperands(value) ? dperf_type_of(LLVMGetOperand(value, opcode == LLVMSelect)) : DPERF_TYPE_NUMBER;
        add_operands(state, &made, value, (unsigned)LLVMGetNumOperands(value));
        break;
    case LLVMResume:
    case LLVMLandingPad:
    case LLVMUnreachable:
    case LLVMFence:
        made.value.op = opcode == LLVMResume ? DPERF_OP_RESUME : DPERF_OP_OPAQUE;
        break;
    default:
        lower_arithmetic(state, value, opcode, &made);
    }
    return made;
}

static draft lower_constant(lowering *state, LLVMValueRef value)
{
    draft made = {.value.type = dperf_type_of(value)};
    const bool is_cast = LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMIntToPtr;
    LLVMValueRef number = is_cast ? LLVMGetOperand(value, 0) : value;
    if (LLVMIsAGlobalValue(value)) {
        made.value.op = DPERF_OP_SYMBOL;
        made.value.number = dperf_symbol_of(state->module, value);
    } else if (LLVMIsAConstantInt(number) && LLVMGetIntTypeWidth(LLVMTypeOf(number)) <= 64) {
        made.value.op = DPERF_OP_CONSTANT;
        made.value.number = LLVMGetIntTypeWidth(LLVMTypeOf(number)) == 1 ? (int64_t)LLVMConstIntGetZExtValue(number)
                                                                         : LLVMConstIntGetSExtValue(number);
    } else if (LLVMIsAConstantPointerNull(value)) {
        made.value.op = DPERF_OP_CONSTANT;
    } else if (LLVMIsAConstantExpr(value)) {
        return lower_operation(state, value, LLVMGetConstOpcode(value));
    } else if (LLVMIsAConstantStruct(value) || LLVMIsAConstantArray(value)) {
        dperf_lower_compute(state, value, DPERF_OPERATOR_COPY, 0, (unsigned)LLVMGetNumOperands(value), &made);
    }
    return made;
}

uint32_t dperf_index_of(lowering *state, LLVMValueRef value)
{
    const uint32_t *const known = dperf_map_find(&state->indexes, (uintptr_t)value);
    if (known) {
        return *known;
    }
    const uint32_t index = reserve(state);
    dperf_map_put(&state->indexes, (uintptr_t)value, index);
    return place(state, index, lower_constant(state, value));
}

static void lower_block(lowering *state, LLVMBasicBlockRef block)
{
    dperf_basic_block made = {.first_value = dperf_index_of(state, LLVMGetFirstInstruction(block)),
                              .handler = DPERF_NONE};
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
         instruction = LLVMGetNextInstruction(instruction)) {
        draft value = lower_operation(state, instruction, LLVMGetInstructionOpcode(instruction));
        value.value.place = dperf_place_of(state->module, instruction);
        place(state, made.first_value + made.value_count++, value);
    }
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    made.first_successor = (uint32_t)state->code.pool.count;
    made.successor_count = LLVMIsAInvokeInst(last) ? 1 : LLVMGetNumSuccessors(last);
    made.handler =
        LLVMIsAInvokeInst(last) ? dperf_index_of(state, LLVMBasicBlockAsValue(LLVMGetUnwindDest(last))) : DPERF_NONE;
    for (unsigned i = 0; i < made.successor_count; i++) {
        DPERF_PUSH(state->code.pool, dperf_index_of(state, LLVMBasicBlockAsValue(LLVMGetSuccessor(last, i))));
    }
    DPERF_PUSH(state->code.blocks, made);
}

dperf_code dperf_lower_function(dperf_lowering *module, LLVMValueRef function)
{
    lowering state = {.module = module};
    uint32_t block_count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
        dperf_map_put(&state.indexes, (uintptr_t)LLVMBasicBlockAsValue(block), block_count++);
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
             instruction = LLVMGetNextInstruction(instruction)) {
            dperf_map_put(&state.indexes, (uintptr_t)instruction, reserve(&state));
        }
    }
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        const draft made = {.value = {.op = DPERF_OP_PARAMETER, .type = dperf_type_of(parameter), .number = i}};
        dperf_map_put(&state.indexes, (uintptr_t)parameter, place(&state, reserve(&state), made));
    }
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
        lower_block(&state, block);
    }
    dperf_map_free(&state.indexes);
    return state.code;
}
