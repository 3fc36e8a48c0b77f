/* A compiler's command line, sorted by what each word is for. */
#ifndef DPERF_INSTRUMENTER_COMPILER_ARGUMENTS_H
#define DPERF_INSTRUMENTER_COMPILER_ARGUMENTS_H

#include "common/base/memory.h"

#include <stdint.h>

typedef enum {
    DPERF_WORD_FLAG,       /* bears on the code, or is unknown */
    DPERF_WORD_CLANG_FLAG, /* a flag that Clang needs too, to read the source as the compiler does */
    DPERF_WORD_C_SOURCE,
    DPERF_WORD_CXX_SOURCE,
    DPERF_WORD_FORTRAN_SOURCE,
    DPERF_WORD_LINK, /* an input or flag that only the linker needs */
    DPERF_WORD_OUTPUT,
    DPERF_WORD_FIRST_ONLY /* dependency files and the like, which come from the user's own command */
} dperf_word_role;

typedef struct {
    dperf_strings words; /* with response files read in */
    DPERF_ARRAY(dperf_word_role) roles;
    const char *output;
    bool compiles_only;
    bool makes_no_object; /* -E, -S, -fsyntax-only and the like */
    size_t source_count;
    size_t input_count;
    size_t binary_count; /* of the inputs that only the linker reads */
} dperf_command_line;

/* `as_cxx` is for a driver that takes .c files for C++. */
dperf_command_line dperf_command_line_parse(char *const *words, bool as_cxx);
void dperf_command_line_free(dperf_command_line *line);

/* As -x names it, by the ending of a file's name; NULL for a file that is not Fortran. */
const char *dperf_fortran_language(const char *path);

/* Adds the words whose roles are in a mask of 1 << role. */
void dperf_command_line_select(const dperf_command_line *line, uint32_t roles, dperf_strings *selected);

#endif
