/* Turns what the ranks left in the run folder into a trace, or into the reason why there is no whole one. */
#ifndef DPERF_CLI_RECORD_OUTCOME_H
#define DPERF_CLI_RECORD_OUTCOME_H

#include "cli/record_job.h"
#include "cli/record_run.h"
#include "trace/metadata.h"

/* Completes `run` and writes the trace, if any rank began. Returns an exit status, having printed any error. */
int dperf_record_conclude(const char *run_folder, dperf_job_end end, dperf_run_info *run,
                          const dperf_record_request *request);

#endif
