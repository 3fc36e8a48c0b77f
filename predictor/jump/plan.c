#include "predictor/jump/plan.h"

#include "support/hash.h"

#include <math.h>

enum {
    WARM_UP_ROUNDS = 6,
    LEAST_STEPS = 10000,  /* a shorter trace is simulated in a few hundredths of a second */
    LEAST_GAIN = 3,       /* rounds of a loop for each that is simulated */
    PRICED_AT_ONCE = 4096 /* rounds */
};

/* The last round is always simulated, since the requests of the one before may reach into it. */
static uint64_t end_of_sampling(const dperf_common_loop *loop)
{
    return loop->rounds - 1;
}

/* One window in each equal share of the loop, at a place that no period of the program can keep in step with. */
static void place_windows(dperf_sampled_loop *sampled, uint32_t windows)
{
    const uint64_t rounds = end_of_sampling(&sampled->loop) - WARM_UP_ROUNDS;
    const uint64_t share = rounds / windows;
    for (uint32_t i = 0; i < windows; i++) {
        const uint64_t share_start = WARM_UP_ROUNDS + share * i + rounds % windows * i / windows;
        sampled->windows[i].first_round = share_start + dperf_hash_mix(rounds, i) % (share - DPERF_WINDOW_ROUNDS + 1);
    }
    sampled->jumped_rounds = rounds - (uint64_t)windows * DPERF_WINDOW_ROUNDS;
}

/* Walks the next rounds on every rank, and returns the sum of their peaks. Ranks take turns in long runs, which keeps
 * each cursor in the cache. */
static double price_rounds(dperf_sampled_loop *sampled, const dperf_job *job, dperf_cursor **cursors, uint64_t rounds,
                           bool jumped)
{
    double sum = 0;
    for (uint64_t count; (count = rounds < PRICED_AT_ONCE ? rounds : PRICED_AT_ONCE); rounds -= count) {
        double *const peaks = dperf_alloc(count, sizeof *peaks);
        for (uint32_t rank = 0; rank < job->ranks; rank++) {
            for (uint64_t i = 0; i < count; i++) {
                const dperf_totals totals = dperf_cursor_skip(cursors[rank], sampled->loop.parts[rank].length);
                const double compute =
                    ((double)totals.compute_ns + totals.skipped_ns) * 1e-9 * job->cores[rank].slowdown;
                peaks[i] = compute > peaks[i] ? compute : peaks[i];
                sampled->passages[rank].jumped_compute += jumped ? compute : 0;
            }
        }
        for (uint64_t i = 0; i < count; i++) {
            sum += peaks[i];
        }
        free(peaks);
    }
    return sum;
}

static void price_loop(dperf_sampled_loop *sampled, const dperf_trace *trace, const dperf_job *job)
{
    dperf_cursor **const cursors = dperf_alloc(job->ranks, sizeof *cursors);
    uint64_t round = WARM_UP_ROUNDS;
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        const dperf_loop_part *const part = &sampled->loop.parts[rank];
        cursors[rank] = dperf_cursor_open(trace, rank);
        dperf_cursor_seek(cursors[rank], part->start + round * part->length);
    }
    for (dperf_window *window = sampled->windows; window != sampled->windows + job->jump_windows; window++) {
        sampled->jumped_peak_compute += price_rounds(sampled, job, cursors, window->first_round - round, true);
        window->peak_compute = price_rounds(sampled, job, cursors, DPERF_WINDOW_ROUNDS, false);
        round = window->first_round + DPERF_WINDOW_ROUNDS;
    }
    sampled->jumped_peak_compute += price_rounds(sampled, job, cursors, end_of_sampling(&sampled->loop) - round, true);
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        dperf_cursor_close(cursors[rank]);
    }
    free(cursors);
}

dperf_jumps *dperf_jumps_plan(const dperf_trace *trace, const dperf_job *job)
{
    dperf_jumps *const jumps = dperf_alloc(1, sizeof *jumps);
    jumps->ranks = job->ranks;
    jumps->windows = job->jump_windows;
    jumps->stops_passed = dperf_alloc(job->ranks, sizeof *jumps->stops_passed);
    uint64_t steps = 0;
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        steps += dperf_trace_step_count(trace, rank);
    }
    dperf_common_loops loops = {0};
    if (jumps->windows > 0 && steps >= LEAST_STEPS) {
        dperf_find_common_loops(trace, LEAST_GAIN * (WARM_UP_ROUNDS + (uint64_t)jumps->windows * DPERF_WINDOW_ROUNDS),
                                &loops);
    }
    DPERF_EACH (loop, loops) {
        dperf_sampled_loop sampled = {.loop = *loop,
                                      .windows = dperf_alloc(jumps->windows, sizeof *sampled.windows),
                                      .passages = dperf_alloc(job->ranks, sizeof *sampled.passages)};
        place_windows(&sampled, jumps->windows);
        price_loop(&sampled, trace, job);
        DPERF_PUSH(jumps->loops, sampled);
    }
    free(loops.items);
    return jumps;
}

void dperf_jumps_free(dperf_jumps *jumps)
{
    DPERF_EACH (sampled, jumps->loops) {
        free(sampled->loop.parts);
        free(sampled->windows);
        free(sampled->passages);
    }
    free(jumps->loops.items);
    free(jumps->stops_passed);
    free(jumps);
}

uint64_t dperf_jumps_step_count(const dperf_jumps *jumps)
{
    uint64_t steps = 0;
    DPERF_EACH (sampled, jumps->loops) {
        for (uint32_t rank = 0; rank < jumps->ranks; rank++) {
            steps += sampled->jumped_rounds * sampled->loop.parts[rank].length;
        }
    }
    return steps;
}

static uint64_t first_step(const dperf_sampled_loop *sampled, uint32_t rank, uint64_t round)
{
    return sampled->loop.parts[rank].start + round * sampled->loop.parts[rank].length;
}

uint64_t dperf_jumps_next_stop(const dperf_jumps *jumps, uint32_t rank)
{
    const uint64_t loop = jumps->stops_passed[rank] / (jumps->windows + 1);
    const uint64_t stop = jumps->stops_passed[rank] % (jumps->windows + 1);
    if (loop == jumps->loops.count) {
        return UINT64_MAX;
    }
    const dperf_sampled_loop *const sampled = &jumps->loops.items[loop];
    return first_step(sampled, rank,
                      stop ? sampled->windows[stop - 1].first_round + DPERF_WINDOW_ROUNDS : WARM_UP_ROUNDS);
}

uint64_t dperf_jumps_pass(dperf_jumps *jumps, uint32_t rank, const dperf_jump_mark *mark)
{
    dperf_sampled_loop *const sampled = &jumps->loops.items[jumps->stops_passed[rank] / (jumps->windows + 1)];
    const uint64_t stop = jumps->stops_passed[rank]++ % (jumps->windows + 1);
    if (stop == 0) {
        sampled->passages[rank].first = *mark;
    } else {
        sampled->passages[rank].last = *mark;
        sampled->windows[stop - 1].end = fmax(sampled->windows[stop - 1].end, mark->now);
    }
    return first_step(sampled, rank,
                      stop < jumps->windows ? sampled->windows[stop].first_round : end_of_sampling(&sampled->loop));
}
