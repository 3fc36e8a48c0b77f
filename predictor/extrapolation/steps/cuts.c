/* Cutting a run at an anchor, and sorting the turns into kinds. */
#include "predictor/extrapolation/steps/cuts.h"

#include <math.h>
#include <string.h>

enum {
    FEW_KINDS = 16,
    MOST_KINDS = 200,
    TURNS_OF_A_KIND = 8 /* on average, where there are more than a few kinds */
};

/* Coarse kinds keep turns together whose calls differ by about this share. */
static const double COARSE_WIDTH = 0.2;

/* A cut that moves forward through the run. */
typedef struct {
    const dperf_course *course;
    uint32_t *at;
    uint32_t *wanted;
    bool *has_met;                /* each meeting */
    DPERF_ARRAY(uint32_t) behind; /* ranks with at < wanted */
} front;

static void pull(front *self, uint32_t rank, uint32_t step)
{
    if (step != DPERF_NO_LINK && step >= self->wanted[rank]) {
        if (self->at[rank] == self->wanted[rank]) {
            DPERF_PUSH(self->behind, rank);
        }
        self->wanted[rank] = step + 1;
    }
}

static void pass(front *self, uint32_t step)
{
    const dperf_course *const course = self->course;
    const dperf_event *const event = &dperf_event_at(course, step)->event;
    const uint32_t *const links = dperf_links_at(course, step);
    if (dperf_is_meeting(event) && !self->has_met[*links]) {
        self->has_met[*links] = true;
        for (uint32_t i = course->meetings.items[*links].first_member; i != DPERF_NO_LINK;
             i = course->attendances.items[i].next) {
            pull(self, course->attendances.items[i].rank, course->attendances.items[i].step);
        }
    }
    for (uint32_t i = 0; i < dperf_message_links(event); i++) {
        const dperf_course_message *const message =
            links[i] == DPERF_NO_LINK ? NULL : &course->messages.items[links[i]];
        if (message &&
            (message->sent == step || message->received == step || dperf_event_kind(event) == DPERF_KIND_PROBE)) {
            pull(self, message->from, message->sent);
            pull(self, message->to, message->received);
        }
    }
}

static void close_front(front *self)
{
    while (self->behind.count > 0) {
        const uint32_t rank = self->behind.items[--self->behind.count];
        while (self->at[rank] < self->wanted[rank]) {
            pass(self, self->at[rank]);
            self->at[rank]++;
        }
    }
}

static uint32_t count_site(const dperf_course *course, dperf_course_piece region, uint32_t rank, uint64_t site)
{
    uint32_t count = 0;
    for (uint32_t step = region.begin[rank]; step < region.end[rank]; step++) {
        count += dperf_event_at(course, step)->site == site;
    }
    return count;
}

/* Ranks that come to the anchor's site as often as its rank does are cut there too. That keeps groups together which
 * never talk to each other. `next` has each one's place, or DPERF_NO_LINK for the other ranks. */
static void pull_alike(front *self, uint32_t *next, uint64_t site)
{
    for (uint32_t rank = 0; rank < self->course->ranks; rank++) {
        if (next[rank] != DPERF_NO_LINK) {
            while (dperf_event_at(self->course, next[rank])->site != site) {
                next[rank]++;
            }
            pull(self, rank, next[rank]++);
        }
    }
}

static bool is_inside(const front *self, dperf_course_piece region)
{
    for (uint32_t rank = 0; rank < self->course->ranks; rank++) {
        if (self->at[rank] > region.end[rank] || self->at[rank] == self->course->starts[rank + 1]) {
            return false;
        }
    }
    return true;
}

static uint64_t anchor_site(const dperf_course *course, dperf_course_piece region, dperf_anchor anchor)
{
    for (uint32_t step = region.begin[anchor.rank]; step < region.end[anchor.rank]; step++) {
        if (dperf_is_anchor(course, step, anchor.key)) {
            return dperf_event_at(course, step)->site;
        }
    }
    return 0;
}

static void find_cuts(dperf_run_loop *loop, dperf_course_piece region)
{
    const dperf_course *const course = loop->course;
    const uint32_t ranks = course->ranks;
    const uint32_t own = loop->anchor.rank;
    const size_t size = ranks * sizeof(uint32_t);
    front self = {course, memcpy(dperf_alloc(1, size), region.begin, size),
                  memcpy(dperf_alloc(1, size), region.begin, size),
                  .has_met = dperf_alloc(course->meetings.count, sizeof(bool))};
    const uint64_t site = anchor_site(course, region, loop->anchor);
    const uint32_t visits = count_site(course, region, own, site);
    uint32_t *const next = dperf_alloc(1, size);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        next[rank] = count_site(course, region, rank, site) == visits ? region.begin[rank] : DPERF_NO_LINK;
    }
    for (uint32_t step = region.begin[own]; step < region.end[own]; step++) {
        if (dperf_event_at(course, step)->site != site) {
            continue;
        }
        const bool is_new = step >= self.at[own];
        pull_alike(&self, next, site);
        if (is_new && dperf_is_anchor(course, step, loop->anchor.key)) {
            close_front(&self);
            if (!is_inside(&self, region)) {
                break;
            }
            DPERF_RESERVE(loop->cuts, loop->cuts.count + ranks);
            memcpy(loop->cuts.items + loop->cuts.count, self.at, size);
            loop->cuts.count += ranks;
        }
    }
    free(next);
    free(self.at);
    free(self.wanted);
    free(self.has_met);
    free(self.behind.items);
}

