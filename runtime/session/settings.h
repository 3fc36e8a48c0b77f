/* A request for a recording, with what it leaves open decided from the program. */
#ifndef DPERF_RUNTIME_SESSION_SETTINGS_H
#define DPERF_RUNTIME_SESSION_SETTINGS_H

#include "common/trace/store/metadata.h"
#include "runtime/session/launch.h"
#include "runtime/session/request.h"

/* All zero is empty. */
typedef struct {
    dperf_target target;
    dperf_launch launch;
    dperf_run_info run;
    bool is_shortened; /* known once the run is planned */
} dperf_record_settings;

bool dperf_record_settings_decide(const dperf_record_request *request, dperf_record_settings *settings,
                                  dperf_error *error);
void dperf_record_settings_free(dperf_record_settings *settings);

#endif
