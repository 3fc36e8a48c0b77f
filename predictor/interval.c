#include "predictor/interval.h"

#include <math.h>

static const double z_90 = 1.645;

/* Relative standard errors, where neither the trace nor the platform knows better. */
static const double usual_spread = 0.03;
static const double usual_network_error = 0.1;
static const double sampling_bias = 0.03; /* a block's own error cannot see caches or neighbours in another state */
static const double measured_error = 0.5;

const char *dperf_error_source_name(dperf_error_source source)
{
    static const char *const names[DPERF_ERROR_COUNT] = {
        [DPERF_ERROR_SPREAD] = "spread",         [DPERF_ERROR_SAMPLING] = "sampling",
        [DPERF_ERROR_CORE_SPEED] = "core_speed", [DPERF_ERROR_NETWORK] = "network",
        [DPERF_ERROR_MEASURED] = "measured",     [DPERF_ERROR_JUMPS] = "jumps",
        [DPERF_ERROR_CLUSTERING] = "clustering", [DPERF_ERROR_EXTRAPOLATION] = "extrapolation"};
    return names[source];
}

static double stated_error(const dperf_platform *platform, const char *property, double otherwise)
{
    const char *const text = dperf_platform_property(platform, property);
    char *end = NULL;
    const double value = text ? strtod(text, &end) : 0;
    return text && end != text && !*end && value >= 0 && value <= 1 ? value : otherwise;
}

/* Over all of a rank's skipped work. Blocks err independently, each in proportion to the time that it left out. */
static double relative_sampling_error(const dperf_block_table *table)
{
    double skipped = 0;
    double variance = 0;
    double worst = 0;
    DPERF_EACH (block, table->blocks) {
        if (block->iterations > block->iterations_run) {
            const double left_out = (double)(block->iterations - block->iterations_run);
            const double weight = (double)block->run_ns * left_out / fmax(1, (double)block->iterations_run);
            skipped += weight;
            variance += pow(weight * block->relative_error, 2);
            worst = fmax(worst, block->relative_error);
        }
    }
    return hypot(skipped > 0 ? sqrt(variance) / skipped : worst, sampling_bias);
}

dperf_interval dperf_estimate_interval(const dperf_trace *trace, const dperf_platform *platform,
                                       const dperf_scaling *scaling, const dperf_outcome *outcome)
{
    const double seconds = dperf_outcome_seconds(outcome);
    const double network_error = stated_error(platform, "dperf/network-error", usual_network_error);
    const double spread = seconds * stated_error(platform, "dperf/spread", usual_spread);
    const double compute_spread = stated_error(platform, "dperf/compute-spread", 0);
    const dperf_run_info *const run = dperf_trace_run(trace);
    dperf_interval interval = {0};
    double *const errors = interval.errors;
    errors[DPERF_ERROR_JUMPS] = outcome->jump_error;
    /* Ranks run the same code on the same model, so their errors do not average out: the largest counts. */
    for (uint32_t rank = 0; rank < outcome->ranks.count; rank++) {
        const dperf_times *const times = &outcome->ranks.items[rank];
        const double skipped = dperf_trace_totals(trace, rank).skipped_ns * 1e-9 * scaling->cores[rank].slowdown;
        const double own[DPERF_ERROR_COUNT] = {
            [DPERF_ERROR_SPREAD] = hypot(spread, times->compute * compute_spread),
            [DPERF_ERROR_SAMPLING] = skipped * relative_sampling_error(&dperf_trace_rank(trace, rank)->block_table),
            [DPERF_ERROR_CORE_SPEED] = (times->compute - times->measured) * scaling->error,
            [DPERF_ERROR_NETWORK] = times->transfer * network_error,
            [DPERF_ERROR_MEASURED] = times->measured * measured_error,
            [DPERF_ERROR_EXTRAPOLATION] = hypot(times->compute * run->extrapolated_compute_error,
                                                (times->transfer + times->waiting) * run->extrapolated_message_error),
            [DPERF_ERROR_CLUSTERING] =
                dperf_trace_clustering_error_ns(trace, rank) * 1e-9 * scaling->cores[rank].slowdown};
        for (size_t source = 0; source < DPERF_ERROR_COUNT; source++) {
            errors[source] = fmax(errors[source], own[source]);
        }
    }
    double total = 0;
    for (size_t source = 0; source < DPERF_ERROR_COUNT; source++) {
        total = hypot(total, errors[source]);
    }
    /* Errors of time are factors, so the interval reaches further up than down, and never to 0. */
    const double factor = seconds > 0 ? exp(z_90 * fmin(total / seconds, 3)) : 1;
    interval.low = seconds / factor;
    interval.high = seconds * factor;
    return interval;
}
