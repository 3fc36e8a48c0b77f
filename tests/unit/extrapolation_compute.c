/* Extrapolated compute against the closed forms that the recordings were made from. */
#include "common/probes/system_facts.h"
#include "predictor/extrapolation/extrapolation.h"
#include "predictor/studies/speedup.h"
#include "tests/unit/trace_fixture.h"

#include <math.h>
#include <string.h>

#define ASSERT_NEAR(actual, expected, share) CU_ASSERT_DOUBLE_EQUAL(actual, expected, (share) * (expected))

enum {
    ROWS = 1000
};

typedef struct {
    uint32_t ranks;
    uint32_t size;
    uint32_t steps;
} run;

/* A program of steps that each end in a barrier. */
typedef struct {
    double (*step_ns)(run setting, uint32_t rank, uint32_t step);
    bool has_rows;        /* a loop over each rank's share of ROWS */
    double bytes_of_item; /* in memory, for each unit of the size */
} program;

static uint32_t rows_of(run setting, uint32_t rank)
{
    return ROWS / setting.ranks + (rank < ROWS % setting.ranks);
}

static void record(const program *code, run setting, const char *path)
{
    dperf_error error;
    dperf_merger *const merger = dperf_merger_new();
    for (uint32_t rank = 0; rank < setting.ranks; rank++) {
        dperf_writer *const writer = dperf_writer_new(&(dperf_writer_options){.rank = rank, .ranks = setting.ranks});
        dperf_rank_info info = fixture_rank_info();
        dperf_block *const block = info.block_table.blocks.items;
        info.peak_memory_bytes = (uint64_t)(20e6 + code->bytes_of_item * setting.size);
        dperf_writer_append(writer, &(dperf_step){.event = plain_event(DPERF_MPI_Init, 1)});
        for (uint32_t step = 0; step < setting.steps; step++) {
            const uint64_t ns = (uint64_t)code->step_ns(setting, rank, step);
            dperf_writer_append(writer, &(dperf_step){plain_event(DPERF_MPI_Barrier, 2), {.compute_ns = ns}});
            block->calls += code->has_rows;
            block->iterations_run = block->iterations += code->has_rows ? rows_of(setting, rank) : 0;
            block->run_ns += ns;
        }
        dperf_writer_append(writer, &(dperf_step){.event = plain_event(DPERF_MPI_Finalize, 3)});
        CU_ASSERT(dperf_merger_add(merger, writer, &info, &error));
        dperf_rank_info_free(&info);
        dperf_writer_free(writer);
    }
    dperf_run_info info = {.complete = true};
    dperf_strings_addf(&info.parameters, "size=%u", setting.size);
    dperf_strings_addf(&info.parameters, "steps=%u", setting.steps);
    CU_ASSERT(dperf_merger_write(merger, &info, path, true, &error));
    dperf_run_info_free(&info);
    dperf_merger_free(merger);
}

/* The time of a run in which barriers cost nothing: the sum over its steps of the slowest rank. */
static double synchronised_ns(const char *path)
{
    dperf_error error;
    dperf_trace *const trace = dperf_trace_open(path, &error);
    CU_ASSERT_PTR_NOT_NULL_FATAL(trace);
    const uint64_t steps = dperf_trace_step_count(trace, 0);
    double *const slowest = dperf_alloc(steps, sizeof *slowest);
    for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks; rank++) {
        dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
        for (uint64_t step = 0; step < steps; step++) {
            slowest[step] = fmax(slowest[step], (double)dperf_cursor_next(cursor)->timing.compute_ns);
        }
        dperf_cursor_close(cursor);
    }
    double sum = 0;
    for (uint64_t step = 0; step < steps; step++) {
        sum += slowest[step];
    }
    free(slowest);
    dperf_trace_close(trace);
    return sum;
}

/* Extrapolates from four runs to the fifth, and checks the time. Free the result. */
static dperf_extrapolation check(program code, const run *runs, double tolerance)
{
    dperf_error error = {{0}};
    char *const folder = dperf_make_scratch(NULL, &error);
    char *const output = dperf_format("%s/large.dperf", folder);
    dperf_extrapolation_request request = {.output = output};
    for (size_t i = 0; i < 4; i++) {
        dperf_strings_addf(&request.traces, "%s/%zu.dperf", folder, i);
        record(&code, runs[i], request.traces.items[i]);
    }
    dperf_strings_addf(&request.targets, "ranks=%u", runs[4].ranks);
    dperf_strings_addf(&request.targets, "size=%u", runs[4].size);
    dperf_strings_addf(&request.targets, "steps=%u", runs[4].steps);
    dperf_extrapolation result;
    const bool done = dperf_extrapolate(&request, &result, &error);
    fputs(error.message, stderr);
    CU_ASSERT_FATAL(done);
    const double extrapolated = synchronised_ns(output);
    record(&code, runs[4], output);
    const double direct = synchronised_ns(output);
    ASSERT_NEAR(extrapolated, direct, tolerance);
    dperf_strings_free(&request.traces);
    dperf_strings_free(&request.targets);
    free(output);
    dperf_remove_scratch(folder);
    return result;
}

