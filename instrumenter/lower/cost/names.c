#include "instrumenter/lower/cost/names.h"

#include "instrumenter/lower/cost/translate.h"

#include <ctype.h>
#include <fnmatch.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

enum {
    DEEPEST_INPUT = 4
};

typedef struct {
    dperf_source_text *source;
    dperf_given *given;
    LLVMBuilderRef builder;
    dperf_map inputs; /* the variables that input sets, by key_of */
} namer;

static bool matches(const char *name, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        if (fnmatch(*patterns, name, 0) == 0) {
            return true;
        }
    }
    return false;
}

static const char *const converters[] = {"ato[ifl]",           "atoll", "strto[dflu]*", "__isoc23_strto*",
                                         "_ZNSt7__cxx11?sto*", NULL};
static const char *const readers[] = {"*scanf", "fread", "read", "_ZNSirsER*", "MPI_File_read*", NULL};

static bool is_number(LLVMTypeRef type)
{
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    return (kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) > 8 && LLVMGetIntTypeWidth(type) <= 64) ||
           kind == LLVMDoubleTypeKind || kind == LLVMFloatTypeKind;
}

/* Whether a function turns text into a number, or is a helper around one that does. */
static bool converts(LLVMValueRef function, uint32_t depth)
{
    bool found = matches(dperf_name_of(function), converters);
    dperf_llvm_values all =
        depth < 2 && !found && LLVMCountParams(function) > 0 ? dperf_instructions_of(function) : (dperf_llvm_values){0};
    DPERF_EACH (each, all) {
        found = found || (*dperf_callee_name(*each) && converts(LLVMGetCalledValue(*each), depth + 1));
    }
    free(all.items);
    return found;
}

static bool is_input(LLVMValueRef value, uint32_t depth)
{
    if (*dperf_callee_name(value)) {
        return converts(LLVMGetCalledValue(value), 0);
    }
    const bool passes_on = LLVMIsACastInst(value) || LLVMIsAPHINode(value) || LLVMIsASelectInst(value);
    for (unsigned i = 0; passes_on && depth < DEEPEST_INPUT && i < (unsigned)LLVMGetNumOperands(value); i++) {
        if (is_input(LLVMGetOperand(value, i), depth + 1)) {
            return true;
        }
    }
    return false;
}

static bool has_word(const char *line, const char *word, size_t length)
{
    for (const char *at = line; *at; at += dperf_word_length(at) ? dperf_word_length(at) : 1) {
        if (dperf_word_length(at) == length && strncmp(at, word, length) == 0) {
            return true;
        }
    }
    return false;
}

/* The name of the variable or field that `pointer` is, as the instruction's line spells it, or NULL. LLVM numbers the
 * names that repeat, and C++ mangles those of static variables. */
static char *variable_name(const namer *state, LLVMValueRef pointer, LLVMValueRef instruction)
{
    const char *const line = dperf_line_of(state->source, instruction);
    if (LLVMIsALoadInst(pointer)) { /* as in `*n = atoi(...)` */
        pointer = LLVMGetOperand(pointer, 0);
    }
    const char *name = dperf_name_of(pointer);
    name += strncmp(name, "_ZL", 3) == 0 ? 3 + strspn(name + 3, "0123456789") : 0;
    size_t length = dperf_word_length(name);
    while (length > 0 && !has_word(line, name, length)) {
        length = isdigit((unsigned char)name[length - 1]) ? length - 1 : 0;
    }
    return length ? dperf_format("%.*s", (int)length, name) : NULL;
}

/* Fields are told apart by name alone. */
static uint64_t key_of(LLVMValueRef pointer, const char *name)
{
    return LLVMIsAAllocaInst(pointer) || LLVMIsAGlobalVariable(pointer) ? (uintptr_t)pointer : dperf_hash_string(name);
}

static bool is_given(const namer *state, const char *name)
{
    DPERF_EACH (given, state->given->settings) {
        if (strcspn(*given, "=") == strlen(name) && strncmp(*given, name, strlen(name)) == 0) {
            return true;
        }
    }
    return false;
}

static LLVMTypeRef content_type(LLVMValueRef pointer)
{
    if (LLVMIsAGetElementPtrInst(pointer) && LLVMGetNumOperands(pointer) == 3 &&
        LLVMGetTypeKind(LLVMGetGEPSourceElementType(pointer)) == LLVMStructTypeKind) {
        return LLVMStructGetTypeAtIndex(LLVMGetGEPSourceElementType(pointer),
                                        (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(pointer, 2)));
    }
    return LLVMIsAAllocaInst(pointer)       ? LLVMGetAllocatedType(pointer)
           : LLVMIsAGlobalVariable(pointer) ? LLVMGlobalGetValueType(pointer)
                                            : LLVMVoidType();
}

