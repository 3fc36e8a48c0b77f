/* The grid that a run's ranks form, found from who talks to whom. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_COPYING_LATTICE_H
#define DPERF_PREDICTOR_EXTRAPOLATION_COPYING_LATTICE_H

#include "predictor/extrapolation/formulas/grid.h"
#include "predictor/extrapolation/steps/course.h"

typedef struct {
    dperf_shape shape;
    uint32_t axes;
    bool is_halved; /* ranks are numbered by halving each axis in turn, and not row by row */
    uint32_t reach; /* of the furthest neighbour along an axis */
} dperf_lattice;

/* Coordinates, or the difference between two ranks' coordinates. */
typedef struct {
    int32_t along[DPERF_MOST_AXES];
} dperf_spot;

static inline uint32_t dperf_lattice_ranks(const dperf_lattice *lattice)
{
    return lattice->shape.extents[0] * lattice->shape.extents[1] * lattice->shape.extents[2];
}

dperf_spot dperf_spot_of(const dperf_lattice *lattice, uint32_t rank);
/* Coordinates wrap around. */
uint32_t dperf_rank_at_spot(const dperf_lattice *lattice, dperf_spot spot);
/* The shortest way, round the edge if need be. False if they are no neighbours. */
bool dperf_offset_between(const dperf_lattice *lattice, uint32_t from, uint32_t to, dperf_spot *offset);
uint32_t dperf_neighbour_of(const dperf_lattice *lattice, uint32_t rank, dperf_spot offset);

/* The axes along which a communicator's members lie, as bits. False unless they fill a line, a plane or the whole, in
 * the order of their ranks. NULL members are the world. */
bool dperf_axes_of_members(const dperf_lattice *lattice, const int32_t *members, uint32_t count, uint32_t *axes);

/* The simplest one on which the messages from the `looped` sites go to neighbours; of the same sort as `like`, unless
 * that is NULL. On failure, gives a step that fits none. */
bool dperf_find_lattice(const dperf_course *course, const dperf_map *looped, const dperf_lattice *like,
                        dperf_lattice *lattice, uint32_t *odd_step);

/* The lattice that the program would choose for so many ranks, given its choices in some runs. The first of those is
 * the one to be like. False if it has no such lattice. */
bool dperf_lattice_for(const dperf_lattice *seen, size_t count, uint32_t ranks, dperf_lattice *lattice);

/* The rank with the same place: at the same corner, edge or face, or inside, and as odd or even as can be. False if one
 * lattice lacks places that the other has. */
bool dperf_can_lend(const dperf_lattice *lender, const dperf_lattice *borrower);
uint32_t dperf_rank_in_same_place(const dperf_lattice *lender, const dperf_lattice *borrower, uint32_t rank);

#endif
