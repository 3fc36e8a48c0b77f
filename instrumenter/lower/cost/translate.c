#include "instrumenter/lower/cost/translate.h"

#include "common/base/hash.h"
#include "instrumenter/safety/summary/marks.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <string.h>

enum {
    LARGEST_DATA = 1 << 24 /* of a variable's initial content; a larger one counts as not known */
};

typedef DPERF_ARRAY(LLVMBasicBlockRef) block_list;

typedef struct {
    dperf_model_code *code;
    LLVMTargetDataRef layout;
    dperf_map globals; /* these three by the address of LLVM's object */
    dperf_map constants;
    dperf_map locals; /* instructions and blocks */
    dperf_map texts;
    dperf_map places;
} translator;

uint32_t dperf_add_text(dperf_model_code *code, const char *text, size_t length)
{
    const uint32_t at = (uint32_t)code->bytes.count;
    dperf_bytes_add(&code->bytes, text, length);
    dperf_bytes_add(&code->bytes, "", 1);
    return at;
}

static uint32_t text_of(translator *state, const char *text, size_t length)
{
    const uint32_t fresh = (uint32_t)state->code->bytes.count;
    const uint32_t at = dperf_map_intern(&state->texts, dperf_hash_bytes(0, text, length), fresh);
    return at == fresh ? dperf_add_text(state->code, text, length) : at;
}

static bool is_in_system_header(LLVMMetadataRef location)
{
    LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
    unsigned length = 0;
    const char *const name = file ? LLVMDIFileGetFilename(file, &length) : "";
    return memmem(name, length, "/include/c++/", strlen("/include/c++/")) ||
           memmem(name, length, "/usr/include/", strlen("/usr/include/"));
}

/* Code that was inlined from a system header counts as the line that called it. */
static uint32_t place_at(translator *state, LLVMMetadataRef location)
{
    while (location && LLVMDILocationGetInlinedAt(location) && is_in_system_header(location)) {
        location = LLVMDILocationGetInlinedAt(location);
    }
    LLVMMetadataRef file = location ? LLVMDIScopeGetFile(LLVMDILocationGetScope(location)) : NULL;
    if (!file || LLVMDILocationGetLine(location) == 0) {
        return 0;
    }
    unsigned length = 0;
    const char *const name = LLVMDIFileGetFilename(file, &length);
    const dperf_cost_place place = {text_of(state, name, length), LLVMDILocationGetLine(location),
                                    LLVMDILocationGetColumn(location)};
    const uint32_t fresh = (uint32_t)state->code->places.count;
    const uint32_t index = dperf_map_intern(&state->places, dperf_hash_bytes(0, &place, sizeof place), fresh);
    if (index == fresh) {
        DPERF_PUSH(state->code->places, place);
    }
    return index;
}

static uint32_t place_of_loop(translator *state, LLVMValueRef branch)
{
    LLVMValueRef loop = LLVMGetMetadata(branch, LLVMGetMDKindID("llvm.loop", strlen("llvm.loop")));
    const unsigned count = loop ? LLVMGetMDNodeNumOperands(loop) : 0;
    LLVMValueRef *const parts = dperf_alloc(count + 2, sizeof *parts);
    if (loop) {
        LLVMGetMDNodeOperands(loop, parts);
    }
    LLVMMetadataRef start = parts[1] ? LLVMValueAsMetadata(parts[1]) : NULL;
    free(parts);
    return start && LLVMGetMetadataKind(start) == LLVMDILocationMetadataKind ? place_at(state, start) : 0;
}

static void set_type(dperf_instruction *instruction, LLVMTypeRef type)
{
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    const bool is_integer = kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64;
    instruction->type = is_integer                    ? DPERF_AS_INTEGER
                        : kind == LLVMPointerTypeKind ? DPERF_AS_POINTER
                        : kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind || kind == LLVMX86_FP80TypeKind ||
                                kind == LLVMFP128TypeKind
                            ? DPERF_AS_REAL
                            : DPERF_AS_OTHER;
    instruction->bits = (uint8_t)(is_integer ? LLVMGetIntTypeWidth(type) : kind == LLVMFloatTypeKind ? 32 : 64);
}

