/* Getting a trace for each rank count of a scaling study, by recording or by extrapolating, and predicting it. */
#ifndef DPERF_CLI_SCALE_RUNS_H
#define DPERF_CLI_SCALE_RUNS_H

#include "cli/record_options.h"
#include "predictor/studies/speedup.h"

typedef struct {
    const dperf_arguments *arguments;
    const dperf_record_request *request;
    const dperf_scenario *scenario;
    const char *folder; /* for the traces */
    bool replaces;      /* those that are there */
    uint32_t most_recorded;
} dperf_scale_plan;

/* The most ranks that a program is recorded on, unless the user says otherwise. */
uint32_t dperf_most_recorded_ranks(const dperf_arguments *arguments, const char *program);

/* The file of a count's trace. The caller frees it. */
char *dperf_scale_trace_path(const char *folder, uint32_t ranks);

/* Fills in the study's points, which may fail one by one. Returns an exit status, which is 0 unless the study was
 * interrupted or cannot record at all. */
int dperf_run_scale_study(const dperf_scale_plan *plan, dperf_scale_study *study);

#endif
