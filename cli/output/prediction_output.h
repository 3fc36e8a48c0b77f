/* A prediction as text and as JSON. */
#ifndef DPERF_CLI_OUTPUT_PREDICTION_OUTPUT_H
#define DPERF_CLI_OUTPUT_PREDICTION_OUTPUT_H

#include "cli/output/json.h"
#include "predictor/predict.h"

void dperf_print_prediction(const dperf_question *question, const dperf_prediction *prediction);
json_t *dperf_prediction_json(const dperf_question *question, const dperf_prediction *prediction);

#endif
