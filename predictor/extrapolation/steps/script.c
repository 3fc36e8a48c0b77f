#include "predictor/extrapolation/steps/script.h"

#include <math.h>

enum {
    REPLAYED_ROUNDS = 60 /* of a repeat, before the predictor jumps over the rest */
};

/* Over all ranks. A loop is kept in its order while the predictor has no more than this of it to simulate. */
static const double AFFORDABLE_STEPS = 60000;
static const double MOST_ROUNDS = 0x1p52;

/* The times that some turns came, and the ticks at which they ended. */
typedef struct {
    DPERF_ARRAY(dperf_course_piece) pieces;
    DPERF_ARRAY(double) ticks;
    size_t first_settled;
} occurrences;

static void add_occurrence(occurrences *seen, const dperf_future *future, uint32_t from, uint32_t to)
{
    DPERF_PUSH(seen->pieces, dperf_turns(future->loop, from, to));
    DPERF_PUSH(seen->ticks, (future->ticks[from] + future->ticks[to] + 1) / 2);
    seen->first_settled += from < future->settled;
}

static dperf_passage *add_once(dperf_script *script, dperf_course_piece piece, bool is_in_loop)
{
    const uint32_t ranks = script->course->ranks;
    DPERF_PUSH(script->passages, {piece, is_in_loop, .level_count = 1, .level_ends = {1},
                                  .factors = dperf_alloc((size_t)ranks * DPERF_PASSAGE_LEVELS, sizeof(double))});
    dperf_passage *const passage = &script->passages.items[script->passages.count - 1];
    DPERF_PUSH(passage->samples, piece);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        passage->factors[(size_t)rank * DPERF_PASSAGE_LEVELS] = 1;
    }
    return passage;
}

/* The bytes of one site in a round. */
typedef struct {
    double in_model;
    double in_samples;
    double in_all;
    double in_piece;
    bool varies;
    double factor;
} site_bytes;

typedef struct {
    dperf_map numbers;
    DPERF_ARRAY(site_bytes) sites;
} byte_tally;

static site_bytes *bytes_at(byte_tally *tally, uint64_t site)
{
    const uint32_t number = dperf_map_intern(&tally->numbers, site, (uint32_t)tally->sites.count);
    if (number == tally->sites.count) {
        DPERF_PUSH(tally->sites, {0});
    }
    return &tally->sites.items[number];
}

static void tally_model(void *tally, const dperf_begun_transfer *transfer)
{
    bytes_at(tally, transfer->site)->in_model += transfer->bytes;
}

static void tally_piece(void *tally, const dperf_begun_transfer *transfer)
{
    bytes_at(tally, transfer->site)->in_piece += transfer->bytes;
}

static void rescale(void *tally, const dperf_begun_transfer *transfer)
{
    dperf_scale_transfer(transfer, bytes_at(tally, transfer->site)->factor);
}

/* How the bytes of a round go on, as a factor of their mean in the samples. */
static double byte_growth(const dperf_future *future, const occurrences *seen, const double *bytes, double *error)
{
    const size_t count = seen->pieces.count;
    const size_t tested = count - count / 8;
    dperf_trend_points points = {.count = tested < DPERF_TREND_POINTS ? (uint32_t)tested : DPERF_TREND_POINTS};
    const size_t width = tested / points.count;
    for (size_t i = 0; i < points.count * width; i++) {
        points.at[i / width] += seen->ticks.items[count - points.count * width + i] / (double)width;
        points.rate[i / width] += bytes[count - points.count * width + i] / (double)width;
    }
    const dperf_trend trend = dperf_find_trend(&points, NULL);
    if (trend.regime == DPERF_SETTLED || !(future->ticks_to_come > 0)) {
        return 1;
    }
    double sampled = 0;
    for (size_t i = seen->first_settled; i < count; i++) {
        sampled += bytes[i] / (double)(count - seen->first_settled);
    }
    const double now = dperf_ticks_seen(future);
    *error = dperf_trend_error(&trend, now, now + future->ticks_to_come);
    return dperf_trend_mean(&trend, now, now + future->ticks_to_come) / sampled;
}

