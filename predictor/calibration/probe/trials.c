#include "predictor/calibration/probe/trials.h"

#include "predictor/calibration/protocol.h"

#include <math.h>
#include <stdio.h>

/* From the median deviation to the standard deviation of normal noise. */
static const double deviation_scale = 1.4826;

void dperf_trials_add(dperf_trials *trials, double value)
{
    if (trials->count < DPERF_MAX_TRIALS) {
        trials->values[trials->count++] = value;
    }
}

double dperf_trials_median(const dperf_trials *trials)
{
    dperf_trials sorted = *trials;
    return dperf_median(sorted.values, sorted.count);
}

double dperf_trials_mean(const dperf_trials *trials)
{
    double mean = 0;
    for (size_t i = 0; i < trials->count; i++) {
        mean += trials->values[i] / (double)trials->count;
    }
    return mean;
}

void dperf_report_trials(const char *scope, const char *name, size_t size, const dperf_trials *trials)
{
    const double median = dperf_trials_median(trials);
    dperf_trials deviations = {0};
    for (size_t i = 0; i < trials->count; i++) {
        dperf_trials_add(&deviations, fabs(trials->values[i] - median));
    }
    printf(DPERF_PROBE_MARK "%s %s %zu %.7g %.2g\n", scope, name, size, median,
           median > 0 ? deviation_scale * dperf_trials_median(&deviations) / median : 0);
    fflush(stdout);
}

void dperf_report_figure(const char *scope, const char *name, double value)
{
    dperf_report_trials(scope, name, 0, &(dperf_trials){.values = {value}, .count = 1});
}
