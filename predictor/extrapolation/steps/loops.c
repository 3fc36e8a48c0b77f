/* Choosing anchors. A good one describes its rank's calls briefly: as few distinct turns as can be, and short ones. */
#include "predictor/extrapolation/steps/cuts.h"

#include <math.h>

enum {
    LEAST_TURNS = 2,
    LEAST_SAVED_CALLS = 100, /* by a loop that nobody asked for */
    MOST_TRIALS = 6,
    MOST_LOOPS = 32
};

/* Longer turns are more like the program's own steps, and are preferred while their kinds take up to so many times the
 * calls of the briefest. */
static const double LONGER_TURNS = 3;
static const uint64_t HASH_BASE = UINT64_C(0x9e3779b97f4a7c15);

typedef struct {
    uint64_t key;
    uint64_t site;
    uint32_t visits;
    uint32_t last;   /* the position after its latest visit */
    double distinct; /* calls in its distinct turns */
    double saved;    /* calls in the others */
    bool is_brief;
    double bulk; /* of two brief ones, the lesser is preferred */
} candidate;

typedef DPERF_ARRAY(candidate) candidates;

typedef struct {
    candidates list;
    dperf_map numbers;
    dperf_map turns_seen;
    uint64_t *prefixes; /* a polynomial hash of the shapes before each position */
    uint64_t *powers;
} survey;

static void note_visit(survey *self, uint64_t key, uint64_t site, uint32_t after)
{
    const uint32_t number = dperf_map_intern(&self->numbers, key, (uint32_t)self->list.count);
    if (number == self->list.count) {
        DPERF_PUSH(self->list, {.key = key, .site = site});
    }
    candidate *const anchor = &self->list.items[number];
    if (anchor->visits++ > 0) {
        const uint32_t length = after - anchor->last;
        const uint64_t turn = self->prefixes[after] - self->prefixes[anchor->last] * self->powers[length];
        const bool is_new = dperf_count_up(&self->turns_seen, dperf_hash_mix(key, turn)) == 1;
        *(is_new ? &anchor->distinct : &anchor->saved) += length;
    }
    anchor->last = after;
}

static int best_first(const void *one, const void *other)
{
    const candidate *const a = one;
    const candidate *const b = other;
    if (a->is_brief != b->is_brief || (a->is_brief && a->bulk != b->bulk)) {
        return a->is_brief != b->is_brief ? b->is_brief - a->is_brief : a->bulk < b->bulk ? -1 : 1;
    }
    return a->saved != b->saved ? (a->saved < b->saved) - (a->saved > b->saved) : (a->key > b->key) - (a->key < b->key);
}

static candidates list_candidates(const dperf_course *course, uint32_t begin, uint32_t end, const dperf_map *wanted)
{
    survey self = {.prefixes = dperf_alloc(end - begin + 1, sizeof(uint64_t)),
                   .powers = dperf_alloc(end - begin + 1, sizeof(uint64_t))};
    self.powers[0] = 1;
    for (uint32_t step = begin, i = 0; step < end; step++, i++) {
        const dperf_course_event *const call = dperf_event_at(course, step);
        self.prefixes[i + 1] = self.prefixes[i] * HASH_BASE + call->shape;
        self.powers[i + 1] = self.powers[i] * HASH_BASE;
        note_visit(&self, call->shape, call->site, i + 1);
        note_visit(&self, dperf_pair_key(course, step), call->site, i + 1);
    }
    candidates good = {0};
    candidate best = {0};
    DPERF_EACH (anchor, self.list) {
        if (anchor->visits > LEAST_TURNS &&
            (anchor->saved >= LEAST_SAVED_CALLS || dperf_map_find(wanted, anchor->site))) {
            DPERF_PUSH(good, *anchor);
            best = anchor->saved >= best.saved ? *anchor : best;
        }
    }
    DPERF_EACH (anchor, good) {
        /* One that saves nothing, or only half, is too rare for the run or belongs to a part of it. */
        anchor->is_brief = best.saved - anchor->saved <= fmin((LONGER_TURNS - 1) * best.distinct, best.saved / 8) &&
                           anchor->distinct <= LONGER_TURNS * best.distinct;
        anchor->bulk = anchor->distinct * anchor->visits;
    }
    if (good.count > 0) {
        qsort(good.items, good.count, sizeof *good.items, best_first);
    }
    free(self.list.items);
    dperf_map_free(&self.numbers);
    dperf_map_free(&self.turns_seen);
    free(self.prefixes);
    free(self.powers);
    return good;
}

