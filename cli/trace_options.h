/* The options that say how to read a trace, for every command that takes one. */
#ifndef DPERF_CLI_TRACE_OPTIONS_H
#define DPERF_CLI_TRACE_OPTIONS_H

#include "cli/command.h"
#include "common/trace/import/import.h"
#include "common/trace/store/reader.h"

extern const dperf_option dperf_trace_options[];

/* dperf_trace_open, with these options. */
dperf_trace *dperf_open_given_trace(const dperf_arguments *arguments, const char *path, dperf_error *error);

#endif
