/* What was really run for an answer, as text and as JSON. */
#ifndef DPERF_CLI_OUTPUT_RUNS_OUTPUT_H
#define DPERF_CLI_OUTPUT_RUNS_OUTPUT_H

#include "cli/campaign/runs.h"
#include "cli/output/json.h"

/* Runs that failed are left out. */
void dperf_print_runs(const dperf_runs *runs);
json_t *dperf_runs_json(const dperf_runs *runs);

#endif
