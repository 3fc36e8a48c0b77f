#include "predictor/extrapolation/outline/history.h"

#include "predictor/extrapolation/formulas/clues.h"

#include <math.h>

enum {
    WARM_UP_TURNS = 2,
    LEAST_TURNS_FOR_WARM_UP = 8,
    LONGEST_PERIOD = 128,
    TURNS_FOR_PERIOD = 2048
};

static const double SPIKE = 3;
static const double TREND = 1.5;
static const double RUN_TO_RUN_ERROR = 0.07;
static const double CLOCK_ERROR_NS = 150;
static const double EXACT_ERROR = 0.005;

void dperf_history_add(dperf_history *history, uint32_t run, uint32_t rank, uint32_t width, dperf_past_value value)
{
    dperf_tracks *const tracks = &history->runs[run];
    if (tracks->count == 0 || tracks->items[tracks->count - 1].rank != rank) {
        DPERF_PUSH(*tracks, {.rank = rank, .width = width});
    }
    DPERF_PUSH(tracks->items[tracks->count - 1].values, value);
    history->unit = history->is_time ? 0 : dperf_gcd(history->unit, (int64_t)value.value);
}

static void free_tracks(dperf_tracks *tracks)
{
    DPERF_EACH (track, *tracks) {
        free(track->values.items);
    }
    free(tracks->items);
    *tracks = (dperf_tracks){0};
}

void dperf_history_free(dperf_history *history)
{
    free_tracks(&history->consensus);
    for (size_t run = 0; run < DPERF_MOST_RECORDINGS; run++) {
        free_tracks(&history->runs[run]);
    }
    free(history->levels);
}

dperf_run_set dperf_history_runs(const dperf_history *history)
{
    dperf_run_set runs = 0;
    for (size_t run = 0; run < DPERF_MOST_RECORDINGS; run++) {
        runs |= (dperf_run_set)(history->runs[run].count > 0) << run;
    }
    return runs;
}

double dperf_history_sum(const dperf_history *history, uint32_t run)
{
    double sum = 0;
    DPERF_EACH (track, history->runs[run]) {
        DPERF_EACH (past, track->values) {
            sum += past->value;
        }
    }
    return sum;
}

static int lowest_first(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, lowest_first);
    return values[(count - 1) / 2];
}

static size_t first_usual_turn(const dperf_history *history, size_t turns)
{
    return history->is_time && turns >= LEAST_TURNS_FOR_WARM_UP ? WARM_UP_TURNS : 0;
}

/* The median over the ranks at each turn; NULL unless they all have as many turns. */
static double *common_levels(const dperf_tracks *tracks)
{
    const size_t turns = tracks->items[0].values.count;
    DPERF_EACH (track, *tracks) {
        if (track->values.count != turns) {
            return NULL;
        }
    }
    double *const levels = dperf_alloc(turns, sizeof *levels);
    double *const across = dperf_alloc(tracks->count, sizeof *across);
    for (size_t turn = 0; turn < turns; turn++) {
        for (size_t i = 0; i < tracks->count; i++) {
            across[i] = tracks->items[i].values.items[turn].value;
        }
        levels[turn] = median(across, tracks->count);
    }
    free(across);
    return levels;
}

static double mean_of(const dperf_history *history, const dperf_track *track, const double *levels)
{
    const size_t first = first_usual_turn(history, track->values.count);
    const size_t count = track->values.count - first;
    double *const sorted = dperf_alloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = track->values.items[first + i].value;
    }
    const double usual = levels ? median(sorted, count) : 0;
    free(sorted);
    double sum = 0;
    for (size_t turn = first; turn < track->values.count; turn++) {
        sum += fmin(track->values.items[turn].value, levels ? SPIKE * fmax(usual, levels[turn]) : INFINITY);
    }
    return sum / (double)count;
}

double *dperf_history_means(const dperf_history *history, uint32_t run)
{
    const dperf_tracks *const tracks = &history->runs[run];
    double *const levels = history->is_time ? common_levels(tracks) : NULL;
    double *const means = dperf_alloc(tracks->count, sizeof *means);
    for (size_t i = 0; i < tracks->count; i++) {
        means[i] = mean_of(history, &tracks->items[i], levels);
    }
    free(levels);
    return means;
}

