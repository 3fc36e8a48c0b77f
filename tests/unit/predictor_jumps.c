/* Jumping over repeats, against the simulation of every step. */
#include "tests/unit/predictor_fixture.h"

enum {
    ROUNDS = 1500
};

/* From 0 to 1, and the same on every run. */
static double noise(const actor *self, int round)
{
    return (double)(dperf_hash_mix((uint64_t)self->rank, (uint64_t)round) >> 11) * 0x1p-53;
}

static void exchange_with_neighbours(actor *self)
{
    const int32_t left = (self->rank + self->ranks - 1) % self->ranks;
    const int32_t right = (self->rank + 1) % self->ranks;
    emit(self, receiving(DPERF_MPI_Irecv, left, 0, 100, 1));
    emit(self, receiving(DPERF_MPI_Irecv, right, 1, 100, 2));
    emit(self, sending(DPERF_MPI_Isend, right, 0, 100, 3));
    emit(self, sending(DPERF_MPI_Isend, left, 1, 100, 4));
    emit_wait(self, 1, 4);
}

/* Noise, a slow drift, a step that is long on one rank now and then, and a rank that starts the loop differently. */
static void synchronised_steps(actor *self)
{
    for (int round = 0; round < ROUNDS; round++) {
        work(self, 0.005 * noise(self, round) + 1e-5 * round + (round % 397 == 100 * self->rank ? 1 : 0));
        exchange_with_neighbours(self);
        if (round == 0 && self->rank == 1) {
            emit(self, plain_event(DPERF_MPI_Pcontrol, 6));
        }
        emit(self, collective(DPERF_MPI_Allreduce, 8));
    }
}

static void loose_steps(actor *self)
{
    for (int round = 0; round < ROUNDS; round++) {
        work(self, 0.1 + 0.01 * noise(self, round));
        exchange_with_neighbours(self);
    }
}

/* The light rank's rare long steps hide behind the heavy rank's work, though no window may show one. */
static void hidden_long_steps(actor *self)
{
    for (int round = 0; round < ROUNDS; round++) {
        work(self, self->rank == 0 ? 0.1 : noise(self, round) < 0.02 ? 0.09 : 0.001);
        exchange_with_neighbours(self);
    }
}

/* So long that the model, too, gets only a sample of the rounds. */
static void many_short_steps(actor *self)
{
    for (int round = 0; round < 32 * ROUNDS; round++) {
        work(self, noise(self, round) < 0.002 ? 0.02 : 0.001 * noise(self, round));
        emit(self, collective(DPERF_MPI_Allreduce, 8));
    }
}

static void loose_and_mostly_transfer(actor *self)
{
    for (int round = 0; round < ROUNDS; round++) {
        work(self, 0.001 * noise(self, round));
        exchange_with_neighbours(self);
    }
}

static void pass_on(actor *self, double seconds)
{
    for (int round = 0; round < 4 * ROUNDS; round++) {
        work(self, seconds);
        emit(self, self->rank == 0 ? sending(DPERF_MPI_Send, 1, 0, 16, 0) : receiving(DPERF_MPI_Recv, 0, 0, 16, 0));
    }
}

/* The sender runs ever further ahead, and its own end decides the time. */
static void filling_pipeline(actor *self)
{
    pass_on(self, self->rank == 0 ? 0.001 : 0.002);
    work(self, self->rank == 0 ? 10 : 0);
}

static void loops_one_after_the_other(actor *self)
{
    if (self->rank == 1) {
        emit(self, collective(DPERF_MPI_Barrier, 0));
    }
    pass_on(self, 0.001);
    if (self->rank == 0) {
        emit(self, collective(DPERF_MPI_Barrier, 0));
    }
}

/* The whole loop hides the transfer, and a shortened one would not. */
static void transfer_behind_the_loop(actor *self)
{
    emit(self, self->rank == 0 ? sending(DPERF_MPI_Isend, 1, 9, 100000000, 5)
                               : receiving(DPERF_MPI_Irecv, 0, 9, 100000000, 5));
    loose_steps(self);
    emit_wait(self, 5, 5);
}

