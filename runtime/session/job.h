/* Runs a launcher to its end. When it fails, or dperf is interrupted or killed, no process that it started stays
 * behind. */
#ifndef DPERF_RUNTIME_SESSION_JOB_H
#define DPERF_RUNTIME_SESSION_JOB_H

#include "runtime/isolation/overlay.h"

#include <signal.h>

typedef struct {
    dperf_strings words;
    dperf_strings defaults; /* NAME=VALUE, for variables that are not set */
    dperf_strings settings; /* NAME=VALUE */
    bool output_to_stderr;
    const char *output_mark; /* goes before each line of the output, or NULL */
    const char *log;         /* the file that gets all the output instead, or NULL */
    const char *progress;
    double time_limit;  /* in seconds, or 0 */
    bool saves_nothing; /* after an interruption, so it can be killed at once */
    bool is_isolated;   /* it gets the same input as the others that are, and leaves no process even if it succeeds */
    const dperf_overlay *overlay; /* to run under, in `folder`; or NULL */
    const char *folder;
} dperf_job;

typedef struct {
    int status;       /* as a shell gives it */
    int interruption; /* the signal that dperf got, or 0 */
    bool is_late;     /* it was ended at its time limit */
} dperf_job_end;

/* From the one to the other, signals that would end dperf wait for dperf_job_run, or until it has cleaned up. */
void dperf_hold_signals(void);
void dperf_release_signals(void);

/* Signals must be held. */
bool dperf_job_run(const dperf_job *job, dperf_job_end *end, dperf_error *error);

#endif
