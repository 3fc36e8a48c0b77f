/* A prediction adds up, at each synchronisation, the time of the slowest rank. It depends on how much time lies how
 * far above each rank's usual level, and on whether ranks are slow at the same steps. The first is fitted to all that
 * the summary knows; the second comes from taking the pattern at the same steps on every rank. */
#include "common/trace/store/clustering/clustering.h"

#include "common/trace/store/clustering/fit.h"

#include <math.h>

static void gather_samples(dperf_fit *fit)
{
    const dperf_summary *const summary = fit->summary;
    for (size_t i = 0; i < fit->stretch_count; i++) {
        const dperf_series_stretch *const stretch = &summary->stretches.items[i];
        const bool last = i + 1 == fit->stretch_count;
        fit->stretches[i].count = (double)(last ? summary->count - i * fit->length : fit->length);
        fit->stretches[i].sum = (double)(stretch->sum + (last ? summary->total - summary->total_at_block : 0));
        const float *const block = summary->samples.items + i * DPERF_BLOCK_SIZE;
        for (size_t j = 0; j < DPERF_BLOCK_SIZE && stretch->block_start + j < summary->count; j++) {
            DPERF_PUSH(fit->points, {.index = stretch->block_start + j, .value = block[j]});
        }
    }
    fit->sample_count = fit->points.count;
}

static void gather_peaks(dperf_fit *fit)
{
    DPERF_EACH (peak, fit->summary->peaks) {
        const dperf_series_point point = {
            .index = peak->index, .value = peak->value, .rise = peak->excess, .is_peak = true};
        const size_t stretch = peak->index / fit->length;
        const uint64_t offset = peak->index - fit->summary->stretches.items[stretch].block_start;
        if (offset < DPERF_BLOCK_SIZE) {
            fit->points.items[stretch * DPERF_BLOCK_SIZE + offset] = point;
        } else {
            DPERF_PUSH(fit->points, point);
        }
    }
}

/* Peaks stand for themselves, and the other samples of a stretch for the rest of it. */
static void weigh_points(dperf_fit *fit)
{
    double *const peaks = dperf_alloc(2 * fit->stretch_count, sizeof *peaks);
    double *const others = peaks + fit->stretch_count;
    DPERF_EACH (point, fit->points) {
        (point->is_peak ? peaks : others)[point->index / fit->length]++;
    }
    DPERF_EACH (point, fit->points) {
        const size_t i = point->index / fit->length;
        point->weight = point->is_peak ? 1 : (fit->stretches[i].count - peaks[i]) / others[i];
    }
    free(peaks);
}

static double absolute_error(const dperf_fit *fit)
{
    double error = 0;
    DPERF_EACH (point, fit->points) {
        const double deviation = fit->pattern.count ? fit->pattern.items[point->index % fit->pattern.count] : 0;
        error += point->weight * fabs(point->value - dperf_level_at(fit, point->index) * (1 + deviation));
    }
    return error;
}

dperf_cluster_report dperf_cluster(const dperf_summary *summary, double whole, dperf_detail detail,
                                   dperf_bytes *encoded)
{
    dperf_fit fit = {.summary = summary,
                     .detail = detail,
                     .whole = fmax(whole, 1) * detail.slack,
                     .length = dperf_stretch_length(summary),
                     .stretch_count = summary->stretches.count,
                     .stretches = dperf_alloc(summary->stretches.count, sizeof(dperf_fitted_stretch))};
    gather_samples(&fit);
    gather_peaks(&fit);
    weigh_points(&fit);
    dperf_fit_outliers(&fit);
    for (size_t i = 0; i < fit.stretch_count; i++) {
        fit.total += fit.stretches[i].sum;
    }
    /* The rounding errors of many series add up like noise. */
    fit.step = DPERF_FINEST_STEP * sqrt(fit.whole / fmax(fit.total, 1));
    dperf_fit_levels(&fit);
    dperf_cluster_report report = {.noise = dperf_fit_pattern(&fit)};

    dperf_put_unsigned(encoded, summary->total);
    dperf_encode_pattern(&fit, encoded);
    dperf_encode_levels(&fit, encoded);
    dperf_encode_outliers(&fit, encoded);
    report.error = absolute_error(&fit);
    free(fit.points.items);
    free(fit.stretches);
    free(fit.outliers.items);
    free(fit.pattern.items);
    return report;
}
