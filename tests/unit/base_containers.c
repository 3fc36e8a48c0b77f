#include "common/base/bytes.h"
#include "common/base/hash.h"
#include "tests/unit/unit.h"

static void map_agrees_with_a_plain_array(void)
{
    enum {
        KEYS = 500
    };
    uint32_t expected[KEYS] = {0};
    dperf_map map = {0};
    for (uint32_t step = 1; step < 20000; step++) {
        const uint64_t draw = dperf_hash_mix(7, step);
        const uint64_t key = draw % KEYS;
        const uint32_t *const found = dperf_map_find(&map, key);
        CU_ASSERT_EQUAL(found ? *found : 0, expected[key]);
        if (draw >> 63) {
            dperf_map_put(&map, key, step);
            expected[key] = step;
        } else {
            dperf_map_remove(&map, key);
            expected[key] = 0;
        }
    }
    dperf_map_free(&map);
}

static void numbers_and_text_read_back_and_every_cut_fails(void)
{
    dperf_bytes bytes = {0};
    dperf_put_unsigned(&bytes, UINT64_MAX);
    dperf_put_signed(&bytes, INT64_MIN);
    dperf_put_double(&bytes, -0.1);
    dperf_put_string(&bytes, "text");
    for (size_t size = 0; size <= bytes.count; size++) {
        dperf_input input = dperf_input_over(bytes.items, size);
        const bool same = dperf_get_unsigned(&input) == UINT64_MAX && dperf_get_signed(&input) == INT64_MIN &&
                          dperf_get_double(&input) == -0.1 && strcmp(dperf_get_string(&input), "text") == 0;
        CU_ASSERT_EQUAL(same, size == bytes.count);
        CU_ASSERT_EQUAL(input.failed, size != bytes.count);
    }
    free(bytes.items);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(map_agrees_with_a_plain_array),
                            UNIT_TEST(numbers_and_text_read_back_and_every_cut_fails), CU_TEST_INFO_NULL};