/* Every round has the same sizes, so those that vary get their mean over the whole run. */
static void average_sizes(const dperf_future *future, const occurrences *seen, const double *bytes,
                          dperf_passage *passage)
{
    const dperf_course *const course = future->loop->course;
    byte_tally tally = {0};
    dperf_each_transfer_in(course, passage->model, tally_model, &tally);
    for (size_t i = 0; i < seen->pieces.count; i++) {
        dperf_each_transfer_in(course, seen->pieces.items[i], tally_piece, &tally);
        DPERF_EACH (site, tally.sites) {
            site->in_all += site->in_piece;
            site->in_samples += i >= seen->first_settled ? site->in_piece / (double)passage->samples.count : 0;
            site->varies |= site->in_piece != site->in_model;
            site->in_piece = 0;
        }
    }
    double all = 0;
    double varying = 0;
    DPERF_EACH (site, tally.sites) {
        all += site->in_samples;
        varying += site->varies ? site->in_samples : 0;
    }
    const double growth = future->byte_scale * byte_growth(future, seen, bytes, &passage->byte_error);
    const double varying_growth = varying > 0 ? fmax(0, 1 + (growth - 1) * all / varying) : 1;
    const double rounds = (double)dperf_passage_rounds(passage);
    DPERF_EACH (site, tally.sites) {
        const double total = site->in_all + (rounds - (double)seen->pieces.count) * site->in_samples * varying_growth;
        site->factor = site->varies && site->in_model > 0 ? total / rounds / site->in_model : 1;
    }
    dperf_each_transfer_in(course, passage->model, rescale, &tally);
    dperf_map_free(&tally.numbers);
    free(tally.sites.items);
}

/* The sample that is nearest to their mean in calls and bytes. Gives the bytes of every occurrence. */
static dperf_course_piece choose_model(const dperf_course *course, const occurrences *seen, double *bytes)
{
    const size_t count = seen->pieces.count;
    double *const calls = dperf_alloc(count, sizeof *calls);
    dperf_load mean = {0};
    for (size_t i = 0; i < count; i++) {
        const dperf_load load = dperf_load_of(course, seen->pieces.items[i]);
        calls[i] = load.calls;
        bytes[i] = load.bytes;
        mean.calls += i >= seen->first_settled ? load.calls / (double)(count - seen->first_settled) : 0;
        mean.bytes += i >= seen->first_settled ? load.bytes / (double)(count - seen->first_settled) : 0;
    }
    size_t best = count - 1;
    double least = INFINITY;
    for (size_t i = seen->first_settled; i < count; i++) {
        const double distance = fabs(calls[i] / mean.calls - 1) + fabs(bytes[i] - mean.bytes) / fmax(1, mean.bytes);
        best = distance <= least ? i : best;
        least = fmin(least, distance);
    }
    free(calls);
    return seen->pieces.items[best];
}

