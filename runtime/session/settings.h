/* The options of a recording, checked, and with what they leave open decided from the program. */
#ifndef DPERF_RUNTIME_SESSION_SETTINGS_H
#define DPERF_RUNTIME_SESSION_SETTINGS_H

#include "common/trace/store/metadata.h"
#include "runtime/session/launch.h"
#include "runtime/session/run.h"

/* All zero is empty. */
typedef struct {
    dperf_target target;
    dperf_launch launch;
    dperf_run_info run;
} dperf_record_settings;

/* Returns an exit status, having printed any error. */
int dperf_record_settings_read(const dperf_arguments *arguments, const dperf_record_request *request,
                               dperf_record_settings *settings);
void dperf_record_settings_free(dperf_record_settings *settings);

/* Splits --launcher into words, if it was given. Returns an exit status, having printed any error. */
int dperf_read_launcher(const dperf_arguments *arguments, dperf_launch *launch);

#endif