/* Anchors with as many visits as one that was tried mostly stand in the same turns. */
static dperf_run_loop find_loop(const dperf_course *course, dperf_course_piece region, const dperf_map *wanted)
{
    uint32_t busiest = 0;
    for (uint32_t rank = 0; rank < course->ranks; rank++) {
        busiest = region.end[rank] - region.begin[rank] > region.end[busiest] - region.begin[busiest] ? rank : busiest;
    }
    const candidates list = list_candidates(course, region.begin[busiest], region.end[busiest], wanted);
    dperf_run_loop chosen = {0};
    dperf_map tried = {0};
    for (size_t i = 0, trials = 0; i < list.count && trials < MOST_TRIALS && !chosen.is_in_step; i++) {
        if (dperf_count_up(&tried, list.items[i].visits) > 2) {
            continue;
        }
        trials++;
        dperf_run_loop loop = dperf_cut_region(course, region, (dperf_anchor){busiest, .key = list.items[i].key}, true);
        const bool is_better = loop.turns >= LEAST_TURNS &&
                               (!chosen.turns || (loop.is_in_step && list.items[i].saved > list.items[0].saved / 2));
        dperf_run_loop_free(is_better ? &chosen : &loop);
        chosen = is_better ? loop : chosen;
    }
    dperf_map_free(&tried);
    free(list.items);
    return chosen;
}

static void find_loops_in(const dperf_course *course, dperf_course_piece region, const dperf_map *wanted,
                          uint32_t *allowance, dperf_run_loops *loops)
{
    const dperf_run_loop loop = *allowance > 0 ? find_loop(course, region, wanted) : (dperf_run_loop){0};
    if (loop.turns > 0) {
        --*allowance;
        find_loops_in(course, (dperf_course_piece){region.begin, dperf_cut_at(&loop, 0)}, wanted, allowance, loops);
        DPERF_PUSH(*loops, loop);
        find_loops_in(course, (dperf_course_piece){dperf_cut_at(&loop, loop.turns), region.end}, wanted, allowance,
                      loops);
    }
}

dperf_run_loops dperf_find_loops(const dperf_course *course, const dperf_map *wanted)
{
    dperf_run_loops loops = {0};
    uint32_t allowance = MOST_LOOPS;
    find_loops_in(course, dperf_whole_course(course), wanted, &allowance, &loops);
    return loops;
}

void dperf_run_loops_free(dperf_run_loops *loops)
{
    DPERF_EACH (loop, *loops) {
        dperf_run_loop_free(loop);
    }
    free(loops->items);
    *loops = (dperf_run_loops){0};
}

double dperf_compute_of(const dperf_course *course, dperf_course_piece piece, uint32_t rank)
{
    double ns = 0;
    for (uint32_t step = piece.begin[rank]; step < piece.end[rank]; step++) {
        ns += course->steps.items[step].compute_ns;
    }
    return ns;
}

void dperf_each_transfer_in(const dperf_course *course, dperf_course_piece piece, dperf_transfer_visitor *visit,
                            void *context)
{
    for (uint32_t rank = 0; rank < course->ranks; rank++) {
        dperf_each_transfer(course, piece.begin[rank], piece.end[rank], visit, context);
    }
}

static void add_bytes(void *total, const dperf_begun_transfer *transfer)
{
    *(double *)total += transfer->bytes;
}

dperf_load dperf_load_of(const dperf_course *course, dperf_course_piece piece)
{
    dperf_load load = {0};
    for (uint32_t rank = 0; rank < course->ranks; rank++) {
        load.calls += piece.end[rank] - piece.begin[rank];
        load.ns += dperf_compute_of(course, piece, rank);
    }
    dperf_each_transfer_in(course, piece, add_bytes, &load.bytes);
    return load;
}

void dperf_count_sites(const dperf_course *course, uint32_t begin, uint32_t end, dperf_map *counts)
{
    for (uint32_t step = begin; step < end; step++) {
        dperf_count_up(counts, dperf_event_at(course, step)->site);
    }
}