static void set_levels(const dperf_future *future, const occurrences *seen, uint64_t to_come, dperf_passage *passage)
{
    const dperf_course *const course = future->loop->course;
    const bool is_flat = future->compute.regime == DPERF_SETTLED;
    const uint64_t most = is_flat ? 1 : DPERF_PASSAGE_LEVELS - 1;
    const uint64_t later = to_come < most ? to_come : most;
    passage->level_count = 1 + (uint32_t)later;
    passage->level_ends[0] = seen->pieces.count;
    for (uint64_t level = 1; level <= later; level++) {
        passage->level_ends[level] = seen->pieces.count + to_come * level / later;
    }
    for (uint32_t rank = 0; rank < course->ranks; rank++) {
        double *const factors = passage->factors + (size_t)rank * DPERF_PASSAGE_LEVELS;
        double ns = 0;
        DPERF_EACH (piece, seen->pieces) {
            ns += dperf_compute_of(course, *piece, rank) / (double)seen->pieces.count;
        }
        const double sampled = dperf_sampled_ns(course, passage, rank);
        factors[0] = sampled > 0 ? ns / sampled : 1;
        double ticks[2] = {0, dperf_ticks_seen(future)};
        for (uint64_t level = 1; level <= later; level++) {
            const uint64_t rounds = passage->level_ends[level] - passage->level_ends[level - 1];
            ticks[0] = ticks[1];
            ticks[1] += future->ticks_to_come * (double)rounds / (double)to_come;
            factors[level] = dperf_compute_growth(future, rank, ticks[0], ticks[1]);
        }
    }
}

/* Frees the occurrences. */
static void add_repeat(dperf_script *script, const dperf_future *future, occurrences *seen, double to_come)
{
    const size_t count = seen->pieces.count;
    if (count > 0) {
        seen->first_settled = seen->first_settled < count ? seen->first_settled : count / 3;
        double *const bytes = dperf_alloc(count, sizeof *bytes);
        const bool is_one_off = count == 1 && to_come < 0.5;
        dperf_passage *const passage = add_once(script, choose_model(script->course, seen, bytes), !is_one_off);
        passage->samples.count = 0;
        for (size_t i = seen->first_settled; i < count; i++) {
            DPERF_PUSH(passage->samples, seen->pieces.items[i]);
        }
        set_levels(future, seen, (uint64_t)fmin(rint(to_come), MOST_ROUNDS), passage);
        average_sizes(future, seen, bytes, passage);
        free(bytes);
    }
    free(seen->pieces.items);
    free(seen->ticks.items);
}

static void lay_out_sorted(dperf_script *script, const dperf_future *future)
{
    const dperf_run_loop *const loop = future->loop;
    occurrences *const kinds = dperf_alloc(loop->names.count, sizeof *kinds);
    for (uint32_t turn = 0; turn < future->turns; turn++) {
        add_occurrence(&kinds[loop->kinds.items[turn]], future, turn, turn + 1);
    }
    for (size_t kind = 0; kind < loop->names.count; kind++) {
        add_repeat(script, future, &kinds[kind], future->kinds[kind].turns);
    }
    free(kinds);
    script->is_sorted = true;
}

/* Turns of other kinds count by their calls. */
static double turns_to_come(const dperf_future *future, uint32_t round)
{
    const dperf_run_loop *const loop = future->loop;
    double turns = 0;
    double calls = 0;
    for (uint32_t turn = 0, kind = 0; turn < future->turns; turn++) {
        if (loop->kinds.items[turn] == kind) {
            turns += future->kinds[kind].turns;
            calls += future->kinds[kind++].turns * dperf_load_of(loop->course, dperf_turns(loop, turn, turn + 1)).calls;
        }
    }
    const double round_calls =
        dperf_load_of(loop->course, dperf_turns(loop, future->turns - round, future->turns)).calls;
    return future->period ? turns : rint(calls / round_calls * round);
}

/* Without a period, all the settled turns are one round. */
static void lay_out_in_order(dperf_script *script, const dperf_future *future)
{
    const uint32_t *const kinds = future->loop->kinds.items;
    const uint32_t round = future->period ? future->period : future->turns - future->settled;
    uint32_t first = future->turns - round;
    while (future->period && first > 0 && kinds[first - 1] == kinds[first - 1 + round]) {
        first--;
    }
    first += (future->turns - first) % round;
    add_once(script, dperf_turns(future->loop, 0, first), false);
    occurrences seen = {0};
    for (uint32_t turn = first; turn < future->turns; turn += round) {
        add_occurrence(&seen, future, turn, turn + round);
    }
    const double to_come = turns_to_come(future, round);
    add_repeat(script, future, &seen, floor(to_come / round));
    const uint32_t last = future->turns - round;
    dperf_passage *const rest =
        add_once(script, dperf_turns(future->loop, last, last + (uint32_t)fmod(to_come, round)), true);
    const double end = dperf_ticks_seen(future) + future->ticks_to_come;
    for (uint32_t rank = 0; rank < script->course->ranks; rank++) {
        rest->factors[(size_t)rank * DPERF_PASSAGE_LEVELS] = dperf_compute_growth(future, rank, end, end);
    }
}

