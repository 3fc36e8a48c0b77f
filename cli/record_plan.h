/* The part of a recording that concerns shortened loops: the plan before the run, and the user's files after it. */
#ifndef DPERF_CLI_RECORD_PLAN_H
#define DPERF_CLI_RECORD_PLAN_H

#include "cli/command.h"

/* Options of every command that records a program: --epsilon and the hints. */
extern const dperf_option dperf_plan_options[];

/* Whether dperf-cc built any of the program or of its libraries. */
bool dperf_is_instrumented(const char *program);

/* Decides which loops a threshold run may shorten, and writes that to `run_folder` for the runtime. Adds to `notes`
 * what every prediction from the trace must say. Returns an exit status, having printed any error. */
int dperf_plan_run(const dperf_arguments *arguments, const char *program, const char *run_folder, dperf_strings *notes);

/* After a threshold run, however it ended: puts back the user's files that it replaced, and says which files hold
 * wrong numbers. */
void dperf_plan_clean_up(const char *run_folder);

#endif
