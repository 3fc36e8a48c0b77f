/* A prediction adds up, at each synchronisation, the time of the slowest rank. It depends on how much time lies how
 * far above each rank's usual level, and on whether ranks are slow at the same steps. The first is fitted to all that
 * the summary knows; the second comes from taking the pattern at the same steps on every rank. */
#include "trace/clustering.h"

#include "support/hash.h"
#include "trace/levels.h"
#include "trace/series.h"

#include <math.h>

/* Shares of the whole. */
#define NEGLIGIBLE 2e-4  /* noise or outliers below this are averaged away */
#define MINOR 1e-2       /* noise below this gets a short pattern */
#define FINEST_STEP 1e-2 /* of the values of a series that is the whole */
#define LEAST_OUTLIER 2e-5

enum {
    LONG_PATTERN_BLOCKS = 12,
    VALUES_PER_OUTLIER = 40,
    BANDS = 24
};

/* A value that the summary knows. */
typedef struct {
    uint64_t index;
    double value;   /* less its outlier */
    double weight;  /* how many values it stands for */
    double outlier; /* what is stored as one, or at first what might be */
    bool is_peak;
} point;

typedef struct {
    const dperf_summary *summary;
    double whole;
    uint64_t length; /* of a stretch */
    size_t stretch_count;
    DPERF_ARRAY(point) points; /* the samples, DPERF_BLOCK_SIZE for each stretch, then the other peaks */
    size_t sample_count;
    dperf_level_fit *stretches;
    DPERF_ARRAY(point) outliers;
    uint64_t outlier_unit;
    DPERF_ARRAY(double) pattern;
    uint32_t pattern_centre;
} fit;

static dperf_level_fit *stretch_of(const fit *work, uint64_t index)
{
    return &work->stretches[index / work->length];
}

/* Peaks stand for themselves, and the other samples of a stretch for the rest of it. */
static void weigh_points(fit *work)
{
    double *const peaks = dperf_alloc(2 * work->stretch_count, sizeof *peaks);
    double *const others = peaks + work->stretch_count;
    DPERF_EACH (known, work->points) {
        (known->is_peak ? peaks : others)[known->index / work->length]++;
    }
    DPERF_EACH (known, work->points) {
        const size_t i = known->index / work->length;
        known->weight = known->is_peak ? 1 : (work->stretches[i].count - peaks[i]) / others[i];
    }
    free(peaks);
}

static void gather_points(fit *work)
{
    const dperf_summary *const summary = work->summary;
    for (size_t i = 0; i < work->stretch_count; i++) {
        const dperf_stretch *const stretch = &summary->stretches.items[i];
        const bool last = i + 1 == work->stretch_count;
        work->stretches[i].count = (double)(last ? summary->count - i * work->length : work->length);
        work->stretches[i].sum = (double)(stretch->sum + (last ? summary->total - summary->total_at_block : 0));
        for (size_t j = 0; j < DPERF_BLOCK_SIZE && stretch->block_start + j < summary->count; j++) {
            DPERF_PUSH(work->points,
                       {stretch->block_start + j, summary->samples.items[i * DPERF_BLOCK_SIZE + j], 0, 0, false});
        }
    }
    work->sample_count = work->points.count;
    DPERF_EACH (peak, summary->peaks) {
        const size_t i = peak->index / work->length;
        const uint64_t offset = peak->index - summary->stretches.items[i].block_start;
        if (offset < DPERF_BLOCK_SIZE) {
            work->points.items[i * DPERF_BLOCK_SIZE + offset].is_peak = true;
        } else {
            DPERF_PUSH(work->points, {.index = peak->index, .value = peak->value, .is_peak = true});
        }
    }
    weigh_points(work);
}