static int64_t bits_of(LLVMValueRef value)
{
    dperf_instruction typed = {0};
    set_type(&typed, LLVMTypeOf(value));
    return typed.bits;
}

static uint32_t operand_of(translator *state, LLVMValueRef value);

static uint32_t add_constant(translator *state, dperf_constant constant)
{
    DPERF_PUSH(state->code->constants, constant);
    return (uint32_t)(state->code->constants.count - 1) | DPERF_CONSTANT_BIT;
}

static uint32_t integer_operand(translator *state, uint64_t number)
{
    return operand_of(state, LLVMConstInt(LLVMInt64Type(), number, true));
}

/* Returns the bytes that the constant indexes add, and adds the others to the operands with their scales. */
static int64_t walk_indexes(translator *state, LLVMValueRef address)
{
    int64_t offset = 0;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(address); i++) {
        LLVMValueRef index = LLVMGetOperand(address, i);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            const unsigned field = LLVMIsAConstantInt(index) ? (unsigned)LLVMConstIntGetZExtValue(index) : 0;
            offset += (int64_t)LLVMOffsetOfElement(state->layout, type, field);
            type = LLVMStructGetTypeAtIndex(type, field);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        const uint64_t scale = LLVMABISizeOfType(state->layout, type);
        if (LLVMIsAConstantInt(index)) {
            offset += LLVMConstIntGetSExtValue(index) * (int64_t)scale;
        } else if (LLVMIsAInstruction(address)) {
            DPERF_PUSH(state->code->operands, operand_of(state, index));
            DPERF_PUSH(state->code->operands, integer_operand(state, scale));
        }
    }
    return offset;
}

static dperf_constant constant_of(translator *state, LLVMValueRef value)
{
    if (LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64) {
        return (dperf_constant){DPERF_AS_INTEGER, .integer = bits_of(value) == 1
                                                                 ? (int64_t)LLVMConstIntGetZExtValue(value)
                                                                 : LLVMConstIntGetSExtValue(value)};
    }
    if (LLVMIsAConstantFP(value)) {
        LLVMBool loses = false;
        return (dperf_constant){DPERF_AS_REAL, .real = LLVMConstRealGetDouble(value, &loses)};
    }
    if (LLVMIsAGlobalAlias(value)) {
        return constant_of(state, LLVMAliasGetAliasee(value));
    }
    const uint32_t *const global = dperf_map_find(&state->globals, (uintptr_t)value);
    if (global || LLVMIsAConstantPointerNull(value)) {
        return (dperf_constant){DPERF_AS_POINTER, .global = global ? *global + 1 : 0};
    }
    const LLVMOpcode opcode = LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMUnreachable;
    if (opcode != LLVMGetElementPtr && opcode != LLVMIntToPtr && opcode != LLVMPtrToInt) {
        return (dperf_constant){DPERF_AS_OTHER, .integer = 0};
    }
    dperf_constant base = constant_of(state, LLVMGetOperand(value, 0));
    base.integer += opcode == LLVMGetElementPtr ? walk_indexes(state, value) : 0;
    return base;
}

static uint32_t operand_of(translator *state, LLVMValueRef value)
{
    const uint32_t *known = dperf_map_find(&state->locals, (uintptr_t)value);
    known = known ? known : dperf_map_find(&state->constants, (uintptr_t)value);
    if (known) {
        return *known;
    }
    const uint32_t operand = add_constant(state, constant_of(state, value));
    dperf_map_put(&state->constants, (uintptr_t)value, operand);
    return operand;
}

static void add_operands(translator *state, LLVMValueRef instruction, unsigned from, unsigned to)
{
    for (unsigned i = from; i < to; i++) {
        DPERF_PUSH(state->code->operands, operand_of(state, LLVMGetOperand(instruction, i)));
    }
}

