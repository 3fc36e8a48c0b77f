/* Clustered times are judged by what a prediction takes from them, against the same sum over the true times. */
#include "tests/unit/trace_fixture.h"

#include <inttypes.h>
#include <math.h>

#define MEAN_NS 100000.0
#define MOST_REHEARSED_VALUES 30720

/* Uniform in (0, 1), fixed by its arguments. Rank SHARED gives what all ranks have in common. */
enum {
    SHARED = 1 << 20
};

static double chance(uint32_t rank, uint64_t step, uint64_t purpose)
{
    return ((double)(dperf_hash_mix(dperf_hash_mix(rank, purpose), step) >> 11) + 0.5) / 0x1p53;
}

static double gaussian(uint32_t rank, uint64_t step)
{
    return sqrt(-2 * log(chance(rank, step, 1))) * cos(2 * M_PI * chance(rank, step, 2));
}

typedef struct {
    uint32_t rank;
    uint32_t ranks;
    uint64_t step;
    uint64_t steps;
} moment;

/* Each gives a step's time in units of MEAN_NS; 2% of noise is added to all. */
static double steady(moment now)
{
    return 1 + 0.02 * now.rank;
}

static double noisy(moment now)
{
    return exp(0.2 * gaussian(now.rank, now.step + now.steps));
}

static double uniform(moment now)
{
    return 2 * chance(now.rank, now.step, 3);
}

static double heavy_tailed(moment now)
{
    return 0.95 + 0.05 * pow(chance(now.rank, now.step, 3), -0.7);
}

static double shared_noise(moment now)
{
    return 2 * chance(SHARED, now.step, 3);
}

static double frequent_spikes(moment now)
{
    return chance(now.rank, now.step, 3) < 0.04 ? 5 : 1;
}

static double rare_spikes(moment now)
{
    return chance(now.rank, now.step, 3) < 0.002 ? 100 : 1;
}

static double shared_spikes(moment now)
{
    return now.step % 7 == 3 ? 5 : now.step % 100 == 99 ? 30 : 1;
}

static double shared_and_own_spikes(moment now)
{
    return heavy_tailed(now) + (now.step % 25 == 0 ? 10 : 0);
}

static double rotating_load(moment now)
{
    return now.step % now.ranks == now.rank ? 3 : 1;
}

static double opposite_drift(moment now)
{
    const double progress = (double)now.step / (double)now.steps;
    return 0.2 + 2 * (now.rank % 2 ? progress : 1 - progress);
}

static double travelling_load(moment now)
{
    return now.step * now.ranks / now.steps == now.rank ? 4 : 1;
}

static double shared_slow_phases(moment now)
{
    return chance(SHARED, now.step / 137, 3) < 0.2 ? 2 : 1;
}

static double own_slow_phases(moment now)
{
    return chance(now.rank, now.step / 137, 3) < 0.1 ? 1.5 : 1;
}

/* The whole node speeds up and slows down, and each rank feels it a little differently. */
static double shared_wander(moment now)
{
    const double node = 0.5 * chance(SHARED, now.step / 310, 3) + 0.3 * chance(SHARED, now.step / 47, 4);
    return 1 + node * (1 + 0.2 * chance(now.rank, now.step / 1000, 5));
}

static double noisy_then_long(moment now)
{
    return now.step < now.steps * 2 / 5 ? 0.01 * uniform(now) : 2;
}

typedef struct {
    const char *name;
    double (*load)(moment now);
    double tolerance;
    moment size;
} scenario;

static uint64_t true_ns(const scenario *run, uint32_t rank, uint64_t step)
{
    const moment now = {rank, run->size.ranks, step, run->size.steps};
    return (uint64_t)(MEAN_NS * run->load(now) * (1 + 0.02 * gaussian(rank, step)));
}

static void run_scenario(dperf_writer *writer, uint32_t rank, void *context)
{
    const scenario *const run = context;
    dperf_step step = {.event = plain_event(DPERF_MPI_Barrier, 1)};
    for (uint64_t i = 0; i < run->size.steps; i++) {
        step.timing.compute_ns = true_ns(run, rank, i);
        dperf_writer_append(writer, &step);
    }
}

/* The run time with a barrier every `interval` steps, from times by rank and then step. */
static double time_with_barriers(const double *times, moment size, uint64_t interval)
{
    double total = 0;
    for (uint64_t start = 0; start < size.steps; start += interval) {
        double slowest = 0;
        for (uint32_t rank = 0; rank < size.ranks; rank++) {
            double sum = 0;
            for (uint64_t step = start; step < start + interval && step < size.steps; step++) {
                sum += times[rank * size.steps + step];
            }
            slowest = fmax(slowest, sum);
        }
        total += slowest;
    }
    return total;
}

