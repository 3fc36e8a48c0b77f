/* Recording a program into a trace, for every command that does so. */
#ifndef DPERF_RUNTIME_SESSION_RUN_H
#define DPERF_RUNTIME_SESSION_RUN_H

#include "runtime/session/request.h"

/* Runs the program and writes its trace. Returns an exit status, and an error unless that is 0. It is the program's own
 * status if that failed, in which case the output may hold an incomplete trace. After Ctrl-C it is 128 + the signal,
 * and past the time limit DPERF_STATUS_LATE, with no trace. */
int dperf_record_run(const dperf_record_request *request, dperf_error *error);

/* The same checks of the program, without the run. */
bool dperf_record_check(const dperf_record_request *request, dperf_error *error);

/* Makes a scratch folder for an output that is not kept, where the ranks of this recording will be able to see it:
 * in the working folder if they may be on other hosts, otherwise in $TMPDIR. Remove it with
 * dperf_remove_scratch. */
char *dperf_record_scratch(const dperf_record_request *request, dperf_error *error);

#endif
