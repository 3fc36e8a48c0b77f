#include "predictor/replay/jump/plan.h"

/* The standard error to aim for, relative to a loop's time: four of them stay within 1%. */
static const double goal = 0.0025;

enum {
    LEAST_STEPS = 10000, /* a shorter trace is simulated in a few hundredths of a second */
    WARM_UP_ROUNDS = 5,
    SCANT_WARM_UP_ROUNDS = 2,
    WINDOW_ROUNDS = 4,
    FIRST_WINDOWS = 12,
    FIRST_BRIEF_WINDOWS = 6, /* of one round, where a round takes seconds */
    MAX_WINDOWS = 1 << 14,
    LEAST_GAIN = 2, /* places for each window */
    LEAST_HUGE_RANKS = 1024
};

/* In steps, of which SMPI simulates about 60,000 a second at that many ranks. */
static const double huge_cost = 6e6;
static const double affordable_cost = 2.5e6;
static const double endless_cost = 1e8; /* on any number of ranks */
/* An extrapolated trace is known only to some percent, and is asked for to save time. */
static const double huge_extrapolated_cost = 1e5;
static const double extrapolated_cost_of_rank = 2e3;

static uint64_t common_divisor(uint64_t one, uint64_t other)
{
    return other ? common_divisor(other, one % other) : one;
}

/* Steps of the golden ratio spread any number of windows evenly, and in step with no period of the program. Without a
 * common divisor, no place comes twice. */
static uint64_t choose_stride(uint64_t places)
{
    uint64_t stride = (uint64_t)(0.6180339887 * (double)places);
    while (common_divisor(places, stride) != 1) {
        stride++;
    }
    return stride;
}

static uint64_t steps_in_round(const dperf_common_loop *loop, uint32_t ranks)
{
    uint64_t steps = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        steps += loop->parts[rank].length;
    }
    return steps;
}

static uint64_t steps_in_window(const dperf_sampled_loop *sampled)
{
    return sampled->window_rounds * steps_in_round(&sampled->loop, sampled->job->ranks);
}

static void count_collectives(void *total, const dperf_event *event, uint64_t count)
{
    *(uint64_t *)total += dperf_kind_is_collective(dperf_event_kind(event)) ? count : 0;
}

/* A collective makes a message for each doubling of the ranks. */
static double cost_of_trace(const dperf_trace *trace, uint32_t ranks, uint64_t steps)
{
    uint64_t collectives = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        dperf_trace_each_event(trace, rank, count_collectives, &collectives);
    }
    return (double)steps + (double)collectives * log2(ranks);
}

static uint64_t least_rounds(uint64_t warm_up, uint64_t windows, uint64_t window_rounds)
{
    return warm_up + LEAST_GAIN * windows * window_rounds + 1;
}

static void choose_windows(dperf_sampled_loop *sampled, double affordable_rounds)
{
    const uint64_t rounds = sampled->loop.rounds;
    const bool is_brief = rounds < least_rounds(WARM_UP_ROUNDS, FIRST_WINDOWS, WINDOW_ROUNDS) ||
                          affordable_rounds < FIRST_WINDOWS * WINDOW_ROUNDS;
    sampled->is_scant =
        rounds < least_rounds(WARM_UP_ROUNDS, FIRST_BRIEF_WINDOWS, 1) || affordable_rounds < FIRST_BRIEF_WINDOWS;
    sampled->warm_up = sampled->is_scant ? SCANT_WARM_UP_ROUNDS : WARM_UP_ROUNDS;
    sampled->window_rounds = is_brief ? 1 : WINDOW_ROUNDS;
    sampled->places = (rounds - sampled->warm_up - 1) / sampled->window_rounds;
    sampled->windows = sampled->is_scant ? (uint32_t)fmax(1, fmin(fmin(affordable_rounds, FIRST_BRIEF_WINDOWS),
                                                                  (double)sampled->places / LEAST_GAIN))
                       : is_brief        ? FIRST_BRIEF_WINDOWS
                                         : FIRST_WINDOWS;
    sampled->most_windows = (uint32_t)fmin(affordable_rounds / sampled->window_rounds, MAX_WINDOWS);
    sampled->stride = choose_stride(sampled->places);
    /* The first window follows the warm-up, and can be the learning round's neighbour. */
    sampled->model = dperf_round_model_new(sampled->loop.parts, sampled->job->ranks,
                                           sampled->is_scant ? sampled->warm_up - 1 : sampled->warm_up - 2);
}

/* The steps of the trace that may be simulated in windows; infinite unless it is huge. */
static double affordable_steps_of(const dperf_trace *trace, uint32_t ranks, uint64_t steps)
{
    const bool is_extrapolated = dperf_trace_run(trace)->extrapolated;
    const double cost = cost_of_trace(trace, ranks, steps);
    const double huge = is_extrapolated ? huge_extrapolated_cost : ranks >= LEAST_HUGE_RANKS ? huge_cost : endless_cost;
    const double affordable =
        is_extrapolated ? fmin(huge_extrapolated_cost / 3 + extrapolated_cost_of_rank * ranks, affordable_cost)
                        : affordable_cost;
    return cost > huge ? affordable / cost * (double)steps : INFINITY;
}