static void expect(program code, const run *runs, double tolerance)
{
    dperf_extrapolation result = check(code, runs, tolerance);
    dperf_extrapolation_free(&result);
}

static const run more_ranks[] = {{9, ROWS, 60}, {16, ROWS, 60}, {25, ROWS, 60}, {36, ROWS, 60}, {400, ROWS, 60}};
static const run larger[] = {{2, 100, 10}, {2, 200, 10}, {2, 400, 10}, {2, 800, 10}, {2, 3200, 10}};
static const run longer[] = {{4, 1, 20}, {4, 1, 30}, {4, 1, 40}, {4, 1, 60}, {4, 1, 900}};

/* From 0 to 1. */
static double noise(run setting, uint32_t rank, uint32_t step)
{
    return (double)(dperf_hash_mix(dperf_hash_mix(setting.ranks + setting.size, rank), step) % 10000) / 10000;
}

static double by_rows(run setting, uint32_t rank, uint32_t step)
{
    return 1e5 * rows_of(setting, rank) * (1 + 0.002 * noise(setting, rank, step));
}

/* On 400 ranks, half have 3 rows and the others 2. */
static void a_remainder_stays_an_imbalance(void)
{
    expect((program){by_rows, .has_rows = true}, more_ranks, 0.01);
    expect((program){by_rows, .has_rows = false}, more_ranks, 0.01);
}

static double with_serial_part(run setting, uint32_t rank, uint32_t step)
{
    (void)step;
    return 1e8 / setting.ranks + (rank == 0 ? 5e6 : 0);
}

static void the_first_ranks_own_work_does_not_shrink(void)
{
    expect((program){.step_ns = with_serial_part}, more_ranks, 0.02);
}

static double with_rare_delays(run setting, uint32_t rank, uint32_t step)
{
    return 1e6 * (noise(setting, rank, step) < 0.01 ? 2 : 1);
}

/* A third of the steps of 36 ranks meet a delay, but nearly all of 400. */
static void more_ranks_meet_more_noise(void)
{
    expect((program){.step_ns = with_rare_delays}, more_ranks, 0.04);
}

static double with_one_slow_run(run setting, uint32_t rank, uint32_t step)
{
    (void)rank, (void)step;
    return 1e8 / setting.ranks * (setting.ranks == 9 ? 1.8 : 1) * (setting.ranks == 16 ? 0.98 : 1);
}

static void one_disturbed_run_does_not_bend_the_curve(void)
{
    expect((program){.step_ns = with_one_slow_run}, more_ranks, 0.08);
}

static double cubic(run setting, uint32_t rank, uint32_t step)
{
    return pow(setting.size, 3) * (1 + 0.02 * noise(setting, rank, step));
}

static double sorting(run setting, uint32_t rank, uint32_t step)
{
    (void)rank, (void)step;
    return 1e3 * setting.size * log2(setting.size);
}

static double with_set_up(run setting, uint32_t rank, uint32_t step)
{
    (void)rank, (void)step;
    return 4e6 + 50 * pow(setting.size, 2);
}

static void terms_are_found(void)
{
    expect((program){.step_ns = cubic}, larger, 0.02);
    expect((program){.step_ns = with_set_up}, larger, 0.02);
    expect((program){.step_ns = sorting},
           (const run[]){{2, 10, 10}, {2, 100, 10}, {2, 1000, 10}, {2, 10000, 10}, {2, 1000000, 10}}, 0.02);
}

/* A cube that the ranks share out, each with three layers of ghost cells. */
static double with_ghost_cells(run setting, uint32_t rank, uint32_t step)
{
    return 100 * pow(setting.size / cbrt(setting.ranks) + 6, 3) * (1 + 0.02 * noise(setting, rank, step));
}

