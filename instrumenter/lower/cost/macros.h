/* The integer macros and constants of a source, which Clang has folded into plain numbers, found again by their lines.
 */
#ifndef DPERF_INSTRUMENTER_LOWER_COST_MACROS_H
#define DPERF_INSTRUMENTER_LOWER_COST_MACROS_H

#include "common/base/bytes.h"
#include "common/base/hash.h"

#include <llvm-c/Core.h>

typedef struct {
    char *name;
    char *body;
    bool is_macro; /* rather than a constant variable */
} dperf_definition;

typedef struct {
    dperf_bytes text;
    DPERF_ARRAY(const char *) lines;
} dperf_source_file;

/* All zero is empty. It lasts until the process ends. */
typedef struct {
    DPERF_ARRAY(dperf_definition) definitions;
    dperf_map by_name;
    DPERF_ARRAY(dperf_source_file) files;
    dperf_map by_path;
    dperf_strings pragmas; /* each `#pragma dperf`, as a line of a hint file */
} dperf_source_text;

/* Takes the output of the preprocessor with -dD, and changes it. */
void dperf_read_definitions(dperf_source_text *source, char *preprocessed);
const dperf_definition *dperf_definition_of(const dperf_source_text *source, const char *name, size_t length);

/* The line that an instruction comes from, or "". */
const char *dperf_line_of(dperf_source_text *source, LLVMValueRef instruction);

/* Finds an expression of macros on the instruction's line that has the value of `constant`, and builds it from calls
 * that name them. NULL where there is none. */
LLVMValueRef dperf_restore_macros(dperf_source_text *source, LLVMBuilderRef builder, LLVMValueRef instruction,
                                  LLVMValueRef constant);

/* Builds the call that stands for DPERF_DO_NAME. */
LLVMValueRef dperf_build_name(LLVMBuilderRef builder, uint32_t kind, const char *name, LLVMValueRef value);
/* Builds a call of a function without effects, which is declared if it is new. It returns the first argument's type. */
LLVMValueRef dperf_build_pure_call(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments, unsigned count);

static inline size_t dperf_word_length(const char *text)
{
    size_t length = 0;
    while (text[length] == '_' || (text[length] >= '0' && text[length] <= '9') ||
           ((text[length] | 32) >= 'a' && (text[length] | 32) <= 'z')) {
        length++;
    }
    return length;
}

#endif
