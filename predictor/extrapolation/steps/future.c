#include "predictor/extrapolation/steps/future.h"

#include <math.h>

enum {
    MOST_ENDING_TURNS = 8,
    LEAST_COMMON_TURNS = 16, /* of a kind that is counted by its rate, not by its spacing */
    PARTS_OF_POINT = 3       /* whose median gives it, so that one delay does not */
};

static const double SETTLED_SHARE = 2.0 / 3;
static const double TESTED_SHARE = 7.0 / 8;
static const double LATEST_ONE_OFF = 0.45; /* of the run; if it came round, it would have come again */
static const double LONE_ERROR = 0.6;
static const double LONGEST_PAUSE = 1.5; /* of its longest gap, after which a kind has ended */

static uint32_t kind_of(const dperf_future *future, uint32_t turn)
{
    return future->loop->kinds.items[turn];
}

static uint32_t count_kind(const dperf_run_loop *loop, uint32_t from, uint32_t to, uint32_t kind)
{
    uint32_t count = 0;
    for (uint32_t turn = from; turn < to; turn++) {
        count += loop->kinds.items[turn] == kind;
    }
    return count;
}

/* The shortest period of the turns from `from` on that fits in them twice, by the borders of Knuth, Morris and Pratt.
 */
static uint32_t find_period(const dperf_future *future, uint32_t from)
{
    const uint32_t count = future->turns - from;
    const uint32_t *const kinds = future->loop->kinds.items + from;
    uint32_t *const borders = dperf_alloc(count + 1, sizeof *borders);
    for (uint32_t end = 1, border = 0; end < count; borders[++end] = border) {
        while (border > 0 && kinds[end] != kinds[border]) {
            border = borders[border];
        }
        border += kinds[end] == kinds[border];
    }
    const uint32_t period = count - borders[count];
    free(borders);
    return 2 * period <= count ? period : 0;
}

dperf_future dperf_future_of(const dperf_run_loop *loop, double *ticks)
{
    dperf_future future = {.loop = loop,
                           .ticks = ticks ? ticks : dperf_alloc(loop->turns + 1, sizeof *ticks),
                           .turns = loop->turns,
                           .kinds = dperf_alloc(loop->names.count, sizeof(dperf_kind_future)),
                           .compute_scale = 1,
                           .byte_scale = 1};
    for (uint32_t turn = 0; !ticks && turn <= loop->turns; turn++) {
        future.ticks[turn] = turn;
    }
    for (uint32_t back = 1; back <= loop->turns && back <= MOST_ENDING_TURNS; back++) {
        const uint32_t turn = loop->turns - back;
        const bool is_in_last_tick = future.ticks[loop->turns] - future.ticks[turn + 1] < 1;
        if (turn > loop->turns / 2 && is_in_last_tick &&
            count_kind(loop, 0, loop->turns, kind_of(&future, turn)) == 1) {
            future.turns = turn;
        }
    }
    future.settled = future.turns - (uint32_t)ceil(SETTLED_SHARE * future.turns);
    future.period = find_period(&future, future.settled);
    return future;
}

void dperf_future_free(dperf_future *future)
{
    free(future->ticks);
    free(future->kinds);
    free(future->rank_laws);
}

/* The last `window` turns come round again. */
static void continue_window(dperf_future *future, uint32_t window)
{
    const uint32_t first = future->turns - window;
    const double window_ticks = dperf_ticks_seen(future) - future->ticks[first];
    const double rounds = window_ticks > 0 ? floor(future->ticks_to_come / window_ticks) : 0;
    const double rest = future->ticks_to_come - rounds * window_ticks;
    for (size_t kind = 0; kind < future->loop->names.count; kind++) {
        future->kinds[kind] = (dperf_kind_future){0};
    }
    for (uint32_t turn = first; turn < future->turns; turn++) {
        /* A turn between two ticks belongs to the step of the one before it. */
        const double done = future->ticks[turn + 1] - future->ticks[first];
        const bool is_in_rest =
            rest >= 0.5 && (done < rest - 0.5 || (done < rest + 0.5 && future->ticks[turn + 1] > future->ticks[turn]));
        future->kinds[kind_of(future, turn)].turns += rounds + (window_ticks > 0 && is_in_rest);
    }
}

void dperf_repeat_last(dperf_future *future, double window_ticks, double ticks_to_come)
{
    future->ticks_to_come = ticks_to_come;
    future->settled = future->turns - 1;
    while (future->settled > 0 && dperf_ticks_seen(future) - future->ticks[future->settled] < window_ticks - 0.5) {
        future->settled--;
    }
    future->period = find_period(future, future->settled);
    future->period = future->period && (future->turns - future->settled) % future->period == 0 ? future->period : 0;
    continue_window(future, future->period ? future->period : future->turns - future->settled);
}

