#include "predictor/extrapolation/outline/structure.h"

#include "predictor/extrapolation/outline/arguments.h"
#include "predictor/extrapolation/outline/phases.h"
#include "predictor/extrapolation/outline/rounds.h"

#include <math.h>

enum {
    MOST_NEIGHBOURS = 2 /* on a line, whose first or last rank may have none to send to */
};

static const double LOOP_BITS = 6;
static const double DEALT_BITS = 8;
/* A loop whose calls take no more than this each is not worth cutting in rarer ways. */
static const double PLAIN_CALL_BITS = 30;

/* One phase of some stretches. */
typedef struct {
    dperf_learner *learner;
    const dperf_phase *phase;
    dperf_stretches parts;  /* of each stretch, also where that is empty */
    dperf_stretches visits; /* the parts that are not */
    dperf_formula condition;
    dperf_statement best;
    double best_bits;
    dperf_map tried; /* ways to cut, by their hash */
} stage;

static dperf_formula learn_condition(const stage *self, double most_bits)
{
    if (self->visits.count == self->parts.count) {
        return (dperf_formula){0};
    }
    dperf_samples samples = {0};
    DPERF_EACH (part, self->parts) {
        DPERF_PUSH(samples, {.stretch = part, .value = part->begin < part->end});
    }
    const dperf_formula found =
        dperf_learn(self->learner, &(dperf_lesson){DPERF_ROLE_CHOICE, .most_bits = most_bits}, &samples);
    free(samples.items);
    return found.expression ? found : (dperf_formula){NULL, INFINITY};
}

/* Of each visit, or of each part. */
static dperf_samples count_rounds(const stage *self, const dperf_stretches *rounds, bool of_parts)
{
    dperf_samples counts = {0};
    size_t first = 0;
    DPERF_EACH (part, self->parts) {
        const uint32_t count = part->begin < part->end ? rounds->items[first].rounds : 0;
        first += count;
        if (count > 0 || of_parts) {
            DPERF_PUSH(counts, {.stretch = part, .value = count});
        }
    }
    return counts;
}

static bool depends_on_arrival(const dperf_trace_study *study)
{
    bool depends = false;
    DPERF_EACH (recording, study->recordings) {
        depends |= recording->depends_on_arrival;
    }
    return depends;
}

/* Workers that race for a master's tasks get any number each, but their sum has a formula. */
static dperf_formula learn_dealt(dperf_learner *learner, const dperf_samples *counts, double most_bits)
{
    dperf_samples totals = {0};
    dperf_map numbers = {0};
    bool first_works = false;
    bool last_works = false;
    bool is_uneven = false; /* beyond what the ends of a line are */
    DPERF_EACH (count, *counts) {
        const dperf_stretch *const part = count->stretch;
        first_works |= count->value > 0 && part->rank == 0;
        last_works |= count->value > 0 && part->rank + 1 == learner->situations[part->run].of[DPERF_VAR_RANKS];
        is_uneven |= count->value > MOST_NEIGHBOURS;
        const uint32_t number = dperf_map_intern(&numbers, dperf_round_key(learner, count), (uint32_t)totals.count);
        if (number == totals.count) {
            DPERF_PUSH(totals, {.stretch = part});
        }
        totals.items[number].value += count->value;
    }
    dperf_formula found = {0};
    if ((!first_works || !last_works) && is_uneven) {
        found = dperf_learn(learner, &(dperf_lesson){DPERF_ROLE_COUNT, .most_bits = most_bits - DEALT_BITS}, &totals);
    }
    dperf_map_free(&numbers);
    free(totals.items);
    if (!found.expression || found.expression->uses & DPERF_VARIABLES(DPERF_VAR_RANK, 1 + DPERF_MOST_AXES)) {
        return (dperf_formula){0};
    }
    dperf_expressions *const pool = learner->pool;
    const dperf_expression *const workers = dperf_add_term(pool, dperf_variable(pool, DPERF_VAR_RANKS), -1, NULL);
    const dperf_expression *const worker =
        dperf_add_term(pool, dperf_variable(pool, DPERF_VAR_RANK), first_works ? 0 : -1, NULL);
    return (dperf_formula){dperf_ternary(pool, DPERF_OP_SHARE_FIRST, found.expression, workers, worker),
                           found.bits + DEALT_BITS};
}

