#include "instrumenter/safety/solver/location.h"

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? (a < 0 ? -a : a) : common_divisor(b, a % b);
}

static int64_t modulo(int64_t value, int64_t period)
{
    return (value % period + period) % period;
}

static bool is_bounded(const dperf_location *location)
{
    return location->high > location->low;
}

/* One form for each set of offsets, so that walking an array comes back to a location that is already known. */
static dperf_location normal(dperf_location location)
{
    if (location.stride == 1 || location.at > DPERF_REST || location.at < -DPERF_REST) {
        return (dperf_location){.object = location.object, .stride = 1};
    }
    if (!is_bounded(&location)) {
        location.low = location.high = 0;
        location.at = location.stride ? modulo(location.at, location.stride) : location.at;
        return location;
    }
    if (location.step) {
        location.at = location.low + modulo(location.at - location.low, location.step);
    }
    const int64_t shift = location.stride ? location.low - modulo(location.low, location.stride) : 0;
    location.at -= shift;
    location.low -= shift;
    location.high -= shift;
    return location;
}

static dperf_location unbounded(dperf_location location)
{
    location.stride = common_divisor(location.stride, location.step);
    location.step = location.low = location.high = 0;
    return location;
}

dperf_location dperf_location_field(dperf_location from, int64_t offset)
{
    from.at += offset;
    /* Leaving the array this way is a cast to the struct around it. */
    return normal(from.at < from.low || from.at >= from.high || offset < 0 ? unbounded(from) : from);
}

dperf_location dperf_location_array(dperf_location from, int64_t bytes)
{
    from = unbounded(from);
    from.low = from.at;
    from.high = from.at + bytes;
    return normal(from);
}

dperf_location dperf_location_element(dperf_location from, int64_t offset)
{
    from.at += offset;
    return normal(from.step == 0 && (from.at < from.low || from.at > from.high) ? unbounded(from) : from);
}

dperf_location dperf_location_any_element(dperf_location from, int64_t element_size)
{
    if (is_bounded(&from)) {
        from.step = common_divisor(from.step, element_size);
    } else {
        from.stride = common_divisor(from.stride, element_size);
    }
    return normal(from);
}

dperf_location dperf_location_copied(dperf_location part, dperf_location source, dperf_location destination)
{
    const int64_t shift = destination.at - source.at;
    part.object = destination.object;
    part.at += shift;
    part.low += shift;
    part.high += shift;
    part.stride = common_divisor(part.stride, common_divisor(unbounded(source).stride, unbounded(destination).stride));
    return normal(part);
}

static bool ranges_meet(int64_t a, int64_t a_size, int64_t b, int64_t b_size, int64_t period)
{
    if (period == 0) {
        return a < b + b_size && b < a + a_size;
    }
    return modulo(b - a, period) < a_size || modulo(a - b, period) < b_size;
}

/* The bytes that an access can touch in one repetition of its stride. */
static void extent(const dperf_location *location, int64_t size, int64_t *start, int64_t *length)
{
    const bool within = is_bounded(location) && (size == DPERF_REST || size <= location->high - location->low);
    *start = location->step || (within && size == DPERF_REST) ? location->low : location->at;
    if (within && (location->step || size == DPERF_REST)) {
        *length = location->high - location->low;
    } else {
        *length = size + (location->step ? location->high - location->low : 0);
    }
}

bool dperf_locations_overlap(const dperf_location *a, int64_t a_size, const dperf_location *b, int64_t b_size)
{
    int64_t a_start, a_length, b_start, b_length;
    extent(a, a_size, &a_start, &a_length);
    extent(b, b_size, &b_start, &b_length);
    const int64_t outer = common_divisor(a->stride, b->stride);
    const int64_t inner = common_divisor(outer, common_divisor(a->step, b->step));
    return a->object == b->object && ranges_meet(a_start, a_length, b_start, b_length, outer) &&
           ranges_meet(a->at, a_size, b->at, b_size, inner);
}