/* The first cuts of equal stretches of ticks over the part of the run that is tested, and the end. Returns how many
 * stretches there are. */
static uint32_t divide(const dperf_future *future, uint32_t most, uint32_t *cuts)
{
    const double seen = dperf_ticks_seen(future);
    const double count = fmin(most, floor(TESTED_SHARE * seen));
    const double width = count > 0 ? floor(TESTED_SHARE * seen / count) : 0;
    uint32_t turn = 0;
    for (uint32_t i = 0; i <= count; i++) {
        while (future->ticks[turn] < seen - (count - i) * width) {
            turn++;
        }
        cuts[i] = turn;
    }
    return (uint32_t)count;
}

static dperf_kind_future by_rate(const dperf_future *future, uint32_t kind)
{
    uint32_t cuts[DPERF_TREND_POINTS + 1];
    dperf_trend_points points = {.count = divide(future, DPERF_TREND_POINTS, cuts)};
    for (uint32_t i = 0; i < points.count; i++) {
        const double from = future->ticks[cuts[i]];
        const double to = future->ticks[cuts[i + 1]];
        points.at[i] = (from + to) / 2;
        points.rate[i] = count_kind(future->loop, cuts[i], cuts[i + 1], kind) / fmax(1, to - from);
    }
    const double seen = dperf_ticks_seen(future);
    const double end = seen + future->ticks_to_come;
    const dperf_trend trend = points.count > 1 ? dperf_find_trend(&points, NULL) : (dperf_trend){0};
    if (trend.regime == DPERF_SETTLED) {
        const double count = count_kind(future->loop, future->settled, future->turns, kind);
        return (dperf_kind_future){future->ticks_to_come * count / fmax(1, seen - future->ticks[future->settled]),
                                   .error = 0.5 / count};
    }
    return (dperf_kind_future){future->ticks_to_come * dperf_trend_mean(&trend, seen, end),
                               dperf_trend_error(&trend, seen, end),
                               .change = trend.regime == DPERF_DRIFTING ? trend.change : 0};
}

static dperf_kind_future by_spacing(const dperf_future *future, uint32_t kind)
{
    double count = 0, first = 0, last = 0, longest = 0, shortest = INFINITY;
    for (uint32_t turn = 0; turn < future->turns; turn++) {
        if (kind_of(future, turn) == kind) {
            const double at = future->ticks[turn + 1];
            first = count++ > 0 ? first : at;
            longest = count > 1 ? fmax(longest, at - last) : 0;
            shortest = count > 1 ? fmin(shortest, at - last) : INFINITY;
            last = at;
        }
    }
    const double seen = dperf_ticks_seen(future);
    const double gap = count > 1 && last > first ? (last - first) / (count - 1) : last / fmax(1, count);
    if (count == 0 || (last > first ? seen - last > LONGEST_PAUSE * longest : last < LATEST_ONE_OFF * seen)) {
        return (dperf_kind_future){0};
    }
    return (dperf_kind_future){floor((future->ticks_to_come + fmin(seen - last, gap)) / gap),
                               count == 1 ? LONE_ERROR : fmin(1, (longest - shortest) / gap) / sqrt(count),
                               .is_lone = count == 1};
}

/* The loop in the two runs before the longest. */
typedef struct {
    dperf_run_loop loops[2];
    double ticks[3]; /* of those and of the longest */
    size_t first;    /* 1 if there is only one */
} history;

static double count_name(const dperf_run_loop *loop, uint64_t name)
{
    for (uint32_t kind = 0; kind < loop->names.count; kind++) {
        if (loop->names.items[kind] == name) {
            return count_kind(loop, 0, loop->turns, kind);
        }
    }
    return 0;
}

/* The longest run alone can mislead. Output may come ten times however long the run is, and a phase that is over may
 * grow with the value too. Comparing the runs shows both. Returns whether it overrules what the kind has. */