static uint64_t state_at(const dperf_run_loop *loop, uint32_t cut)
{
    uint64_t state = 0;
    for (uint32_t rank = 0; rank < loop->course->ranks; rank++) {
        state = dperf_hash_mix(state, loop->course->steps.items[dperf_cut_at(loop, cut)[rank]].state);
    }
    return state;
}

/* One turn can follow another only if the same requests and communicators are open between them. */
static void keep_usual_cuts(dperf_run_loop *loop)
{
    const uint32_t ranks = loop->course->ranks;
    const uint32_t cuts = (uint32_t)(loop->cuts.count / ranks);
    dperf_map counts = {0};
    uint64_t usual = 0;
    for (uint32_t cut = 0; cut < cuts; cut++) {
        const uint64_t state = state_at(loop, cut);
        usual = dperf_count_up(&counts, state) >= dperf_count_of(&counts, usual) ? state : usual;
    }
    dperf_map_free(&counts);
    uint32_t kept = 0;
    for (uint32_t cut = 0; cut < cuts; cut++) {
        if (state_at(loop, cut) == usual) {
            memmove(loop->cuts.items + (size_t)kept++ * ranks, dperf_cut_at(loop, cut), ranks * sizeof(uint32_t));
        }
    }
    loop->turns = kept ? kept - 1 : 0;
}

/* How many turns a poll or a wait for some requests takes is chance. */
static bool comes_by_chance(const dperf_event *event)
{
    return event->call == DPERF_MPI_Waitsome || dperf_calls[event->call].trait == DPERF_TRAIT_POLL;
}

static uint64_t name_of_turn(const dperf_run_loop *loop, uint32_t turn)
{
    const dperf_course_piece piece = dperf_turns(loop, turn, turn + 1);
    dperf_map sites = {0};
    uint64_t fine = 0;
    uint64_t coarse = 0;
    double calls = 0;
    for (uint32_t rank = 0; rank < loop->course->ranks; rank++) {
        fine = dperf_hash_mix(fine, rank);
        for (uint32_t step = piece.begin[rank]; step < piece.end[rank]; step++) {
            const dperf_course_event *const call = dperf_event_at(loop->course, step);
            if (!comes_by_chance(&call->event)) {
                fine = dperf_hash_mix(fine, call->shape);
                coarse += loop->anchor.is_coarse && dperf_count_up(&sites, call->site) == 1 ? call->site : 0;
                calls++;
            }
        }
    }
    dperf_map_free(&sites);
    return loop->anchor.is_coarse ? dperf_hash_mix(coarse, (uint64_t)(log1p(calls) / COARSE_WIDTH)) : fine;
}

static void sort_into_kinds(dperf_run_loop *loop)
{
    dperf_map numbers = {0};
    loop->kinds.count = loop->names.count = 0;
    for (uint32_t turn = 0; turn < loop->turns; turn++) {
        const uint64_t name = name_of_turn(loop, turn);
        const uint32_t kind = dperf_map_intern(&numbers, name, (uint32_t)loop->names.count);
        if (kind == loop->names.count) {
            DPERF_PUSH(loop->names, name);
        }
        DPERF_PUSH(loop->kinds, kind);
    }
    dperf_map_free(&numbers);
}

/* A rank that only gives or only takes can run ahead of the others, or behind them. */
static bool gives_and_takes(const dperf_course *course, dperf_course_piece piece, uint32_t rank)
{
    bool gives = false;
    bool takes = false;
    for (uint32_t step = piece.begin[rank]; step < piece.end[rank]; step++) {
        const dperf_event *const event = &dperf_event_at(course, step)->event;
        const uint32_t *const links = dperf_links_at(course, step);
        if (dperf_is_meeting(event)) {
            return true;
        }
        for (uint32_t i = 0; i < dperf_message_links(event); i++) {
            gives |= links[i] != DPERF_NO_LINK && course->messages.items[links[i]].sent == step;
            takes |= links[i] != DPERF_NO_LINK && course->messages.items[links[i]].received == step;
        }
    }
    return gives && takes;
}

static bool is_in_step(const dperf_run_loop *loop)
{
    const dperf_course_piece all = dperf_turns(loop, 0, loop->turns);
    for (uint32_t turn = 0, kind = 0; turn < loop->turns; turn++) {
        for (uint32_t rank = 0; loop->kinds.items[turn] == kind && rank < loop->course->ranks; rank++) {
            if (all.begin[rank] < all.end[rank] &&
                !gives_and_takes(loop->course, dperf_turns(loop, turn, turn + 1), rank)) {
                return false;
            }
        }
        kind += loop->kinds.items[turn] == kind;
    }
    return true;
}

dperf_run_loop dperf_cut_region(const dperf_course *course, dperf_course_piece region, dperf_anchor anchor,
                                bool may_coarsen)
{
    dperf_run_loop loop = {.course = course, .anchor = anchor};
    find_cuts(&loop, region);
    keep_usual_cuts(&loop);
    sort_into_kinds(&loop);
    const size_t kinds = loop.names.count;
    if (may_coarsen && kinds > FEW_KINDS && (kinds > MOST_KINDS || kinds * TURNS_OF_A_KIND > loop.turns)) {
        loop.anchor.is_coarse = true;
        sort_into_kinds(&loop);
    }
    loop.is_in_step = loop.turns > 0 && is_in_step(&loop);
    return loop;
}

dperf_run_loop dperf_cut_loop(const dperf_course *course, dperf_anchor anchor)
{
    return dperf_cut_region(course, dperf_whole_course(course), anchor, false);
}

void dperf_run_loop_free(dperf_run_loop *loop)
{
    free(loop->cuts.items);
    free(loop->kinds.items);
    free(loop->names.items);
    *loop = (dperf_run_loop){0};
}