dperf_jumps *dperf_jumps_plan(const dperf_trace *trace, const dperf_replay_job *job, uint64_t steps)
{
    dperf_jumps *const jumps = dperf_alloc(1, sizeof *jumps);
    jumps->next = dperf_alloc(job->ranks, sizeof *jumps->next);
    if (!job->may_jump || steps < LEAST_STEPS) {
        return jumps;
    }
    const double affordable_steps = affordable_steps_of(trace, job->ranks, steps);
    jumps->is_huge = isfinite(affordable_steps);
    dperf_common_loops loops = {0};
    dperf_find_common_loops(trace,
                            jumps->is_huge ? least_rounds(SCANT_WARM_UP_ROUNDS, 1, 1)
                                           : least_rounds(WARM_UP_ROUNDS, FIRST_WINDOWS, WINDOW_ROUNDS),
                            &loops);
    DPERF_EACH (loop, loops) {
        dperf_sampled_loop sampled = {.trace = trace,
                                      .job = job,
                                      .loop = *loop,
                                      .is_huge = jumps->is_huge,
                                      .transfer = dperf_alloc(job->ranks, sizeof(double))};
        choose_windows(&sampled, affordable_steps / (double)(loops.count * steps_in_round(loop, job->ranks)));
        jumps->jumped_steps += (sampled.places - sampled.windows) * steps_in_window(&sampled);
        DPERF_PUSH(jumps->loops, sampled);
    }
    free(loops.items);
    return jumps;
}

uint64_t dperf_jumps_step_count(const dperf_jumps *jumps)
{
    return jumps->jumped_steps;
}

/* The loop that the rank is in or comes to next; NULL after the last. */
static dperf_sampled_loop *current_loop(const dperf_jumps *jumps, uint32_t rank)
{
    return jumps->next[rank].loop < jumps->loops.count ? &jumps->loops.items[jumps->next[rank].loop] : NULL;
}

void dperf_jumps_observe(dperf_jumps *jumps, const dperf_observation *seen)
{
    dperf_sampled_loop *const sampled = current_loop(jumps, seen->arrival.rank);
    if (sampled) {
        dperf_round_model_learn(sampled->model, seen);
    }
}

uint64_t dperf_jumps_next_stop(const dperf_jumps *jumps, uint32_t rank)
{
    const dperf_sampled_loop *const sampled = current_loop(jumps, rank);
    const uint32_t stop = jumps->next[rank].stop;
    if (!sampled) {
        return UINT64_MAX;
    }
    return dperf_first_step(sampled, rank,
                            stop ? dperf_window_start(sampled, stop - 1) + sampled->window_rounds : sampled->warm_up);
}

/* The first rank to finish the planned windows decides for all whether more follow, from those that all have left. */
static void decide(dperf_sampled_loop *sampled)
{
    uint32_t finished = sampled->windows;
    while (finished > 0 && sampled->stops.items[finished].arrivals < sampled->job->ranks) {
        finished--;
    }
    const uint32_t more = sampled->windows + sampled->windows / 3;
    sampled->is_decided = true;
    if (sampled->is_scant || finished < sampled->windows / 2 || more > sampled->most_windows ||
        LEAST_GAIN * more > sampled->places) {
        return;
    }
    const dperf_jump_verdict verdict = dperf_judge_windows(sampled, finished);
    /* One odd window can inflate the error, so only an error far beyond reach ends the sampling. */
    const double best_error = verdict.error * (finished * LEAST_GAIN) / (double)sampled->places;
    if (verdict.error <= goal * verdict.duration) {
        sampled->sufficient = finished;
    } else if (best_error < goal * verdict.duration) {
        sampled->windows = more;
        sampled->is_decided = false;
    }
}

static void note_arrival(dperf_sampled_loop *sampled, uint32_t stop, uint32_t rank, double now)
{
    if (stop == sampled->stops.count) {
        DPERF_PUSH(sampled->stops, (dperf_stop){.times = dperf_alloc(sampled->job->ranks, sizeof(double))});
    }
    sampled->stops.items[stop].times[rank] = now;
    sampled->stops.items[stop].front = now;
    sampled->stops.items[stop].arrivals++;
}

uint64_t dperf_jumps_pass(dperf_jumps *jumps, uint32_t rank, const dperf_jump_mark *mark)
{
    dperf_sampled_loop *const sampled = current_loop(jumps, rank);
    const uint32_t stop = jumps->next[rank].stop++;
    note_arrival(sampled, stop, rank, mark->now);
    if (stop == 0) {
        sampled->transfer[rank] = -mark->transfer;
    }
    if (stop == sampled->windows && !sampled->is_decided) {
        decide(sampled);
        jumps->jumped_steps -= (sampled->windows - stop) * steps_in_window(sampled);
    }
    if (stop < sampled->windows) {
        return dperf_first_step(sampled, rank, dperf_window_start(sampled, stop));
    }
    sampled->transfer[rank] += mark->transfer;
    sampled->hides_transfer = sampled->hides_transfer || mark->oldest_transfer < sampled->stops.items[0].times[rank];
    jumps->next[rank] = (dperf_next_stop){.loop = jumps->next[rank].loop + 1};
    return dperf_first_step(sampled, rank, dperf_end_of_sampling(sampled));
}
