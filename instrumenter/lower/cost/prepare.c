#include "common/cost/flow.h"
#include "instrumenter/lower/cost/translate.h"
#include "instrumenter/safety/summary/marks.h"

#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

/* LLVM's encoding of memory(inaccessiblemem: readwrite). */
static const uint64_t own_memory_only = 3 << 2;

#define CLEAN "function(lower-expect,lower-constant-intrinsics,lower-invoke,simplifycfg,sroa,early-cse,simplifycfg),"
/* No pass here rewrites arithmetic, so each value of the source stays the one from which the others follow. */
#define OPTIMISE                                                                                                       \
    "inferattrs,cgscc(inline,function-attrs,function(sroa,early-cse<memssa>,instsimplify,simplifycfg,"                 \
    "loop-mssa(licm,loop-rotate,licm),simplifycfg,gvn,loop-mssa(licm),sroa,instsimplify,adce,simplifycfg)),"
#define NORMALISE "globaldce,function(lower-switch,fix-irreducible,mergereturn,loop-simplify)"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

dperf_llvm_values dperf_instructions_of(LLVMValueRef function)
{
    dperf_llvm_values all = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each)) {
            DPERF_PUSH(all, each);
        }
    }
    return all;
}

void dperf_add_attribute(LLVMValueRef function, const char *name, uint64_t value)
{
    const unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(LLVMGetGlobalContext(), kind, value));
}

static bool has_feature(LLVMValueRef function, const char *feature)
{
    static const char key[] = "target-features";
    LLVMAttributeRef features =
        LLVMGetStringAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, key, sizeof key - 1);
    unsigned length = 0;
    const char *const text = features ? LLVMGetStringAttributeValue(features, &length) : "";
    return memmem(text, length, feature, strlen(feature)) != NULL;
}

static dperf_build read_build(LLVMValueRef function, const dperf_strings *flags, bool is_clang)
{
    dperf_build build = {.fuses = has_feature(function, "+fma") || has_feature(function, "+neon")};
    int asked = -1;
    bool is_small = false;
    bool prefers_wide = false;
    DPERF_EACH (word, *flags) {
        const char *const flag = *word;
        if (starts_with(flag, "-O")) {
            is_small = flag[2] == 's' || flag[2] == 'z';
            build.level = flag[2] == '0' ? 0 : is_small || flag[2] == '2' ? 2 : strchr("1g", flag[2]) ? 1 : 3;
        }
        const bool is_fast = strcmp(flag, "-Ofast") == 0 || strcmp(flag, "-ffast-math") == 0;
        build.reorders_reals |=
            is_fast || strcmp(flag, "-funsafe-math-optimizations") == 0 || strcmp(flag, "-fassociative-math") == 0;
        build.ignores_errno |= is_fast || strcmp(flag, "-fno-math-errno") == 0;
        prefers_wide |= strcmp(flag, "-mprefer-vector-width=512") == 0;
        if (strcmp(flag, "-ftree-vectorize") == 0 || strcmp(flag, "-fvectorize") == 0) {
            asked = 1;
        } else if (strcmp(flag, "-fno-tree-vectorize") == 0 || strcmp(flag, "-fno-vectorize") == 0) {
            asked = 0;
        }
    }
    if (build.level > 0 && (asked < 0 ? build.level >= 2 && !is_small : asked)) {
        build.vector_bytes = prefers_wide && has_feature(function, "+avx512f") ? 64
                             : has_feature(function, "+avx")                   ? 32
                                                                               : 16;
        build.only_cheap_vectors = build.level < 3 && asked < 0 && !is_clang;
    }
    return build;
}

static void note_build(LLVMValueRef function, dperf_build build)
{
    char digits[sizeof build];
    memcpy(digits, &build, sizeof build);
    for (size_t i = 0; i < sizeof digits; i++) {
        digits[i] += '0';
    }
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(LLVMGetGlobalContext(), DPERF_BUILD_ATTRIBUTE,
                                                      strlen(DPERF_BUILD_ATTRIBUTE), digits, sizeof digits));
}

static void split_fused(LLVMValueRef call)
{
    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilderBefore(builder, call);
    LLVMValueRef product = LLVMBuildFMul(builder, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), "");
    LLVMReplaceAllUsesWith(call, LLVMBuildFAdd(builder, product, LLVMGetOperand(call, 2), ""));
    LLVMDisposeBuilder(builder);
}

/* Takes out the calls that are none to the processor, such as dperf-cc's marks for the analysis of stale values. */
static void remove_marks(LLVMValueRef function)
{
    dperf_llvm_values all = dperf_instructions_of(function);
    DPERF_EACH (each, all) {
        const char *const callee = dperf_callee_name(*each);
        if (strcmp(callee, DPERF_MARK_ITERATION) == 0) {
            LLVMReplaceAllUsesWith(*each, LLVMConstInt(LLVMTypeOf(*each), 1, false));
        } else if (strcmp(callee, DPERF_MARK_CONDITION) == 0) {
            LLVMReplaceAllUsesWith(*each, LLVMGetOperand(*each, 1));
        } else if (starts_with(callee, "llvm.fmuladd.") || starts_with(callee, "llvm.fma.")) {
            split_fused(*each);
        } else if (strcmp(callee, DPERF_MARK_BODY) != 0 && !starts_with(callee, "llvm.lifetime.")) {
            continue;
        }
        LLVMInstructionEraseFromParent(*each);
    }
    free(all.items);
}

bool dperf_prepare_module(LLVMModuleRef module, const dperf_strings *flags, bool is_clang, dperf_error *error)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        const bool is_mark = starts_with(dperf_name_of(function), DPERF_MARK_BLOCK);
        if (is_mark || starts_with(dperf_name_of(function), "MPI_")) {
            dperf_add_attribute(function, "convergent",
                                0); /* so that a call is not copied into both sides of a branch */
        }
        if (is_mark || (LLVMIsDeclaration(function) && !LLVMGetIntrinsicID(function) &&
                        dperf_is_pure_function(dperf_name_of(function)))) {
            dperf_add_attribute(function, "memory", own_memory_only);
            dperf_add_attribute(function, "willreturn", 0);
        } else if (dperf_model_replaces_body(dperf_name_of(function))) {
            dperf_add_attribute(function, "noinline", 0);
        } else if (!LLVMIsDeclaration(function)) {
            note_build(function, read_build(function, flags, is_clang));
            remove_marks(function);
        }
    }
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(module, CLEAN OPTIMISE NORMALISE, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    return !failure || dperf_fail(error, "%s", LLVMGetErrorMessage(failure));
}