static bool compare_runs(dperf_future *future, const history *past, uint32_t kind)
{
    const uint64_t name = future->loop->names.items[kind];
    const double counts[] = {count_name(&past->loops[0], name), count_name(&past->loops[1], name),
                             count_kind(future->loop, 0, future->loop->turns, kind)};
    const double gained = counts[2] - counts[1];
    const double rate = gained / (past->ticks[2] - past->ticks[1]);
    const double expected = future->kinds[kind].turns / future->ticks_to_come * (past->ticks[2] - past->ticks[1]);
    const double slack =
        2 + (future->period ? count_kind(future->loop, future->turns - future->period, future->turns, kind) : 0);
    const bool is_fixed = fabs(gained) <= 1 && counts[1] > 0;
    const bool is_steady = past->first == 0 && gained > slack &&
                           fabs(counts[1] - counts[0] - rate * (past->ticks[1] - past->ticks[0])) <= 1;
    const bool overrules =
        (is_fixed || is_steady) && fabs(gained - expected) > fmin(slack, is_fixed ? 2 : INFINITY) + 0.1 * fabs(gained);
    if (overrules) {
        future->kinds[kind] = (dperf_kind_future){.turns = is_fixed ? 0 : rate * future->ticks_to_come,
                                                  .error = is_fixed ? 0 : 1 / gained};
    }
    return overrules;
}

/* The steps to come are known better than their kinds, so the kinds that are in doubt make up the difference. */
static void fill_ticks(dperf_future *future)
{
    const size_t kinds = future->loop->names.count;
    double *const ticks = dperf_alloc(kinds, sizeof *ticks);
    for (uint32_t turn = 0; turn < future->turns; turn++) {
        ticks[kind_of(future, turn)] = future->ticks[turn + 1] - future->ticks[turn];
    }
    double sure = 0;
    double doubted = 0;
    for (size_t kind = 0; kind < kinds; kind++) {
        *(future->kinds[kind].error > 0 ? &doubted : &sure) += ticks[kind] * future->kinds[kind].turns;
    }
    for (size_t kind = 0; doubted > 0 && kind < kinds; kind++) {
        const bool gives_way = future->kinds[kind].error > 0 && ticks[kind] > 0;
        future->kinds[kind].turns *= gives_way ? fmax(0, future->ticks_to_come - sure) / doubted : 1;
    }
    free(ticks);
}

static void count_turns(dperf_future *future, const history *past)
{
    const uint32_t kinds = (uint32_t)future->loop->names.count;
    if (future->period) {
        continue_window(future, future->period);
    }
    for (uint32_t kind = 0; future->period && kind < kinds; kind++) {
        future->period = compare_runs(future, past, kind) ? 0 : future->period;
    }
    for (uint32_t kind = 0; !future->period && kind < kinds; kind++) {
        const bool is_common = count_kind(future->loop, future->settled, future->turns, kind) >= LEAST_COMMON_TURNS;
        future->kinds[kind] = is_common ? by_rate(future, kind) : by_spacing(future, kind);
        compare_runs(future, past, kind);
    }
    if (!future->period) {
        fill_ticks(future);
    }
}

/* What a turn of each kind takes on a rank, on average over the settled ones. */
static double *usual_times(const dperf_future *future)
{
    double *const ns = dperf_alloc(future->loop->names.count, sizeof *ns);
    double *const counts = dperf_alloc(future->loop->names.count, sizeof *counts);
    const dperf_course *const course = future->loop->course;
    for (uint32_t turn = future->settled; turn < future->turns; turn++) {
        const uint32_t kind = kind_of(future, turn);
        double sum = 0;
        for (uint32_t rank = 0; rank < course->ranks; rank++) {
            sum += dperf_compute_of(course, dperf_turns(future->loop, turn, turn + 1), rank);
        }
        ns[kind] += (sum / course->ranks - ns[kind]) / ++counts[kind];
    }
    free(counts);
    return ns;
}

static double median_of_three(const double *values)
{
    return fmax(fmin(values[0], values[1]), fmin(fmax(values[0], values[1]), values[2]));
}

/* A rank's compute over what its turns usually take. */
static dperf_trend_points time_points(const dperf_future *future, const double *usual, uint32_t rank)
{
    uint32_t cuts[PARTS_OF_POINT * DPERF_TREND_POINTS + 1];
    const uint32_t parts =
        TESTED_SHARE * dperf_ticks_seen(future) >= PARTS_OF_POINT * DPERF_TREND_POINTS ? PARTS_OF_POINT : 1;
    dperf_trend_points points = {.count = divide(future, parts * DPERF_TREND_POINTS, cuts) / parts};
    for (uint32_t i = 0; i < points.count; i++) {
        double ratios[PARTS_OF_POINT];
        for (uint32_t part = 0; part < parts; part++) {
            double ns = 0;
            double usual_ns = 0;
            for (uint32_t turn = cuts[i * parts + part]; turn < cuts[i * parts + part + 1]; turn++) {
                const double expected = usual[kind_of(future, turn)];
                ns += expected > 0
                          ? dperf_compute_of(future->loop->course, dperf_turns(future->loop, turn, turn + 1), rank)
                          : 0;
                usual_ns += expected;
            }
            ratios[part] = usual_ns > 0 ? ns / usual_ns : 1;
        }
        points.at[i] = (future->ticks[cuts[i * parts]] + future->ticks[cuts[(i + 1) * parts]]) / 2;
        points.rate[i] = parts == 1 ? ratios[0] : median_of_three(ratios);
    }
    return points;
}

