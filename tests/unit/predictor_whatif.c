/* Memory bandwidth, bursts, stalls and sensitivity against closed forms, and the named machines. */
#include "predictor/studies/sensitivity.h"
#include "tests/unit/predictor_fixture.h"

enum {
    ROUNDS = 1000
};

static double predict_with(const char *platform, const char *first, const char *second)
{
    dperf_scenario scenario = test_scenario();
    scenario.platform = platform ? platform : scenario.platform;
    CU_ASSERT(!first || dperf_scenario_set(&scenario, first, &failure));
    CU_ASSERT(!second || dperf_scenario_set(&scenario, second, &failure));
    const double seconds = predict(&scenario);
    dperf_scenario_free(&scenario);
    return seconds;
}

static void put_platform(const char *properties, const char *cluster)
{
    char *const text = dperf_format("<platform version='4.1'><zone id='z' routing='Full'>%s<cluster id='c' prefix='n' "
                                    "suffix='' radical='0-3' speed='3Gf' bw='1MBps' lat='0.5ms' %s/></zone></platform>",
                                    properties, cluster);
    put_file("own.xml", text);
    free(text);
}

/* Of 10 s, a block takes 8, and its bytes explain 6 of those at the 10 GB/s that each of two ranks had. */
static void streaming(actor *self)
{
    self->info->cpu_model = dperf_copy_string("Test");
    self->info->core_flops = 3e9;
    self->info->memory_bandwidth = 10e9;
    self->info->host_ranks = self->info->host_cores = 2;
    dperf_block *const block = self->info->block_table.blocks.items;
    block->iterations = block->iterations_run = 100;
    block->run_ns = 8000000000;
    block->bytes = 60e9;
    work(self, 10);
}

static void each_part_of_compute_follows_its_resource(void)
{
    record_scene(streaming, 2);
    CU_ASSERT(predict_with(NULL, NULL, NULL) == 10 && result.slowdown == 1);
    ASSERT_NEAR(predict_with(NULL, "speed=2x", NULL), 2 + 6, 1e-9);
    ASSERT_NEAR(predict_with(NULL, "memory-bandwidth=2x", NULL), 4 + 3, 1e-9);
    ASSERT_NEAR(predict_with(NULL, "memory-bandwidth=2x", "speed=2x"), 5, 1e-9);
    ASSERT_NEAR(predict_with(NULL, "memory-bandwidth=30GBps", NULL), 4 + 2, 1e-9);
    ASSERT_NEAR(predict_with(NULL, "memory-bandwidth=30GBps", "ranks-per-node=2"), 4 + 4, 1e-9);
    record_scene(streaming, 4);
    ASSERT_NEAR(predict_with(NULL, "ranks-per-node=4", NULL), 10, 1e-9);
    CU_ASSERT(warns("does not give the memory bandwidth"));
}

static void ranks_share_their_nodes_bandwidth(void)
{
    record_scene(streaming, 4);
    put_platform("<prop id='dperf/memory-bandwidth' value='1:15GBps 4:24GBps'/>", "core='4'");
    ASSERT_NEAR(predict_with("own.xml", "ranks-per-node=1", NULL), 4 + 60 / 15.0, 1e-9);
    ASSERT_NEAR(predict_with("own.xml", "ranks-per-node=2", NULL), 4 + 60 / 9.0, 1e-9);
    ASSERT_NEAR(predict_with("own.xml", NULL, NULL), 4 + 60 / 6.0, 1e-9);
    ASSERT_NEAR(predict_with("own.xml", "memory-bandwidth=48GBps", "ranks-per-node=1"), 4 + 60 / 30.0, 1e-9);

    /* On the recording's own processor the calibration stands in for the probe, so nothing scales. */
    put_platform(
        "<prop id='dperf/cpu-model' value='Test'/><prop id='dperf/memory-bandwidth' value='1:20GBps 2:24GBps'/>",
        "core='2'");
    CU_ASSERT(predict_with("own.xml", NULL, NULL) == 10);
    ASSERT_NEAR(predict_with("own.xml", "ranks-per-node=1", NULL), 5 + 60 / 20.0, 1e-9);

    put_platform("<prop id='dperf/memory-bandwidth' value='2:20GBps 1:24GBps'/>", "");
    dperf_scenario scenario = test_scenario();
    scenario.platform = "own.xml";
    CU_ASSERT(!try_predict(&scenario, NULL) && says(failure.message, "more and more cores"));
}