static uint8_t outcomes_of(LLVMValueRef comparison)
{
    if (LLVMIsAFCmpInst(comparison)) {
        const unsigned bits = LLVMGetFCmpPredicate(comparison);
        return (bits & 1 ? DPERF_IF_EQUAL : 0) | (bits & 2 ? DPERF_IF_GREATER : 0) | (bits & 4 ? DPERF_IF_LESS : 0);
    }
    static const uint8_t orders[] = {DPERF_IF_GREATER, DPERF_IF_GREATER | DPERF_IF_EQUAL, DPERF_IF_LESS,
                                     DPERF_IF_LESS | DPERF_IF_EQUAL};
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    return predicate == LLVMIntEQ   ? DPERF_IF_EQUAL
           : predicate == LLVMIntNE ? DPERF_IF_LESS | DPERF_IF_GREATER
           : predicate < LLVMIntSGT ? orders[predicate - LLVMIntUGT] | DPERF_UNSIGNED
                                    : orders[predicate - LLVMIntSGT];
}

static void translate_call(translator *state, LLVMValueRef call, dperf_instruction *result)
{
    const char *const name = dperf_callee_name(call);
    const unsigned count = LLVMGetNumArgOperands(call);
    unsigned from = 0;
    if (strncmp(name, DPERF_NAME_FUNCTION, strlen(DPERF_NAME_FUNCTION)) == 0) {
        const char *const text = strrchr(name, '.') + 1;
        result->action = DPERF_DO_NAME;
        result->detail = (uint8_t)(name[strlen(DPERF_NAME_FUNCTION)] - '0');
        result->number = text_of(state, text, strlen(text));
    } else if (strcmp(name, DPERF_ASSUME_FUNCTION) == 0) {
        result->action = DPERF_DO_ASSUME;
    } else if (strncmp(name, DPERF_MARK_BLOCK, strlen(DPERF_MARK_BLOCK)) == 0) {
        result->action = strcmp(name, DPERF_MARK_BLOCK) == 0 ? DPERF_DO_BLOCK_START : DPERF_DO_BLOCK_END;
        result->number = constant_of(state, LLVMGetOperand(call, from++)).integer;
    } else if (LLVMIsAInlineAsm(LLVMGetCalledValue(call))) {
        return;
    } else {
        result->action = DPERF_DO_CALL;
        DPERF_PUSH(state->code->operands, operand_of(state, LLVMGetCalledValue(call)));
    }
    add_operands(state, call, from, count);
}

/* Those whose operands carry over as they are. */
static const struct {
    LLVMOpcode opcode;
    uint8_t action;
    uint8_t detail;
} plain[] = {{LLVMAdd, DPERF_DO_ADD, 0},
             {LLVMSub, DPERF_DO_SUBTRACT, 0},
             {LLVMMul, DPERF_DO_MULTIPLY, 0},
             {LLVMSDiv, DPERF_DO_DIVIDE, 0},
             {LLVMUDiv, DPERF_DO_DIVIDE, DPERF_UNSIGNED},
             {LLVMSRem, DPERF_DO_REMAINDER, 0},
             {LLVMURem, DPERF_DO_REMAINDER, DPERF_UNSIGNED},
             {LLVMAShr, DPERF_DO_SHIFT_RIGHT, 0},
             {LLVMLShr, DPERF_DO_SHIFT_RIGHT, DPERF_UNSIGNED},
             {LLVMShl, DPERF_DO_SHIFT_LEFT, 0},
             {LLVMAnd, DPERF_DO_AND, 0},
             {LLVMOr, DPERF_DO_OR, 0},
             {LLVMXor, DPERF_DO_XOR, 0},
             {LLVMICmp, DPERF_DO_COMPARE, 0},
             {LLVMSelect, DPERF_DO_SELECT, 0},
             {LLVMTrunc, DPERF_DO_RESIZE, 0},
             {LLVMSExt, DPERF_DO_RESIZE, 0},
             {LLVMZExt, DPERF_DO_RESIZE, DPERF_UNSIGNED},
             {LLVMPtrToInt, DPERF_DO_RESIZE, 0},
             {LLVMIntToPtr, DPERF_DO_RESIZE, 0},
             {LLVMFreeze, DPERF_DO_RESIZE, DPERF_UNSIGNED},
             {LLVMFAdd, DPERF_DO_REAL_ADD, 0},
             {LLVMFSub, DPERF_DO_REAL_SUBTRACT, 0},
             {LLVMFMul, DPERF_DO_REAL_MULTIPLY, 0},
             {LLVMFDiv, DPERF_DO_REAL_DIVIDE, 0},
             {LLVMFNeg, DPERF_DO_REAL_NEGATE, 0},
             {LLVMFCmp, DPERF_DO_REAL_COMPARE, 0},
             {LLVMFPExt, DPERF_DO_REAL_RESIZE, 0},
             {LLVMFPTrunc, DPERF_DO_REAL_RESIZE, 0},
             {LLVMSIToFP, DPERF_DO_TO_REAL, 0},
             {LLVMUIToFP, DPERF_DO_TO_REAL, DPERF_UNSIGNED},
             {LLVMFPToSI, DPERF_DO_TO_INTEGER, 0},
             {LLVMFPToUI, DPERF_DO_TO_INTEGER, 0},
             {LLVMRet, DPERF_DO_RETURN, 0},
             {LLVMUnreachable, DPERF_DO_UNREACHABLE, 0}};

