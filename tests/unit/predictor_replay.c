/* Replays of small traces against closed forms. */
#include "predictor/replay/timeline.h"
#include "tests/unit/predictor_fixture.h"

static uint64_t message_bytes;

static void one_message(actor *self)
{
    emit(self, self->rank == 0 ? sending(DPERF_MPI_Send, 1, 0, message_bytes, 0)
                               : receiving(DPERF_MPI_Recv, 0, 0, message_bytes, 0));
}

static void a_message_costs_latency_plus_size_over_bandwidth(void)
{
    static const uint64_t sizes[] = {16, 1000, 65535, 65536, 10000000, 3200000000, 5000000000};
    for (size_t i = 0; i < DPERF_COUNT(sizes); i++) {
        message_bytes = sizes[i];
        const double expected = LATENCY + (double)sizes[i] / BANDWIDTH;
        const double first = predict_scene(one_message, 2);
        ASSERT_NEAR(first, expected, 1e-4);
        ASSERT_NEAR(times_of(0)->total, sizes[i] < 65536 ? 0 : expected, 1e-4);
        CU_ASSERT(predict_scene(one_message, 2) == first);
    }
}

static void late_sender(actor *self)
{
    work(self, self->rank == 0 ? 2 : 0.5);
    one_message(self);
}

static void late_receiver(actor *self)
{
    work(self, self->rank == 0 ? 0.5 : 2);
    one_message(self);
}

static void waiting_lasts_until_the_partner_arrives(void)
{
    message_bytes = 1000000;
    ASSERT_NEAR(predict_scene(late_sender, 2), 3 + LATENCY, 1e-6);
    ASSERT_NEAR(times_of(1)->waiting, 1.5, 1e-6);
    ASSERT_NEAR(times_of(1)->transfer, 1 + LATENCY, 1e-6);
    ASSERT_NEAR(times_of(0)->waiting, 0, 0);
    ASSERT_NEAR(predict_scene(late_receiver, 2), 3 + LATENCY, 1e-6);
    ASSERT_NEAR(times_of(0)->waiting, 1.5, 1e-6);
    message_bytes = 50000; /* which is there before the receiver */
    ASSERT_NEAR(predict_scene(late_receiver, 2), 2, 1e-6);
}

static void keep_receive(void *context, const dperf_span *span)
{
    if (span->rank == 1 && span->step == 1) {
        *(dperf_span *)context = *span;
    }
}

static void the_timeline_names_the_late_partner(void)
{
    message_bytes = 1000000;
    record_scene(late_sender, 2);
    const dperf_scenario scenario = test_scenario();
    CU_ASSERT(try_predict(&scenario, "timeline"));
    dperf_span span = {0};
    CU_ASSERT(dperf_timeline_read("timeline", keep_receive, &span, &failure));
    CU_ASSERT(span.late_rank == 0 && span.late_step == 1 && span.start == 0);
    ASSERT_NEAR(span.call_start, 0.5, 1e-6);
    ASSERT_NEAR(span.wait_end, 2, 1e-6);
    ASSERT_NEAR(span.end, 3 + LATENCY, 1e-6);
    CU_ASSERT(truncate("timeline", 100) == 0 && !dperf_timeline_read("timeline", keep_receive, &span, &failure));
}

/* Left to itself, SMPI gives the small message to the second receive, and then hangs. */
static void small_then_large(actor *self)
{
    work(self, self->rank == 0 ? 1 : 0);
    for (uint32_t id = 1; id <= 2; id++) {
        const uint64_t bytes = id == 1 ? 1000 : 1000000;
        emit(self,
             self->rank == 0 ? sending(DPERF_MPI_Isend, 1, 7, bytes, id) : receiving(DPERF_MPI_Irecv, 0, 7, bytes, id));
    }
    emit_wait(self, 1, 2);
}

/* Rank 1's message comes first in the replay, and the wildcard must still take rank 2's. */
static void wildcard(actor *self)
{
    if (self->rank > 0) {
        work(self, self->rank);
        emit(self, sending(DPERF_MPI_Send, 0, 5, 1000, 0));
        return;
    }
    emit(self, receiving(DPERF_MPI_Irecv, DPERF_ANY_RANK, DPERF_ANY_TAG, 1000, 1));
    emit_on_request(self, DPERF_MPI_Wait, (dperf_request_ref){1, 0, {2, 5, 1000}});
    work(self, 1);
    emit(self, receiving(DPERF_MPI_Recv, 1, 5, 1000, 0));
}

/* The message is sent while the cancelled receive is still posted. */
static void cancelled_receive(actor *self)
{
    message_bytes = 1000000;
    if (self->rank == 1) {
        emit(self, receiving(DPERF_MPI_Irecv, 0, 0, message_bytes, 1));
        work(self, 1);
        emit_on_request(self, DPERF_MPI_Cancel, (dperf_request_ref){1, 0, {.rank = DPERF_NO_RANK}});
        emit_on_request(self, DPERF_MPI_Wait, (dperf_request_ref){1, 1, {.rank = DPERF_NO_RANK}});
    }
    one_message(self);
}

