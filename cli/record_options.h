/* The options of every command that records a program. */
#ifndef DPERF_CLI_RECORD_OPTIONS_H
#define DPERF_CLI_RECORD_OPTIONS_H

#include "cli/command.h"
#include "runtime/session/run.h"

/* -n, --launcher, --mpi and the rest. */
extern const dperf_option dperf_record_options[];
/* Those for shortened loops. They end with the hints, which `dperf loops` takes too. */
extern const dperf_option dperf_plan_options[];
#define DPERF_HINT_OPTIONS (dperf_plan_options + 2)

/* Each returns an exit status, having printed any error. The result must be freed either way. */
int dperf_read_record_request(const dperf_arguments *arguments, dperf_record_request *request);
int dperf_read_launcher(const dperf_arguments *arguments, dperf_strings *launcher);
int dperf_read_hints(const dperf_arguments *arguments, dperf_hints *hints);

void dperf_record_request_free(dperf_record_request *request);

/* dperf_record_run, with its error printed. */
int dperf_record_or_report(const dperf_record_request *request);

#endif