static void check_scenario(scenario run)
{
    dperf_trace *const trace = make_trace((dperf_writer_options){.ranks = run.size.ranks}, run_scenario, &run, NULL);
    double *const measured = dperf_alloc(run.size.ranks * run.size.steps, sizeof *measured);
    double *const stored = dperf_alloc(run.size.ranks * run.size.steps, sizeof *stored);
    double misplaced = 0;
    for (uint32_t rank = 0; rank < run.size.ranks; rank++) {
        dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
        for (uint64_t step = 0; step < run.size.steps; step++) {
            measured[rank * run.size.steps + step] = (double)true_ns(&run, rank, step);
            stored[rank * run.size.steps + step] = (double)dperf_cursor_next(cursor)->timing.compute_ns;
            misplaced += fabs(stored[rank * run.size.steps + step] - measured[rank * run.size.steps + step]);
        }
        dperf_cursor_close(cursor);
    }
    double stated_ns = 0;
    for (uint32_t rank = 0; rank < run.size.ranks; rank++) {
        stated_ns = fmax(stated_ns, dperf_trace_clustering_error_ns(trace, rank));
    }
    /* The longer interval stands for ranks that are loosely coupled. */
    for (uint64_t interval = 1; interval <= 100; interval *= 100) {
        const double true_time = time_with_barriers(measured, run.size, interval);
        const double error = time_with_barriers(stored, run.size, interval) / true_time - 1;
        const bool rehearsed = interval == 1 && run.size.steps <= MOST_REHEARSED_VALUES;
        const bool small = fabs(error) <= (rehearsed ? fmin(run.tolerance, 0.005) : run.tolerance);
        const bool stated = fabs(error) <= 0.002 + 2 * stated_ns / true_time;
        if (!small || !stated) {
            printf("%s on %u ranks, barriers %" PRIu64 " steps apart: off by %.2f%%, with %.2f%% stated\n", run.name,
                   run.size.ranks, interval, 100 * error, 100 * stated_ns / true_time);
        }
        CU_ASSERT(small && stated);
    }
    CU_ASSERT_DOUBLE_EQUAL(dperf_trace_storage(trace).compute_error_ns, misplaced, 0.15 * misplaced);
    free(measured);
    free(stored);
    dperf_trace_close(trace);
}

static void predictions_survive(void)
{
#define LOAD(function, share) {.name = #function, .load = function, .tolerance = share}
    scenario runs[] = {LOAD(steady, 0.002),
                       LOAD(noisy, 0.01),
                       LOAD(uniform, 0.01),
                       LOAD(heavy_tailed, 0.01),
                       LOAD(shared_noise, 0.005),
                       LOAD(frequent_spikes, 0.015),
                       LOAD(rare_spikes, 0.002),
                       LOAD(shared_spikes, 0.002),
                       LOAD(shared_and_own_spikes, 0.01),
                       LOAD(rotating_load, 0.01),
                       LOAD(opposite_drift, 0.01),
                       LOAD(travelling_load, 0.01),
                       LOAD(shared_slow_phases, 0.015),
                       LOAD(own_slow_phases, 0.025),
                       LOAD(shared_wander, 0.025),
                       LOAD(noisy_then_long, 0.02)};
    static const moment sizes[] = {
        {.ranks = 2, .steps = 3000}, {.ranks = 16, .steps = 10000}, {.ranks = 3, .steps = 50000}};
    for (size_t i = 0; i < DPERF_COUNT(runs); i++) {
        for (size_t j = 0; j < DPERF_COUNT(sizes); j++) {
            runs[i].size = sizes[j];
            check_scenario(runs[i]);
        }
    }
}

/* Phases of 500 steps run or skip a loop of 100 us. */
static void run_and_skip(dperf_writer *writer, uint32_t rank, void *context)
{
    (void)context;
    const dperf_skip skip = {.estimate = 0, .units = (uint64_t)MEAN_NS};
    dperf_step step = {.event = plain_event(DPERF_MPI_Barrier, 1), .timing.skips = &skip};
    for (uint64_t i = 0; i < 20000; i++) {
        step.timing.skip_count = chance(rank, i / 500, 1) < 0.8;
        step.timing.compute_ns = step.timing.skip_count ? 40 : 40 + skip.units;
        dperf_writer_append(writer, &step);
    }
}

static void skipping_breaks_neither_loops_nor_times(void)
{
    dperf_trace *const trace = make_trace((dperf_writer_options){.ranks = 1}, run_and_skip, NULL, NULL);
    dperf_cursor *const cursor = dperf_cursor_open(trace, 0);
    dperf_repeat repeat;
    CU_ASSERT(dperf_cursor_repeats(cursor, &repeat, 1) == 1 && repeat.rounds == 20000);
    uint64_t right = 0;
    for (const dperf_step *step; (step = dperf_cursor_next(cursor));) {
        right += (double)step->timing.compute_ns + dperf_skipped_ns(dperf_trace_rank(trace, 0), &step->timing) ==
                 MEAN_NS + 40;
    }
    CU_ASSERT_EQUAL(right, 20000);
    dperf_cursor_close(cursor);
    dperf_trace_close(trace);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(predictions_survive), UNIT_TEST(skipping_breaks_neither_loops_nor_times),
                            CU_TEST_INFO_NULL};
