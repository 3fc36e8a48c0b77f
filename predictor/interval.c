#include "predictor/interval.h"

#include "common/base/hash.h"
#include "predictor/compute/operation_costs.h"
#include "predictor/platform/properties.h"
#include "predictor/platform/transport.h"

#include <math.h>

static const double z_90 = 1.645;

typedef enum {
    SPREAD,
    COMPUTE_SPREAD,
    NETWORK_ERROR,
    MEASURED_ERROR,
    QUEUEING_ERROR,
    CONTENTION_ERROR,
    CONTENTION_SPREAD,
    FIGURES
} figure;

/* Relative standard errors, and the property by which a platform states its own. */
static const struct {
    const char *property;
    double usual;
} figures[FIGURES] = {
    /* Chosen from about 500 pairs of runs on one shared virtual machine: */
    [SPREAD] = {"dperf/spread", 0.03},
    [COMPUTE_SPREAD] = {"dperf/compute-spread", 0.045},
    [CONTENTION_ERROR] = {"dperf/contention-error", 0.5},   /* code slows by up to about as much as the probe */
    [CONTENTION_SPREAD] = {"dperf/contention-spread", 0.2}, /* at most; the next run may meet far more, or none */
    /* Assumed: */
    [NETWORK_ERROR] = {"dperf/network-error", 0.1},
    [MEASURED_ERROR] = {"dperf/measured-error", 0.5},
    [QUEUEING_ERROR] = {"dperf/queueing-error", 0.5}};

/* Whether a clearance meets data in its way turns on microseconds, so a program's odds differ from the probe's. */
static const double probed_queueing_share = 0.3;     /* of that error, which remains */
static const double most_queued_share = 0.25;        /* on a rank, when the two directions take turns throughout */
static const double full_squared_contention = 0.125; /* from which its spread is whole */
static const double probe_noise = 0.05;              /* between the lowest levels of two ranks */

const char *dperf_error_source_name(dperf_error_source source)
{
    static const char *const names[DPERF_ERROR_COUNT] = {
        [DPERF_ERROR_SPREAD] = "spread",         [DPERF_ERROR_SAMPLING] = "sampling",
        [DPERF_ERROR_CORE_SPEED] = "core_speed", [DPERF_ERROR_NETWORK] = "network",
        [DPERF_ERROR_MEASURED] = "measured",     [DPERF_ERROR_JUMPS] = "jumps",
        [DPERF_ERROR_CLUSTERING] = "clustering", [DPERF_ERROR_EXTRAPOLATION] = "extrapolation",
        [DPERF_ERROR_CONTENTION] = "contention", [DPERF_ERROR_PRICING] = "pricing"};
    return names[source];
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
    return hypot(skipped > 0 ? sqrt(variance) / skipped : worst, DPERF_SAMPLING_BIAS);
}

/* On the worst rank. One that was never alone on its core learns the lowest level from others of its CPU model. */
static double recorded_contention(const dperf_trace *trace)
{
    dperf_map lowest_of_model = {0};
    double worst = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks; rank++) {
            const dperf_rank_info *const info = dperf_trace_rank(trace, rank);
            const uint64_t model = dperf_hash_string(info->cpu_model ? info->cpu_model : "");
            if (info->probe_alone > 0) {
                const uint32_t lowest = dperf_map_intern(&lowest_of_model, model, info->probe_alone);
                dperf_map_put(&lowest_of_model, model, info->probe_alone < lowest ? info->probe_alone : lowest);
                worst = fmax(worst, info->probe_mean / fmin(info->probe_alone, lowest * (1 + probe_noise)) - 1);
            }
        }
    }
    dperf_map_free(&lowest_of_model);
    return worst;
}

/* Errors of time are factors, so the interval reaches further up than down, and never to 0. */
static double reach(double seconds, double error)
{
    return seconds > 0 ? exp(z_90 * fmin(error / seconds, 3)) : 1;
}