static void move_to(const namer *state, LLVMValueRef instruction, LLVMValueRef located)
{
    LLVMPositionBuilderBefore(state->builder, instruction);
    LLVMSetCurrentDebugLocation2(state->builder, LLVMInstructionGetDebugLoc(located));
}

static void rename_content(const namer *state, LLVMValueRef pointer, dperf_name_kind kind, const char *name)
{
    LLVMValueRef content = LLVMBuildLoad2(state->builder, content_type(pointer), pointer, "");
    LLVMBuildStore(state->builder, dperf_build_name(state->builder, kind, name, content), pointer);
}

/* Names what a function without source leaves in the variables that it is shown. */
static void name_results(namer *state, LLVMValueRef call)
{
    const bool reads = matches(dperf_callee_name(call), readers);
    LLVMValueRef next =
        LLVMIsAInvokeInst(call) ? LLVMGetFirstInstruction(LLVMGetNormalDest(call)) : LLVMGetNextInstruction(call);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && !LLVMIsAPHINode(next); i++) {
        LLVMValueRef pointer = LLVMGetOperand(call, i);
        char *const name = is_number(content_type(pointer)) ? variable_name(state, pointer, call) : NULL;
        if (name && (reads || is_given(state, name))) {
            move_to(state, next, call);
            rename_content(state, pointer, reads ? DPERF_NAME_PARAMETER : DPERF_NAME_VARIABLE, name);
            if (reads) {
                dperf_map_put(&state->inputs, key_of(pointer, name), 0);
            }
        }
        free(name);
    }
}

/* Whether the variable is read, and never set by anything but one store. */
static bool is_fixed(LLVMValueRef variable, uint32_t stores)
{
    bool is_read = false;
    for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use)) {
        is_read = is_read || LLVMIsALoadInst(LLVMGetUser(use));
        stores -= LLVMIsAStoreInst(LLVMGetUser(use)) != NULL;
        if (!LLVMIsALoadInst(LLVMGetUser(use)) && !LLVMIsAStoreInst(LLVMGetUser(use))) {
            return false;
        }
    }
    return is_read && stores == 0;
}

static void restore_macros(const namer *state, LLVMValueRef instruction)
{
    const bool is_call = *dperf_callee_name(instruction) && !LLVMIsAIntrinsicInst(instruction);
    const unsigned count = is_call ? LLVMGetNumArgOperands(instruction)
                           : LLVMIsAStoreInst(instruction) || LLVMIsAICmpInst(instruction) ||
                                   LLVMIsABinaryOperator(instruction) || LLVMIsASelectInst(instruction)
                               ? (unsigned)LLVMGetNumOperands(instruction)
                               : 0;
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (LLVMIsAConstantInt(operand) && is_number(LLVMTypeOf(operand)) && LLVMConstIntGetSExtValue(operand) > 1) {
            move_to(state, instruction, instruction);
            LLVMValueRef restored = dperf_restore_macros(state->source, state->builder, instruction, operand);
            LLVMSetOperand(instruction, i, restored ? restored : operand);
        }
    }
}

static void name_store(namer *state, LLVMValueRef store, bool is_in_main)
{
    LLVMValueRef pointer = LLVMGetOperand(store, 1);
    LLVMValueRef value = LLVMGetOperand(store, 0);
    char *const name = is_number(LLVMTypeOf(value)) ? variable_name(state, pointer, store) : NULL;
    if (!name) {
        return;
    }
    const bool is_set_once = is_in_main && LLVMIsAAllocaInst(pointer) && is_fixed(pointer, 1);
    const bool is_default = LLVMIsAConstant(value) && dperf_map_find(&state->inputs, key_of(pointer, name));
    const bool is_size = LLVMIsAConstantInt(value) && LLVMConstIntGetSExtValue(value) > 1 && is_set_once;
    const bool is_macro_given = is_set_once && is_given(state, name) && *dperf_callee_name(value);
    const bool is_parameter = is_input(value, 0) || is_default || is_size || is_macro_given;
    if (is_parameter || is_given(state, name)) {
        move_to(state, store, store);
        LLVMSetOperand(
            store, 0,
            dperf_build_name(state->builder, is_parameter ? DPERF_NAME_PARAMETER : DPERF_NAME_VARIABLE, name, value));
    }
    free(name);
}

