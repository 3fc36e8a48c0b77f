/* Recording a program into a trace, for every command that does so. */
#ifndef DPERF_RUNTIME_SESSION_RUN_H
#define DPERF_RUNTIME_SESSION_RUN_H

#include "cli/command.h"

/* -n, --launcher, --mpi and the rest. A command that records lists this table and dperf_plan_options. */
extern const dperf_option dperf_record_options[];

typedef struct {
    const char *output;
    bool replace;          /* an existing output */
    bool is_kept;          /* the output is the user's, so messages may point to it */
    const char *mode;      /* "exact" or "threshold"; NULL leaves it to --mode, and then to the binary */
    bool output_to_stderr; /* the program's stdout */
} dperf_record_request;

/* Runs arguments->program and writes its trace. Returns an exit status, having printed any error: the program's own
 * if that failed, in which case the output may hold an incomplete trace. After Ctrl-C it is 128 + the signal. */
int dperf_record_run(const dperf_arguments *arguments, const dperf_record_request *request);

/* The same checks of the options and the program, without the run. */
int dperf_record_check(const dperf_arguments *arguments, const dperf_record_request *request);

/* Makes a scratch folder for an output that is not kept, where the ranks of this recording will be able to see it:
 * in the working folder under a launcher or a batch system, otherwise in $TMPDIR. Remove it with
 * dperf_remove_scratch. */
char *dperf_record_scratch(const dperf_arguments *arguments, dperf_error *error);

#endif
