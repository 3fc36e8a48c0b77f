/* A module's symbols, and the pointers in their initial values. */
#include "instrumenter/lower/lower.h"

#include "instrumenter/lower/lowering.h"
#include "instrumenter/safety/summary/effects.h"
#include "instrumenter/safety/summary/marks.h"

#include <fnmatch.h>
#include <llvm-c/Error.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

enum {
    LONGEST_TEXT = 256
};

uint32_t dperf_symbol_named(dperf_lowering *module, const char *name, uint32_t flags)
{
    const uint32_t fresh = (uint32_t)module->summary->symbols.count;
    const uint32_t index = dperf_map_intern(&module->symbols, dperf_hash_string(name), fresh);
    if (index == fresh) {
        DPERF_PUSH(module->summary->symbols,
                   (dperf_summary_symbol){.name = dperf_copy_string(name), .flags = flags, .text = ""});
    }
    return index;
}

uint32_t dperf_symbol_of(dperf_lowering *module, LLVMValueRef global)
{
    size_t length = 0;
    const char *const name = LLVMGetValueName2(global, &length);
    char *const unnamed = length ? NULL : dperf_format(".unnamed.%p", (void *)global);
    const bool is_function = LLVMGetTypeKind(LLVMGlobalGetValueType(global)) == LLVMFunctionTypeKind;
    /* A name that an asm label gave starts with \1. */
    const uint32_t index =
        dperf_symbol_named(module, length ? name + (*name == 1) : unnamed, is_function ? DPERF_SYMBOL_FUNCTION : 0);
    free(unnamed);
    return index;
}

dperf_place dperf_place_of(dperf_lowering *module, LLVMValueRef instruction)
{
    unsigned length = 0;
    const char *const name = LLVMGetDebugLocFilename(instruction, &length);
    const uint32_t line = LLVMGetDebugLocLine(instruction);
    if (length == 0 || line == 0) {
        return (dperf_place){0};
    }
    const uint32_t fresh = (uint32_t)module->files.count;
    const uint32_t index = dperf_map_intern(&module->file_indexes, (uintptr_t)name, fresh);
    if (index == fresh) {
        char *const path = dperf_format("%.*s", (int)length, name);
        DPERF_PUSH(module->files, module->flat ? dperf_flat_user_path(module->flat, path) : dperf_copy_string(path));
        free(path);
    }
    return (dperf_place){module->files.items[index], module->files.items[index] ? line : 0};
}

/* Adds the addresses within a constant. One that was computed counts as its symbol's, moved by what is known. */
static void add_pointers(dperf_lowering *module, uint32_t symbol, LLVMValueRef constant, uint64_t offset,
                         int64_t addend)
{
    if (LLVMIsAGlobalValue(constant)) {
        const dperf_initial_pointer pointer = {offset, dperf_symbol_of(module, constant), addend};
        DPERF_PUSH(module->summary->symbols.items[symbol].pointers, pointer);
        return;
    }
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsAConstantExpr(constant) && LLVMGetConstOpcode(constant) == LLVMGetElementPtr) {
        LLVMTypeRef inner = LLVMGetGEPSourceElementType(constant);
        for (unsigned i = 1;
             i < (unsigned)LLVMGetNumOperands(constant) && LLVMIsAConstantInt(LLVMGetOperand(constant, i)); i++) {
            const int64_t index = LLVMConstIntGetSExtValue(LLVMGetOperand(constant, i));
            const bool is_field = i > 1 && LLVMGetTypeKind(inner) == LLVMStructTypeKind;
            addend += is_field ? (int64_t)LLVMOffsetOfElement(module->layout, inner, (unsigned)index) : 0;
            inner = is_field ? LLVMStructGetTypeAtIndex(inner, (unsigned)index)
                    : i > 1  ? LLVMGetElementType(inner)
                             : inner;
            addend += is_field ? 0 : index * (int64_t)LLVMABISizeOfType(module->layout, inner);
        }
        add_pointers(module, symbol, LLVMGetOperand(constant, 0), offset, addend);
        return;
    }
    const bool has_parts =
        LLVMIsAConstantStruct(constant) || LLVMIsAConstantArray(constant) || LLVMIsAConstantExpr(constant);
    for (unsigned i = 0; has_parts && i < (unsigned)LLVMGetNumOperands(constant); i++) {
        const uint64_t at = LLVMIsAConstantStruct(constant) ? LLVMOffsetOfElement(module->layout, type, i)
                            : LLVMIsAConstantArray(constant)
                                ? i * LLVMABISizeOfType(module->layout, LLVMGetElementType(type))
                                : 0;
        add_pointers(module, symbol, LLVMGetOperand(constant, i), offset + at, addend);
    }
}

static uint32_t define(dperf_lowering *module, LLVMValueRef global)
{
    const uint32_t index = dperf_symbol_of(module, global);
    const LLVMLinkage linkage = LLVMGetLinkage(global);
    const bool is_local = linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
    module->summary->symbols.items[index].flags |=
        DPERF_SYMBOL_DEFINED | (is_local ? DPERF_SYMBOL_LOCAL : 0) |
        (!is_local && linkage != LLVMExternalLinkage ? DPERF_SYMBOL_WEAK : 0) |
        (LLVMGetVisibility(global) == LLVMHiddenVisibility ? DPERF_SYMBOL_HIDDEN : 0);
    return index;
}

