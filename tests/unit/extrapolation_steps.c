/* Long and wide runs against the closed forms that their short recordings were made from. */
#include "predictor/extrapolation/extrapolation.h"
#include "tests/unit/trace_fixture.h"

#include <math.h>
#include <string.h>

#define ASSERT_NEAR(actual, expected, share) CU_ASSERT_DOUBLE_EQUAL(actual, expected, (share) * (expected))

static const double Z_90 = 1.645;

/* One rank of a run whose parameter is `value`. */
typedef struct {
    dperf_writer *writer;
    uint32_t rank;
    uint32_t ranks;
    double value;
} actor;

typedef void program(const actor *self);

static double noise(const actor *self, uint64_t step)
{
    return dperf_hash_fraction(dperf_hash_mix((uint64_t)self->value, self->rank), step) - 0.5;
}

static void append(const actor *self, dperf_event event, double ns)
{
    dperf_writer_append(self->writer, &(dperf_step){event, {.compute_ns = (uint64_t)ns}});
}

static void swap(const actor *self, uint32_t site, uint32_t to, uint32_t from, double sent, double received, double ns)
{
    dperf_event event = plain_event(DPERF_MPI_Sendrecv, site);
    event.send = (dperf_side){(int32_t)to, 0, (uint64_t)sent};
    event.receive = (dperf_side){(int32_t)from, 0, (uint64_t)received};
    append(self, event, ns);
}

static void shift(const actor *self, uint32_t site, double bytes, double ns)
{
    swap(self, site, (self->rank + 1) % self->ranks, (self->rank + self->ranks - 1) % self->ranks, bytes, bytes, ns);
}

static void sum(const actor *self, uint32_t site, double ns)
{
    dperf_event event = plain_event(DPERF_MPI_Allreduce, site);
    event.send.bytes = event.receive.bytes = 8;
    append(self, event, ns);
}

static void record(program *code, uint32_t ranks, double value, const char *path)
{
    dperf_error error;
    dperf_rank_info info = fixture_rank_info();
    dperf_merger *const merger = dperf_merger_new();
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const actor self = {dperf_writer_new(&(dperf_writer_options){rank, ranks, .exact_times = true}), rank, ranks,
                            value};
        append(&self, plain_event(DPERF_MPI_Init, 1), 0);
        sum(&self, 2, 5e7);
        code(&self);
        append(&self, plain_event(DPERF_MPI_Finalize, 3), 2e7);
        CU_ASSERT(dperf_merger_add(merger, self.writer, &info, &error));
        dperf_writer_free(self.writer);
    }
    dperf_run_info run = {.complete = true};
    dperf_strings_addf(&run.parameters, "value=%.15g", value);
    CU_ASSERT(dperf_merger_write(merger, &run, path, true, &error));
    dperf_run_info_free(&run);
    dperf_merger_free(merger);
    dperf_rank_info_free(&info);
}

typedef struct {
    bool is_done;
    dperf_error error;
    double ns; /* of the slowest rank, without the 70 ms of the start and the end */
    double sums;
    double swaps;
    double bytes; /* of those; all three are of the first rank */
    double compute_error;
    bool warns_of_drift;
    uint64_t file_bytes;
} outcome;

static void count_event(void *context, const dperf_event *event, uint64_t count)
{
    outcome *const result = context;
    result->sums += event->call == DPERF_MPI_Allreduce && event->site != 2 ? (double)count : 0;
    result->swaps += event->call == DPERF_MPI_Sendrecv ? (double)count : 0;
    result->bytes += event->call == DPERF_MPI_Sendrecv ? (double)(count * event->send.bytes) : 0;
}

typedef struct {
    uint32_t ranks;
    double value;
} setting;

/* To the last setting, from the others. */
static outcome extrapolate(program *code, const setting *settings, size_t count)
{
    outcome result = {0};
    char *const folder = dperf_make_scratch(NULL, &result.error);
    char *const output = dperf_format("%s/large.dperf", folder);
    dperf_extrapolation_request request = {.output = output};
    for (size_t i = 0; i + 1 < count; i++) {
        dperf_strings_addf(&request.traces, "%s/%zu.dperf", folder, i);
        record(code, settings[i].ranks, settings[i].value, request.traces.items[i]);
    }
    dperf_strings_addf(&request.targets, "ranks=%u", settings[count - 1].ranks);
    dperf_strings_addf(&request.targets, "value=%.15g", settings[count - 1].value);
    dperf_extrapolation found;
    result.is_done = dperf_extrapolate(&request, &found, &result.error);
    dperf_trace *const trace = result.is_done ? dperf_trace_open(output, &result.error) : NULL;
    for (uint32_t rank = 0; trace && rank < dperf_trace_run(trace)->ranks; rank++) {
        result.ns = fmax(result.ns, (double)dperf_trace_totals(trace, rank).compute_ns - 7e7);
    }
    if (trace) {
        dperf_trace_each_event(trace, 0, count_event, &result);
        result.file_bytes = dperf_trace_storage(trace).file_bytes;
    }
    result.compute_error = found.compute_error;
    DPERF_EACH (warning, found.warnings) {
        result.warns_of_drift |= strstr(*warning, "had not settled") != NULL;
    }
    dperf_trace_close(trace);
    dperf_extrapolation_free(&found);
    dperf_strings_free(&request.traces);
    dperf_strings_free(&request.targets);
    free(output);
    dperf_remove_scratch(folder);
    return result;
}

