#include "predictor/extrapolation/copying/lattice.h"

#include <math.h>

enum {
    FURTHEST_NEIGHBOUR = 2
};

dperf_spot dperf_spot_of(const dperf_lattice *lattice, uint32_t rank)
{
    dperf_spot spot = {{0}};
    if (lattice->is_halved) {
        for (uint32_t bit = dperf_lattice_ranks(lattice) / 2, axis = 0; bit > 0;
             bit /= 2, axis = (axis + 1) % lattice->axes) {
            spot.along[axis] = 2 * spot.along[axis] + ((rank & bit) != 0);
        }
        return spot;
    }
    for (uint32_t axis = DPERF_MOST_AXES; axis-- > 0; rank /= lattice->shape.extents[axis]) {
        spot.along[axis] = (int32_t)(rank % lattice->shape.extents[axis]);
    }
    return spot;
}

uint32_t dperf_rank_at_spot(const dperf_lattice *lattice, dperf_spot spot)
{
    dperf_shape left = lattice->shape;
    uint32_t rank = 0;
    for (uint32_t axis = 0; axis < DPERF_MOST_AXES; axis++) {
        const int32_t extent = (int32_t)left.extents[axis];
        spot.along[axis] = (spot.along[axis] % extent + extent) % extent;
        rank = lattice->is_halved ? 0 : rank * (uint32_t)extent + (uint32_t)spot.along[axis];
    }
    for (uint32_t axis = 0; lattice->is_halved && left.extents[axis] > 1; axis = (axis + 1) % lattice->axes) {
        left.extents[axis] /= 2;
        rank = 2 * rank + (((uint32_t)spot.along[axis] & left.extents[axis]) != 0);
    }
    return rank;
}

bool dperf_offset_between(const dperf_lattice *lattice, uint32_t from, uint32_t to, dperf_spot *offset)
{
    const dperf_spot start = dperf_spot_of(lattice, from);
    *offset = dperf_spot_of(lattice, to);
    bool is_near = true;
    for (uint32_t axis = 0; axis < DPERF_MOST_AXES; axis++) {
        const int32_t extent = (int32_t)lattice->shape.extents[axis];
        int32_t *const step = &offset->along[axis];
        *step -= start.along[axis];
        *step -= 2 * *step > extent ? extent : 2 * *step < -extent ? -extent : 0;
        /* Halfway round could be either way. */
        is_near &= abs(*step) <= (int32_t)lattice->reach && (abs(*step) < 2 || 2 * abs(*step) < extent);
    }
    return is_near;
}

uint32_t dperf_neighbour_of(const dperf_lattice *lattice, uint32_t rank, dperf_spot offset)
{
    dperf_spot spot = dperf_spot_of(lattice, rank);
    for (uint32_t axis = 0; axis < DPERF_MOST_AXES; axis++) {
        spot.along[axis] += offset.along[axis];
    }
    return dperf_rank_at_spot(lattice, spot);
}

bool dperf_axes_of_members(const dperf_lattice *lattice, const int32_t *members, uint32_t count, uint32_t *axes)
{
    *axes = members ? 0 : (1U << DPERF_MOST_AXES) - 1;
    if (!members || count == 1) {
        return true;
    }
    const dperf_spot first = dperf_spot_of(lattice, (uint32_t)members[0]);
    for (uint32_t i = 1; i < count; i++) {
        if (members[i] <= members[i - 1]) {
            return false;
        }
        const dperf_spot spot = dperf_spot_of(lattice, (uint32_t)members[i]);
        for (uint32_t axis = 0; axis < DPERF_MOST_AXES; axis++) {
            *axes |= (uint32_t)(spot.along[axis] != first.along[axis] || count == dperf_lattice_ranks(lattice)) << axis;
        }
    }
    uint32_t size = 1;
    for (uint32_t axis = 0; axis < DPERF_MOST_AXES; axis++) {
        size *= *axes >> axis & 1 ? lattice->shape.extents[axis] : 1;
    }
    return size == count && (!lattice->is_halved || count == dperf_lattice_ranks(lattice));
}

/* A pair of ranks that talk, or a communicator. */
typedef struct {
    uint32_t step;
    const dperf_course_message *message; /* or NULL */
    bool is_looped;
} tie;

typedef DPERF_ARRAY(tie) ties;

static ties list_ties(const dperf_course *course, const dperf_map *looped)
{
    ties list = {0};
    dperf_map known = {0};
    DPERF_EACH (message, course->messages) {
        const bool is_looped =
            message->sent != DPERF_NO_LINK && dperf_map_find(looped, dperf_event_at(course, message->sent)->site);
        const uint64_t key = ((uint64_t)message->from << 32 | message->to) * 2 + is_looped;
        if (message->sent != DPERF_NO_LINK && dperf_map_intern(&known, key, (uint32_t)list.count) == list.count) {
            DPERF_PUSH(list, {message->sent, message, is_looped});
        }
    }
    dperf_map_free(&known);
    DPERF_EACH (meeting, course->meetings) {
        const dperf_course_event *const call = dperf_event_at(course, meeting->step);
        if (dperf_map_intern(&known, (uintptr_t)call->members, (uint32_t)list.count) == list.count) {
            DPERF_PUSH(list, {meeting->step, .is_looped = true});
        }
    }
    dperf_map_free(&known);
    return list;
}

