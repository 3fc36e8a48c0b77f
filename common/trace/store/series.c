#include "common/trace/store/series.h"

#include <math.h>

enum {
    MARK_SPACING = 256,
    COMPOSED_ROOT = 1 << 11 /* of the largest factor; fine enough that rounding adds no noise of its own */
};

static void decode_exact(dperf_series *series, dperf_input *input, dperf_arena *arena)
{
    dperf_require(input, series->count <= (uint64_t)(input->end - input->at));
    dperf_series_mark *const marks = dperf_arena_take(arena, input, series->count / MARK_SPACING + 1, sizeof *marks);
    series->marks = marks;
    series->values = *input;
    for (uint64_t taken = 1; taken <= series->count && !input->failed; taken++) {
        dperf_require(input, !__builtin_add_overflow(series->total, dperf_get_unsigned(input), &series->total));
        if (taken % MARK_SPACING == 0) {
            marks[taken / MARK_SPACING] = (dperf_series_mark){(uint64_t)(input->at - series->values.at), series->total};
        }
    }
}

/* A root is stored as its distance from `centre`. */
static uint32_t get_root(dperf_input *input, uint32_t centre)
{
    const int64_t distance = dperf_get_signed(input);
    return dperf_require(input, distance >= -(int64_t)centre && distance < DPERF_MAX_ROOT - (int64_t)centre)
               ? (uint32_t)(centre + distance)
               : 0;
}

static void decode_pattern(dperf_series *series, double gain, dperf_input *input, dperf_arena *arena)
{
    static const double flat[] = {0, 1};
    series->period = dperf_get_count(input);
    if (!series->period) {
        series->period = 1;
        series->pattern_sums = flat;
        return;
    }
    const uint32_t centre = dperf_get_index(input, DPERF_MAX_ROOT);
    double *const sums = dperf_arena_take(arena, input, series->period + UINT64_C(1), sizeof *sums);
    for (uint32_t i = 0; i < series->period && !input->failed; i++) {
        const double root = get_root(input, centre);
        sums[i + 1] = sums[i] + fmax(0, root * root + (gain - 1) * (root * root - (double)centre * centre));
    }
    series->pattern_sums = sums;
}

static double pattern_sum(const dperf_series *series, uint64_t cycles, uint64_t phase)
{
    return (double)(int64_t)cycles * series->pattern_sums[series->period] + series->pattern_sums[phase];
}

/* Returns the weight of the whole series. */
static double decode_levels(dperf_series *series, dperf_input *input, dperf_arena *arena)
{
    const uint32_t changes = dperf_get_count(input);
    const uint64_t unit = changes ? dperf_get_unsigned(input) : 1;
    dperf_level *const levels = dperf_arena_take(arena, input, changes + UINT64_C(1), sizeof *levels);
    dperf_level next = {0};
    for (uint32_t i = 0, root = 0; i <= changes && dperf_require(input, unit > 0); i++) {
        const uint64_t units = i < changes ? dperf_get_unsigned(input) : 0;
        dperf_require(input, units <= (series->count - next.end) / unit);
        root = changes ? get_root(input, root) : 1;
        next.end = i < changes ? next.end + units * unit : series->count;
        next.level = (double)root * root;
        levels[i] = next;
        const double pattern = pattern_sum(series, next.end / series->period, next.end % series->period);
        next.weight_before += next.level * (pattern - next.pattern_before);
        next.pattern_before = pattern;
    }
    series->levels = levels;
    return next.weight_before;
}

static void decode_outliers(dperf_series *series, dperf_input *input, dperf_arena *arena)
{
    series->outlier_count = dperf_get_count(input);
    const uint64_t unit = series->outlier_count ? dperf_get_unsigned(input) : 0;
    dperf_outlier *const outliers = dperf_arena_take(arena, input, series->outlier_count, sizeof *outliers);
    series->ordinary_total = series->total;
    for (uint64_t i = 0, earliest = 0; i < series->outlier_count && !input->failed; i++) {
        const uint64_t gap = dperf_get_unsigned(input);
        const uint64_t root = dperf_get_index(input, DPERF_MAX_ROOT);
        if (dperf_require(input,
                          gap < series->count - earliest && unit && root * root <= series->ordinary_total / unit)) {
            series->ordinary_total -= root * root * unit;
            outliers[i] = (dperf_outlier){earliest + gap, series->total - series->ordinary_total};
            earliest += gap + 1;
        }
    }
    series->outliers = outliers;
}