static dperf_curve_point point_of(const dperf_history *history, const dperf_trace_study *study, uint32_t run)
{
    const dperf_tracks *const tracks = &history->runs[run];
    double *const means = dperf_history_means(history, run);
    double turns = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < tracks->count; i++) {
        const double weight = (double)tracks->items[i].values.count;
        turns += weight;
        sum += weight * means[i];
        squares += weight * means[i] * means[i];
    }
    free(means);
    const double mean = fmax(sum / turns, history->is_time ? 1 : 1e-3);
    const double scatter = sqrt(fmax(0, squares / turns / (mean * mean) - 1) / (double)tracks->count);
    /* Few timings may all have met the same disturbance. */
    const double error = history->is_time
                             ? hypot(hypot(RUN_TO_RUN_ERROR * sqrt(1 + 2 / turns), scatter), CLOCK_ERROR_NS / mean)
                             : hypot(EXACT_ERROR, (double)history->unit / mean / 3);
    return (dperf_curve_point){&study->recordings.items[run].setting, mean, error,
                               history->is_time ? study->recordings.items[run].contention : 0};
}

/* Whether the values rise or fall over the run, as the steps of a factorisation do. */
static bool has_trend(const dperf_history *history, const dperf_history_target *target, dperf_run_set runs)
{
    size_t rising = 0, falling = 0, count = 0;
    for (size_t run = 0; run < target->study->recordings.count; run++) {
        double thirds[3] = {0};
        DPERF_EACH (track, history->runs[run]) {
            const size_t first = first_usual_turn(history, track->values.count);
            const size_t third = (track->values.count - first) / track->width / 3 * track->width;
            for (size_t i = 0; i < 3 * third; i++) {
                const double value = track->values.items[first + i].value;
                thirds[i / third] += history->is_time ? sqrt(value) : value; /* which tames the spikes */
            }
        }
        const double step = history->is_time ? sqrt(TREND) : TREND;
        if (dperf_has_run(runs, run) && thirds[0] + thirds[2] > 0) {
            count++;
            rising += thirds[2] > step * thirds[0];
            falling += thirds[0] > step * thirds[2];
        }
    }
    return count > 0 && (rising == count || falling == count);
}

/* The shortest lag at which the levels repeat far better than from one turn to the next. */
static size_t period_of(const double *levels, size_t turns)
{
    turns = turns < TURNS_FOR_PERIOD ? turns : TURNS_FOR_PERIOD;
    size_t period = 1;
    double least = INFINITY;
    for (size_t lag = 1; lag <= LONGEST_PERIOD && 2 * lag <= turns; lag++) {
        double change = 0;
        for (size_t turn = lag; turn < turns; turn++) {
            change += fabs(levels[turn] - levels[turn - lag]) / (double)(turns - lag);
        }
        if (change < least / 2) {
            least = change;
            period = lag;
        }
    }
    return period;
}

static double mean_turns(const dperf_tracks *tracks)
{
    double turns = 0;
    DPERF_EACH (track, *tracks) {
        turns += (double)track->values.count;
    }
    return turns / (double)tracks->count;
}

static bool have_same_turns(const dperf_tracks *one, const dperf_tracks *other)
{
    bool are_same = one->count == other->count;
    for (size_t i = 0; are_same && i < one->count; i++) {
        are_same =
            one->items[i].rank == other->items[i].rank && one->items[i].values.count == other->items[i].values.count;
    }
    return are_same;
}

/* A chance delay in a brief turn must not grow with the problem. Where the runs have the same turns on the same ranks,
 * the median over them keeps only what comes again. `means` has each run's usual value. */
static void find_consensus(dperf_history *history, dperf_run_set runs, const double *means)
{
    const dperf_tracks *const source = &history->runs[history->source];
    uint32_t alike[DPERF_MOST_RECORDINGS];
    size_t count = 0;
    for (uint32_t run = 0; run < DPERF_MOST_RECORDINGS; run++) {
        if (dperf_has_run(runs, run) && have_same_turns(source, &history->runs[run])) {
            alike[count++] = run;
        }
    }
    for (size_t i = 0; count >= DPERF_LEAST_RECORDINGS && i < source->count; i++) {
        dperf_track track = {.rank = source->items[i].rank, .width = 1};
        for (size_t turn = 0; turn < source->items[i].values.count; turn++) {
            double values[DPERF_MOST_RECORDINGS];
            for (size_t j = 0; j < count; j++) {
                values[j] = history->runs[alike[j]].items[i].values.items[turn].value / means[alike[j]];
            }
            const double lower = median(values, count);
            DPERF_PUSH(track.values, {(lower + values[count / 2]) / 2 * means[history->source],
                                      source->items[i].values.items[turn].progress});
        }
        DPERF_PUSH(history->consensus, track);
    }
}

