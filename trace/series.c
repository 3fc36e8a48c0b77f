#include "trace/series.h"

enum {
    MARK_SPACING = 16
};

bool dperf_series_decode(dperf_series *series, uint64_t count, dperf_input *input, dperf_arena *arena)
{
    dperf_require(input, count <= (uint64_t)(input->end - input->at));
    dperf_series_mark *const marks = dperf_arena_take(arena, input, count / MARK_SPACING + 1, sizeof *marks);
    *series = (dperf_series){.values = *input, .marks = marks};
    for (uint64_t i = 0; i < count && !input->failed; i++) {
        if (i % MARK_SPACING == 0) {
            marks[i / MARK_SPACING] = (dperf_series_mark){(uint64_t)(input->at - series->values.at), series->total};
        }
        series->total += dperf_get_unsigned(input);
    }
    return !input->failed;
}

static uint64_t sum_before(const dperf_series *series, uint64_t end)
{
    const uint64_t mark = end ? (end - 1) / MARK_SPACING : 0;
    dperf_input values = series->values;
    values.at += series->marks[mark].offset;
    uint64_t sum = series->marks[mark].sum;
    for (uint64_t i = mark * MARK_SPACING; i < end; i++) {
        sum += dperf_get_unsigned(&values);
    }
    return sum;
}

uint64_t dperf_series_sum(const dperf_series *series, uint64_t from, uint64_t to)
{
    return sum_before(series, to) - sum_before(series, from);
}
