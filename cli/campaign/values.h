/* Choosing the values of the --to names to run with, on one number of ranks. */
#ifndef DPERF_CLI_CAMPAIGN_VALUES_H
#define DPERF_CLI_CAMPAIGN_VALUES_H

#include "cli/campaign/runs.h"

typedef DPERF_ARRAY(const dperf_made_run *) dperf_run_list;

/* All zero is nothing yet. */
typedef struct {
    dperf_bindings base;   /* for runs on other ranks: the largest sizes that were run, and a typical length */
    size_t length;         /* the name that sets how long the run goes on, or 0 if all runs are made at full length */
    dperf_run_list ladder; /* runs that differ only in that name */
    dperf_values sizes[DPERF_MOST_NAMES]; /* that were run of each other name, rising; none if its target was */
    const dperf_made_run *sample;         /* one that tells what a run with the base values costs */
} dperf_value_plan;

/* Makes short runs until it knows what each name is, and the steps have settled. `widest` is the most ranks that the
 * base values will be run on. Returns the run that stopped it by failing, or NULL. */
const dperf_made_run *dperf_plan_values(dperf_runs *runs, uint32_t ranks, uint32_t widest, dperf_value_plan *plan);
void dperf_value_plan_free(dperf_value_plan *plan);

/* What runs may take in all. */
double dperf_usable_memory(void);

#endif
