#include "predictor/jump/plan.h"

#include "support/hash.h"

enum {
    LEAST_STEPS = 10000, /* a shorter trace is simulated in a few hundredths of a second */
    LEAST_GAIN = 2       /* rounds of a loop for each that is simulated */
};

/* One window in each equal share of the loop, at a place that no period of the program can keep in step with. */
static void place_windows(dperf_sampled_loop *sampled, uint32_t windows)
{
    const uint64_t rounds = dperf_end_of_sampling(sampled) - DPERF_WARM_UP_ROUNDS;
    const uint64_t share = rounds / windows;
    for (uint32_t i = 0; i < windows; i++) {
        const uint64_t share_start = DPERF_WARM_UP_ROUNDS + share * i + rounds % windows * i / windows;
        sampled->window_starts[i] = share_start + dperf_hash_mix(rounds, i) % (share - DPERF_WINDOW_ROUNDS + 1);
    }
    sampled->jumped_rounds = rounds - (uint64_t)windows * DPERF_WINDOW_ROUNDS;
}

dperf_jumps *dperf_jumps_plan(const dperf_trace *trace, const dperf_job *job, uint64_t steps)
{
    dperf_jumps *const jumps = dperf_alloc(1, sizeof *jumps);
    *jumps = (dperf_jumps){.trace = trace, .job = job, .stops_passed = dperf_alloc(job->ranks, sizeof(uint64_t))};
    const uint64_t windows = job->jump_windows;
    dperf_common_loops loops = {0};
    if (windows > 0 && steps >= LEAST_STEPS) {
        dperf_find_common_loops(trace, LEAST_GAIN * (DPERF_WARM_UP_ROUNDS + windows * DPERF_WINDOW_ROUNDS), &loops);
    }
    DPERF_EACH (loop, loops) {
        dperf_sampled_loop sampled = {.loop = *loop,
                                      .window_starts = dperf_alloc(windows, sizeof(uint64_t)),
                                      .model = dperf_round_model_new(loop->parts, job->ranks),
                                      .marks = dperf_alloc((windows + 1) * job->ranks, sizeof(double)),
                                      .transfer = dperf_alloc(job->ranks, sizeof(double))};
        place_windows(&sampled, job->jump_windows);
        DPERF_PUSH(jumps->loops, sampled);
    }
    free(loops.items);
    return jumps;
}

uint64_t dperf_jumps_step_count(const dperf_jumps *jumps)
{
    uint64_t steps = 0;
    DPERF_EACH (sampled, jumps->loops) {
        for (uint32_t rank = 0; rank < jumps->job->ranks; rank++) {
            steps += sampled->jumped_rounds * sampled->loop.parts[rank].length;
        }
    }
    return steps;
}

/* The loop that the rank is in or comes to next, and its next stop there. NULL after the last. */
static dperf_sampled_loop *current_loop(const dperf_jumps *jumps, uint32_t rank, uint64_t *stop)
{
    const uint64_t stops = jumps->job->jump_windows + 1;
    const uint64_t loop = jumps->stops_passed[rank] / stops;
    *stop = jumps->stops_passed[rank] % stops;
    return loop < jumps->loops.count ? &jumps->loops.items[loop] : NULL;
}

void dperf_jumps_observe(dperf_jumps *jumps, const dperf_observation *seen)
{
    uint64_t stop = 0;
    dperf_sampled_loop *const sampled = current_loop(jumps, seen->arrival.rank, &stop);
    if (sampled) {
        dperf_round_model_learn(sampled->model, seen);
    }
}

uint64_t dperf_jumps_next_stop(const dperf_jumps *jumps, uint32_t rank)
{
    uint64_t stop = 0;
    const dperf_sampled_loop *const sampled = current_loop(jumps, rank, &stop);
    if (!sampled) {
        return UINT64_MAX;
    }
    return dperf_first_step(sampled, rank,
                            stop ? sampled->window_starts[stop - 1] + DPERF_WINDOW_ROUNDS : DPERF_WARM_UP_ROUNDS);
}

uint64_t dperf_jumps_pass(dperf_jumps *jumps, uint32_t rank, const dperf_jump_mark *mark)
{
    uint64_t stop = 0;
    dperf_sampled_loop *const sampled = current_loop(jumps, rank, &stop);
    jumps->stops_passed[rank]++;
    sampled->marks[stop * jumps->job->ranks + rank] = mark->now;
    if (stop == 0) {
        sampled->transfer[rank] = -mark->transfer;
    }
    if (stop < jumps->job->jump_windows) {
        return dperf_first_step(sampled, rank, sampled->window_starts[stop]);
    }
    sampled->transfer[rank] += mark->transfer;
    sampled->hides_transfer = sampled->hides_transfer || mark->oldest_transfer < sampled->marks[rank];
    return dperf_first_step(sampled, rank, dperf_end_of_sampling(sampled));
}
