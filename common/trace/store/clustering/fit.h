/* The stages of clustering one series: outliers are taken out, levels fitted to the rest, and a pattern to what is
 * left around the levels. */
#ifndef DPERF_COMMON_TRACE_STORE_CLUSTERING_FIT_H
#define DPERF_COMMON_TRACE_STORE_CLUSTERING_FIT_H

#include "common/base/bytes.h"
#include "common/trace/store/clustering/detail.h"
#include "common/trace/store/clustering/summary.h"

/* Noise or outliers that are less than this share of the whole are averaged away. */
#define DPERF_NEGLIGIBLE 2e-4
/* Values of a series that is the whole are rounded to this share of themselves. */
#define DPERF_FINEST_STEP 1.5e-2

/* A value that the summary knows. */
typedef struct {
    uint64_t index;
    double value;  /* less its outlier */
    double weight; /* how many values it stands for */
    double rise;   /* over the blocks before it; 0 unless it is a peak */
    bool is_peak;
} dperf_series_point;

/* The level may change once inside a stretch. */
typedef struct {
    double count;
    double sum; /* less its outliers */
    double levels[2];
    uint64_t change_at; /* offset of the first value that has the second level */
} dperf_fitted_stretch;

typedef struct {
    const dperf_summary *summary;
    dperf_detail detail;
    double whole;    /* times the slack */
    uint64_t length; /* of a stretch */
    size_t stretch_count;
    dperf_fitted_stretch *stretches;
    DPERF_ARRAY(dperf_series_point) points; /* the samples, DPERF_BLOCK_SIZE for each stretch, then the other peaks */
    size_t sample_count;
    double total; /* less the outliers */
    double step;  /* relative, to which this series may be rounded */

    DPERF_ARRAY(dperf_series_point) outliers; /* by index; the value is the part that was taken out */
    DPERF_ARRAY(double) pattern;              /* deviations from the level, as a share of it */
    double pattern_step;
} dperf_fit;

static inline double dperf_level_at(const dperf_fit *fit, uint64_t index)
{
    const dperf_fitted_stretch *const stretch = &fit->stretches[index / fit->length];
    return stretch->levels[index % fit->length >= stretch->change_at];
}

/* The samples of a stretch. The last may have fewer than a block, or none. */
static inline const dperf_series_point *dperf_samples_of(const dperf_fit *fit, size_t stretch, size_t *count)
{
    const size_t left = fit->sample_count - stretch * DPERF_BLOCK_SIZE;
    *count = left < DPERF_BLOCK_SIZE ? left : DPERF_BLOCK_SIZE;
    return fit->points.items + stretch * DPERF_BLOCK_SIZE;
}

void dperf_fit_outliers(dperf_fit *fit);
void dperf_fit_levels(dperf_fit *fit);
/* Returns the sum of all values' distances from their levels. */
double dperf_fit_pattern(dperf_fit *fit);

void dperf_encode_outliers(const dperf_fit *fit, dperf_bytes *encoded);
void dperf_encode_levels(const dperf_fit *fit, dperf_bytes *encoded);
/* Leaves the pattern rounded as it is stored. */
void dperf_encode_pattern(dperf_fit *fit, dperf_bytes *encoded);

#endif