static void translate_plain(translator *state, LLVMValueRef instruction, dperf_instruction *result)
{
    result->action = LLVMIsATerminatorInst(instruction) ? DPERF_DO_UNREACHABLE : DPERF_DO_OTHER;
    for (size_t i = 0; i < DPERF_COUNT(plain); i++) {
        if (plain[i].opcode == LLVMGetInstructionOpcode(instruction)) {
            result->action = plain[i].action;
            result->detail = LLVMIsACmpInst(instruction) ? outcomes_of(instruction) : plain[i].detail;
            add_operands(state, instruction, 0, (unsigned)LLVMGetNumOperands(instruction));
            result->number = LLVMGetNumOperands(instruction) ? bits_of(LLVMGetOperand(instruction, 0)) : 0;
        }
    }
}

static void translate_parts(translator *state, LLVMValueRef instruction, dperf_instruction *result)
{
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    switch (opcode) {
    case LLVMPHI:
        result->action = DPERF_DO_PHI;
        for (unsigned i = 0; i < LLVMCountIncoming(instruction); i++) {
            const uint32_t *const block =
                dperf_map_find(&state->locals, (uintptr_t)LLVMGetIncomingBlock(instruction, i));
            if (block) {
                DPERF_PUSH(state->code->operands, operand_of(state, LLVMGetIncomingValue(instruction, i)));
                DPERF_PUSH(state->code->operands, *block);
            }
        }
        break;
    case LLVMGetElementPtr:
        result->action = DPERF_DO_ADDRESS;
        add_operands(state, instruction, 0, 1);
        result->number = walk_indexes(state, instruction);
        break;
    case LLVMLoad:
    case LLVMStore: {
        LLVMTypeRef type = LLVMTypeOf(opcode == LLVMLoad ? instruction : LLVMGetOperand(instruction, 0));
        set_type(result, type);
        result->action = opcode == LLVMLoad ? DPERF_DO_LOAD : DPERF_DO_STORE;
        result->number = (int64_t)LLVMStoreSizeOfType(state->layout, type);
        add_operands(state, instruction, 1, (unsigned)LLVMGetNumOperands(instruction));
        add_operands(state, instruction, 0, 1);
        break;
    }
    case LLVMAlloca:
        result->action = DPERF_DO_LOCAL;
        result->number = (int64_t)LLVMABISizeOfType(state->layout, LLVMGetAllocatedType(instruction));
        add_operands(state, instruction, 0, 1);
        break;
    case LLVMInsertValue:
    case LLVMExtractValue:
        if (LLVMGetNumIndices(instruction) == 1 && LLVMGetIndices(instruction)[0] < 2) {
            result->action = opcode == LLVMInsertValue ? DPERF_DO_INSERT : DPERF_DO_EXTRACT;
            result->number = LLVMGetIndices(instruction)[0];
            add_operands(state, instruction, 0, (unsigned)LLVMGetNumOperands(instruction));
        }
        break;
    case LLVMCall:
        translate_call(state, instruction, result);
        break;
    case LLVMBr:
        result->action = LLVMIsConditional(instruction) ? DPERF_DO_BRANCH : DPERF_DO_JUMP;
        result->number = place_of_loop(state, instruction);
        add_operands(state, instruction, 0, LLVMIsConditional(instruction) ? 1 : 0);
        break;
    default:
        translate_plain(state, instruction, result);
    }
}

