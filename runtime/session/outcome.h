/* Turns what the ranks left in the run folder into a trace, or into the reason why there is no whole one. */
#ifndef DPERF_RUNTIME_SESSION_OUTCOME_H
#define DPERF_RUNTIME_SESSION_OUTCOME_H

#include "common/trace/store/metadata.h"
#include "runtime/session/job.h"
#include "runtime/session/request.h"

/* Completes `run` and writes the trace, if any rank began. Returns as dperf_record_run. */
int dperf_record_conclude(const char *run_folder, dperf_job_end end, dperf_run_info *run,
                          const dperf_record_request *request, dperf_error *error);

#endif
