#include "predictor/extrapolation/outline/rounds.h"

#include <math.h>

typedef enum {
    /* Where the visit's first call comes again, but not after the calls that close inner loops with the same first
     * call. `reach` counts how many of the closing calls, from the last, belong to this loop too. */
    AT_FIRST_CALL,
    /* Wherever the visit goes back to one of its first `reach` + 1 calls, of which the earlier may be optional. */
    AT_EARLY_CALL,
    AT_ONE_CALL /* the same on all ranks */
} cut_kind;

static const struct {
    cut_kind kind;
    uint32_t reach;
} cuts[DPERF_CUTS] = {{AT_FIRST_CALL, 0}, {AT_FIRST_CALL, 1}, {AT_FIRST_CALL, 2}, {AT_EARLY_CALL, 0},
                      {AT_EARLY_CALL, 1}, {AT_EARLY_CALL, 2}, {AT_EARLY_CALL, 3}, {AT_ONE_CALL, 0}};

typedef struct {
    const dperf_learner *learner;
    /* Of the visit at hand. */
    DPERF_ARRAY(uint32_t) sites; /* in the order of their first steps */
    uint32_t *order;             /* 1 + each site's place in that list, or 0 */
    bool *closes;                /* whether the site is ever followed by the first */
    dperf_map later_closers;     /* for a closing and a first site, the most that any visit has after it */
} cutter;

static void survey(cutter *self, const dperf_stretch *visit)
{
    DPERF_EACH (site, self->sites) {
        self->order[*site] = self->closes[*site] = 0;
    }
    self->sites.count = 0;
    for (uint32_t step = visit->begin, previous = 0; step < visit->end; step++) {
        const uint32_t site = dperf_stretch_site(self->learner, visit, step);
        self->closes[previous] |= self->order[site] == 1;
        if (!self->order[site]) {
            DPERF_PUSH(self->sites, site);
            self->order[site] = (uint32_t)self->sites.count;
        }
        previous = site;
    }
}

static uint64_t closing_key(const cutter *self, uint32_t closer)
{
    return (uint64_t)closer << 32 | self->sites.items[0];
}

static void rank_closers(cutter *self, const dperf_stretch *visit)
{
    survey(self, visit);
    uint32_t later = 0;
    for (size_t i = self->sites.count; i-- > 0;) {
        const uint64_t key = closing_key(self, self->sites.items[i]);
        if (self->closes[self->sites.items[i]]) {
            if (dperf_map_intern(&self->later_closers, key, later) < later) {
                dperf_map_put(&self->later_closers, key, later);
            }
            later++;
        }
    }
}

static bool starts_round(const cutter *self, uint32_t cut, uint32_t previous, uint32_t site, uint32_t first_site)
{
    switch (cuts[cut].kind) {
    case AT_FIRST_CALL:
        return self->order[site] == 1 &&
               *dperf_map_find(&self->later_closers, closing_key(self, previous)) <= cuts[cut].reach;
    case AT_EARLY_CALL:
        return self->order[site] <= self->order[previous] && self->order[site] <= cuts[cut].reach + 1;
    default:
        return site == first_site;
    }
}

/* Numbers the rounds from `first` on, which are those of one visit. */
static void number_rounds(dperf_stretches *rounds, size_t first)
{
    for (size_t i = first; i < rounds->count; i++) {
        rounds->items[i].index = (uint32_t)(i - first);
        rounds->items[i].rounds = (uint32_t)(rounds->count - first);
    }
}

dperf_stretches dperf_cut_rounds(const dperf_learner *learner, const dperf_stretches *visits, uint32_t first_site,
                                 uint32_t cut)
{
    const size_t sites = learner->study->catalogue.sites.count;
    cutter self = {
        .learner = learner, .order = dperf_alloc(sites, sizeof(uint32_t)), .closes = dperf_alloc(sites, sizeof(bool))};
    for (size_t i = 0; cuts[cut].kind == AT_FIRST_CALL && i < visits->count; i++) {
        rank_closers(&self, &visits->items[i]);
    }
    dperf_stretches rounds = {0};
    DPERF_EACH (visit, *visits) {
        survey(&self, visit);
        const size_t first = rounds.count;
        for (uint32_t step = visit->begin, previous = 0; step < visit->end; step++) {
            const uint32_t site = dperf_stretch_site(learner, visit, step);
            if (step == visit->begin || starts_round(&self, cut, previous, site, first_site)) {
                DPERF_PUSH(rounds, {.outer = visit, .run = visit->run, .rank = visit->rank, .begin = step});
            }
            rounds.items[rounds.count - 1].end = step + 1;
            previous = site;
        }
        number_rounds(&rounds, first);
    }
    free(self.sites.items);
    free(self.order);
    free(self.closes);
    dperf_map_free(&self.later_closers);
    return rounds;
}

