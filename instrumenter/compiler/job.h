/* The work on one source file of a command: its working files, and running the user's compiler for it. */
#ifndef DPERF_INSTRUMENTER_COMPILER_JOB_H
#define DPERF_INSTRUMENTER_COMPILER_JOB_H

#include "common/base/bytes.h"
#include "instrumenter/compiler/arguments.h"

enum {
    DPERF_LARGEST_TEXT = 1 << 30
};

/* In the scratch folder: what the last command that ran quietly has printed. */
#define DPERF_MESSAGES_FILE "messages"

typedef struct {
    const dperf_strings *compiler; /* the command underneath */
    const dperf_command_line *line;
    size_t source;       /* among the line's words */
    const char *scratch; /* a folder that the sources of one command share */
} dperf_compile_job;

bool dperf_job_is_cxx(const dperf_compile_job *job);
bool dperf_job_is_fortran(const dperf_compile_job *job);
/* Whether the compiler underneath is one of SimGrid's. */
bool dperf_job_is_for_smpi(const dperf_compile_job *job);
/* As the compiler's -x names it. */
const char *dperf_job_language(const dperf_compile_job *job);
/* The file that -c makes of the source. The caller frees it. */
char *dperf_job_object(const dperf_compile_job *job);
bool dperf_job_has_flag(const dperf_compile_job *job, const char *prefix);

/* The path of one of its working files. It holds until the eighth call after. */
const char *dperf_job_file(const dperf_compile_job *job, const char *name);
bool dperf_job_save(const dperf_compile_job *job, const char *name, const dperf_bytes *text, dperf_error *error);

/* `words` end with NULL. */
void dperf_add_words(dperf_strings *command, const char *const *words);

/* Runs a command with its messages kept from the user, and tells the first of them if it fails. */
bool dperf_run_quietly(const dperf_strings *command, const char *scratch, dperf_error *error);

/* Runs the user's compiler with their flags, and `words`. */
bool dperf_job_run_compiler(const dperf_compile_job *job, const char *const *words, dperf_error *error);

/* Adds the assembly that puts `content` in a section which no link drops. */
bool dperf_job_include_section(const dperf_compile_job *job, const char *name, const dperf_bytes *content,
                               dperf_bytes *assembly);

/* Does some work in a process of its own. A crash of Clang or LLVM then costs only this file's loops, and their memory
 * goes with the process. */
void dperf_work_apart(const dperf_compile_job *job, bool (*work)(const dperf_compile_job *job, dperf_error *error));
bool dperf_work_went_well(const dperf_compile_job *job, dperf_error *problem);

/* Tells the user why the source is not rewritten. */
void dperf_job_tell_problem(const dperf_compile_job *job, const char *problem);

#endif
