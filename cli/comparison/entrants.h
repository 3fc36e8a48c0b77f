/* The programs of a comparison, from the command line or a workload file, and their recordings. */
#ifndef DPERF_CLI_COMPARISON_ENTRANTS_H
#define DPERF_CLI_COMPARISON_ENTRANTS_H

#include "cli/campaign/campaign.h"
#include "predictor/studies/comparison.h"
#include "predictor/studies/workload.h"

typedef struct {
    const char *folder; /* to run in, or NULL for the working folder */
    dperf_goal goal;
    uint64_t key; /* of its folder, command and options */
    dperf_campaign campaign;
} dperf_entrant;

typedef struct {
    dperf_workload workload;
    DPERF_ARRAY(dperf_entrant) of; /* each of the comparison's programs */
} dperf_entrants;

/* Also adds the comparison's programs. Returns an exit status, having printed any error. Free them either way. */
int dperf_read_entrants(const dperf_arguments *arguments, dperf_entrants *entrants, dperf_comparison *comparison);
void dperf_entrants_free(dperf_entrants *entrants);

/* Gets the trace of each layout, or the reason why there is none. What a program's folder of recordings holds is used
 * again, unless its inputs have changed. Returns an exit status, having printed any error. */
int dperf_record_entrants(const dperf_arguments *arguments, dperf_entrants *entrants, dperf_comparison *comparison);

#endif
