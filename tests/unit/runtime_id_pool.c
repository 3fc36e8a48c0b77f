#include "common/base/hash.h"
#include "runtime/mpi/id_pool.h"
#include "tests/unit/unit.h"

enum {
    IDS = 300
};

static void always_gives_the_lowest_free_id(void)
{
    dperf_id_pool pool = {0};
    bool taken[IDS + 2] = {false};
    for (uint64_t turn = 0; turn < 20000; turn++) {
        const uint32_t chosen = 1 + (uint32_t)(dperf_hash_mix(7, turn) % IDS);
        if (taken[chosen] && (turn % 3 == 0 || taken[IDS])) {
            dperf_id_release(&pool, chosen);
            taken[chosen] = false;
            continue;
        }
        uint32_t lowest = 1;
        while (taken[lowest]) {
            lowest++;
        }
        CU_ASSERT_EQUAL_FATAL(dperf_id_take(&pool), lowest);
        taken[lowest] = true;
    }
    CU_ASSERT(pool.taken.count == (IDS + 63) / 64);
    free(pool.taken.items);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(always_gives_the_lowest_free_id), CU_TEST_INFO_NULL};