/* Sets the loop's condition and count. */
static double learn_count(const stage *self, const dperf_stretches *rounds, double most_bits, dperf_statement *loop)
{
    dperf_learner *const learner = self->learner;
    const dperf_samples of_visits = count_rounds(self, rounds, false);
    const dperf_samples of_parts = count_rounds(self, rounds, true);
    const bool may_be_conditional = self->condition.bits < most_bits;
    dperf_lesson lesson = {DPERF_ROLE_COUNT, .most_bits = fmin(most_bits - self->condition.bits, DPERF_HISTORY_BITS)};
    dperf_formula count = may_be_conditional ? dperf_learn(learner, &lesson, &of_visits) : (dperf_formula){0};
    double bits = count.expression ? self->condition.bits + count.bits : INFINITY;
    loop->condition = count.expression ? self->condition.expression : NULL;
    if (!count.expression && of_parts.count > of_visits.count) {
        lesson.most_bits = fmin(most_bits, DPERF_HISTORY_BITS);
        count = dperf_learn(learner, &lesson, &of_parts);
        bits = count.expression ? count.bits : INFINITY;
    }
    loop->rounds.formula = count.expression;
    const dperf_formula dealt =
        (!count.expression || count.expression->operation == DPERF_OP_IF) && depends_on_arrival(learner->study)
            ? learn_dealt(learner, &of_parts, most_bits)
            : (dperf_formula){0};
    if (dealt.expression) {
        *loop = (dperf_statement){.site = loop->site, .rounds.formula = dealt.expression, .is_dealt = true};
        bits = dealt.bits;
    } else if (!count.expression && self->condition.bits + DPERF_HISTORY_BITS < most_bits &&
               dperf_ranks_agree(learner, &of_visits) &&
               (loop->rounds.history = dperf_learn_history(learner, &of_visits))) {
        loop->condition = self->condition.expression;
        bits = self->condition.bits + DPERF_HISTORY_BITS;
    }
    free(of_visits.items);
    free(of_parts.items);
    return bits;
}

static double learn_body(dperf_learner *learner, const dperf_stretches *rounds, double most_bits, dperf_statement *loop)
{
    const dperf_variables settled = learner->settled;
    if (loop->rounds.formula && !(loop->rounds.formula->value_uses & ~settled)) {
        learner->settled |=
            DPERF_VARIABLE(DPERF_VAR_INDEX + learner->depth) | DPERF_VARIABLE(DPERF_VAR_ROUNDS + learner->depth);
    }
    const size_t calls_learnt = learner->calls_learnt;
    learner->depth++;
    const double bits = dperf_learn_statements(learner, rounds, most_bits, &loop->body);
    learner->depth--;
    learner->calls_learnt = calls_learnt;
    learner->settled = settled;
    return bits;
}

/* Whether it divides anything, and in a way that was not tried. */
static bool is_new_cut(stage *self, const dperf_stretches *rounds)
{
    uint64_t hash = 0;
    DPERF_EACH (round, *rounds) {
        hash = dperf_hash_mix(hash, round->begin);
    }
    const uint32_t fresh = (uint32_t)self->tried.count;
    return rounds->count > self->visits.count && dperf_map_intern(&self->tried, hash, fresh) == fresh;
}

static void try_rounds(stage *self, const dperf_stretches *rounds)
{
    dperf_statement loop = {.site = self->phase->first_site};
    double bits = LOOP_BITS + learn_count(self, rounds, self->best_bits - LOOP_BITS, &loop);
    if (bits < self->best_bits) {
        bits += learn_body(self->learner, rounds, self->best_bits - bits, &loop);
    } else if (self->best_bits == INFINITY) {
        dperf_learner_note(self->learner, loop.site, "the number of repeats of");
    }
    dperf_statement_free(bits < self->best_bits ? &self->best : &loop);
    self->best = bits < self->best_bits ? loop : self->best;
    self->best_bits = fmin(bits, self->best_bits);
}

