#include "predictor/extrapolation/formulas/clues.h"

enum {
    MOST_VALUES = 8,
    MOST_TOTALS = 4,
    LEAST_TOTAL = 16,
    WIDEST_HALO = 2
};

void dperf_numbers_add(dperf_numbers *numbers, int64_t number)
{
    DPERF_EACH (known, *numbers) {
        if (*known == number) {
            return;
        }
    }
    DPERF_PUSH(*numbers, number);
}

int64_t dperf_gcd(int64_t a, int64_t b)
{
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

static bool are_of_one_rank(const dperf_example *one, const dperf_example *other)
{
    return one->run == other->run && one->situation.of[DPERF_VAR_RANK] == other->situation.of[DPERF_VAR_RANK];
}

/* Of the rounds that have the value of `like`. The first and last often have it out of turn. */
static void add_rhythm(const dperf_example *examples, size_t count, uint32_t level, const dperf_example *like,
                       bool on_its_rank, dperf_rhythms *rhythms)
{
    int64_t first = -1;
    int64_t period = 0;
    for (const dperf_example *example = examples; example < examples + count && period != 1; example++) {
        const int64_t index = example->situation.of[DPERF_VAR_INDEX + level];
        if (example->value == like->value && index > 0 && index < example->situation.of[DPERF_VAR_ROUNDS + level] - 1 &&
            (!on_its_rank || are_of_one_rank(example, like))) {
            first = first < 0 ? index : first;
            period = dperf_gcd(period, index - first);
        }
    }
    if (period > 1) {
        DPERF_PUSH(*rhythms, {period, first % period});
    }
}

void dperf_find_rhythms(const dperf_example *examples, size_t count, uint32_t level, dperf_rhythms *rhythms)
{
    dperf_numbers seen = {0};
    for (size_t i = count; i-- > 0 && seen.count < MOST_VALUES;) {
        const size_t before = seen.count;
        dperf_numbers_add(&seen, examples[i].value);
        if (seen.count > before) {
            add_rhythm(examples, count, level, &examples[i], false, rhythms);
            add_rhythm(examples, count, level, &examples[i], true, rhythms);
        }
    }
    free(seen.items);
}

int64_t dperf_first_stretch(const dperf_example *examples, size_t count, uint32_t level)
{
    int64_t stretch = 0;
    for (const dperf_example *example = examples; example < examples + count; example++) {
        const int64_t index = example->situation.of[DPERF_VAR_INDEX + level];
        if (are_of_one_rank(example, examples) && example->value != examples->value && (!stretch || index < stretch)) {
            stretch = index;
        }
    }
    return stretch;
}

void dperf_find_totals(const dperf_example *examples, size_t count, const dperf_expression *parts,
                       dperf_numbers *totals)
{
    struct {
        int64_t least;
        int64_t parts;
    } runs[DPERF_MOST_RECORDINGS] = {0};
    int64_t item = 0;
    for (const dperf_example *example = examples; example < examples + count; example++) {
        __typeof__(&runs[0]) const run = &runs[example->run];
        item = dperf_gcd(item, example->value - examples->value);
        run->least = run->parts && run->least < example->value ? run->least : example->value;
        run->parts = dperf_expression_value(parts, &example->situation);
    }
    for (int64_t halo = 0; item > 0 && halo <= WIDEST_HALO; halo += 2) {
        int64_t from = LEAST_TOTAL;
        int64_t to = INT64_MAX;
        for (size_t i = 0; i < DPERF_COUNT(runs); i++) {
            const int64_t each = runs[i].least / item - halo;
            if (runs[i].parts > 0 && each < INT32_MAX) {
                from = each * runs[i].parts > from ? each * runs[i].parts : from;
                to = (each + 1) * runs[i].parts < to ? (each + 1) * runs[i].parts : to;
            }
        }
        for (int64_t total = from; to < INT64_MAX && total < to && total < from + MOST_TOTALS; total++) {
            dperf_numbers_add(totals, total);
        }
    }
}
