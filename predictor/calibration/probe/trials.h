/* Repeated measurements of one figure, and their record. */
#ifndef DPERF_PREDICTOR_CALIBRATION_PROBE_TRIALS_H
#define DPERF_PREDICTOR_CALIBRATION_PROBE_TRIALS_H

#include "common/base/measuring.h"

enum {
    DPERF_MAX_TRIALS = 128
};

typedef struct {
    double values[DPERF_MAX_TRIALS];
    size_t count;
} dperf_trials;

/* Drops the value when there is no more room. */
void dperf_trials_add(dperf_trials *trials, double value);
double dperf_trials_median(const dperf_trials *trials);
double dperf_trials_mean(const dperf_trials *trials);

/* These print records as predictor/calibration/protocol.h has them. */
void dperf_report_trials(const char *scope, const char *name, size_t size, const dperf_trials *trials);
void dperf_report_figure(const char *scope, const char *name, double value);

#endif
