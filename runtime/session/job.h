/* Runs a launcher to its end. When it fails or dperf is interrupted, no process that it started stays behind. */
#ifndef DPERF_RUNTIME_SESSION_JOB_H
#define DPERF_RUNTIME_SESSION_JOB_H

#include "common/base/memory.h"

#include <signal.h>

typedef struct {
    dperf_strings words;
    dperf_strings defaults; /* NAME=VALUE, for variables that are not set */
    dperf_strings settings; /* NAME=VALUE */
    bool output_to_stderr;
    const char *progress;
} dperf_job;

typedef struct {
    int status;       /* as a shell gives it */
    int interruption; /* the signal that dperf got, or 0 */
} dperf_job_end;

/* From the one to the other, signals that would end dperf wait for dperf_job_run, or until it has cleaned up. */
void dperf_hold_signals(void);
void dperf_release_signals(void);

/* Signals must be held. */
bool dperf_job_run(const dperf_job *job, dperf_job_end *end, dperf_error *error);

#endif
