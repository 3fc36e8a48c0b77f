/* The external sort, against the order that its keys define. */
#include "common/base/hash.h"
#include "common/base/sorter.h"
#include "unit.h"

#include <string.h>

enum {
    ITEMS = 20000
};

static size_t size_of(uint32_t number)
{
    return number % 97 == 0 ? DPERF_MAX_SORTED_BYTES : sizeof number + number % 40;
}

static void check_batches_of(size_t batch)
{
    dperf_sorter *const sorter = dperf_sorter_new(batch);
    char data[DPERF_MAX_SORTED_BYTES];
    for (uint32_t number = 0; number < ITEMS; number++) {
        memset(data, (char)number, sizeof data);
        memcpy(data + size_of(number) - sizeof number, &number, sizeof number);
        dperf_sorter_add(sorter, dperf_hash_mix(1, number) % 7, dperf_hash_mix(2, number) % 50, data, size_of(number));
    }
    uint64_t last = 0;
    size_t sound = 0;
    for (const dperf_sorted *item; (item = dperf_sorter_next(sorter));) {
        uint32_t number = 0;
        memcpy(&number, item->data + item->size - sizeof number, sizeof number);
        /* Equal keys keep the order in which they were added. */
        const uint64_t place = 1 + (item->major * 50 + item->minor) * ITEMS + number;
        sound += place > last && item->size == size_of(number) && item->major == dperf_hash_mix(1, number) % 7;
        last = place;
    }
    dperf_error error;
    CU_ASSERT_EQUAL(sound, ITEMS);
    CU_ASSERT_TRUE(dperf_sorter_check(sorter, &error));
    dperf_sorter_free(sorter);
}

static void sorts_in_memory(void)
{
    check_batches_of(ITEMS);
}

static void merges_batches(void)
{
    check_batches_of(7);
    check_batches_of(ITEMS / 3);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(sorts_in_memory), UNIT_TEST(merges_batches), CU_TEST_INFO_NULL};
