/* The part of a recording that concerns shortened loops. */
#ifndef DPERF_RUNTIME_SESSION_PLAN_H
#define DPERF_RUNTIME_SESSION_PLAN_H

#include "common/trace/store/metadata.h"
#include "instrumenter/safety/solver/verdicts.h"
#include "runtime/session/request.h"

typedef struct {
    dperf_program program;
    dperf_hints hints; /* the user's, and then the program's pragmas */
    dperf_verdicts verdicts;
} dperf_analysis;

/* Solves a program. The analysis must be freed either way. */
bool dperf_analyse(const char *program, const dperf_hints *hints, bool wants_advice, dperf_analysis *analysis,
                   dperf_error *error);
void dperf_analysis_free(dperf_analysis *analysis);

/* Decides which loops a threshold run may shorten, and writes that to `run_folder` for the runtime. Adds the hints that
 * it rests on to `run`, and tells whether the program may compute anything else than in a full run. */
bool dperf_plan_run(const dperf_record_request *request, const char *program, const char *run_folder,
                    dperf_run_info *run, bool *may_differ, dperf_error *error);

/* After the run, if it skipped any work and its output was shown. */
void dperf_plan_tell_of_skipping(const dperf_record_request *request, const char *run_folder);

/* For an exact run: has it count the iterations of the loops that hints give counts for. */
bool dperf_plan_counting(const dperf_record_request *request, const char *program, const char *run_folder,
                         dperf_error *error);

#endif