bool dperf_series_decode(dperf_series *series, uint64_t count, double gain, dperf_input *input, dperf_arena *arena)
{
    *series = (dperf_series){.count = count};
    if (count == 1 || dperf_get_index(input, DPERF_SERIES_FORMS) == DPERF_SERIES_EXACT) {
        decode_exact(series, input, arena);
        return !input->failed;
    }
    series->total = dperf_get_unsigned(input);
    decode_pattern(series, gain, input, arena);
    const double weight = decode_levels(series, input, arena);
    decode_outliers(series, input, arena);
    series->scale = weight > 0 ? (double)series->ordinary_total / weight : 0;
    return dperf_require(input, series->total <= INT64_MAX / 2);
}

static int64_t root_of(double value, double largest)
{
    return largest > 0 ? llround(COMPOSED_ROOT * sqrt(value / largest)) : COMPOSED_ROOT;
}

void dperf_series_compose(double mean, const float *pattern, uint32_t period, const dperf_series_level *levels,
                          uint32_t level_count, dperf_bytes *encoded)
{
    double weight = 0;
    double highest = 0;
    for (uint32_t i = 0; i < level_count; i++) {
        weight += levels[i].factor * (double)(levels[i].end - (i ? levels[i - 1].end : 0));
        highest = fmax(highest, levels[i].factor);
    }
    dperf_put_unsigned(encoded, DPERF_SERIES_CLUSTERED);
    dperf_put_unsigned(encoded, (uint64_t)llround(mean * weight));
    double sum = 0;
    double largest = 0;
    for (uint32_t i = 0; i < period; i++) {
        sum += pattern[i];
        largest = fmax(largest, pattern[i]);
    }
    dperf_put_unsigned(encoded, period);
    const int64_t centre = period ? root_of(sum / period, largest) : 0;
    if (period) {
        dperf_put_unsigned(encoded, (uint64_t)centre);
    }
    for (uint32_t i = 0; i < period; i++) {
        dperf_put_signed(encoded, root_of(pattern[i], largest) - centre);
    }
    dperf_put_unsigned(encoded, level_count - 1);
    if (level_count > 1) {
        dperf_put_unsigned(encoded, 1); /* the unit of their lengths */
    }
    for (uint32_t i = 0; level_count > 1 && i < level_count; i++) {
        if (i + 1 < level_count) {
            dperf_put_unsigned(encoded, levels[i].end - (i ? levels[i - 1].end : 0));
        }
        dperf_put_signed(encoded,
                         root_of(levels[i].factor, highest) - (i ? root_of(levels[i - 1].factor, highest) : 0));
    }
    dperf_put_unsigned(encoded, 0); /* outliers */
}

static uint64_t exact_sum_before(const dperf_series *series, dperf_series_position *position, uint64_t end)
{
    uint64_t index = position->index;
    uint64_t sum = position->sum;
    if (end - index > MARK_SPACING) {
        index = end - end % MARK_SPACING;
        sum = series->marks[end / MARK_SPACING].sum;
        position->offset = series->marks[end / MARK_SPACING].offset;
    }
    dperf_input values = series->values;
    for (values.at += position->offset; index < end; index++) {
        sum += dperf_get_unsigned(&values);
    }
    position->offset = (uint64_t)(values.at - series->values.at);
    return sum;
}

/* Values are differences of this rounded running sum, so that they add up to the same in whatever strides they are
 * taken. It never falls, since each operation in it rounds monotonically. */
static uint64_t clustered_sum_before(const dperf_series *series, dperf_series_position *position, uint64_t end)
{
    if (end == series->count) {
        return series->total;
    }
    uint64_t phase = position->phase + (end - position->index);
    if (phase >= series->period) {
        const bool next_cycle = phase < 2 * (uint64_t)series->period;
        position->cycles += next_cycle ? 1 : phase / series->period;
        phase = next_cycle ? phase - series->period : phase % series->period;
    }
    position->phase = (uint32_t)phase;
    while (series->levels[position->level].end < end) {
        position->level++;
    }
    while (position->outlier < series->outlier_count && series->outliers[position->outlier].index < end) {
        position->outlier++;
    }
    const dperf_level *const level = &series->levels[position->level];
    const double weight =
        level->weight_before + level->level * (pattern_sum(series, position->cycles, phase) - level->pattern_before);
    const double rounded = weight * series->scale + 0.5;
    const uint64_t ordinary =
        rounded < (double)(int64_t)series->ordinary_total ? (uint64_t)(int64_t)rounded : series->ordinary_total;
    return ordinary + (position->outlier ? series->outliers[position->outlier - 1].sum : 0);
}

uint64_t dperf_series_take(const dperf_series *series, dperf_series_position *position, uint64_t count)
{
    const uint64_t before = position->sum;
    const uint64_t end = position->index + count;
    position->sum =
        series->marks ? exact_sum_before(series, position, end) : clustered_sum_before(series, position, end);
    position->index = end;
    return position->sum - before;
}