static int by_size(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static int by_index(const void *one, const void *other)
{
    const uint64_t a = ((const point *)one)->index;
    const uint64_t b = ((const point *)other)->index;
    return (a > b) - (a < b);
}

/* The median of each stretch's block; a stretch whose block is still to come has that of the one before. */
static double *usual_values(const fit *work)
{
    double *const usual = dperf_alloc(work->stretch_count, sizeof *usual);
    for (size_t i = 0; i < work->stretch_count; i++) {
        double block[DPERF_BLOCK_SIZE];
        size_t count = 0;
        for (; count < DPERF_BLOCK_SIZE && i * DPERF_BLOCK_SIZE + count < work->sample_count; count++) {
            block[count] = work->points.items[i * DPERF_BLOCK_SIZE + count].value;
        }
        qsort(block, count, sizeof *block, by_size);
        usual[i] = count == DPERF_BLOCK_SIZE || !i ? block[(count - 1) / 2] : usual[i - 1];
    }
    return usual;
}

/* Outliers stand well clear of the many values that come next in size. Frequent long steps must all stay in the
 * pattern: were a few picked out, each rank would pick others, and steps that ranks share would be paid many times. */
static double outlier_threshold(fit *work, const double *usual)
{
    DPERF_ARRAY(double) excesses = {0};
    DPERF_EACH (known, work->points) {
        if (known->is_peak) {
            DPERF_PUSH(excesses, known->value - usual[known->index / work->length]);
        }
    }
    const size_t many = work->summary->count / VALUES_PER_OUTLIER + 1;
    const bool complete = excesses.count < dperf_most_peaks(work->summary);
    double common = 0;
    if (excesses.count && (many <= excesses.count || !complete)) {
        qsort(excesses.items, excesses.count, sizeof(double), by_size);
        common = excesses.items[excesses.count - (many < excesses.count * 3 / 4 ? many : excesses.count * 3 / 4 + 1)];
    }
    free(excesses.items);
    return fmax(fmax(2 * common, 1), LEAST_OUTLIER * work->whole * fmin(1, 1e4 / (double)work->summary->count));
}

/* Roots are rounded down, so that outliers never exceed the total. */
static uint64_t outlier_root(const fit *work, double excess)
{
    return (uint64_t)fmin(sqrt(excess * (1 - 1e-6) / (double)work->outlier_unit), DPERF_MAX_ROOT - 1);
}

static void take_outliers(fit *work)
{
    double *const usual = usual_values(work);
    const double threshold = outlier_threshold(work, usual);
    double mass = 0;
    double count = 0;
    DPERF_EACH (known, work->points) {
        const double excess = known->value - usual[known->index / work->length];
        if (known->is_peak && excess > threshold) {
            mass += known->outlier = excess;
            count++;
        }
    }
    /* The steps between roots then add up to little of the whole. */
    const double root = fmax(6, fmin(mass / (NEGLIGIBLE * work->whole), 1000));
    work->outlier_unit = (uint64_t)fmax(1, mass / fmax(count, 1) / (root * root));
    DPERF_EACH (known, work->points) {
        if (known->outlier > 0 && mass > NEGLIGIBLE * work->whole) {
            DPERF_PUSH(work->outliers, *known);
            known->value -= known->outlier;
            stretch_of(work, known->index)->sum -= known->outlier;
        }
    }
    if (work->outliers.count) {
        qsort(work->outliers.items, work->outliers.count, sizeof(point), by_index);
    }
    free(usual);
}

/* Of one value about its block's mean. */
static double variance_in_blocks(const fit *work)
{
    double squares = 0;
    for (size_t start = 0; start < work->sample_count; start += DPERF_BLOCK_SIZE) {
        const size_t end =
            start + DPERF_BLOCK_SIZE < work->sample_count ? start + DPERF_BLOCK_SIZE : work->sample_count;
        double mean = 0;
        for (size_t i = start; i < end; i++) {
            mean += work->points.items[i].value / (double)(end - start);
        }
        for (size_t i = start; i < end; i++) {
            squares += (work->points.items[i].value - mean) * (work->points.items[i].value - mean);
        }
    }
    return squares / (double)work->sample_count;
}

static double deviation(const fit *work, const point *known)
{
    const double level = stretch_of(work, known->index)->level;
    return level > 0 ? known->value / level - 1 : 0;
}

/* The time that lies in each band of distance from the level: below it, then above it. Bands double in width. */
typedef struct {
    double mass[2][BANDS];
} spread;

static double band_edge(int band)
{
    return band ? (double)(1 << band) / 64 : 0;
}

static double part_in_band(double distance, int band)
{
    return (band + 1 < BANDS && distance > band_edge(band + 1) ? band_edge(band + 1) : distance) - band_edge(band);
}

static void add_to_spread(spread *bands, double deviation_, double weight)
{
    for (int band = 0; band < BANDS && fabs(deviation_) > band_edge(band); band++) {
        bands->mass[deviation_ > 0][band] += weight * part_in_band(fabs(deviation_), band);
    }
}

/* Stretches the pattern's deviations until each band holds what it should. What belongs in a band that the pattern
 * barely reaches goes to the next one in. The order of the steps by length, and so what ranks share, is kept. */
static void match_spread(fit *work, spread wanted, double total)
{
    spread found = {0};
    DPERF_EACH (entry, work->pattern) {
        add_to_spread(&found, *entry, total / (double)work->pattern.count);
    }
    spread factors = {0};
    for (int side = 0; side < 2; side++) {
        for (int band = BANDS - 1; band >= 0; band--) {
            const bool barely = band && wanted.mass[side][band] > 2 * found.mass[side][band];
            const double kept = barely ? 2 * found.mass[side][band] : wanted.mass[side][band];
            if (barely) {
                wanted.mass[side][band - 1] += wanted.mass[side][band] - kept;
            }
            factors.mass[side][band] = found.mass[side][band] > 0 ? kept / found.mass[side][band] : 0;
        }
    }
    DPERF_EACH (entry, work->pattern) {
        double distance = 0;
        for (int band = 0; band < BANDS && fabs(*entry) > band_edge(band); band++) {
            distance += factors.mass[*entry > 0][band] * part_in_band(fabs(*entry), band);
        }
        *entry = fmax(copysign(distance, *entry), -1);
    }
}

/* Takes one block from each of `blocks` equal parts of the series, or else all of it. Returns whether it took some. */
static bool sample_pattern(fit *work, size_t blocks)
{
    const size_t available = work->sample_count / DPERF_BLOCK_SIZE;
    const bool all = available <= blocks;
    for (size_t i = 0; i < (all ? work->sample_count : blocks * DPERF_BLOCK_SIZE); i++) {
        const size_t part = i / DPERF_BLOCK_SIZE;
        const size_t first = part * available / blocks;
        const size_t block = all ? part : first + dperf_hash_mix(1, part) % ((part + 1) * available / blocks - first);
        DPERF_PUSH(work->pattern,
                   deviation(work, &work->points.items[block * DPERF_BLOCK_SIZE + i % DPERF_BLOCK_SIZE]));
    }
    return !all;
}

/* Leaves the pattern's roots. */
static void fit_pattern(fit *work, double total, double step)
{
    spread wanted = {0};
    double noise = 0;
    DPERF_EACH (known, work->points) {
        const double weight = known->weight * stretch_of(work, known->index)->level;
        add_to_spread(&wanted, deviation(work, known), weight);
        noise += weight * fabs(deviation(work, known));
    }
    if (noise <= NEGLIGIBLE * work->whole) {
        return;
    }
    const bool minor = noise < MINOR * work->whole;
    if (sample_pattern(work, minor ? 1 : LONG_PATTERN_BLOCKS + 2 * work->summary->doublings)) {
        match_spread(work, wanted, total);
    }
    /* Rounding must stay small beside the noise, however little that matters. */
    work->pattern_centre = (uint32_t)fmax(4, 2 / fmax(minor ? noise / total : fmin(step, noise / total), FINEST_STEP));
    DPERF_EACH (entry, work->pattern) {
        *entry = fmin(round(work->pattern_centre * sqrt(1 + *entry)), DPERF_MAX_ROOT - 1);
    }
}

static void encode_pattern(const fit *work, dperf_bytes *encoded)
{
    dperf_put_unsigned(encoded, work->pattern.count);
    if (work->pattern.count) {
        dperf_put_unsigned(encoded, work->pattern_centre);
    }
    DPERF_EACH (root, work->pattern) {
        dperf_put_signed(encoded, (int64_t)*root - work->pattern_centre);
    }
}

static void encode_outliers(const fit *work, dperf_bytes *encoded)
{
    dperf_put_unsigned(encoded, work->outliers.count);
    if (work->outliers.count) {
        dperf_put_unsigned(encoded, work->outlier_unit);
    }
    uint64_t earliest = 0;
    DPERF_EACH (outlier, work->outliers) {
        dperf_put_unsigned(encoded, outlier->index - earliest);
        dperf_put_unsigned(encoded, outlier_root(work, outlier->outlier));
        earliest = outlier->index + 1;
    }
}

static double absolute_error(const fit *work)
{
    double error = 0;
    DPERF_EACH (known, work->points) {
        const double root =
            work->pattern.count ? work->pattern.items[known->index % work->pattern.count] / work->pattern_centre : 1;
        error += known->weight * fabs(known->value - stretch_of(work, known->index)->level * root * root);
    }
    return error;
}

double dperf_cluster(const dperf_summary *summary, double whole, dperf_bytes *encoded)
{
    fit work = {.summary = summary,
                .whole = fmax(whole, 1),
                .length = dperf_stretch_length(summary),
                .stretch_count = summary->stretches.count,
                .stretches = dperf_alloc(summary->stretches.count, sizeof(dperf_level_fit))};
    gather_points(&work);
    take_outliers(&work);
    double total = 0;
    for (size_t i = 0; i < work.stretch_count; i++) {
        total += work.stretches[i].sum = fmax(work.stretches[i].sum, 0);
    }
    const double step = FINEST_STEP * sqrt(work.whole / fmax(total, 1));
    dperf_fit_levels(work.stretches, work.stretch_count, variance_in_blocks(&work), NEGLIGIBLE * work.whole);
    fit_pattern(&work, total, step);

    dperf_put_unsigned(encoded, summary->total);
    encode_pattern(&work, encoded);
    dperf_encode_levels(work.stretches, work.stretch_count, work.length, step / 2, encoded);
    encode_outliers(&work, encoded);
    const double error = absolute_error(&work);
    free(work.points.items);
    free(work.stretches);
    free(work.outliers.items);
    free(work.pattern.items);
    return error;
}
