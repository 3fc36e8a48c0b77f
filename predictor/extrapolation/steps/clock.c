#include "predictor/extrapolation/steps/clock.h"

#include <math.h>

/* Between the steps that two runs share. Times differ this much on a machine that is busy during one of them. */
static const double SAME_BYTES = 1.1;
static const double SAME_TIME = 1.7;
static const double POWER_OF_A_SIZE = 0.7;   /* the least by which a size changes the time of a step */
static const double MOST_ROUNDED_PACE = 200; /* visits in a step */
static const double LEAST_TIMED_NS = 1e6;

/* Of as many visits to each site that grows as the shorter run makes. */
static dperf_load shared_load(const dperf_course *course, uint32_t rank, const dperf_map *shorter,
                              const dperf_map *longer)
{
    dperf_map visits = {0};
    dperf_load load = {0};
    for (uint32_t step = course->starts[rank]; step < course->starts[rank + 1]; step++) {
        const uint64_t site = dperf_event_at(course, step)->site;
        const uint32_t shared = dperf_count_of(shorter, site);
        if (dperf_count_of(longer, site) > shared && dperf_count_up(&visits, site) <= shared) {
            load.calls++;
            load.ns += course->steps.items[step].compute_ns;
            load.bytes += (double)dperf_event_bytes_sent(&dperf_event_at(course, step)->event);
        }
    }
    dperf_map_free(&visits);
    return load;
}

bool dperf_goes_on(const dperf_course *shorter, const dperf_course *longer, double value_ratio)
{
    const dperf_course *const courses[] = {shorter, longer};
    dperf_load loads[2] = {0};
    for (uint32_t rank = 0; rank < longer->ranks; rank++) {
        dperf_map counts[2] = {0};
        for (size_t i = 0; i < 2; i++) {
            dperf_count_sites(courses[i], courses[i]->starts[rank], courses[i]->starts[rank + 1], &counts[i]);
        }
        for (size_t i = 0; i < 2; i++) {
            const dperf_load load = shared_load(courses[i], rank, &counts[0], &counts[1]);
            loads[i].bytes += load.bytes;
            loads[i].ns += load.ns;
        }
        dperf_map_free(&counts[0]);
        dperf_map_free(&counts[1]);
    }
    const double most_time_ratio = fmax(SAME_TIME, pow(value_ratio, POWER_OF_A_SIZE));
    return longer->steps.count > shorter->steps.count &&
           fabs(log((loads[1].bytes + 1) / (loads[0].bytes + 1))) < log(SAME_BYTES) &&
           loads[1].ns < most_time_ratio * loads[0].ns + LEAST_TIMED_NS * longer->ranks;
}

void dperf_find_growing_sites(const dperf_ladder *ladder, dperf_map *sites)
{
    const dperf_course *const shorter = ladder->courses[ladder->count - 2];
    const dperf_course *const longer = ladder->courses[ladder->count - 1];
    dperf_map before = {0};
    dperf_map visits = {0};
    dperf_count_sites(shorter, 0, (uint32_t)shorter->steps.count, &before);
    for (uint32_t step = 0; step < longer->steps.count; step++) {
        const uint64_t site = dperf_event_at(longer, step)->site;
        if (dperf_count_up(&visits, site) == dperf_count_of(&before, site) + 1) {
            dperf_map_put(sites, site, 1);
        }
    }
    dperf_map_free(&before);
    dperf_map_free(&visits);
}

static bool is_whole(double number)
{
    return fabs(number - rint(number)) < 1e-6;
}

static double rounded(const dperf_step_clock *clock, double value)
{
    return clock->granule != 0 ? -floor(-value / clock->granule) * clock->granule : value;
}

/* Sets the pace, and returns how poor a clock the site is. Exact ones come first, and of those the one that ticks once
 * in a step. */
static double judge(dperf_step_clock *clock)
{
    double *const values = clock->values;
    for (size_t run = 0; run < clock->ladder->count; run++) {
        values[run] = rounded(clock, clock->ladder->values[run]);
    }
    const size_t last = clock->ladder->count - 1;
    double at[2];
    double rates[2];
    double slack = 0;
    for (size_t i = 0; i < 2; i++) {
        const size_t run = last + i > 1 ? last + i - 1 : last;
        const double ticks = clock->ticks[run] - clock->ticks[run - 1];
        at[i] = (values[run] + values[run - 1]) / 2;
        rates[i] = ticks / (values[run] - values[run - 1]);
        slack += 1 / ticks;
    }
    if (!(rates[1] > 0 && isfinite(rates[1]))) {
        return INFINITY;
    }
    clock->pace = dperf_trend_between(at, rates, slack);
    clock->is_exact = fabs(rates[0] / rates[1] - 1) < 1e-9 && is_whole(values[last]) && is_whole(rates[1]);
    return clock->is_exact ? -1 / rates[1] : fmin(fabs(log(rates[0] / rates[1])) + slack, 1e9 - rates[1]);
}