static void probed_and_cancelled(actor *self)
{
    if (self->rank == 1) {
        emit(self, receiving(DPERF_MPI_Probe, 0, 0, 8, 0));
        work(self, 1);
        return;
    }
    work(self, 1);
    emit(self, sending(DPERF_MPI_Issend, 1, 0, 8, 1));
    emit_on_request(self, DPERF_MPI_Cancel, (dperf_request_ref){1, 0, {.rank = DPERF_NO_RANK}});
    emit_on_request(self, DPERF_MPI_Wait, (dperf_request_ref){1, 1, {.rank = DPERF_NO_RANK}});
}

static void messages_match_as_they_did_when_recorded(void)
{
    ASSERT_NEAR(predict_scene(small_then_large, 2), 2.001 + LATENCY, 1e-6);
    ASSERT_NEAR(predict_scene(wildcard, 3), 3.001 + LATENCY, 1e-6);
    CU_ASSERT(warns("recorded order"));
    ASSERT_NEAR(predict_scene(probed_and_cancelled, 2), 2, 1e-3);
    ASSERT_NEAR(predict_scene(cancelled_receive, 2), 2 + LATENCY, 1e-6);
}

static void late_to_a_barrier(actor *self)
{
    work(self, self->rank == 2 ? 1 : 0);
    dperf_event barrier = collective(DPERF_MPI_Ibarrier, 0);
    barrier.created = 1;
    emit(self, barrier);
    emit_wait(self, 1, 1);
}

static void huge_broadcast(actor *self)
{
    dperf_event broadcast = collective(DPERF_MPI_Bcast, 6000000000);
    broadcast.root = 1;
    emit(self, broadcast);
}

static void small_allreduce(actor *self)
{
    emit(self, collective(DPERF_MPI_Allreduce, 1000));
}

static void collectives_follow_their_closed_forms(void)
{
    ASSERT_NEAR(predict_scene(late_to_a_barrier, 3), 1 + 2 * LATENCY, 1e-4);
    ASSERT_NEAR(times_of(1)->waiting, 1, 1e-6);
    ASSERT_NEAR(predict_scene(huge_broadcast, 4), 2 * 6000, 1e-4);
    ASSERT_NEAR(predict_scene(small_allreduce, 1024), 10 * (LATENCY + 1000 / BANDWIDTH), 1e-4);
}

static void skipped_work(actor *self)
{
    static const dperf_skip skips[] = {{.estimate = 2, .units = 3000000000}};
    dperf_block *const block = self->info->block_table.blocks.items;
    block->iterations = 10;
    block->iterations_run = 1;
    block->run_ns = 1000000000;
    block->relative_error = 0.2;
    dperf_strings_add(&self->info->warnings, "values turned denormal");
    self->timing = (dperf_timing){.compute_ns = 1000000000, .skip_count = 1, .skips = skips};
}

static void skipped_work_is_priced_and_widens_the_interval(void)
{
    ASSERT_NEAR(predict_scene(skipped_work, 2), 1 + 9, 1e-9);
    ASSERT_NEAR(result.estimated_fraction, 0.9, 1e-9);
    CU_ASSERT(result.interval.low < 1 + 9 * (1 - 0.2) && result.interval.high > 1 + 9 * (1 + 0.2));
    CU_ASSERT(result.warnings.count == 1 && warns("denormal"));
}

static double normal_deviate(uint64_t seed, uint64_t which)
{
    return sqrt(-2 * log(1 - dperf_hash_fraction(seed, 2 * which))) *
           cos(2 * M_PI * dperf_hash_fraction(seed, 2 * which + 1));
}

static void work_and_message(actor *self)
{
    work(self, 2);
    one_message(self);
}

/* The runs are drawn from a machine that varies as its platform says. */
static void nine_runs_in_ten_fall_in_the_interval(void)
{
    enum {
        RUNS = 4000
    };
    message_bytes = 1000000;
    record_scene(work_and_message, 2);
    dperf_scenario scenario = test_scenario();
    scenario.platform = "varying.xml";
    put_file(
        scenario.platform,
        "<platform version='4.1'><zone id='z' routing='Full'><prop id='dperf/cores' value='recording'/>"
        "<prop id='dperf/spread' value='0.06'/><prop id='dperf/compute-spread' value='0.12'/>"
        "<prop id='dperf/network-error' value='0.25'/>"
        "<cluster id='c' prefix='n' suffix='' radical='0-1' speed='3Gf' bw='1MBps' lat='0.5ms'/></zone></platform>");
    predict(&scenario);
    double inside = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        const double seconds = exp(0.06 * normal_deviate(seed, 0)) *
                               (2 * exp(0.12 * normal_deviate(seed, 1)) + exp(0.25 * normal_deviate(seed, 2)));
        inside += result.interval.low < seconds && seconds < result.interval.high;
    }
    ASSERT_NEAR(inside / RUNS, 0.9, 0.02);
}

