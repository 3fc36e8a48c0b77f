#include "instrumenter/safety/summary/hints.h"
#include "tests/unit/unit.h"

static void a_stored_file_of_version_1_reads_back(void)
{
    static const char *const expected[] = {"whole solver.c:41", "shorten src/my kernels.c:7",
                                           "assume driver.c:97 false", "iterations cg.c:89 150"};
    dperf_hints hints = {0};
    dperf_error error;
    CU_ASSERT(dperf_hints_read(&hints, DPERF_TEST_DATA "/version1.hints", &error));
    CU_ASSERT_EQUAL_FATAL(hints.count, DPERF_COUNT(expected));
    for (size_t i = 0; i < hints.count; i++) {
        char *const text = dperf_hint_text(&hints.items[i]);
        CU_ASSERT_STRING_EQUAL(text, expected[i]);
        free(text);
    }
    CU_ASSERT(dperf_hint_applies(&hints.items[0], (dperf_place){"/a/solver.c", 41}));
    CU_ASSERT_FALSE(dperf_hint_applies(&hints.items[0], (dperf_place){"/a/resolver.c", 41}));
    dperf_hints_free(&hints);
}

static void malformed_hints_are_refused(void)
{
    static const char *const bad[] = {"whole",
                                      "whole a.c",
                                      "whole :4",
                                      "whole a.c:0",
                                      "whole a.c:4x",
                                      "assume a.c:4",
                                      "assume a.c:4 true|false",
                                      "iterations a.c:4 N",
                                      "iterations a.c:4 0",
                                      "iterations a.c:4 1.5",
                                      "iterations a.c:4 1,000",
                                      "iterations a.c:4 1 000",
                                      "iterations a.c:4 5/",
                                      "iterations a.c:4 5//6",
                                      "iterations a.c:4 0/0",
                                      "steady a.c:4 1",
                                      "skip a.c:4"};
    dperf_hints hints = {0};
    for (size_t i = 0; i < DPERF_COUNT(bad); i++) {
        dperf_error error;
        CU_ASSERT_FALSE(dperf_hints_parse(&hints, bad[i], "here", &error));
    }
    CU_ASSERT_EQUAL(hints.count, 0);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(a_stored_file_of_version_1_reads_back), UNIT_TEST(malformed_hints_are_refused),
                            CU_TEST_INFO_NULL};