static void lower_variable(dperf_lowering *module, LLVMValueRef variable)
{
    LLVMValueRef content = LLVMGetInitializer(variable);
    const uint32_t index = define(module, variable);
    add_pointers(module, index, content, 0, 0);
    dperf_summary_symbol *const symbol = &module->summary->symbols.items[index];
    if (strcmp(symbol->name, "llvm.global_ctors") == 0 || strcmp(symbol->name, "llvm.global_dtors") == 0) {
        DPERF_EACH (pointer, symbol->pointers) {
            module->summary->symbols.items[pointer->symbol].flags |= DPERF_SYMBOL_AUTOMATIC;
        }
    }
    if (strncmp(symbol->name, "llvm.", 5) == 0) {
        symbol->flags |= DPERF_SYMBOL_LOCAL;
    }
    if (LLVMIsGlobalConstant(variable)) {
        size_t length = 0;
        const char *const text =
            LLVMIsAConstantDataArray(content) && LLVMIsConstantString(content) ? LLVMGetAsString(content, &length) : "";
        symbol->flags |= DPERF_SYMBOL_CONSTANT;
        symbol->text = dperf_format("%.*s", length <= LONGEST_TEXT ? (int)length : 0, text);
    }
}

/* `function` has the code for `global`, which may be another name for it. */
static void lower_function(dperf_lowering *module, LLVMValueRef global, LLVMValueRef function)
{
    size_t length = 0;
    const char *const name = LLVMGetValueName2(global, &length);
    if (LLVMIsAFunction(function) && !LLVMIsDeclaration(function) &&
        !dperf_model_replaces_code(dperf_model_for(name), name)) {
        const dperf_code code = dperf_lower_function(module, function);
        const uint32_t index = define(module, global);
        module->summary->symbols.items[index].code = code;
    }
}

/* Only the cost model reads these. */
static void remove_calls(LLVMModuleRef ir, const char *name)
{
    LLVMValueRef function = LLVMGetNamedFunction(ir, name);
    while (function && LLVMGetFirstUse(function)) {
        LLVMInstructionEraseFromParent(LLVMGetUser(LLVMGetFirstUse(function)));
    }
}

/* So that `*std::max_element(...)` is a load of the call's result, as it is for a pointer. */
static void inline_dereferences(LLVMModuleRef ir)
{
    const char *const attribute = "alwaysinline";
    const unsigned kind = LLVMGetEnumAttributeKindForName(attribute, strlen(attribute));
    for (LLVMValueRef function = LLVMGetFirstFunction(ir); function; function = LLVMGetNextFunction(function)) {
        size_t length = 0;
        LLVMRemoveEnumAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex, kind);
        if (fnmatch("_ZNK9__gnu_cxx17__normal_iteratorI*EdeEv", LLVMGetValueName2(function, &length), 0) == 0) {
            LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                                    LLVMCreateEnumAttribute(LLVMGetModuleContext(ir), kind, 0));
        }
    }
}

bool dperf_lower(const char *bitcode_path, const dperf_flat_text *flat, dperf_file_summary *summary, dperf_error *error)
{
    LLVMMemoryBufferRef bitcode = NULL;
    LLVMModuleRef ir = NULL;
    char *message = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(bitcode_path, &bitcode, &message) ||
        LLVMParseIRInContext(LLVMGetGlobalContext(), bitcode, &ir, &message)) {
        return dperf_fail(error, "its code cannot be read back (%.*s)", (int)strcspn(message, "\n"), message);
    }
    remove_calls(ir, DPERF_MARK_BLOCK);
    remove_calls(ir, DPERF_MARK_BLOCK_END);
    inline_dereferences(ir);
    /* Locals become values, and Clang's detours through cleanups go. Loops and calls stay as they were written. */
    LLVMErrorRef failure =
        LLVMRunPasses(ir, "always-inline,function(sroa,dce,simplifycfg)", NULL, LLVMCreatePassBuilderOptions());
    dperf_lowering module = {.layout = LLVMGetModuleDataLayout(ir), .flat = flat, .summary = summary};
    if (failure || LLVMPointerSize(module.layout) != 8) {
        return dperf_fail(error, "%s",
                          failure ? LLVMGetErrorMessage(failure) : "only 64-bit programs can be rewritten");
    }
    for (LLVMValueRef function = LLVMGetFirstFunction(ir); function; function = LLVMGetNextFunction(function)) {
        lower_function(&module, function, function);
    }
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(ir); alias; alias = LLVMGetNextGlobalAlias(alias)) {
        lower_function(&module, alias, LLVMAliasGetAliasee(alias));
    }
    for (LLVMValueRef variable = LLVMGetFirstGlobal(ir); variable; variable = LLVMGetNextGlobal(variable)) {
        if (!LLVMIsDeclaration(variable)) {
            lower_variable(&module, variable);
        }
    }
    dperf_map_free(&module.symbols);
    dperf_map_free(&module.file_indexes);
    free(module.files.items);
    return true;
}