static unsigned successor_count(LLVMBasicBlockRef block)
{
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    return LLVMIsABranchInst(last) ? LLVMGetNumSuccessors(last) : 0;
}

static block_list postorder(LLVMValueRef function)
{
    block_list order = {0};
    block_list path = {0};
    dperf_map tried = {0}; /* how many of each block's successors */
    DPERF_PUSH(path, LLVMGetEntryBasicBlock(function));
    while (path.count) {
        LLVMBasicBlockRef block = path.items[path.count - 1];
        const uint32_t done = dperf_map_intern(&tried, (uintptr_t)block, 0);
        if (done == successor_count(block)) {
            DPERF_PUSH(order, block);
            path.count--;
            continue;
        }
        dperf_map_put(&tried, (uintptr_t)block, done + 1);
        LLVMBasicBlockRef next =
            LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block), successor_count(block) - 1 - done);
        if (!dperf_map_find(&tried, (uintptr_t)next)) {
            DPERF_PUSH(path, next);
        }
    }
    dperf_map_free(&tried);
    free(path.items);
    return order;
}

static void translate_block(translator *state, LLVMBasicBlockRef block, uint32_t first_instruction)
{
    dperf_model_code *const code = state->code;
    dperf_code_block result = {
        (uint32_t)code->instructions.count - first_instruction, 0, {DPERF_NO_INDEX, DPERF_NO_INDEX}};
    for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each)) {
        dperf_instruction instruction = {.place = place_at(state, LLVMInstructionGetDebugLoc(each)),
                                         .first_operand = (uint32_t)code->operands.count};
        set_type(&instruction, LLVMTypeOf(each));
        translate_parts(state, each, &instruction);
        instruction.operand_count = (uint32_t)code->operands.count - instruction.first_operand;
        DPERF_PUSH(code->instructions, instruction);
        result.count++;
    }
    for (unsigned i = 0; i < successor_count(block); i++) {
        result.successors[i] =
            operand_of(state, LLVMBasicBlockAsValue(LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block), i)));
    }
    DPERF_PUSH(code->blocks, result);
}

static void translate_function(translator *state, LLVMValueRef function, dperf_code_global *global)
{
    dperf_model_code *const code = state->code;
    LLVMAttributeRef build = LLVMGetStringAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                                           DPERF_BUILD_ATTRIBUTE, strlen(DPERF_BUILD_ATTRIBUTE));
    unsigned length = 0;
    const char *const digits = build ? LLVMGetStringAttributeValue(build, &length) : "";
    for (size_t i = 0; i < length && i < sizeof global->build; i++) {
        ((char *)&global->build)[i] = (char)(digits[i] - '0');
    }
    global->first_instruction = (uint32_t)code->instructions.count;
    global->first_block = (uint32_t)code->blocks.count;
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        dperf_instruction parameter = {.action = DPERF_DO_PARAMETER};
        set_type(&parameter, LLVMTypeOf(LLVMGetParam(function, i)));
        DPERF_PUSH(code->instructions, parameter);
        dperf_map_put(&state->locals, (uintptr_t)LLVMGetParam(function, i), global->instruction_count++);
    }
    const block_list order = postorder(function);
    for (size_t i = order.count; i-- > 0;) {
        dperf_map_put(&state->locals, (uintptr_t)order.items[i], global->block_count++);
        for (LLVMValueRef each = LLVMGetFirstInstruction(order.items[i]); each; each = LLVMGetNextInstruction(each)) {
            dperf_map_put(&state->locals, (uintptr_t)each, global->instruction_count++);
        }
    }
    for (size_t i = order.count; i-- > 0;) {
        translate_block(state, order.items[i], global->first_instruction);
    }
    free(order.items);
    dperf_map_free(&state->locals);
}

