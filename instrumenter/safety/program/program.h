/* A linked program: the summaries of its executable and shared libraries, with symbols resolved across them. */
#ifndef DPERF_INSTRUMENTER_SAFETY_PROGRAM_PROGRAM_H
#define DPERF_INSTRUMENTER_SAFETY_PROGRAM_PROGRAM_H

#include "common/base/elf_file.h"
#include "instrumenter/safety/summary/effects.h"
#include "instrumenter/safety/summary/summary.h"

/* What code without a summary may do beyond using its arguments, as told by what its file imports. */
enum {
    DPERF_UNSEEN_CLOCK = 1 << 0,
    DPERF_UNSEEN_RANDOM = 1 << 1,
    DPERF_UNSEEN_MPI = 1 << 2,
    DPERF_UNSEEN_FILES = 1 << 3, /* reads them */
    DPERF_UNSEEN_ALL = (1 << 4) - 1
};

/* A function or variable, whichever files name it. */
typedef struct {
    const dperf_summary_symbol *symbol; /* its definition, if any file has one */
    const dperf_model *model;           /* stands for it when set */
    uint32_t unseen_effects;            /* of a function with neither code nor model */
    bool used_by_unseen_code;
    bool catches;       /* exceptions, after which the program may end well */
    bool may_be_caught; /* what it throws, by such a function */
} dperf_global;

typedef struct {
    char *path;
    dperf_elf elf;
    size_t first_summary;
    size_t summary_count;
} dperf_program_file;

/* In the summaries, the index of a symbol has become that of its global. */
typedef struct {
    DPERF_ARRAY(dperf_program_file) files; /* the executable first */
    DPERF_ARRAY(dperf_file_summary) summaries;
    DPERF_ARRAY(dperf_global) globals;
    uint32_t main;                 /* or DPERF_NONE */
    uint32_t unseen_effects;       /* of code that may run although no summary calls it */
    uint32_t effects_of_libraries; /* of all unseen functions together */
    bool catches_exceptions;       /* and may then end well */
    bool has_fortran;
    bool is_for_smpi;
    bool starts_threads; /* other than through OpenMP */
} dperf_program;

/* Whether dperf-cc built any part of the program at `path`. */
bool dperf_program_is_instrumented(const char *path);

/* The program must be freed also after a failure. */
bool dperf_program_load(dperf_program *program, const char *path, dperf_error *error);
void dperf_program_free(dperf_program *program);

static inline bool dperf_has_code(const dperf_global *global)
{
    return !global->model && global->symbol->code.blocks.count > 0;
}

#endif