static bool is_plain(const stage *self)
{
    return self->best.body.count > 0 && self->best_bits < LOOP_BITS + PLAIN_CALL_BITS * self->phase->site_count;
}

static void try_groups(stage *self, const dperf_stretches *rounds)
{
    uint32_t *const periods = dperf_argument_periods(self->learner, rounds);
    for (uint32_t grouping = 0; periods && grouping < DPERF_GROUPINGS && !is_plain(self); grouping++) {
        const dperf_stretches groups = dperf_group_rounds(self->learner, rounds, periods, grouping);
        if (is_new_cut(self, &groups)) {
            try_rounds(self, &groups);
        }
        free(groups.items);
    }
    free(periods);
}

static void learn_loop(stage *self)
{
    dperf_learner *const learner = self->learner;
    for (uint32_t cut = 0; cut < DPERF_CUTS && learner->depth + 1 < DPERF_MOST_LEVELS; cut++) {
        if (dperf_learner_is_spent(learner) || (cut >= DPERF_USUAL_CUTS && is_plain(self))) {
            break;
        }
        const dperf_stretches rounds = dperf_cut_rounds(learner, &self->visits, self->phase->first_site, cut);
        learner->effort += 2 * rounds.count;
        if (is_new_cut(self, &rounds)) {
            try_rounds(self, &rounds);
            if (!is_plain(self)) {
                try_groups(self, &rounds);
            }
        }
        free(rounds.items);
    }
    dperf_map_free(&self->tried);
    self->best_bits = self->best.body.count > 0 ? self->best_bits : INFINITY;
}

static double learn_phase(stage *self, double most_bits)
{
    self->best = (dperf_statement){.site = self->phase->first_site};
    self->best_bits = most_bits;
    self->condition = learn_condition(self, most_bits);
    if (self->phase->is_loop) {
        self->tried = (dperf_map){0};
        learn_loop(self);
    } else if (self->condition.bits < most_bits) {
        self->best.condition = self->condition.expression;
        self->best_bits = self->condition.bits +
                          dperf_learn_call(self->learner, &self->visits, most_bits - self->condition.bits, &self->best);
    } else {
        self->best_bits = INFINITY;
    }
    if (self->best_bits == INFINITY && most_bits == INFINITY) {
        dperf_learner_note(self->learner, self->phase->first_site, "the occurrence of");
    }
    return self->best_bits;
}

/* Moves each part on to the steps of the next phase. */
static void advance(stage *self, const dperf_stretches *stretches, const dperf_phases *phases)
{
    const size_t position = (size_t)(self->phase - phases->in_order.items);
    self->visits.count = 0;
    for (size_t i = 0; i < stretches->count; i++) {
        dperf_stretch *const part = &self->parts.items[i];
        part->begin = part->end;
        while (part->end < stretches->items[i].end &&
               phases->of_site[dperf_stretch_site(self->learner, part, part->end)] == position) {
            part->end++;
        }
        if (part->begin < part->end) {
            DPERF_PUSH(self->visits, *part);
        }
    }
    self->learner->effort += stretches->count / 4;
}

double dperf_learn_statements(dperf_learner *learner, const dperf_stretches *stretches, double most_bits,
                              dperf_statements *statements)
{
    dperf_phases phases = dperf_find_phases(learner, stretches);
    stage self = {.learner = learner};
    DPERF_EACH (stretch, *stretches) {
        DPERF_PUSH(self.parts, *stretch);
        self.parts.items[self.parts.count - 1].end = stretch->begin;
        learner->effort += stretch->end - stretch->begin;
    }
    double bits = 0;
    for (size_t i = 0; i < phases.in_order.count && bits < most_bits; i++) {
        self.phase = &phases.in_order.items[i];
        advance(&self, stretches, &phases);
        bits += learn_phase(&self, most_bits - bits);
        DPERF_PUSH(*statements, self.best);
        learner->calls_learnt += self.phase->site_count;
    }
    free(self.parts.items);
    free(self.visits.items);
    dperf_phases_free(&phases);
    if (bits >= most_bits) {
        dperf_statements_free(statements);
    }
    return bits < most_bits ? bits : INFINITY;
}