static outcome lengthen(program *code, uint32_t ranks, double longest, double target)
{
    const outcome result = extrapolate(
        code, (setting[]){{ranks, longest / 20}, {ranks, longest / 5}, {ranks, longest}, {ranks, target}}, 4);
    fputs(result.is_done ? "" : result.error.message, stderr);
    return result;
}

static void halo(const actor *self)
{
    for (uint32_t step = 1; step <= self->value; step++) {
        shift(self, 4, 800, 1e6 * (1 + 0.1 * noise(self, step)) + (step < 3 ? 3e7 : 0));
        if (step % 10 == 0) {
            sum(self, 5, 1e4);
        }
    }
}

/* On 9 ranks, a tenth of 20, 40 and 60 steps is also the steps over the ranks. */
static void the_start_counts_once_and_every_tenth_step_stays_so(void)
{
    const outcome result = extrapolate(halo, (setting[]){{9, 20}, {9, 40}, {9, 60}, {9, 5000}}, 4);
    CU_ASSERT_EQUAL(result.swaps, 5000);
    CU_ASSERT_EQUAL(result.sums, 500);
    ASSERT_NEAR(result.ns, 5000 * 1.001e6 + 6e7, 0.015);
}

static void a_longer_target_takes_no_more_room(void)
{
    const outcome near = lengthen(halo, 4, 200, 1e4);
    const outcome far = lengthen(halo, 4, 200, 1e12);
    CU_ASSERT_EQUAL(far.swaps, 1e12);
    CU_ASSERT_EQUAL(far.sums, 1e11);
    CU_ASSERT(far.file_bytes < 1.5 * (double)near.file_bytes);
}

static double power_of_growth;

/* Only the last rank's work grows. */
static void growing(const actor *self)
{
    for (uint32_t step = 0; step < self->value; step++) {
        const double growth = self->rank + 1 == self->ranks ? pow(step / 200.0, power_of_growth) : 0;
        shift(self, 4, 8 * (100 + step), 1e6 * (1 + growth) * (1 + 0.02 * noise(self, step)));
    }
}

static void work_and_sizes_that_grow_go_on_growing(void)
{
    for (power_of_growth = 1; power_of_growth <= 2; power_of_growth++) {
        const outcome result = lengthen(growing, 3, 200, 1e4);
        ASSERT_NEAR(result.ns, 1e10 * (1 + pow(50, power_of_growth) / (1 + power_of_growth)), 0.03);
        ASSERT_NEAR(result.bytes, 8e4 * (100 + 9999 / 2.0), 0.002);
    }
}

static void with_checkpoints(const actor *self)
{
    for (uint32_t step = 1; step <= self->value; step++) {
        shift(self, 4, 800, 1e6);
        if (step % 700 == 0) {
            sum(self, 5, 3e8);
        }
    }
}

static void a_rare_event_keeps_its_pace(void)
{
    const outcome twice = lengthen(with_checkpoints, 2, 2000, 1e5);
    CU_ASSERT_EQUAL(twice.sums, 142);
    CU_ASSERT_EQUAL(twice.swaps, 1e5);
    ASSERT_NEAR(twice.ns, 1e11 + 142 * 3e8, 0.001);
    const outcome once = lengthen(with_checkpoints, 2, 1000, 1e5);
    ASSERT_NEAR(once.sums, 142, 0.01);
    CU_ASSERT(once.warns_of_drift && !twice.warns_of_drift);
}

static void with_ten_outputs(const actor *self)
{
    for (uint32_t step = 1; step <= self->value; step++) {
        shift(self, 4, 800, 1e6);
        if (step % (uint32_t)(self->value / 10) == 0) {
            sum(self, 5, 1e8);
        }
    }
}

static void output_that_does_not_grow_is_not_repeated(void)
{
    const outcome result = lengthen(with_ten_outputs, 2, 2000, 1e5);
    CU_ASSERT_EQUAL(result.sums, 10);
    ASSERT_NEAR(result.ns, 1e11 + 1e9, 0.001);
}

/* The second has as many steps as the first, and the history that is written at the end grows with them. */
static void with_two_phases(const actor *self)
{
    for (uint32_t step = 0; step < self->value; step++) {
        shift(self, 4, 800, 1e6);
    }
    for (uint32_t step = 0; step < self->value; step++) {
        sum(self, 5, 3e6);
    }
    append(self, plain_event(DPERF_MPI_Barrier, 6), 5e5 * self->value);
}

static void every_phase_grows(void)
{
    const outcome result = lengthen(with_two_phases, 2, 200, 1e4);
    CU_ASSERT_EQUAL(result.swaps, 1e4);
    CU_ASSERT_EQUAL(result.sums, 1e4);
    ASSERT_NEAR(result.ns, 4.5e10, 0.001);
}

