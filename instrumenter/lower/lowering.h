/* What the lowering of a module and of its functions share. */
#ifndef DPERF_INSTRUMENTER_LOWER_LOWERING_H
#define DPERF_INSTRUMENTER_LOWER_LOWERING_H

#include "common/base/hash.h"
#include "instrumenter/c/flat_text.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

typedef struct {
    LLVMTargetDataRef layout;
    const dperf_flat_text *flat;
    dperf_file_summary *summary;
    dperf_map symbols; /* by the hash of their names */
    dperf_map file_indexes;
    DPERF_ARRAY(const char *) files;
} dperf_lowering;

/* The index of a symbol, which is added as an undefined one with `flags` if it is new. */
uint32_t dperf_symbol_named(dperf_lowering *module, const char *name, uint32_t flags);
uint32_t dperf_symbol_of(dperf_lowering *module, LLVMValueRef global);
dperf_place dperf_place_of(dperf_lowering *module, LLVMValueRef instruction);

dperf_code dperf_lower_function(dperf_lowering *module, LLVMValueRef function);

#endif