static void fill_data(translator *state, const dperf_code_global *global, uint64_t offset, LLVMValueRef content)
{
    LLVMTypeRef type = LLVMTypeOf(content);
    const bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
    if (LLVMIsNull(content) || LLVMIsUndef(content)) {
        return;
    }
    if (is_struct || LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
        for (unsigned i = 0; i < (is_struct ? LLVMCountStructElementTypes(type) : LLVMGetArrayLength2(type)); i++) {
            fill_data(state, global,
                      offset + (is_struct ? LLVMOffsetOfElement(state->layout, type, i)
                                          : i * LLVMABISizeOfType(state->layout, LLVMGetElementType(type))),
                      LLVMGetAggregateElement(content, i));
        }
        return;
    }
    dperf_constant constant = constant_of(state, content);
    const uint64_t size = LLVMStoreSizeOfType(state->layout, type);
    if (constant.global || constant.type == DPERF_AS_OTHER || size > sizeof constant.integer) {
        DPERF_PUSH(state->code->pointers,
                   (dperf_code_pointer){offset, operand_of(state, content) & ~DPERF_CONSTANT_BIT});
        return;
    }
    const float narrow = (float)constant.real;
    memcpy(state->code->bytes.items + global->data + offset,
           constant.type == DPERF_AS_REAL && size == sizeof narrow ? (const void *)&narrow : &constant.integer, size);
}

static void translate_variable(translator *state, LLVMValueRef variable, dperf_code_global *global)
{
    dperf_model_code *const code = state->code;
    LLVMValueRef content = LLVMGetInitializer(variable);
    global->size = LLVMABISizeOfType(state->layout, LLVMTypeOf(content));
    global->is_constant = LLVMIsGlobalConstant(variable);
    global->first_pointer = (uint32_t)code->pointers.count;
    global->is_defined = LLVMIsNull(content) || global->size <= LARGEST_DATA;
    if (global->is_defined && !LLVMIsNull(content)) {
        char *const zeros = dperf_alloc(global->size, 1);
        global->data = dperf_add_text(code, zeros, global->size);
        free(zeros);
        fill_data(state, global, 0, content);
    }
    global->pointer_count = (uint32_t)code->pointers.count - global->first_pointer;
}

void dperf_translate_module(LLVMModuleRef module, dperf_model_code *code)
{
    translator state = {.code = code, .layout = LLVMGetModuleDataLayout(module)};
    dperf_llvm_values all = {0};
    for (LLVMValueRef each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each)) {
        DPERF_PUSH(all, each);
    }
    for (LLVMValueRef each = LLVMGetFirstGlobal(module); each; each = LLVMGetNextGlobal(each)) {
        DPERF_PUSH(all, each);
    }
    for (uint32_t i = 0; i < all.count; i++) {
        dperf_map_put(&state.globals, (uintptr_t)all.items[i], i);
    }
    DPERF_PUSH(code->places, (dperf_cost_place){.file = text_of(&state, "?", 1)});
    DPERF_EACH (each, all) {
        const char *const name = dperf_name_of(*each);
        dperf_code_global global = {.name = text_of(&state, name, strlen(name)),
                                    .is_function = LLVMIsAFunction(*each) != NULL,
                                    .is_defined = !LLVMIsDeclaration(*each),
                                    .data = DPERF_NO_INDEX};
        if (global.is_defined) {
            (global.is_function ? translate_function : translate_variable)(&state, *each, &global);
        }
        DPERF_PUSH(code->globals, global);
    }
    free(all.items);
    dperf_map_free(&state.globals);
    dperf_map_free(&state.constants);
    dperf_map_free(&state.texts);
    dperf_map_free(&state.places);
}