/* The two loops have as many rounds, but not as many messages in each. */
static void unequal_rounds(actor *self)
{
    for (int round = 0; round < 3 * ROUNDS; round++) {
        work(self, 0.01);
        for (int i = 0; i < 2 - self->rank; i++) {
            emit(self, self->rank == 0 ? sending(DPERF_MPI_Ssend, 1, 0, 16 + 16 * i, 0)
                                       : receiving(DPERF_MPI_Recv, 0, 0, 32, 0));
        }
    }
    for (int round = 0; self->rank == 1 && round < 3 * ROUNDS; round++) {
        emit(self, receiving(DPERF_MPI_Recv, 0, 0, 32 + round, 0));
    }
}

/* Returns the share of the steps that were jumped over. */
static double compare_with_full_replay(scene *play, int32_t ranks)
{
    record_scene(play, ranks);
    dperf_scenario scenario = test_scenario();
    scenario.simulate_all = true;
    const double seconds = predict(&scenario);
    const dperf_times first = *times_of(0);
    const uint64_t steps = result.outcome.simulated_steps;
    CU_ASSERT_EQUAL(result.outcome.jumped_steps, 0);

    scenario.simulate_all = false;
    ASSERT_NEAR(predict(&scenario), seconds, 0.005);
    ASSERT_NEAR(times_of(0)->total, first.total, 0.01);
    ASSERT_NEAR(times_of(0)->compute, first.compute, 1e-6);
    CU_ASSERT(fabs(times_of(0)->waiting - first.waiting) < 0.02 * seconds);
    CU_ASSERT_EQUAL(result.outcome.simulated_steps + result.outcome.jumped_steps, steps);
    return (double)result.outcome.jumped_steps / (double)steps;
}

static void steady_loops_are_jumped(void)
{
    CU_ASSERT(compare_with_full_replay(synchronised_steps, 4) > 0.7);
    CU_ASSERT(result.interval.errors[DPERF_ERROR_JUMPS] > 0);
    CU_ASSERT(compare_with_full_replay(loose_steps, 4) > 0.7);
    CU_ASSERT(compare_with_full_replay(hidden_long_steps, 2) > 0.7);
    CU_ASSERT(compare_with_full_replay(many_short_steps, 2) > 0.7);
}

static void other_loops_are_simulated_in_full(void)
{
    CU_ASSERT(compare_with_full_replay(loose_and_mostly_transfer, 2) == 0);
    CU_ASSERT(compare_with_full_replay(filling_pipeline, 2) == 0);
    CU_ASSERT(compare_with_full_replay(loops_one_after_the_other, 2) == 0);
    CU_ASSERT(compare_with_full_replay(transfer_behind_the_loop, 2) == 0);
    CU_ASSERT(compare_with_full_replay(unequal_rounds, 2) == 0);
}

/* The marks make the trace huge without making its replay slow. */
static void few_rounds_of_many_steps(actor *self)
{
    for (int round = 0; round < 40; round++) {
        work(self, 0.01);
        exchange_with_neighbours(self);
        for (int mark = 0; mark < 200; mark++) {
            emit(self, plain_event(DPERF_MPI_Pcontrol, 6));
        }
    }
}

static void huge_traces_are_jumped_with_a_warning(void)
{
    ASSERT_NEAR(predict_scene(few_rounds_of_many_steps, 1024), 40 * (0.01 + LATENCY + 2 * 100 / BANDWIDTH), 0.002);
    CU_ASSERT(result.outcome.jumped_steps > 2 * result.outcome.simulated_steps);
    CU_ASSERT(result.interval.errors[DPERF_ERROR_JUMPS] > 0.004 * result.seconds);
    CU_ASSERT_FATAL(result.outcome.warnings.count == 1);
    ASSERT_SAYS(result.outcome.warnings.items[0], "--no-jump");
}

CU_TestInfo unit_tests[] = {UNIT_TEST(huge_traces_are_jumped_with_a_warning), UNIT_TEST(steady_loops_are_jumped),
                            UNIT_TEST(other_loops_are_simulated_in_full), CU_TEST_INFO_NULL};
