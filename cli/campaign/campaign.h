/* Getting the trace of the run that the user asks about, by making it or by extrapolating from smaller runs that dperf
 * chooses. goal.h reads the question, values.h chooses steps and sizes, and this chooses the ranks. */
#ifndef DPERF_CLI_CAMPAIGN_CAMPAIGN_H
#define DPERF_CLI_CAMPAIGN_CAMPAIGN_H

#include "cli/campaign/values.h"
#include "predictor/studies/speedup.h"

/* Set the runs' goal, and the counts if several will be asked for; the rest is all zero. */
typedef struct {
    dperf_runs runs;
    dperf_rank_counts counts; /* the caller's, rising */
    bool shares_sources;      /* a count beyond the usual sources is recorded only where it cannot be extrapolated */
    dperf_value_plan plan;
    bool has_plan;
    dperf_rank_counts sources; /* that other counts were extrapolated from, rising */
} dperf_campaign;

/* A dperf_node_source whose context is a scenario. */
char *dperf_nodes_of_scenario(const void *scenario, uint32_t ranks);

void dperf_campaign_free(dperf_campaign *campaign);

typedef enum {
    DPERF_REACHED_BY_RUNNING,
    DPERF_REACHED_ON_ITS_RANKS, /* with fewer steps, or a smaller size */
    DPERF_REACHED_FROM_FEWER_RANKS
} dperf_reach;

/* Writes the trace for so many ranks; 0 leaves them to the launcher. Returns an exit status, and an error unless that
 * is 0. After campaign->runs.fatal_status is set, no other count can succeed. */
int dperf_campaign_reach(dperf_campaign *campaign, uint32_t ranks, const char *output, dperf_reach *how,
                         dperf_error *error);

#endif
