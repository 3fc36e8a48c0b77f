/* Where in an object a pointer may point, and whether two accesses can touch the same bytes. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_LOCATION_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_LOCATION_H

#include <stdbool.h>
#include <stdint.h>

/* The size of an access that reaches to the end of its array or object. */
#define DPERF_REST (INT64_C(1) << 48)

/* The offsets at + k * step + m * stride, for any k and m, where at + k * step stays in [low, high). The bounds are
 * those of an array inside a struct; without one, high is low and step is 0. A stride of 1 is anywhere in the object.
 */
typedef struct {
    int64_t object;
    int64_t at;
    int64_t step;
    int64_t stride;
    int64_t low;
    int64_t high;
} dperf_location;

dperf_location dperf_location_field(dperf_location from, int64_t offset);
dperf_location dperf_location_array(dperf_location from, int64_t bytes);
/* Moves by `offset`, to another element of an array. */
dperf_location dperf_location_element(dperf_location from, int64_t offset);
/* Moves by any number of elements. */
dperf_location dperf_location_any_element(dperf_location from, int64_t element_size);
/* Where the bytes at `part` land when memory is copied from `source` to `destination`. */
dperf_location dperf_location_copied(dperf_location part, dperf_location source, dperf_location destination);

static inline bool dperf_location_is_exact(const dperf_location *location)
{
    return location->step == 0 && location->stride == 0;
}

bool dperf_locations_overlap(const dperf_location *a, int64_t a_size, const dperf_location *b, int64_t b_size);

#endif
