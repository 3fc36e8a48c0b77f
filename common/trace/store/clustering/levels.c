/* Levels are a step function that follows drift and phases, but not noise. */
#include "common/trace/store/clustering/fit.h"
#include "common/trace/store/series.h"

#include <math.h>

/* In variances. It is far above chance: slight changes are better left in the pattern, where they stay with the noise
 * that came with them, than made levels that each rank would place differently. */
#define SIGNIFICANT 100.0
#define SIGNIFICANT_DRIFT 2.0

/* A level may change at each twelfth of a stretch. */
enum {
    UNITS_PER_STRETCH = 12
};

/* Stretches with one level. */
typedef struct {
    size_t stretches;
    double count;
    double sum;
} run;

/* Of one value about its block's mean. */
static double variance_in_blocks(const dperf_fit *fit)
{
    double squares = 0;
    for (size_t stretch = 0; stretch < fit->stretch_count; stretch++) {
        size_t count;
        const dperf_series_point *const samples = dperf_samples_of(fit, stretch, &count);
        double mean = 0;
        for (size_t i = 0; i < count; i++) {
            mean += samples[i].value / (double)count;
        }
        for (size_t i = 0; i < count; i++) {
            squares += (samples[i].value - mean) * (samples[i].value - mean);
        }
    }
    return squares / (double)fit->sample_count;
}

/* The same, judged by neighbouring stretches: values with a short period vary much, yet their sums do not. */
static double variance_between_stretches(const dperf_fit *fit)
{
    double squares = 0;
    for (const dperf_fitted_stretch *at = fit->stretches + 1; at < fit->stretches + fit->stretch_count; at++) {
        const double difference = at->sum / at->count - at[-1].sum / at[-1].count;
        squares += difference * difference * at->count / 2;
    }
    return squares / (double)fit->stretch_count;
}

/* Below 1 when the difference between two runs may be chance, or moves too little time to matter. */
static double join_cost(const run *left, const run *right, double significant, double negligible)
{
    const double difference = fabs(left->sum / left->count - right->sum / right->count);
    const double moved = difference * left->count * right->count / (left->count + right->count);
    const double surprise = moved * difference / significant;
    return surprise < moved / negligible ? surprise : moved / negligible;
}

/* A run is kept at the index of its first stretch. */
static void join_runs(const dperf_fit *fit, run *runs)
{
    const double variance = fmax(fmin(variance_in_blocks(fit), 2 * variance_between_stretches(fit)), 1e-9);
    const double significant = variance * (fit->detail.drifting ? SIGNIFICANT_DRIFT : SIGNIFICANT);
    for (;;) {
        run *cheapest = NULL;
        double least = 1;
        for (run *left = runs, *right; (right = left + left->stretches) < runs + fit->stretch_count; left = right) {
            const double cost = join_cost(left, right, significant, DPERF_NEGLIGIBLE / 4 * fit->whole);
            if (cost < least) {
                least = cost;
                cheapest = left;
            }
        }
        if (!cheapest) {
            return;
        }
        const run right = cheapest[cheapest->stretches];
        *cheapest =
            (run){cheapest->stretches + right.stretches, cheapest->count + right.count, cheapest->sum + right.sum};
    }
}

static double squared_error(const dperf_fit *fit, size_t stretch)
{
    size_t count;
    const dperf_series_point *const samples = dperf_samples_of(fit, stretch, &count);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double error = samples[i].value - dperf_level_at(fit, samples[i].index);
        squares += error * error;
    }
    return squares;
}

/* A stretch whose mean lies between its neighbours' may hold the edge of a phase, and then its sum tells where. */
static void sharpen_edge(dperf_fit *fit, size_t index)
{
    dperf_fitted_stretch *const stretch = &fit->stretches[index];
    const dperf_fitted_stretch blurred = *stretch;
    const double before = stretch[-1].levels[1];
    const double after = stretch[1].levels[0];
    const double early_share = before != after ? (stretch->sum / stretch->count - after) / (before - after) : 0;
    if (early_share > 0 && early_share < 1) {
        const double blurred_error = squared_error(fit, index);
        stretch->levels[0] = before;
        stretch->levels[1] = after;
        stretch->change_at =
            (uint64_t)round(early_share * (double)UNITS_PER_STRETCH) * (fit->length / UNITS_PER_STRETCH);
        if (squared_error(fit, index) >= blurred_error / 2) {
            *stretch = blurred;
        }
    }
}

void dperf_fit_levels(dperf_fit *fit)
{
    run *const runs = dperf_alloc(fit->stretch_count, sizeof *runs);
    for (size_t i = 0; i < fit->stretch_count; i++) {
        runs[i] = (run){1, fit->stretches[i].count, fit->stretches[i].sum};
    }
    join_runs(fit, runs);
    for (size_t first = 0; first < fit->stretch_count; first += runs[first].stretches) {
        for (size_t i = first; i < first + runs[first].stretches; i++) {
            fit->stretches[i].levels[0] = fit->stretches[i].levels[1] = runs[first].sum / runs[first].count;
        }
    }
    free(runs);
    for (size_t i = 1; i + 1 < fit->stretch_count; i++) {
        sharpen_edge(fit, i);
    }
}

/* The first unit from `start` on whose level is another, or 0 when there is none. */
static uint64_t next_change(const dperf_fit *fit, uint64_t start, uint64_t unit)
{
    for (uint64_t end = start + 1; end * unit < fit->summary->count; end++) {
        if (dperf_level_at(fit, end * unit) != dperf_level_at(fit, start * unit)) {
            return end;
        }
    }
    return 0;
}

void dperf_encode_levels(const dperf_fit *fit, dperf_bytes *encoded)
{
    const uint64_t unit = fit->length / UNITS_PER_STRETCH;
    uint64_t changes = 0;
    for (uint64_t at = 0; (at = next_change(fit, at, unit));) {
        changes++;
    }
    dperf_put_unsigned(encoded, changes);
    if (!changes) {
        return;
    }
    dperf_put_unsigned(encoded, unit);
    const double mean = fit->total / (double)fit->summary->count;
    int64_t previous = 0;
    for (uint64_t i = 0, start = 0; i <= changes; i++) {
        /* Twice as finely as single values, since an error in a level lasts. */
        const double root = fmax(8, 4 / fit->step) * sqrt(dperf_level_at(fit, start * unit) / mean);
        const int64_t rounded = (int64_t)fmin(round(root), DPERF_MAX_ROOT - 1);
        const uint64_t end = next_change(fit, start, unit);
        if (end) {
            dperf_put_unsigned(encoded, end - start);
        }
        dperf_put_signed(encoded, rounded - previous);
        previous = rounded;
        start = end;
    }
}