dperf_interval dperf_estimate_interval(const dperf_trace *trace, const dperf_platform *platform,
                                       const dperf_scaling *scaling, const dperf_outcome *outcome)
{
    const double seconds = dperf_outcome_seconds(outcome);
    double of[FIGURES];
    for (figure which = 0; which < FIGURES; which++) {
        of[which] = dperf_platform_number(platform, figures[which].property, figures[which].usual);
    }
    const double spread = seconds * of[SPREAD];
    const double contention = recorded_contention(trace);
    /* A calibration sees the target's part of this spread, and not the recording's. */
    const double compute_spread =
        hypot(fmax(of[COMPUTE_SPREAD], figures[COMPUTE_SPREAD].usual),
              of[CONTENTION_SPREAD] * fmin(1, contention * contention / full_squared_contention));
    const dperf_run_info *const run = dperf_trace_run(trace);
    const double steps = (double)(outcome->simulated_steps + outcome->jumped_steps);
    const double queued =
        fmin(most_queued_share * seconds, outcome->queued_seconds * steps / fmax(1, (double)outcome->simulated_steps));
    const bool knows_slips = dperf_platform_property(platform, DPERF_SLIP_PROPERTY) != NULL;
    dperf_interval interval = {.contention = contention};
    double *const errors = interval.errors;
    errors[DPERF_ERROR_JUMPS] = outcome->jump_error;
    double most_compute = 0;
    /* Ranks run the same code on the same model, so their errors do not average out: the largest counts. */
    for (uint32_t rank = 0; rank < outcome->ranks.count; rank++) {
        const dperf_times *const times = &outcome->ranks.items[rank];
        const double skipped = dperf_trace_totals(trace, rank).skipped_ns * 1e-9 * scaling->cores[rank].slowdown;
        dperf_totals stretches[DPERF_MAX_SIGNATURES + 1];
        dperf_trace_stretch_totals(trace, rank, stretches);
        const double work = fmax(0, times->compute - times->measured -
                                        dperf_stretches_seconds(&scaling->cores[rank], stretches).off_core);
        most_compute = fmax(most_compute, times->compute);
        const double own[DPERF_ERROR_COUNT] = {
            [DPERF_ERROR_SPREAD] = hypot(spread, times->compute * compute_spread),
            [DPERF_ERROR_SAMPLING] = skipped * relative_sampling_error(&dperf_trace_rank(trace, rank)->block_table),
            [DPERF_ERROR_CORE_SPEED] = work * scaling->error,
            [DPERF_ERROR_CONTENTION] = work * of[CONTENTION_ERROR] * contention / (1 + contention),
            [DPERF_ERROR_NETWORK] = hypot(times->transfer * of[NETWORK_ERROR],
                                          queued * of[QUEUEING_ERROR] * (knows_slips ? probed_queueing_share : 1)),
            [DPERF_ERROR_PRICING] =
                DPERF_PRICING_ERROR * fmin(skipped, dperf_priced_work(dperf_trace_rank(trace, rank)).ns * 1e-9 *
                                                        scaling->cores[rank].slowdown),
            [DPERF_ERROR_MEASURED] = times->measured * of[MEASURED_ERROR],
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
        total = hypot(total, source == DPERF_ERROR_CONTENTION ? 0 : errors[source]);
    }
    static const dperf_error_source of_recording[] = {DPERF_ERROR_SAMPLING, DPERF_ERROR_CLUSTERING,
                                                      DPERF_ERROR_EXTRAPOLATION, DPERF_ERROR_PRICING,
                                                      DPERF_ERROR_CONTENTION};
    interval.shared_error = most_compute * compute_spread / sqrt(2); /* the other half is the real run's */
    for (size_t i = 0; i < DPERF_COUNT(of_recording); i++) {
        interval.shared_error = hypot(interval.shared_error, errors[of_recording[i]]);
    }
    interval.low = seconds / reach(seconds, hypot(total, errors[DPERF_ERROR_CONTENTION]));
    interval.high = seconds * reach(seconds, total);
    return interval;
}
