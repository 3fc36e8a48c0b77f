#include "common/base/hash.h"
#include "instrumenter/safety/solver/location.h"
#include "tests/unit/unit.h"

static uint64_t draws;

static int64_t below(int64_t limit)
{
    return (int64_t)(dperf_hash_mix(3, draws++) % (uint64_t)limit);
}

/* Walks into `struct { double a; int b[6]; struct { float x, y; } c[4]; } all[8]` as compiled code would, and keeps the
 * real offset beside the location. */
static dperf_location walk(int64_t *offset, int64_t *size)
{
    dperf_location at = {0};
    const int64_t starts[] = {0, 8, 32};
    const int64_t element_sizes[] = {8, 4, 8};
    const int64_t counts[] = {1, 6, 4};
    const int64_t outer = below(8);
    const int64_t field = below(3);
    const int64_t inner = below(counts[field]);
    const int64_t part = field == 2 ? 4 * below(2) : 0;
    at = below(2) ? dperf_location_any_element(at, 64) : dperf_location_element(at, 64 * outer);
    at = dperf_location_field(at, starts[field]);
    if (field > 0) {
        at = dperf_location_array(at, counts[field] * element_sizes[field]);
        at = below(2) ? dperf_location_any_element(at, element_sizes[field])
                      : dperf_location_element(at, inner * element_sizes[field]);
    }
    *offset = 64 * outer + starts[field] + inner * element_sizes[field] + part;
    *size = field == 0 ? 8 : 4;
    return dperf_location_field(at, part);
}

/* Which of a, b, x and y an offset lies in. */
static int64_t member_at(int64_t offset)
{
    return offset % 64 < 8 ? 0 : offset % 64 < 32 ? 1 : 2 + offset / 4 % 2;
}

static void same_bytes_overlap_and_other_fields_do_not(void)
{
    for (int trial = 0; trial < 50000; trial++) {
        int64_t a_offset, a_size, b_offset, b_size;
        const dperf_location a = walk(&a_offset, &a_size);
        const dperf_location b = walk(&b_offset, &b_size);
        const bool overlaps = dperf_locations_overlap(&a, a_size, &b, b_size);
        CU_ASSERT_FATAL(overlaps || a_offset != b_offset);
        CU_ASSERT_FATAL(!overlaps || member_at(a_offset) == member_at(b_offset));
    }
}

CU_TestInfo unit_tests[] = {UNIT_TEST(same_bytes_overlap_and_other_fields_do_not), CU_TEST_INFO_NULL};