/* Rank 1 never has its core to itself, so only rank 0 shows the probe's true level. */
static void contended_core(actor *self)
{
    self->info->probe_alone = self->info->probe_mean = self->rank == 0 ? 1000 : 1500;
    work(self, self->rank == 0 ? 1 : 1.5);
}

static void lone_cores(actor *self)
{
    self->info->probe_alone = self->info->probe_mean = self->rank == 0 ? 1000 : 1020;
    work(self, 1.5);
}

static void the_interval_reaches_down_to_an_uncontended_run(void)
{
    ASSERT_NEAR(predict_scene(contended_core, 2), 1.5, 1e-9);
    CU_ASSERT(result.interval.low < 1.05 && result.interval.high < 1.5 * 1.45);
    ASSERT_NEAR(predict_scene(lone_cores, 2), 1.5, 1e-9);
    CU_ASSERT(result.interval.contention == 0 && result.interval.low > 1.5 * 0.9);
}

static void spawn(actor *self)
{
    self->timing.call_ns = 250000000;
    emit(self, plain_event(DPERF_MPI_Comm_spawn, 1));
}

static void unreceived(actor *self)
{
    if (self->rank == 0) {
        emit(self, sending(DPERF_MPI_Send, 1, 9, message_bytes, 0));
    }
}

static void head_to_head(actor *self)
{
    emit(self, sending(DPERF_MPI_Send, 1 - self->rank, 0, 100000, 0));
    emit(self, receiving(DPERF_MPI_Recv, 1 - self->rank, 0, 100000, 0));
}

static void different_collectives(actor *self)
{
    emit(self, collective(self->rank ? DPERF_MPI_Allreduce : DPERF_MPI_Barrier, 0));
}

static void unknown_request(actor *self)
{
    emit_wait(self, 3, 3);
}

static void head_to_head_in_threads(actor *self)
{
    dperf_event send = sending(DPERF_MPI_Send, 1 - self->rank, 0, 100000, 0);
    send.flags = DPERF_CONCURRENT;
    emit(self, send);
    emit(self, receiving(DPERF_MPI_Recv, 1 - self->rank, 0, 100000, 0));
}

static void file_write(actor *self)
{
    work(self, 1);
    self->timing.call_ns = 500000000;
    emit(self, plain_event(DPERF_MPI_File_write, 1));
}

static void threads_never_block_and_files_keep_their_time(void)
{
    ASSERT_NEAR(predict_scene(head_to_head_in_threads, 2), 0.1 + LATENCY, 1e-6);
    record_scene(file_write, 1);
    dperf_scenario scenario = test_scenario();
    scenario.changes[DPERF_SPEED].factor = 4;
    ASSERT_NEAR(predict(&scenario), 0.25 + 0.5, 1e-6);
    ASSERT_NEAR(times_of(0)->measured, 0.5, 1e-6);
    CU_ASSERT(warns("MPI-IO"));
}

static void faults_are_named(void)
{
    ASSERT_NEAR(predict_scene(spawn, 2), 0.25, 1e-6);
    CU_ASSERT(warns("not modelled") && warns("MPI_Comm_spawn (2)"));
    message_bytes = 100;
    predict_scene(unreceived, 2);
    CU_ASSERT(warns("rank 0 sends 100 bytes to rank 1 with tag 9"));
    message_bytes = 100000;
    ASSERT_SAYS(failure_of(unreceived, 2), "sending 100000 bytes to rank 1 with tag 9, which is unmatched");
    ASSERT_SAYS(failure_of(head_to_head, 2), "deadlock in the replay: 2 of 2 ranks");
    ASSERT_SAYS(failure_of(different_collectives, 2), "must make the same collective calls");
    ASSERT_SAYS(failure_of(unknown_request, 1), "MPI_Waitall, step 1 of rank 0, uses a request that was never made");
    ASSERT_SAYS(failure_of(one_message, 1), "names rank 1 in a communicator of 1");
}

CU_TestInfo unit_tests[] = {UNIT_TEST(a_message_costs_latency_plus_size_over_bandwidth),
                            UNIT_TEST(waiting_lasts_until_the_partner_arrives),
                            UNIT_TEST(the_timeline_names_the_late_partner),
                            UNIT_TEST(messages_match_as_they_did_when_recorded),
                            UNIT_TEST(collectives_follow_their_closed_forms),
                            UNIT_TEST(skipped_work_is_priced_and_widens_the_interval),
                            UNIT_TEST(nine_runs_in_ten_fall_in_the_interval),
                            UNIT_TEST(the_interval_reaches_down_to_an_uncontended_run),
                            UNIT_TEST(threads_never_block_and_files_keep_their_time),
                            UNIT_TEST(faults_are_named),
                            CU_TEST_INFO_NULL};
