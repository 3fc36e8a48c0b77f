/* Views of predicted runs. */
#ifndef DPERF_PREDICTOR_REPORT_FORECAST_H
#define DPERF_PREDICTOR_REPORT_FORECAST_H

#include "predictor/predict.h"
#include "predictor/report/view.h"

/* On failure there is nothing to free. */
bool dperf_view_prediction(const dperf_question *question, const dperf_profile_options *options, dperf_view *view,
                           dperf_error *error);

/* Each of these replays the view's question again: once on an ideal network, or with latency, bandwidth and speed each
 * halved and doubled. A replay that fails leaves a warning. */
void dperf_view_add_ideal(dperf_view *view, const dperf_question *question);
void dperf_view_add_sensitivities(dperf_view *view, const dperf_question *question);

/* As dperf_predict, for the time inside a region, or for the whole run if that is NULL. The interval keeps the
 * relative width of the whole run's. */
bool dperf_predict_region(const dperf_question *question, const char *region, dperf_prediction *prediction,
                          dperf_error *error);

#endif
