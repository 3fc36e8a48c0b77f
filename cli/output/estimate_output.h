/* What `dperf estimate` says beyond a prediction: parameters, loops and messages with their formulas. */
#ifndef DPERF_CLI_OUTPUT_ESTIMATE_OUTPUT_H
#define DPERF_CLI_OUTPUT_ESTIMATE_OUTPUT_H

#include "cli/output/json.h"
#include "predictor/estimate/estimate.h"

/* Whether nothing is unresolved that the interval does not cover. */
bool dperf_estimate_is_complete(const dperf_source_estimate *estimate);

void dperf_print_account(const dperf_source_estimate *estimate);
void dperf_add_account_json(const dperf_source_estimate *estimate, json_t *result);

#endif
