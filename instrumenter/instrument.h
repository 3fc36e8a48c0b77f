/* From one source file to an object file with rewritten loops and a summary. */
#ifndef DPERF_INSTRUMENTER_INSTRUMENT_H
#define DPERF_INSTRUMENTER_INSTRUMENT_H

#include "instrumenter/arguments.h"

typedef struct {
    const dperf_strings *compiler; /* the command underneath */
    const dperf_command_line *line;
    size_t source;       /* among the line's words */
    const char *scratch; /* a folder that the sources of one command share */
} dperf_job;

/* Analyses and rewrites the source, in a process of its own. What went wrong is kept for dperf_compile. */
void dperf_prepare(const dperf_job *job);

/* Compiles the rewritten source; or if there is none or that fails, the source as it is, with the reason. */
bool dperf_compile(const dperf_job *job, const char *object);

/* Prints the rewritten source to stdout. */
bool dperf_show(const dperf_job *job, dperf_error *error);

/* Runs a command with its messages kept from the user, and tells the first of them if it fails. */
bool dperf_run_quietly(const dperf_strings *command, const char *scratch, dperf_error *error);

#endif