static void counters_stand_in_for_loops(void)
{
    enter_scratch();
    dperf_rank_info info = {.complete = true, .memory_bandwidth = 6.4e9};
    dperf_strings_add(&info.counters, "PAPI_L3_TCM");
    dperf_writer *const writer = dperf_writer_new(&(dperf_writer_options){.ranks = 1, .counter_count = 1});
    const uint64_t misses[] = {0, 100000000}; /* of 64 bytes: 1 s of the 4 */
    dperf_writer_append(writer,
                        &(dperf_step){plain_event(DPERF_MPI_Init, 0), {.counter_count = 1, .counters = misses}});
    dperf_writer_append(writer, &(dperf_step){plain_event(DPERF_MPI_Finalize, 0),
                                              {.compute_ns = 4000000000, .counter_count = 1, .counters = misses + 1}});
    dperf_merger *const merger = dperf_merger_new();
    CU_ASSERT(dperf_merger_add(merger, writer, &info, &failure));
    CU_ASSERT(dperf_merger_write(merger, &(dperf_run_info){.complete = true}, "scene.dperf", true, &failure));
    dperf_merger_free(merger);
    dperf_writer_free(writer);
    dperf_rank_info_free(&info);
    ASSERT_NEAR(predict_with(NULL, "memory-bandwidth=0.5x", NULL), 5, 1e-9);
}

/* Each round is 10 ms of work, and 3000 bytes there and back. */
static void ping_pong(actor *self)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (self->rank == 0) {
            work(self, 0.01);
            emit(self, sending(DPERF_MPI_Send, 1, 0, 3000, 0));
        }
        emit(self, receiving(DPERF_MPI_Recv, 1 - self->rank, 0, 3000, 0));
        if (self->rank == 1) {
            emit(self, sending(DPERF_MPI_Send, 0, 0, 3000, 0));
        }
    }
}

static const double ping_pong_seconds = ROUNDS * (0.01 + 2 * (LATENCY + 3000 / BANDWIDTH));

static void a_rested_link_lets_a_burst_through(void)
{
    record_scene(ping_pong, 2);
    put_platform("<prop id='dperf/cores' value='recording'/><prop id='dperf/burst' value='2000'/>", "");
    ASSERT_NEAR(predict_with("own.xml", NULL, NULL), ping_pong_seconds - ROUNDS * 2 * 2000 / BANDWIDTH, 1e-6);
    /* With one bucket the reply finds only what came in during the latency. */
    put_platform("<prop id='dperf/cores' value='recording'/><prop id='dperf/burst' value='2000'/>"
                 "<prop id='dperf/burst-shared' value='yes'/>",
                 "");
    ASSERT_NEAR(predict_with("own.xml", NULL, NULL), ping_pong_seconds - ROUNDS * (2000 / BANDWIDTH + LATENCY), 1e-3);
    predict_with("own.xml", "memory-bandwidth=2x", NULL);
    CU_ASSERT(warns("memory-bandwidth has no effect"));
}

static void barriers(actor *self)
{
    for (int round = 0; round < ROUNDS; round++) {
        emit(self, collective(DPERF_MPI_Barrier, 0));
    }
}