/* Some programs run whole batches of steps between two outputs. It takes three runs to tell that from chance. */
static double judge_with_rounding(dperf_step_clock *clock)
{
    static const double granules[] = {10, -10, 100, -100, 5, -5, 20, -20, 50, -50};
    const double plain = judge(clock);
    for (size_t i = 0;
         !clock->is_exact && clock->ladder->count > 2 && is_whole(clock->ladder->target) && i < DPERF_COUNT(granules);
         i++) {
        dperf_step_clock tried = *clock;
        tried.granule = granules[i];
        const double poorness = judge(&tried);
        if (tried.is_exact && tried.pace.level <= MOST_ROUNDED_PACE) {
            *clock = tried;
            return poorness / 2;
        }
    }
    return plain;
}

bool dperf_choose_clock(const dperf_ladder *ladder, uint32_t rank, const dperf_map *sites, dperf_step_clock *clock)
{
    dperf_map counts[DPERF_MOST_RECORDINGS] = {0};
    for (size_t run = 0; run < ladder->count; run++) {
        const dperf_course *const course = ladder->courses[run];
        dperf_count_sites(course, course->starts[rank], course->starts[rank + 1], &counts[run]);
    }
    double best = INFINITY;
    for (size_t slot = 0; slot < sites->capacity; slot++) {
        dperf_step_clock tried = {.ladder = ladder, .site = sites->slots[slot].key};
        for (size_t run = 0; sites->slots[slot].used && run < ladder->count; run++) {
            tried.ticks[run] = dperf_count_of(&counts[run], tried.site);
        }
        const double poorness = judge_with_rounding(&tried);
        if (poorness < best) {
            best = poorness;
            *clock = tried;
        }
    }
    for (size_t run = 0; run < ladder->count; run++) {
        dperf_map_free(&counts[run]);
    }
    return best < INFINITY;
}

static double interpolate(const double *from, const double *to, size_t count, double at)
{
    size_t upper = 1;
    while (upper + 1 < count && (from[upper] < at || from[upper] == from[upper - 1])) {
        upper++;
    }
    return to[upper] + (at - from[upper]) * (to[upper] - to[upper - 1]) / (from[upper] - from[upper - 1]);
}

double dperf_ticks_at(const dperf_step_clock *clock, double value)
{
    const dperf_ladder *const ladder = clock->ladder;
    const double longest = clock->values[ladder->count - 1];
    value = rounded(clock, value);
    return value <= longest
               ? interpolate(clock->values, clock->ticks, ladder->count, value)
               : clock->ticks[ladder->count - 1] + (value - longest) * dperf_trend_mean(&clock->pace, longest, value);
}

double dperf_value_at_ticks(const dperf_step_clock *clock, double ticks)
{
    return interpolate(clock->ticks, clock->values, clock->ladder->count, ticks);
}

double dperf_clock_error(const dperf_step_clock *clock)
{
    const dperf_ladder *const ladder = clock->ladder;
    const size_t last = ladder->count - 1;
    /* Each run ends somewhere within a step. */
    const double rounding = 0.4 / (clock->ticks[last] - clock->ticks[last - 1]);
    return clock->is_exact ? 0 : hypot(rounding, dperf_trend_error(&clock->pace, ladder->values[last], ladder->target));
}

double *dperf_ticks_of_cuts(const dperf_run_loop *loop, uint64_t site)
{
    double *const ticks = dperf_alloc(loop->turns + 1, sizeof *ticks);
    for (uint32_t turn = 0; turn < loop->turns; turn++) {
        const dperf_course_piece piece = dperf_turns(loop, turn, turn + 1);
        ticks[turn + 1] = ticks[turn];
        for (uint32_t step = piece.begin[loop->anchor.rank]; step < piece.end[loop->anchor.rank]; step++) {
            ticks[turn + 1] += dperf_event_at(loop->course, step)->site == site;
        }
    }
    return ticks;
}
