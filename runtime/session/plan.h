/* The part of a recording that concerns shortened loops: the plan before the run, and the user's files after it. */
#ifndef DPERF_RUNTIME_SESSION_PLAN_H
#define DPERF_RUNTIME_SESSION_PLAN_H

#include "cli/command.h"
#include "common/trace/store/metadata.h"
#include "instrumenter/safety/solver/verdicts.h"

/* Options of every command that records a program. They end with the hints, which `dperf loops` takes too. */
extern const dperf_option dperf_plan_options[];
#define DPERF_HINT_OPTIONS (dperf_plan_options + 2)

typedef struct {
    dperf_program program;
    dperf_hints hints;
    dperf_verdicts verdicts;
} dperf_analysis;

/* Solves a program with the hints that the options give. Returns an exit status, having printed any error. The analysis
 * must be freed either way. */
int dperf_analyse(const dperf_arguments *arguments, const char *program, dperf_analysis *analysis);
void dperf_analysis_free(dperf_analysis *analysis);

/* Decides which loops a threshold run may shorten, and writes that to `run_folder` for the runtime. Adds the hints that
 * it rests on to `run`. Returns as dperf_analyse. */
int dperf_plan_run(const dperf_arguments *arguments, const char *program, const char *run_folder, dperf_run_info *run);

/* After a threshold run, however it ended: puts back the user's files that it replaced, and says which files hold
 * wrong numbers. */
void dperf_plan_clean_up(const char *run_folder);

#endif