static void stalls_are_seeded_and_as_frequent_as_asked(void)
{
    record_scene(ping_pong, 2);
    ASSERT_NEAR(predict_with(NULL, "stall=0", NULL), ping_pong_seconds, 1e-6);
    ASSERT_NEAR(predict_with(NULL, "stall=1", NULL), ping_pong_seconds + 2 * ROUNDS * 0.2, 1e-6);
    const double seconds = predict_with(NULL, "stall=20%:1s:7", NULL);
    ASSERT_NEAR(seconds - ping_pong_seconds, 2 * ROUNDS * 0.2, 0.15); /* over 3 standard deviations */
    CU_ASSERT(predict_with(NULL, "stall=0.2:1s:7", NULL) == seconds);
    CU_ASSERT(predict_with(NULL, "stall=0.2:1s:8", NULL) != seconds);
    CU_ASSERT(predict_with(NULL, "stall=1", "ranks-per-node=2") < ping_pong_seconds);
    record_scene(barriers, 2);
    ASSERT_NEAR(predict_with(NULL, "stall=1:1s", NULL), predict_with(NULL, NULL, NULL) + ROUNDS, 1e-6);

    static const char *const bad[] = {"", "2", "-0.1", "nan", "0.1:200", "0.1:", "0.1:1s:x", "0.1:1s:1:1", "1%%"};
    for (size_t i = 0; i < DPERF_COUNT(bad); i++) {
        CU_ASSERT(!dperf_parse_stalls(bad[i], &(dperf_stalls){0}, &failure));
    }
}

static void study(dperf_sensitivity *found)
{
    const dperf_scenario scenario = test_scenario();
    dperf_trace *const trace = dperf_trace_open("scene.dperf", &failure);
    const dperf_question question = {.trace = trace, .trace_path = "scene.dperf", .scenario = &scenario};
    CU_ASSERT_FATAL(dperf_study_sensitivity(&question, found, &failure));
    dperf_strings_free(&found->warnings);
    dperf_trace_close(trace);
}

static void sensitivity_meets_the_closed_form(void)
{
    dperf_sensitivity found;
    record_scene(ping_pong, 2);
    study(&found);
    CU_ASSERT_STRING_EQUAL(found.limit->key, "speed");
    for (size_t i = 0; i < DPERF_TOLERANCE_COUNT; i++) {
        const dperf_tolerance *const tolerance = &found.tolerances[i];
        const double per_message = tolerance->cost * ping_pong_seconds / (2 * ROUNDS);
        ASSERT_NEAR(tolerance->latency_factor - 1, per_message / LATENCY, 0.01);
        ASSERT_NEAR(1 / tolerance->bandwidth_factor - 1, per_message / (3000 / BANDWIDTH), 0.01);
    }
    record_scene(streaming, 2);
    study(&found);
    CU_ASSERT_STRING_EQUAL(found.limit->key, "memory-bandwidth");
    CU_ASSERT(isinf(found.tolerances[0].latency_factor) && isinf(found.tolerances[2].bandwidth_factor));
}

static void one_message(actor *self)
{
    emit(self,
         self->rank ? receiving(DPERF_MPI_Recv, 0, 0, 100000000, 0) : sending(DPERF_MPI_Send, 1, 0, 100000000, 0));
}

static void named_machines_have_their_link_rates_and_say_what_is_assumed(void)
{
    static const struct {
        const char *name;
        double bits_per_second;
    } machines[] = {{"aws-hpc6a", 8 * 4.43e9}, {"azure-hbv4", 400e9},      {"graphene", 1e9},
                    {"griffon", 1e9},          {"home-peers", 20e6},       {"marenostrum4", 100e9},
                    {"mont-blanc", 1e9},       {"perlmutter", 8 * 23.8e9}, {"rosa", 8 * 2.016e9}};
    record_scene(one_message, 2);
    for (size_t i = 0; i < DPERF_COUNT(machines); i++) {
        ASSERT_NEAR(predict_with(machines[i].name, "ranks-per-node=1", NULL), 8e8 / machines[i].bits_per_second, 0.005);
        CU_ASSERT(warns("Assumed: "));
    }
}

CU_TestInfo unit_tests[] = {UNIT_TEST(each_part_of_compute_follows_its_resource),
                            UNIT_TEST(ranks_share_their_nodes_bandwidth),
                            UNIT_TEST(counters_stand_in_for_loops),
                            UNIT_TEST(a_rested_link_lets_a_burst_through),
                            UNIT_TEST(stalls_are_seeded_and_as_frequent_as_asked),
                            UNIT_TEST(sensitivity_meets_the_closed_form),
                            UNIT_TEST(named_machines_have_their_link_rates_and_say_what_is_assumed),
                            CU_TEST_INFO_NULL};