static const dperf_tracks *lent_tracks(const dperf_history *history)
{
    return history->consensus.count ? &history->consensus : &history->runs[history->source];
}

void dperf_history_aim(dperf_history *history, const dperf_history_target *target)
{
    const dperf_trace_study *const study = target->study;
    const dperf_run_set runs = target->runs & dperf_history_runs(history);
    history->source = dperf_nearest_run(study, runs, target->setting);
    dperf_curve_data data = {.design = &study->design,
                             .aim = target->setting,
                             .precedents = target->precedents,
                             .precedent_count = target->precedent_count};
    dperf_curve_point counts[DPERF_MOST_RECORDINGS];
    double means[DPERF_MOST_RECORDINGS] = {0};
    dperf_curve_point lent = {0};
    for (uint32_t run = 0; run < study->recordings.count; run++) {
        if (dperf_has_run(runs, run)) {
            dperf_curve_point point = point_of(history, study, run);
            const double work = target->work_of_run ? target->work_of_run[run] : 1;
            means[run] = point.value;
            point.value /= work;
            counts[data.count] = (dperf_curve_point){point.setting, .value = work * mean_turns(&history->runs[run])};
            data.points[data.count++] = point;
            lent = run == history->source ? point : lent;
        }
    }
    data.sixths_of_count = history->is_time ? dperf_sixths_in_ranks(&study->design, counts, data.count) : 0;
    history->curve = dperf_curve_fit(&data);
    const bool is_recorded = dperf_setting_distance(&study->design, lent.setting, target->setting) == 0;
    history->scale = is_recorded ? 1 : dperf_curve_at(&history->curve, &study->design, target->setting) / lent.value;
    history->has_trend = has_trend(history, target, runs);
    free_tracks(&history->consensus);
    if (history->is_time && !is_recorded && !study->design.varies[0]) {
        find_consensus(history, runs, means);
    }
    const dperf_tracks *const tracks = lent_tracks(history);
    free(history->levels);
    history->levels = history->is_time ? common_levels(tracks) : NULL;
    history->turns = tracks->items[0].values.count;
    const size_t first = first_usual_turn(history, history->turns);
    history->period = history->levels ? period_of(history->levels + first, history->turns - first) : 1;
}

const dperf_track *dperf_history_track(const dperf_history *history, uint32_t rank)
{
    const dperf_tracks *const tracks = lent_tracks(history);
    size_t low = 0;
    for (size_t high = tracks->count - 1; low < high;) {
        const size_t middle = (low + high) / 2;
        const bool is_above = 2 * rank > tracks->items[middle].rank + tracks->items[middle + 1].rank;
        low = is_above ? middle + 1 : low;
        high = is_above ? high : middle;
    }
    return &tracks->items[low];
}

/* The last turn, from `first` on, that had not progressed further. */
static size_t turn_at(const dperf_track *track, size_t first, double progress)
{
    for (size_t last = track->values.count / track->width - 1; first < last;) {
        const size_t middle = (first + last + 1) / 2;
        const bool is_reached = track->values.items[middle * track->width].progress <= progress;
        first = is_reached ? middle : first;
        last = is_reached ? last : middle - 1;
    }
    return first;
}

double dperf_history_value(const dperf_history *history, const dperf_track *track, dperf_history_moment moment)
{
    const size_t turns = track->values.count / track->width;
    const size_t first = first_usual_turn(history, turns);
    const size_t cycle = (turns - first) / history->period * history->period;
    size_t turn = moment.turn;
    if (turn >= first && history->has_trend) {
        turn = turn_at(track, first, moment.progress);
    } else if (turn >= first + cycle) {
        turn = first + (turn - first) % cycle;
    }
    double value = track->values.items[turn * track->width + moment.item].value;
    if (moment.shuffle && history->levels && !history->has_trend && turn >= first) {
        const size_t other = first + (turn - first + moment.shuffle % cycle * history->period) % cycle;
        value = fmax(0, history->levels[turn] + track->values.items[other].value - history->levels[other]);
    }
    value *= history->scale;
    return history->unit ? fmax(value > 0, rint(value / (double)history->unit)) * (double)history->unit : value;
}
