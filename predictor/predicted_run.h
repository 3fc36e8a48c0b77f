/* Exporting the predicted run, in a format that draws a timeline. */
#ifndef DPERF_PREDICTOR_PREDICTED_RUN_H
#define DPERF_PREDICTOR_PREDICTED_RUN_H

#include "common/trace/export/export.h"
#include "predictor/predict.h"

/* Predicts, simulating every step, and writes that run. The notes get the time and the prediction's warnings. */
bool dperf_export_prediction(dperf_question question, const dperf_exporter *exporter, dperf_export_options options,
                             dperf_strings *notes, dperf_error *error);

#endif
