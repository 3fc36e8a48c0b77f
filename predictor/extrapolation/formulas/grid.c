#include "predictor/extrapolation/formulas/grid.h"

#include <string.h>

static void split_evenly(uint32_t ranks, uint32_t axes, uint32_t *extents)
{
    extents[0] = ranks;
    for (uint32_t least = 1; least == 1 || (axes == 3 && least * least * least <= ranks); least++) {
        const uint32_t rest = ranks % least ? 0 : ranks / least;
        for (uint32_t middle = least; middle * middle <= rest; middle++) {
            if (rest % middle == 0 && rest / middle - least <= extents[0] - extents[2]) {
                extents[0] = rest / middle;
                extents[1] = middle;
                extents[2] = least;
            }
        }
    }
}

static int longest_first(const void *one, const void *other)
{
    return (int)*(const uint32_t *)other - (int)*(const uint32_t *)one;
}

/* The largest factor first, each to the axis that is shortest so far. */
static void deal_primes(uint32_t ranks, uint32_t axes, uint32_t *extents)
{
    uint32_t primes[32];
    uint32_t count = 0;
    for (uint32_t prime = 2; ranks > 1; prime++) {
        for (; ranks % prime == 0; ranks /= prime) {
            primes[count++] = prime;
        }
    }
    while (count > 0) {
        extents[axes - 1] *= primes[--count];
        qsort(extents, axes, sizeof *extents, longest_first);
    }
}

bool dperf_grid_shape(const dperf_grid *grid, const dperf_setting *setting, dperf_shape *shape)
{
    const uint32_t ranks = dperf_setting_ranks(setting);
    *shape = (dperf_shape){{1, 1, 1}};
    uint32_t *const extents = shape->extents;
    if (grid->kind == DPERF_GRID_LINE) {
        extents[0] = ranks;
    } else if (grid->kind == DPERF_GRID_EVEN) {
        split_evenly(ranks, grid->axes, extents);
    } else if (grid->kind == DPERF_GRID_BY_PRIMES) {
        deal_primes(ranks, grid->axes, extents);
    } else {
        const double width = grid->kind == DPERF_GRID_FIXED ? grid->width : setting->values[grid->width];
        if (!(width >= 1 && width <= ranks) || ranks % (uint32_t)width) {
            return false;
        }
        extents[1] = (uint32_t)width;
        extents[0] = ranks / extents[1];
    }
    if (grid->is_reversed) {
        const uint32_t first = extents[0];
        extents[0] = extents[grid->axes - 1];
        extents[grid->axes - 1] = first;
    }
    return true;
}

bool dperf_shapes_equal(const dperf_shape *one, const dperf_shape *other)
{
    return memcmp(one->extents, other->extents, sizeof one->extents) == 0;
}

char *dperf_shape_text(const dperf_shape *shape, uint32_t axes)
{
    const uint32_t *const extents = shape->extents;
    return axes == 3 ? dperf_format("%u x %u x %u", extents[0], extents[1], extents[2])
                     : dperf_format("%u x %u", extents[0], extents[1]);
}

dperf_situation dperf_run_situation(const dperf_setting *setting, const dperf_shape *shape)
{
    dperf_situation situation = {0};
    for (uint32_t i = 0; i < DPERF_MOST_SETTINGS; i++) {
        situation.of[i] = (int64_t)setting->values[i];
    }
    for (uint32_t axis = 0; axis < DPERF_MOST_AXES; axis++) {
        situation.of[DPERF_VAR_EXTENT + axis] = shape->extents[axis];
    }
    return situation;
}

void dperf_situate_rank(dperf_situation *situation, uint32_t rank)
{
    situation->of[DPERF_VAR_RANK] = rank;
    for (uint32_t axis = DPERF_MOST_AXES; axis-- > 0;) {
        const uint32_t extent = (uint32_t)situation->of[DPERF_VAR_EXTENT + axis];
        situation->of[DPERF_VAR_COORDINATE + axis] = rank % extent;
        rank /= extent;
    }
}

uint32_t dperf_like_position(uint32_t position, uint32_t from, uint32_t to)
{
    if (position == 0 || position == from - 1 || to <= 2) {
        return position == 0 ? 0 : to - 1;
    }
    return 1 + (uint32_t)((2 * (uint64_t)position - 1) * (to - 2) / (2 * (uint64_t)(from - 2)));
}

uint32_t dperf_like_rank(uint32_t rank, const dperf_shape *from, const dperf_shape *to)
{
    uint32_t like = 0;
    uint32_t stride = 1;
    for (uint32_t axis = DPERF_MOST_AXES; axis-- > 0;) {
        like += stride * dperf_like_position(rank % from->extents[axis], from->extents[axis], to->extents[axis]);
        rank /= from->extents[axis];
        stride *= to->extents[axis];
    }
    return like;
}