/* Clang writes `!x` by swapping the successors, whose names still tell which is which. */
static bool is_swapped(LLVMValueRef branch)
{
    static const char *const if_false[] = {"*.else*", "*.end*", "*.false*", "lor.rhs*", "*.cleanup*", "*.exit*", NULL};
    static const char *const if_true[] = {"*.then*", "*.body*", "*.true*", "land.rhs*", NULL};
    const char *const first = LLVMGetBasicBlockName(LLVMGetSuccessor(branch, 0));
    return matches(LLVMGetBasicBlockName(LLVMGetSuccessor(branch, 1)), if_true) && matches(first, if_false);
}

static void apply_assumptions(const namer *state, LLVMValueRef instruction)
{
    const bool is_branch = LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction);
    unsigned length = 0;
    const char *const name = LLVMGetDebugLocFilename(instruction, &length);
    if (length == 0 || !(is_branch || LLVMIsASelectInst(instruction))) {
        return;
    }
    char *const file = dperf_format("%.*s", (int)length, name);
    DPERF_EACH (assumed, state->given->assumptions) {
        if (dperf_hint_applies(&assumed->place, (dperf_place){file, LLVMGetDebugLocLine(instruction)})) {
            const double chance = is_branch && is_swapped(instruction) ? 1 - assumed->chance : assumed->chance;
            LLVMValueRef arguments[] = {LLVMGetOperand(instruction, 0), LLVMConstReal(LLVMDoubleType(), chance)};
            move_to(state, instruction, instruction);
            LLVMSetOperand(instruction, 0, dperf_build_pure_call(state->builder, DPERF_ASSUME_FUNCTION, arguments, 2));
            assumed->was_found = true;
        }
    }
    free(file);
}

static void find_inputs(namer *state, LLVMValueRef function)
{
    dperf_llvm_values all = dperf_instructions_of(function);
    DPERF_EACH (each, all) {
        if (LLVMIsAStoreInst(*each) && is_number(LLVMTypeOf(LLVMGetOperand(*each, 0))) &&
            is_input(LLVMGetOperand(*each, 0), 0)) {
            char *const name = variable_name(state, LLVMGetOperand(*each, 1), *each);
            dperf_map_put(&state->inputs, key_of(LLVMGetOperand(*each, 1), name ? name : ""), 0);
            free(name);
        } else if (*dperf_callee_name(*each) && LLVMIsDeclaration(LLVMGetCalledValue(*each)) &&
                   !LLVMIsAIntrinsicInst(*each)) {
            name_results(state, *each);
        }
    }
    free(all.items);
}

/* A global with an initial value is named when main starts. */
static void name_globals(const namer *state, LLVMModuleRef module, LLVMValueRef main)
{
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(main));
    while (LLVMIsAAllocaInst(first)) {
        first = LLVMGetNextInstruction(first);
    }
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global)) {
        LLVMValueRef content = LLVMGetInitializer(global);
        const char *name = dperf_name_of(global);
        name += strncmp(name, "_ZL", 3) == 0 ? 3 + strspn(name + 3, "0123456789") : 0;
        if (content && !LLVMIsGlobalConstant(global) && is_number(LLVMTypeOf(content)) && !strchr(name, '.') &&
            (dperf_map_find(&state->inputs, (uintptr_t)global) ||
             (is_fixed(global, 0) && LLVMIsAConstantInt(content) && LLVMConstIntGetSExtValue(content) > 1))) {
            move_to(state, first, first);
            rename_content(state, global, DPERF_NAME_PARAMETER, name);
        }
    }
}

void dperf_keep_names(LLVMModuleRef module, dperf_source_text *source, dperf_given *given)
{
    namer state = {source, given, LLVMCreateBuilder(), {0}};
    LLVMValueRef main = LLVMGetNamedFunction(module, "main");
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        find_inputs(&state, function);
    }
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        dperf_llvm_values all = dperf_instructions_of(function);
        DPERF_EACH (each, all) {
            const bool is_store = LLVMIsAStoreInst(*each) != NULL;
            LLVMValueRef stored = is_store ? LLVMGetOperand(*each, 0) : NULL;
            if (is_store && strncmp(dperf_callee_name(stored), DPERF_NAME_FUNCTION, strlen(DPERF_NAME_FUNCTION)) == 0) {
                continue;
            }
            /* A default keeps the name of its variable, and any other number that of its macro. */
            const bool is_default = is_store && dperf_map_find(&state.inputs, (uintptr_t)LLVMGetOperand(*each, 1));
            if (!is_default) {
                restore_macros(&state, *each);
            }
            if (is_store) {
                name_store(&state, *each, function == main);
            }
            apply_assumptions(&state, *each);
        }
        free(all.items);
    }
    if (main && !LLVMIsDeclaration(main)) {
        name_globals(&state, module, main);
    }
    dperf_map_free(&state.inputs);
    LLVMDisposeBuilder(state.builder);
}
