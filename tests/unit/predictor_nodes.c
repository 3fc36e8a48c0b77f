/* Machine sheets, refused input, and the node model against closed forms. */
#include "predictor/compute/resizing.h"
#include "tests/unit/predictor_fixture.h"

/* One second at 10 GB/s over 8 MB, which is in the recording's cache, on 128-bit vectors. */
static void streaming(actor *self)
{
    dperf_rank_info *const info = self->info;
    info->core_flops = 1e10;
    info->memory_bandwidth = 20e9;
    info->host_ranks = 1;
    info->data_bytes = 8000000;
    info->recorded_on = (dperf_recording_node){.design = dperf_copy_string("znver3"),
                                               .clock_mhz = 3000,
                                               .nominal_mhz = 2450,
                                               .vector_bits = 256,
                                               .l2_bytes = 1 << 19,
                                               .l3_bytes = 32 << 20,
                                               .cores_per_l3 = 8};
    dperf_signature signature = {.work[DPERF_WORK_GENERAL] = 1000, .written = 333};
    DPERF_PUSH(signature.traffic, {.cache_bytes = 8000000, .bytes_per_ms = 10000000});
    DPERF_PUSH(info->signatures, signature);
    work(self, 1);
}

static double on_sheet(const char *text, uint32_t nodes)
{
    put_file("sheet.yaml", text);
    dperf_scenario scenario = test_scenario();
    scenario.platform = "sheet.yaml";
    scenario.nodes = nodes;
    return predict(&scenario);
}

static void the_recordings_own_processor_changes_nothing(void)
{
    record_scene(streaming, 1);
    CU_ASSERT(on_sheet("design: znver3\nclock: 3GHz\n", 0) == 1);
    CU_ASSERT(on_sheet("cpu: EPYC 7763\n", 0) == 1);
    ASSERT_NEAR(on_sheet("design: znver3\nclock: 1500 MHz\n", 0), 2, 1e-9);
}

static void a_full_node_is_held_to_its_memory_until_the_data_fits_its_caches(void)
{
    static const char sheet[] =
        "design: znver3\nclock: 3GHz\ncores: 32\nnuma-domains: 2\nmemory-bandwidth: 16GB/s\nl3: 16MiB\n";
    record_scene(streaming, 32);
    ASSERT_NEAR(on_sheet(sheet, 1), 32 * 10 / 16.0, 0.01);
    CU_ASSERT(result.limited_by[DPERF_LIMIT_MEMORY] > 0.95);
    ASSERT_NEAR(on_sheet(sheet, 2), 16 * 10 / 8.0, 0.01); /* side by side, they have only one domain */
    CU_ASSERT(on_sheet(sheet, 32) == 1 && result.nodes == 32);
}

static void a_larger_problem_leaves_the_cache(void)
{
    record_scene(streaming, 1);
    dperf_trace *const trace = dperf_trace_open("scene.dperf", &failure);
    CU_ASSERT(dperf_resize_rank(trace, 0, 2).slowdown == 1);
    const double slowdown = dperf_resize_rank(trace, 0, 100).slowdown;
    CU_ASSERT(slowdown > 1.02 && slowdown < 1 + 10 / 20.0); /* between full overlap and none */
    dperf_trace_close(trace);
}

static void expect_refusal(const char *name, const char *text, const char *cause)
{
    put_file(name, text);
    dperf_scenario scenario = test_scenario();
    scenario.platform = name;
    CU_ASSERT(!try_predict(&scenario, NULL) && says(failure.message, cause));
}

static void bad_sheets_are_refused_by_line(void)
{
    static const char *const cases[][2] = {
        {"cpu: epyc-9654\nsocket: 2\n", ":2: unknown key 'socket'; the nearest is sockets"},
        {"cpu: epyc-9645\n", "unknown cpu"},
        {"cpu: grace\nclock: 2,4GHz\n", "decimal point"},
        {"cpu: grace\nmemory-bandwidth: 400\n", "with its unit"},
        {"nodes: 2\nnodes: 3\n", "on line 1 already"},
        {"nodes: [2, 3]\n", "needs one value"},
        {"price: 21,000\n", "without a comma"},
        {"design: znver4\n", "needs its clock"},
        {"memory: 768 GB\n", "24 x DDR5-4800"},
        {"", "keys and values"}};
    record_scene(streaming, 1);
    for (size_t i = 0; i < DPERF_COUNT(cases); i++) {
        expect_refusal("sheet.yaml", cases[i][0], cases[i][1]);
    }
}

static void bad_platforms_are_refused_by_name(void)
{
    static const char *const cases[][4] = {
        {"", "", "2,5Gf", "comma inside a number"},
        {"", "", "1f", "placeholder"},
        {"<config><prop id='smpi/running-power' value='1'/></config>", "", "2.5Gf", "placeholder"},
        {"", "<prop id='dperf/sprad' value='0.1'/>", "9Gf", "the nearest is dperf/spread"},
        {"", "<prop id='dperf/spread' value='0,1'/>", "9Gf", "decimal point"},
        {"", "<prop id='dperf/grow' value='true'/>", "9Gf", "yes or no"},
        {"", "<prop id='dperf/cores' value='8'/>", "9Gf", "only be 'recording'"},
        {"", "<prop id='dperf/spread' value='0.1'/><prop id='dperf/spread' value='0.2'/>", "9Gf", "twice"}};
    record_scene(streaming, 1);
    for (size_t i = 0; i < DPERF_COUNT(cases); i++) {
        char *const text = dperf_format(
            "<platform version='4.1'>%s<zone id='z' routing='Full'>%s<host id='h' speed='%s'/></zone></platform>",
            cases[i][0], cases[i][1], cases[i][2]);
        expect_refusal("own.xml", text, cases[i][3]);
        free(text);
    }
}

CU_TestInfo unit_tests[] = {UNIT_TEST(the_recordings_own_processor_changes_nothing),
                            UNIT_TEST(a_full_node_is_held_to_its_memory_until_the_data_fits_its_caches),
                            UNIT_TEST(a_larger_problem_leaves_the_cache),
                            UNIT_TEST(bad_sheets_are_refused_by_line),
                            UNIT_TEST(bad_platforms_are_refused_by_name),
                            CU_TEST_INFO_NULL};