/* Those of the slowest rank at each point, since the others wait for it. Gives each rank's too, unless `each` is NULL.
 */
static dperf_trend_points slowest_points(const dperf_future *future, dperf_trend_points *each)
{
    double *const usual = usual_times(future);
    dperf_trend_points slowest = {0};
    for (uint32_t rank = 0; rank < future->loop->course->ranks; rank++) {
        dperf_trend_points points = time_points(future, usual, rank);
        if (each) {
            each[rank] = points;
        }
        for (uint32_t i = 0; i < points.count; i++) {
            points.rate[i] = fmax(points.rate[i], slowest.rate[i]);
        }
        slowest = points;
    }
    free(usual);
    return slowest;
}

static void find_compute_trend(dperf_future *future, const dperf_run_loop *shorter, uint64_t clock_site)
{
    dperf_trend_points witness = {0};
    if (shorter->turns > 1) {
        dperf_future earlier = dperf_future_of(shorter, dperf_ticks_of_cuts(shorter, clock_site));
        witness = slowest_points(&earlier, NULL);
        dperf_future_free(&earlier);
    }
    const uint32_t ranks = future->loop->course->ranks;
    dperf_trend_points *const each = dperf_alloc(ranks, sizeof *each);
    const dperf_trend_points points = slowest_points(future, each);
    future->compute = points.count > 1 ? dperf_find_trend(&points, &witness) : future->compute;
    future->rank_laws = future->compute.regime == DPERF_GROWING ? dperf_alloc(ranks, sizeof(dperf_law)) : NULL;
    for (uint32_t rank = 0; future->rank_laws && rank < ranks; rank++) {
        const dperf_law law = dperf_fit_law(&each[rank], future->compute.law.power);
        future->rank_laws[rank] = law.factor > 0 ? law : (dperf_law){.base = 1};
    }
    free(each);
}

void dperf_foresee(dperf_future *future, const dperf_step_clock *clock)
{
    const dperf_ladder *const ladder = clock->ladder;
    const size_t last = ladder->count - 1;
    /* The site may tick in other loops too, which have their own share of what is to come. */
    const double in_loop = future->ticks[future->loop->turns] / clock->ticks[last];
    history past = {.first = last > 1 ? 0 : 1};
    for (size_t i = past.first; i < 2; i++) {
        past.loops[i] = dperf_cut_loop(ladder->courses[last + i - 2], future->loop->anchor);
    }
    double *const earlier = dperf_ticks_of_cuts(&past.loops[1], clock->site);
    const double gained = future->ticks[future->loop->turns] - earlier[past.loops[1].turns];
    const double all_gained = clock->ticks[last] - clock->ticks[last - 1];
    const double share = in_loop > 0.75 || gained > 0.75 * all_gained ? 1 : fmax(0, gained) / all_gained;
    free(earlier);
    for (size_t i = past.first; i < 3; i++) {
        past.ticks[i] = share * clock->ticks[last + i - 2];
    }
    future->ticks_to_come = share * (dperf_ticks_at(clock, ladder->target) - clock->ticks[last]);
    if (future->ticks_to_come > 0) {
        count_turns(future, &past);
        find_compute_trend(future, &past.loops[1], clock->site);
    }
    dperf_run_loop_free(&past.loops[0]);
    dperf_run_loop_free(&past.loops[1]);
}

double dperf_compute_growth(const dperf_future *future, uint32_t rank, double from, double to)
{
    double growth = 1;
    if (future->rank_laws) {
        const dperf_law law = future->rank_laws[rank];
        growth = dperf_law_mean(law, from, to) /
                 dperf_law_mean(law, future->ticks[future->settled], dperf_ticks_seen(future));
    } else if (future->compute.regime == DPERF_DRIFTING) {
        growth = dperf_trend_mean(&future->compute, from, to) / future->compute.level;
    }
    return future->compute_scale * (isfinite(growth) ? growth : 1);
}