static uint64_t signature_of(const dperf_learner *learner, const dperf_stretch *round)
{
    uint64_t hash = 0;
    for (uint32_t step = round->begin; step < round->end; step++) {
        const dperf_event *const event = dperf_recorded_event(&learner->study->recordings.items[round->run], step);
        const dperf_side sides[] = {event->send, dperf_posted_receive(event)};
        hash = dperf_hash_mix(hash, (uint64_t)dperf_stretch_site(learner, round, step) << 32 | (uint32_t)event->root);
        hash = dperf_hash_bytes(hash, sides, sizeof sides);
    }
    return hash;
}

/* By Knuth, Morris and Pratt's borders. A period that does not divide the rounds is none. */
static uint32_t period_of(const dperf_learner *learner, const dperf_stretch *rounds)
{
    const uint32_t count = rounds->rounds;
    uint64_t *const signatures = dperf_alloc(count, sizeof *signatures);
    uint32_t *const borders = dperf_alloc(count, sizeof *borders);
    for (uint32_t i = 0, border = 0; i < count; i++) {
        signatures[i] = signature_of(learner, &rounds[i]);
        while (border > 0 && signatures[border] != signatures[i]) {
            border = borders[border - 1];
        }
        border += i > 0 && signatures[border] == signatures[i];
        borders[i] = border;
    }
    const uint32_t period = count - borders[count - 1];
    free(signatures);
    free(borders);
    return count % period ? count : period;
}

uint32_t *dperf_argument_periods(const dperf_learner *learner, const dperf_stretches *rounds)
{
    DPERF_ARRAY(uint32_t) periods = {0};
    bool repeats = false;
    for (size_t first = 0; first < rounds->count; first += rounds->items[first].rounds) {
        const uint32_t period = period_of(learner, &rounds->items[first]);
        DPERF_PUSH(periods, period);
        repeats |= period > 1 && period < rounds->items[first].rounds;
    }
    if (!repeats) {
        free(periods.items);
    }
    return repeats ? periods.items : NULL;
}

/* The arguments may repeat sooner than the inner loop does, so its usual lengths are tried too. */
static uint32_t group_length(const dperf_situation *run, uint32_t period, uint32_t longest, uint32_t grouping)
{
    if (grouping < 3) {
        return grouping == 0   ? period
               : grouping == 1 ? longest
                               : (uint32_t)ceil(log2((double)run->of[DPERF_VAR_RANKS]));
    }
    const uint32_t axis = (grouping - 3) / 2;
    return (uint32_t)run->of[axis ? DPERF_VAR_EXTENT + axis - 1 : DPERF_VAR_RANKS] - (grouping - 3) % 2;
}

dperf_stretches dperf_group_rounds(const dperf_learner *learner, const dperf_stretches *rounds, const uint32_t *periods,
                                   uint32_t grouping)
{
    uint32_t longest = 0;
    for (size_t first = 0, visit = 0; first < rounds->count; first += rounds->items[first].rounds, visit++) {
        longest = periods[visit] > longest ? periods[visit] : longest;
    }
    dperf_stretches groups = {0};
    for (size_t first = 0, visit = 0; first < rounds->count; first += rounds->items[first].rounds, visit++) {
        const dperf_stretch *const round = &rounds->items[first];
        const uint32_t length = group_length(&learner->situations[round->run], periods[visit], longest, grouping);
        if (length == 0 || length % periods[visit] || round->rounds % length) {
            free(groups.items);
            return (dperf_stretches){0};
        }
        const size_t first_group = groups.count;
        for (uint32_t i = 0; i < round->rounds; i += length) {
            DPERF_PUSH(groups, round[i]);
            groups.items[groups.count - 1].end = round[i + length - 1].end;
        }
        number_rounds(&groups, first_group);
    }
    return groups;
}
