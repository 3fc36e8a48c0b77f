/* Outliers are the rare long steps, which keep their places. */
#include "common/trace/store/clustering/fit.h"
#include "common/trace/store/series.h"

#include <math.h>

/* Time in outliers that is worth more of them than the file's size would otherwise allow, as a share of the whole. */
#define WEIGHTY 0.03
#define VALUES_PER_OUTLIER 40.0

static int by_size(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static int by_index(const void *one, const void *other)
{
    const uint64_t a = ((const dperf_series_point *)one)->index;
    const uint64_t b = ((const dperf_series_point *)other)->index;
    return (a > b) - (a < b);
}

/* The median of a stretch's block, or of the one before while that block is not whole. */
static double usual_value(const dperf_fit *fit, size_t stretch)
{
    size_t count;
    dperf_samples_of(fit, stretch, &count);
    const dperf_series_point *const samples =
        dperf_samples_of(fit, stretch - (stretch && count < DPERF_BLOCK_SIZE), &count);
    double block[DPERF_BLOCK_SIZE] = {0};
    for (size_t i = 0; i < count; i++) {
        block[i] = samples[i].value;
    }
    qsort(block, count, sizeof *block, by_size);
    return block[(count - 1) / 2];
}

/* Outliers stand well clear of the `many` values that are largest. Frequent long steps must all stay in the pattern:
 * were a few picked out, each rank would pick others, and steps that ranks share would be paid many times. */
static double clear_of(const dperf_summary *summary, const double *sorted_rises, double many)
{
    const size_t place = (size_t)fmin(many + 1, (double)dperf_most_peaks(summary));
    return place <= summary->peaks.count ? 2 * sorted_rises[summary->peaks.count - place] : 0;
}

static double least_rise(const dperf_fit *fit)
{
    const dperf_summary *const summary = fit->summary;
    double *const rises = dperf_alloc(summary->peaks.count, sizeof *rises);
    for (size_t i = 0; i < summary->peaks.count; i++) {
        rises[i] = summary->peaks.items[i].excess;
    }
    qsort(rises, summary->peaks.count, sizeof *rises, by_size);
    const double count = (double)summary->count;
    const double generous = clear_of(summary, rises, count / VALUES_PER_OUTLIER);
    const double thrifty = clear_of(summary, rises, fmin(count / VALUES_PER_OUTLIER, 25 * sqrt(sqrt(count))));
    double between = 0;
    for (size_t i = 0; i < summary->peaks.count; i++) {
        between += rises[i] > generous && rises[i] <= thrifty ? rises[i] : 0;
    }
    free(rises);
    /* Nor is a step worth its bytes unless it adds a fair part of a round, or in a short series of the whole. */
    const double worthwhile = fmax(1, fit->whole * fmin(DPERF_NEGLIGIBLE / 10, 0.2 / count));
    return fmax(between > WEIGHTY * fit->whole ? generous : thrifty, worthwhile);
}

static double outlier_mass(const dperf_fit *fit)
{
    double mass = 0;
    DPERF_EACH (outlier, fit->outliers) {
        mass += outlier->value;
    }
    return mass;
}

void dperf_fit_outliers(dperf_fit *fit)
{
    const double threshold = least_rise(fit);
    DPERF_ARRAY(dperf_series_point *) sources = {0};
    DPERF_EACH (point, fit->points) {
        /* A peak that is usual among its neighbours starts a slow phase, which levels follow. */
        const double excess = point->rise > threshold ? point->value - usual_value(fit, point->index / fit->length) : 0;
        if (excess > threshold / 2) {
            DPERF_PUSH(fit->outliers, {.index = point->index, .value = excess});
            DPERF_PUSH(sources, point);
        }
    }
    if (outlier_mass(fit) <= DPERF_NEGLIGIBLE * fit->whole) {
        fit->outliers.count = 0;
    }
    for (size_t i = 0; i < fit->outliers.count; i++) {
        const dperf_series_point *const outlier = &fit->outliers.items[i];
        dperf_fitted_stretch *const stretch = &fit->stretches[outlier->index / fit->length];
        sources.items[i]->value -= outlier->value;
        stretch->sum = fmax(stretch->sum - outlier->value, 0);
    }
    if (fit->outliers.count) {
        qsort(fit->outliers.items, fit->outliers.count, sizeof *fit->outliers.items, by_index);
    }
    free(sources.items);
}

void dperf_encode_outliers(const dperf_fit *fit, dperf_bytes *encoded)
{
    dperf_put_unsigned(encoded, fit->outliers.count);
    if (!fit->outliers.count) {
        return;
    }
    /* With this root for the mean outlier, the steps between roots add up to little of the whole. */
    const double mass = outlier_mass(fit);
    const double usual_root = fmax(6, fmin(mass / (DPERF_NEGLIGIBLE * fit->whole), 1000));
    const double unit = fmax(1, floor(mass / (double)fit->outliers.count / (usual_root * usual_root)));
    dperf_put_unsigned(encoded, (uint64_t)unit);
    uint64_t earliest = 0;
    DPERF_EACH (outlier, fit->outliers) {
        dperf_put_unsigned(encoded, outlier->index - earliest);
        /* Rounded down, by more than a float may have been rounded up, so that outliers never exceed the total. */
        dperf_put_unsigned(encoded, (uint64_t)fmin(sqrt(outlier->value * (1 - 1e-6) / unit), DPERF_MAX_ROOT - 1));
        earliest = outlier->index + 1;
    }
}