/* At these sizes the work grows about as a square, which would make the first of these 5 times too fast. */
static void ghost_cells_fade_as_a_part_grows(void)
{
    const program code = {.step_ns = with_ghost_cells};
    expect(code, (const run[]){{8, 8, 10}, {8, 12, 10}, {8, 18, 10}, {8, 28, 10}, {8, 400, 10}}, 0.1);
    expect(code, (const run[]){{8, 40, 10}, {27, 40, 10}, {64, 40, 10}, {64, 20, 10}, {512, 40, 10}}, 0.1);
}

static double with_chance_delay(run setting, uint32_t rank, uint32_t step)
{
    return pow(setting.size, 3) * (rank == step % 2 ? 1.5 : 1) *
           (setting.size == 800 && step == 3 && rank == 0 ? 20 : 1);
}

/* The ranks' taking turns is kept, and the one delay is not. */
static void a_chance_delay_does_not_grow_with_the_problem(void)
{
    expect((program){.step_ns = with_chance_delay}, larger, 0.1);
}

static double with_warm_up_and_output(run setting, uint32_t rank, uint32_t step)
{
    (void)setting, (void)rank;
    return step == 1 ? 5e7 : step % 5 == 4 ? 9e6 : 1e6;
}

static double shrinking(run setting, uint32_t rank, uint32_t step)
{
    (void)rank;
    return 1e4 * pow(setting.steps - step, 2);
}

static void steps_keep_their_course(void)
{
    expect((program){.step_ns = with_warm_up_and_output}, longer, 0.04);
    expect((program){.step_ns = shrinking}, longer, 0.04);
}

static bool warns_of_cache(double bytes_of_item)
{
    dperf_extrapolation result = check((program){cubic, .bytes_of_item = bytes_of_item}, larger, 0.02);
    bool warns = false;
    DPERF_EACH (warning, result.warnings) {
        warns |= strstr(*warning, "L3 cache") != NULL;
    }
    dperf_extrapolation_free(&result);
    return warns;
}

static void crossing_a_cache_is_told(void)
{
    const double cache = dperf_cache_bytes(3);
    CU_ASSERT_EQUAL(warns_of_cache(cache / 1600), cache > 1e6);
    CU_ASSERT_FALSE(warns_of_cache(cache / 50));
}

static double power_of_size;

static double as_a_power(run setting, uint32_t rank, uint32_t step)
{
    (void)rank, (void)step;
    return pow(setting.size, power_of_size);
}

static void growth_beyond_a_cube_is_doubted(void)
{
    for (int power = 3; power <= 4; power++) {
        power_of_size = power;
        dperf_extrapolation result = check((program){.step_ns = as_a_power}, larger, 0.02);
        bool warns = false;
        DPERF_EACH (warning, result.warnings) {
            warns |= strstr(*warning, "faster than a cube") != NULL;
        }
        CU_ASSERT(warns == (power == 4) && (result.compute_error > 1) == warns);
        dperf_extrapolation_free(&result);
    }
}

static uint32_t last_paying(bool is_weak, const double *seconds)
{
    dperf_scale_study study = {.is_weak = is_weak, .least_efficiency = 0.5};
    for (uint32_t i = 0; i < 4; i++) {
        DPERF_PUSH(study.points, {.ranks = 2U << i, .seconds = seconds[i]});
    }
    dperf_scale_study_conclude(&study);
    const uint32_t ranks = study.first_wasteful ? study.last_paying->ranks : 0;
    dperf_scale_study_free(&study);
    return ranks;
}

static void ranks_pay_while_they_are_efficient(void)
{
    CU_ASSERT_EQUAL(last_paying(false, (const double[]){80, 44, 30, 25}), 8);
    CU_ASSERT_EQUAL(last_paying(false, (const double[]){80, 10, 11, 12}), 4);
    CU_ASSERT_EQUAL(last_paying(false, (const double[]){80, 90, 21, 11}), 0);
    CU_ASSERT_EQUAL(last_paying(true, (const double[]){10, 15, 21, 30}), 4);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(a_remainder_stays_an_imbalance),
                            UNIT_TEST(the_first_ranks_own_work_does_not_shrink),
                            UNIT_TEST(more_ranks_meet_more_noise),
                            UNIT_TEST(one_disturbed_run_does_not_bend_the_curve),
                            UNIT_TEST(terms_are_found),
                            UNIT_TEST(ghost_cells_fade_as_a_part_grows),
                            UNIT_TEST(a_chance_delay_does_not_grow_with_the_problem),
                            UNIT_TEST(steps_keep_their_course),
                            UNIT_TEST(crossing_a_cache_is_told),
                            UNIT_TEST(growth_beyond_a_cube_is_doubted),
                            UNIT_TEST(ranks_pay_while_they_are_efficient),
                            CU_TEST_INFO_NULL};
