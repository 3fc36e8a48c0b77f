/* The pattern is a sample of the noise around the levels, in blocks of consecutive steps. */
#include "common/trace/store/clustering/fit.h"
#include "common/trace/store/series.h"

#include <math.h>

/* Noise that is less than this share of the whole gets a pattern of one block. */
#define MINOR 2e-2
/* Standard deviations by which the hits in a band may fall short by chance. */
#define CHANCE 6
#define GOLDEN_SECTION 0.6180339887

enum {
    LONG_PATTERN_BLOCKS = 12,
    BANDS = 24
};

/* What lies in each band of distance from the level: below it, then above it. Bands double in width. */
typedef struct {
    double mass[2][BANDS];
    double hits[2][BANDS];
} spread;

static double band_edge(int band)
{
    return band ? (double)(1 << band) / 64 : 0;
}

static double part_in_band(double distance, int band)
{
    return (band + 1 < BANDS && distance > band_edge(band + 1) ? band_edge(band + 1) : distance) - band_edge(band);
}

static void add_to_spread(spread *bands, double deviation, double weight)
{
    for (int band = 0; band < BANDS && fabs(deviation) > band_edge(band); band++) {
        bands->mass[deviation > 0][band] += weight * part_in_band(fabs(deviation), band);
        bands->hits[deviation > 0][band]++;
    }
}

static double deviation_of(const dperf_fit *fit, const dperf_series_point *point)
{
    const double level = dperf_level_at(fit, point->index);
    return level > 0 ? point->value / level - 1 : 0;
}

/* Stretches the pattern's deviations until each band holds what it should, which keeps the order of the steps by
 * length, and so what ranks share. A band grows only as far as chance can explain: a greater lack is something that
 * the sample missed altogether, which other ranks may have shared. */
static void match_spread(dperf_fit *fit, spread wanted)
{
    spread found = {0};
    DPERF_EACH (entry, fit->pattern) {
        add_to_spread(&found, *entry, fit->total / (double)fit->pattern.count);
    }
    double factors[2][BANDS] = {0};
    for (int side = 0; side < 2; side++) {
        double lacking = 0;
        for (int band = BANDS - 1; band >= 0; band--) {
            lacking += wanted.mass[side][band];
            if (found.mass[side][band] > 0) {
                factors[side][band] = fmin(lacking / found.mass[side][band], 1 + CHANCE / sqrt(found.hits[side][band]));
                lacking = fmax(lacking - factors[side][band] * found.mass[side][band], 0);
            }
        }
    }
    DPERF_EACH (entry, fit->pattern) {
        double distance = 0;
        for (int band = 0; band < BANDS && fabs(*entry) > band_edge(band); band++) {
            distance += factors[*entry > 0][band] * part_in_band(fabs(*entry), band);
        }
        *entry = fmax(copysign(distance, *entry), -1);
    }
}

/* Each block comes from one of the cycles of the pattern, spread evenly over the series, and keeps its place in the
 * cycle: where the summary holds every value, it is then replayed once at its true steps. */
static void sample_blocks(dperf_fit *fit, size_t blocks)
{
    const size_t available = fit->sample_count / DPERF_BLOCK_SIZE;
    for (size_t part = 0; part < blocks; part++) {
        const size_t cycles = (available - part + blocks - 1) / blocks;
        const size_t block = part + blocks * (size_t)(fmod(0.5 + (double)part * GOLDEN_SECTION, 1) * (double)cycles);
        for (size_t i = 0; i < DPERF_BLOCK_SIZE; i++) {
            DPERF_PUSH(fit->pattern, deviation_of(fit, &fit->points.items[block * DPERF_BLOCK_SIZE + i]));
        }
    }
}

double dperf_fit_pattern(dperf_fit *fit)
{
    spread wanted = {0};
    double noise = 0;
    DPERF_EACH (point, fit->points) {
        const double weight = point->weight * dperf_level_at(fit, point->index);
        const double deviation = deviation_of(fit, point);
        add_to_spread(&wanted, deviation, weight);
        noise += weight * fabs(deviation);
    }
    if (noise <= DPERF_NEGLIGIBLE * fit->whole) {
        return noise;
    }
    const bool minor = noise * sqrt(fit->detail.length) * fit->detail.slack < MINOR * fit->whole;
    const size_t blocks =
        minor ? 1 : (size_t)((LONG_PATTERN_BLOCKS + 3 * fit->summary->doublings) * fit->detail.length);
    if (fit->sample_count / DPERF_BLOCK_SIZE > blocks) {
        sample_blocks(fit, blocks);
        if (!fit->detail.drifting) {
            match_spread(fit, wanted);
        }
    } else {
        for (size_t i = 0; i < fit->sample_count; i++) {
            DPERF_PUSH(fit->pattern, deviation_of(fit, &fit->points.items[i]));
        }
    }
    /* Rounding must stay small beside the noise, however little that matters. */
    const double relative_noise = noise / fit->total;
    fit->pattern_step = fmax(minor ? relative_noise : fmin(fit->step, relative_noise), DPERF_FINEST_STEP);
    return noise;
}

void dperf_encode_pattern(dperf_fit *fit, dperf_bytes *encoded)
{
    dperf_put_unsigned(encoded, fit->pattern.count);
    if (!fit->pattern.count) {
        return;
    }
    const double centre = fmax(4, floor(2 / fit->pattern_step));
    dperf_put_unsigned(encoded, (uint64_t)centre);
    DPERF_EACH (entry, fit->pattern) {
        const double root = fmin(round(centre * sqrt(1 + *entry)), DPERF_MAX_ROOT - 1);
        dperf_put_signed(encoded, (int64_t)(root - centre));
        *entry = root * root / (centre * centre) - 1;
    }
}