typedef struct {
    double misfits; /* a looped tie counts 1, and another a little */
    double length;  /* of all distinct offsets */
    uint32_t reach;
    uint32_t odd_step;
} lattice_fit;

static lattice_fit fit_lattice(const dperf_course *course, const ties *list, const dperf_lattice *lattice)
{
    lattice_fit fit = {.reach = 1};
    dperf_map offsets = {0};
    DPERF_EACH (one, *list) {
        dperf_spot offset = {{0}};
        uint32_t axes = 0;
        const dperf_course_event *const call = dperf_event_at(course, one->step);
        if (one->message ? !dperf_offset_between(lattice, one->message->from, one->message->to, &offset)
                         : !dperf_axes_of_members(lattice, call->members, call->member_count, &axes)) {
            fit.odd_step = one->is_looped ? one->step : fit.odd_step;
            fit.misfits += one->is_looped ? 1 : 0.5 / (double)list->count;
        } else if (dperf_map_intern(&offsets, dperf_hash_bytes(one->is_looped, &offset, sizeof offset), 0) == 0) {
            dperf_map_put(&offsets, dperf_hash_bytes(one->is_looped, &offset, sizeof offset), 1);
            for (uint32_t axis = 0; axis < DPERF_MOST_AXES; axis++) {
                const uint32_t distance = (uint32_t)abs(offset.along[axis]);
                fit.length += one->is_looped ? distance : distance / 1e3;
                fit.reach = one->is_looped && distance > fit.reach ? distance : fit.reach;
            }
        }
    }
    dperf_map_free(&offsets);
    return fit;
}

static dperf_lattice halved_lattice(uint32_t ranks, uint32_t axes)
{
    dperf_lattice lattice = {{{1, 1, 1}}, axes, true, FURTHEST_NEIGHBOUR};
    for (uint32_t axis = 0; ranks > 1; ranks /= 2, axis = (axis + 1) % axes) {
        lattice.shape.extents[axis] *= 2;
    }
    return lattice;
}

typedef DPERF_ARRAY(dperf_lattice) lattices;

/* The simplest first. */
static lattices list_lattices(uint32_t ranks)
{
    lattices list = {0};
    DPERF_PUSH(list, {{{ranks, 1, 1}}, 1, false, FURTHEST_NEIGHBOUR});
    for (uint32_t axes = 2; axes <= DPERF_MOST_AXES; axes++) {
        for (uint32_t first = 2; first < ranks; first++) {
            for (uint32_t second = 2; ranks % first == 0 && second <= ranks / first; second++) {
                const uint32_t third = ranks / first % second ? 0 : ranks / first / second;
                if (axes == 2 ? third == 1 : third > 1) {
                    DPERF_PUSH(list, {{{first, second, third}}, axes, false, FURTHEST_NEIGHBOUR});
                }
            }
        }
        if ((ranks & (ranks - 1)) == 0 && ranks >= 1U << axes) {
            DPERF_PUSH(list, halved_lattice(ranks, axes));
        }
    }
    return list;
}

bool dperf_find_lattice(const dperf_course *course, const dperf_map *looped, const dperf_lattice *like,
                        dperf_lattice *lattice, uint32_t *odd_step)
{
    const ties list = list_ties(course, looped);
    const lattices candidates = list_lattices(course->ranks);
    lattice_fit best = {.misfits = INFINITY};
    DPERF_EACH (candidate, candidates) {
        if (like && (candidate->axes != like->axes || candidate->is_halved != like->is_halved)) {
            continue;
        }
        const lattice_fit fit = fit_lattice(course, &list, candidate);
        const double looped_gain = floor(best.misfits) - floor(fit.misfits);
        const double gain = floor(best.length) != floor(fit.length) ? best.length - fit.length
                            : best.misfits != fit.misfits           ? best.misfits - fit.misfits
                                                                    : best.length - fit.length;
        if (looped_gain > 0 || (looped_gain == 0 && gain > 0)) {
            best = fit;
            *lattice = *candidate;
            lattice->reach = fit.reach;
        }
    }
    /* On a small enough grid, all ranks are neighbours. */
    uint32_t pairs = 0;
    DPERF_EACH (one, list) {
        const bool is_pair = one->message && one->is_looped && one->message->from != one->message->to;
        best.odd_step = is_pair && best.misfits < 1 ? one->step : best.odd_step;
        pairs += is_pair;
    }
    *odd_step = best.odd_step;
    free(candidates.items);
    free(list.items);
    return best.misfits < 1 && (like || pairs == 0 || pairs < course->ranks * (course->ranks - 1));
}