/* The time step starts small, and rises by a fifth each step until it is 0.01. */
static void to_an_end_time(const actor *self)
{
    for (double now = 0, step = 1e-4; now < self->value; now += step, step = fmin(1.2 * step, 0.01)) {
        sum(self, 5, 1e6);
    }
}

static void an_end_time_gives_its_steps(void)
{
    const double rising = ceil(log(100) / log(1.2));
    const double steps = rising + (400 - 1e-4 * (pow(1.2, rising) - 1) / 0.2) / 0.01;
    const outcome result = lengthen(to_an_end_time, 2, 8, 400);
    ASSERT_NEAR(result.sums, steps, 0.003);
    CU_ASSERT_FALSE(result.warns_of_drift);
}

static double iterations_at(uint32_t step)
{
    return floor(60 + 140 * exp(-(double)step / 80));
}

static void with_a_solver(const actor *self)
{
    for (uint32_t step = 0; step < self->value; step++) {
        sum(self, 5, 1e5);
        for (uint32_t iteration = 0; iteration < iterations_at(step); iteration++) {
            shift(self, 4, 800, 1e5);
        }
    }
}

static void with_runaway_work(const actor *self)
{
    for (uint32_t step = 0; step < self->value; step++) {
        shift(self, 4, 800, 1e5 * exp(step / 10.0));
    }
}

static void a_run_that_has_not_settled_says_so(void)
{
    double ns = 0;
    for (uint32_t step = 0; step < 1000; step++) {
        ns += 1e5 * (1 + iterations_at(step));
    }
    const outcome result = lengthen(with_a_solver, 2, 60, 1000);
    CU_ASSERT(result.is_done && result.warns_of_drift);
    CU_ASSERT_EQUAL(result.sums, 1000);
    CU_ASSERT(fabs(log(result.ns / ns)) < Z_90 * result.compute_error);
    CU_ASSERT(result.compute_error < 0.6);

    const outcome runaway = extrapolate(with_runaway_work, (setting[]){{2, 20}, {2, 40}, {2, 80}, {2, 4000}}, 4);
    CU_ASSERT(!runaway.is_done && strstr(runaway.error.message, "compute of each step with MPI_Sendrecv"));
}

/* From 0 to 1, and the same at both ends of a message. */
static double drawn(uint32_t sender, uint32_t step, uint32_t way)
{
    return dperf_hash_fraction(dperf_hash_mix(sender, way), step);
}

/* Six neighbours on a torus. Sizes vary by chance about a face of a fixed cube, and work shrinks with the ranks. */
static void particles(const actor *self)
{
    const uint32_t side = (uint32_t)rint(cbrt(self->ranks));
    const double face = 1e6 / (side * side);
    for (uint32_t step = 1; step <= self->value; step++) {
        for (uint32_t way = 0, stride = 1; way < 6; stride *= way++ % 2 ? side : 1) {
            const uint32_t at = self->rank / stride % side;
            const uint32_t up = self->rank + ((at + 1) % side - at) * stride;
            const uint32_t down = self->rank + ((at + side - 1) % side - at) * stride;
            const uint32_t from = way % 2 ? up : down;
            swap(self, 4, way % 2 ? down : up, from, face * (0.9 + 0.2 * drawn(self->rank, step, way)),
                 face * (0.9 + 0.2 * drawn(from, step, way)), way ? 0 : 1e11 / self->ranks);
        }
        if (step % 5 == 0) {
            sum(self, 5, 0);
        }
    }
}

static void ranks_copy_their_place_in_a_smaller_grid(void)
{
    const outcome wide = extrapolate(particles, (setting[]){{27, 30}, {64, 30}, {125, 30}, {1000, 30}}, 4);
    CU_ASSERT_EQUAL(wide.swaps, 180);
    CU_ASSERT_EQUAL(wide.sums, 6);
    ASSERT_NEAR(wide.bytes, 180 * 1e4, 0.02);
    ASSERT_NEAR(wide.ns, 30 * 1e8, 0.03);

    const outcome both =
        extrapolate(particles, (setting[]){{8, 10}, {8, 50}, {8, 200}, {8, 30}, {27, 30}, {64, 30}, {1000, 1e6}}, 7);
    CU_ASSERT_EQUAL(both.swaps, 6e6);
    CU_ASSERT_EQUAL(both.sums, 2e5);
    ASSERT_NEAR(both.bytes, 6e6 * 1e4, 0.02);
    ASSERT_NEAR(both.ns, 1e6 * 1e8, 0.02);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(the_start_counts_once_and_every_tenth_step_stays_so),
                            UNIT_TEST(a_longer_target_takes_no_more_room),
                            UNIT_TEST(work_and_sizes_that_grow_go_on_growing),
                            UNIT_TEST(a_rare_event_keeps_its_pace),
                            UNIT_TEST(output_that_does_not_grow_is_not_repeated),
                            UNIT_TEST(every_phase_grows),
                            UNIT_TEST(an_end_time_gives_its_steps),
                            UNIT_TEST(a_run_that_has_not_settled_says_so),
                            UNIT_TEST(ranks_copy_their_place_in_a_smaller_grid),
                            CU_TEST_INFO_NULL};