static void lay_out(dperf_script *script, const dperf_future *future, double copies)
{
    const dperf_run_loop *const loop = future->loop;
    const uint32_t round = future->period ? future->period : future->turns;
    const double round_steps =
        copies * dperf_load_of(loop->course, dperf_turns(loop, future->turns - round, future->turns)).calls;
    const double rounds = (future->turns + turns_to_come(future, round)) / round;
    const bool is_affordable = round_steps * fmin(rounds, REPLAYED_ROUNDS) <= AFFORDABLE_STEPS;
    const bool goes_on = future->ticks_to_come > 0;
    if (!goes_on && (copies == 1 || round_steps * rounds <= AFFORDABLE_STEPS)) {
        add_once(script, dperf_turns(loop, 0, future->turns), true);
    } else if (loop->is_in_step && !(future->period && is_affordable)) {
        lay_out_sorted(script, future);
    } else {
        lay_out_in_order(script, future);
    }
}

void dperf_write_script(dperf_script *script, const dperf_future *futures, double copies)
{
    const uint32_t *done = script->course->starts;
    for (size_t i = 0; i < script->loops.count; i++) {
        add_once(script, (dperf_course_piece){done, dperf_cut_at(futures[i].loop, 0)}, false);
        lay_out(script, &futures[i], copies);
        done = dperf_cut_at(futures[i].loop, futures[i].turns);
    }
    add_once(script, (dperf_course_piece){done, script->course->starts + 1}, false);
}

void dperf_script_free(dperf_script *script)
{
    DPERF_EACH (passage, script->passages) {
        free(passage->samples.items);
        free(passage->factors);
    }
    free(script->passages.items);
    dperf_run_loops_free(&script->loops);
    *script = (dperf_script){0};
}

double dperf_sampled_ns(const dperf_course *course, const dperf_passage *passage, uint32_t rank)
{
    double ns = 0;
    DPERF_EACH (sample, passage->samples) {
        ns += dperf_compute_of(course, *sample, rank);
    }
    return ns / (double)passage->samples.count;
}

double dperf_passage_ns(const dperf_course *course, const dperf_passage *passage, uint32_t rank)
{
    double weight = 0;
    for (uint32_t level = 0; level < passage->level_count; level++) {
        weight += passage->factors[(size_t)rank * DPERF_PASSAGE_LEVELS + level] *
                  (double)(passage->level_ends[level] - (level ? passage->level_ends[level - 1] : 0));
    }
    return weight * dperf_sampled_ns(course, passage, rank);
}

dperf_load dperf_passage_load(const dperf_course *course, const dperf_passage *passage)
{
    const dperf_load model = dperf_load_of(course, passage->model);
    const double rounds = (double)dperf_passage_rounds(passage);
    dperf_load load = {rounds * model.calls, rounds * model.bytes, 0};
    for (uint32_t rank = 0; rank < course->ranks; rank++) {
        load.ns += dperf_passage_ns(course, passage, rank);
    }
    return load;
}

dperf_load dperf_script_load(const dperf_script *script)
{
    dperf_load sum = {0};
    DPERF_EACH (passage, script->passages) {
        const dperf_load load = dperf_passage_load(script->course, passage);
        sum = (dperf_load){sum.calls + load.calls, sum.bytes + load.bytes, sum.ns + load.ns};
    }
    return sum;
}