/* The axes by rising extent; of equal ones, the later first. */
static void order_axes(const dperf_lattice *lattice, uint32_t *order)
{
    for (uint32_t axis = 0; axis < lattice->axes; axis++) {
        uint32_t place = 0;
        for (uint32_t other = 0; other < lattice->axes; other++) {
            const uint32_t *const extents = lattice->shape.extents;
            place += extents[other] < extents[axis] || (extents[other] == extents[axis] && other > axis);
        }
        order[place] = axis;
    }
}

/* Gives the axes that are not `fixed` the extents of a rule, in the order in which `model` has them. */
static bool shape_by_rule(dperf_grid_kind kind, const dperf_lattice *model, uint32_t fixed, uint32_t ranks,
                          dperf_lattice *lattice)
{
    *lattice = *model;
    uint32_t free_axes = model->axes;
    for (uint32_t axis = 0; axis < model->axes; axis++) {
        if (fixed >> axis & 1) {
            ranks = ranks % model->shape.extents[axis] ? 0 : ranks / model->shape.extents[axis];
            free_axes--;
        }
    }
    dperf_shape falling;
    if (ranks == 0 || free_axes == 0 ||
        !dperf_grid_shape(&(dperf_grid){free_axes > 1 ? kind : DPERF_GRID_LINE, .axes = free_axes},
                          &(dperf_setting){{ranks}}, &falling)) {
        return false;
    }
    uint32_t order[DPERF_MOST_AXES];
    order_axes(model, order);
    for (uint32_t i = 0; i < model->axes; i++) {
        lattice->shape.extents[order[i]] =
            fixed >> order[i] & 1 ? model->shape.extents[order[i]] : falling.extents[--free_axes];
    }
    return true;
}

static bool follows_rule(dperf_grid_kind kind, uint32_t fixed, const dperf_lattice *seen, size_t count)
{
    bool follows = true;
    for (const dperf_lattice *one = seen; follows && one < seen + count; one++) {
        dperf_lattice made;
        follows = shape_by_rule(kind, one, fixed, dperf_lattice_ranks(one), &made) &&
                  dperf_shapes_equal(&made.shape, &one->shape);
    }
    return follows;
}

bool dperf_lattice_for(const dperf_lattice *seen, size_t count, uint32_t ranks, dperf_lattice *lattice)
{
    if (seen->is_halved) {
        *lattice = halved_lattice(ranks, seen->axes);
        lattice->reach = seen->reach;
        return (ranks & (ranks - 1)) == 0;
    }
    /* Only a lattice with unequal extents shows which axis gets the longest. */
    const dperf_lattice *model = seen;
    uint32_t constant = (1U << seen->axes) - 1;
    for (const dperf_lattice *one = seen + count; one-- > seen;) {
        for (uint32_t axis = 0; axis < seen->axes; axis++) {
            model = one->shape.extents[axis] != one->shape.extents[0] ? one : model;
            constant &= ~((uint32_t)(one->shape.extents[axis] != seen->shape.extents[axis]) << axis);
        }
    }
    const bool is_even = follows_rule(DPERF_GRID_EVEN, 0, seen, count);
    const bool is_by_primes = !is_even && follows_rule(DPERF_GRID_BY_PRIMES, 0, seen, count);
    const uint32_t fixed = !is_even && !is_by_primes && count > 1 ? constant : 0;
    const bool has_shape =
        shape_by_rule(is_by_primes ? DPERF_GRID_BY_PRIMES : DPERF_GRID_EVEN, model, fixed, ranks, lattice);
    lattice->reach = seen->reach;
    return has_shape;
}

bool dperf_can_lend(const dperf_lattice *lender, const dperf_lattice *borrower)
{
    bool can = true;
    for (uint32_t axis = 0; axis < lender->axes; axis++) {
        const uint32_t extents[] = {lender->shape.extents[axis], borrower->shape.extents[axis]};
        can &= extents[0] == extents[1] || (extents[0] > 2 * lender->reach && extents[1] > 2 * lender->reach);
    }
    return can;
}

uint32_t dperf_rank_in_same_place(const dperf_lattice *lender, const dperf_lattice *borrower, uint32_t rank)
{
    dperf_spot spot = dperf_spot_of(borrower, rank);
    const int32_t rim = (int32_t)lender->reach;
    for (uint32_t axis = 0; axis < lender->axes; axis++) {
        const int32_t small = (int32_t)lender->shape.extents[axis];
        const int32_t large = (int32_t)borrower->shape.extents[axis];
        const int32_t at = spot.along[axis];
        if (at >= large - rim || small == large) {
            spot.along[axis] = at + small - large;
        } else if (at >= rim) {
            /* Ranks that send and receive in turn do so by their parity. */
            const int32_t like =
                rim + (int32_t)((2 * (int64_t)(at - rim) + 1) * (small - 2 * rim) / (2 * (large - 2 * rim)));
            spot.along[axis] = (like - at) % 2 == 0     ? like
                               : like + 1 < small - rim ? like + 1
                               : like > rim             ? like - 1
                                                        : like;
        }
    }
    return dperf_rank_at_spot(lender, spot);
}
