/* The ways in which programs arrange their ranks in a grid. The last coordinate runs fastest. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_GRID_H
#define DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_GRID_H

#include "predictor/extrapolation/formulas/expression.h"

typedef enum {
    DPERF_GRID_LINE,
    DPERF_GRID_EVEN,      /* extents as close to each other as can be, the longest first */
    DPERF_GRID_BY_PRIMES, /* as Open MPI's MPI_Dims_create deals out the prime factors */
    DPERF_GRID_FIXED,     /* the second extent is `width` */
    DPERF_GRID_GIVEN      /* the second extent is the parameter with the number `width` */
} dperf_grid_kind;

typedef struct {
    dperf_grid_kind kind;
    uint32_t axes;
    uint32_t width;
    bool is_reversed;
} dperf_grid;

typedef struct {
    uint32_t extents[DPERF_MOST_AXES]; /* 1 for an axis that the grid lacks */
} dperf_shape;

/* False when the ranks do not fill such a grid. */
bool dperf_grid_shape(const dperf_grid *grid, const dperf_setting *setting, dperf_shape *shape);
bool dperf_shapes_equal(const dperf_shape *one, const dperf_shape *other);
/* Such as "20 x 20". The caller frees it. */
char *dperf_shape_text(const dperf_shape *shape, uint32_t axes);

/* With the variables of the run set, and the others 0. */
dperf_situation dperf_run_situation(const dperf_setting *setting, const dperf_shape *shape);
void dperf_situate_rank(dperf_situation *situation, uint32_t rank);

/* The position among `to` that is like `position` among `from`: ends go to ends, and the inside is stretched. */
uint32_t dperf_like_position(uint32_t position, uint32_t from, uint32_t to);
/* The same along each axis. */
uint32_t dperf_like_rank(uint32_t rank, const dperf_shape *from, const dperf_shape *to);

#endif
