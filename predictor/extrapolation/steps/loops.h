/* Cutting a run into steps without knowing the program.
 *
 * A loop is known by its anchor, a call that one rank keeps coming back to. After each time that it does, the cut goes
 * through all ranks so that no message and no collective crosses it. What lies between two cuts is a turn: it can be
 * repeated, or left out, and every message still has its receiver. Turns with the same calls are of one kind. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_STEPS_LOOPS_H
#define DPERF_PREDICTOR_EXTRAPOLATION_STEPS_LOOPS_H

#include "predictor/extrapolation/steps/course.h"

/* On each rank, the steps from begin[rank] up to end[rank]. */
typedef struct {
    const uint32_t *begin;
    const uint32_t *end;
} dperf_course_piece;

typedef struct {
    uint32_t rank;
    uint64_t key;   /* of the call's shape, or of that and the shape before it */
    bool is_coarse; /* partners vary too much for kinds to tell them apart */
} dperf_anchor;

typedef struct {
    const dperf_course *course;
    dperf_anchor anchor;
    uint32_t turns;
    DPERF_ARRAY(uint32_t) cuts;  /* a step of each rank, for each of turns + 1 cuts */
    DPERF_ARRAY(uint32_t) kinds; /* of each turn, numbered as they first come */
    DPERF_ARRAY(uint64_t) names; /* of each kind; the same in other runs with these ranks */
    /* The ranks keep each other in step in every turn, so the order of the turns hardly matters to their time. */
    bool is_in_step;
} dperf_run_loop;

typedef DPERF_ARRAY(dperf_run_loop) dperf_run_loops;

/* The loops that are long, or that have one of the `wanted` sites as their anchor, in their order. */
dperf_run_loops dperf_find_loops(const dperf_course *course, const dperf_map *wanted);
void dperf_run_loops_free(dperf_run_loops *loops);

/* The same loop in another run with the same ranks. It may have no turns. */
dperf_run_loop dperf_cut_loop(const dperf_course *course, dperf_anchor anchor);
void dperf_run_loop_free(dperf_run_loop *loop);

static inline const uint32_t *dperf_cut_at(const dperf_run_loop *loop, uint32_t turn)
{
    return loop->cuts.items + (size_t)turn * loop->course->ranks;
}

/* From the first of these turns up to the second. */
static inline dperf_course_piece dperf_turns(const dperf_run_loop *loop, uint32_t from, uint32_t to)
{
    return (dperf_course_piece){dperf_cut_at(loop, from), dperf_cut_at(loop, to)};
}

static inline dperf_course_piece dperf_whole_course(const dperf_course *course)
{
    return (dperf_course_piece){course->starts, course->starts + 1};
}

/* Sums over all ranks. */
typedef struct {
    double calls;
    double bytes;
    double ns;
} dperf_load;

dperf_load dperf_load_of(const dperf_course *course, dperf_course_piece piece);
double dperf_compute_of(const dperf_course *course, dperf_course_piece piece, uint32_t rank);
void dperf_each_transfer_in(const dperf_course *course, dperf_course_piece piece, dperf_transfer_visitor *visit,
                            void *context);

/* Adds to the count of each site how often the steps are at it. */
void dperf_count_sites(const dperf_course *course, uint32_t begin, uint32_t end, dperf_map *counts);

static inline uint32_t dperf_count_of(const dperf_map *counts, uint64_t key)
{
    const uint32_t *const count = dperf_map_find(counts, key);
    return count ? *count : 0;
}

static inline uint32_t dperf_count_up(dperf_map *counts, uint64_t key)
{
    const uint32_t count = dperf_map_intern(counts, key, 0) + 1;
    dperf_map_put(counts, key, count);
    return count;
}

#endif
