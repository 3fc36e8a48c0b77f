#include "predictor/extrapolation/formulas/cases.h"

#include "predictor/extrapolation/formulas/search.h"

#include <math.h>

enum {
    DEEPEST_CASE = 40,
    DEEPEST_TRIAL = 1,
    FURTHEST_NEIGHBOUR = 2,
    MOST_EFFORT = 40000000
};

/* A formula that is this short is not worth a try with cases. */
static const double SHORT_BITS = 14;
static const double LONGEST_TRIED_BITS = 6;
static const double MAJORITY = 0.6;

/* The ways in which examples are told apart, to measure how mixed a set of them is. */
typedef enum {
    BY_VALUE,
    BY_RUN,
    BY_BOTH,
    LABELLINGS
} labelling;

/* Tables come first: where a case has few examples, some formula is bound to fit them. */
static const struct {
    dperf_tier tier;
    bool is_table;
} attempts[] = {{DPERF_TIER_TURNS, true},  {DPERF_TIER_EDGES, true}, {DPERF_TIER_TURNS, false},
                {DPERF_TIER_EDGES, false}, {DPERF_TIER_RARE, true},  {DPERF_TIER_RARE, false},
                {DPERF_TIER_TABLE, true},  {DPERF_TIER_TABLE, false}};

typedef const dperf_example *member;

typedef struct {
    const dperf_inquiry *inquiry;
    dperf_vocabulary vocabulary;
    size_t condition_count; /* that may be used */
    size_t evaluated;
    bool splits_turns_first;
    bool is_table; /* its cases have no formulas but table entries */
    const dperf_example *examples;
    size_t count;
    uint32_t *labels[LABELLINGS];
    uint32_t *tally; /* two for each label; all 0 between uses */
    bool *holds;     /* for each condition, then each example */
    uint64_t effort;
} grower;

/* A neighbour is the same case wherever the rank lies, so a position may be labelled by its distance. */
static int64_t distance(const dperf_inquiry *inquiry, const dperf_example *example)
{
    const int64_t extent = dperf_expression_value(inquiry->axis.extent, &example->situation);
    const int64_t ahead = example->value - dperf_expression_value(inquiry->axis.position, &example->situation);
    return extent > 2 && llabs(ahead) == extent - 1 ? -ahead / (extent - 1) : ahead;
}

static size_t label_all(grower *self, bool by_distance)
{
    dperf_map numbers[LABELLINGS] = {0};
    for (size_t i = 0; i < self->count; i++) {
        const dperf_example *const example = &self->examples[i];
        const uint64_t value = (uint64_t)(by_distance ? distance(self->inquiry, example) : example->value);
        const uint64_t keys[LABELLINGS] = {value, example->run, dperf_hash_mix(value, example->run)};
        for (labelling by = 0; by < LABELLINGS; by++) {
            self->labels[by][i] = dperf_map_intern(&numbers[by], keys[by], (uint32_t)numbers[by].count);
        }
    }
    const size_t distinct = numbers[BY_BOTH].count;
    for (labelling by = 0; by < LABELLINGS; by++) {
        dperf_map_free(&numbers[by]);
    }
    return distinct;
}

static double times_log(size_t count)
{
    return count > 1 ? (double)count * log2((double)count) : 0;
}

/* Rises as the labels on each side of a condition gather in fewer and larger groups. */
static double order(grower *self, labelling by, const bool *holds, const member *set, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        self->tally[2 * self->labels[by][set[i] - self->examples] + holds[set[i] - self->examples]]++;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t *const tally =
            &self->tally[2 * self->labels[by][set[i] - self->examples] + holds[set[i] - self->examples]];
        sum += times_log(*tally);
        *tally = 0;
    }
    return sum;
}

static const bool *truths(const grower *self, size_t condition)
{
    return self->holds + condition * self->count;
}

/* Puts first those for which the condition holds, and returns how many they are. */
static size_t partition(const grower *self, size_t condition, member *set, size_t count)
{
    size_t holding = 0;
    for (size_t i = 0; i < count; i++) {
        if (truths(self, condition)[set[i] - self->examples]) {
            const member moved = set[i];
            set[i] = set[holding];
            set[holding++] = moved;
        }
    }
    return holding;
}

/* The condition that leaves the values least mixed, mainly within each run; SIZE_MAX if none divides the set. */
static size_t purest_split(grower *self, member *set, size_t count)
{
    size_t best = SIZE_MAX;
    double least = INFINITY;
    for (size_t condition = 0; condition < self->condition_count; condition++) {
        if (self->splits_turns_first && best != SIZE_MAX && condition == self->vocabulary.tier_ends[DPERF_TIER_TURNS]) {
            break;
        }
        const bool *const holds = truths(self, condition);
        size_t holding = 0;
        for (size_t i = 0; i < count; i++) {
            holding += holds[set[i] - self->examples];
        }
        if (holding == 0 || holding == count) {
            continue;
        }
        const double overall =
            times_log(holding) + times_log(count - holding) - order(self, BY_VALUE, holds, set, count);
        const double mixture = order(self, BY_RUN, holds, set, count) - order(self, BY_BOTH, holds, set, count) +
                               overall / 4 + self->vocabulary.conditions.items[condition].bits / 16;
        self->effort += count / 2;
        best = mixture < least ? condition : best;
        least = fmin(least, mixture);
    }
    return best;
}

static dperf_formula search(grower *self, const member *set, size_t count)
{
    return dperf_search_formula(self->inquiry, &self->vocabulary, set, count, &self->effort);
}

/* Where most values differ anyway, their mixture says little. This finds a condition that leaves a formula on both its
 * sides, or else on most of the examples. */
static size_t split_by_trial(grower *self, member *set, size_t count)
{
    size_t best = SIZE_MAX;
    double least = INFINITY;
    for (size_t condition = 0; condition < self->condition_count && self->effort < MOST_EFFORT / 2; condition++) {
        if (self->vocabulary.conditions.items[condition].bits > LONGEST_TRIED_BITS) {
            continue;
        }
        const size_t holding = partition(self, condition, set, count);
        if (holding == 0 || holding == count) {
            continue;
        }
        const bool mostly_holds = 2 * holding > count;
        const size_t larger = mostly_holds ? holding : count - holding;
        const dperf_formula main = search(self, mostly_holds ? set : set + holding, larger);
        if (!main.expression) {
            continue;
        }
        const dperf_formula rest = search(self, mostly_holds ? set + holding : set, count - larger);
        const double share = (double)larger / (double)count;
        const double bits = self->vocabulary.conditions.items[condition].bits + main.bits +
                            (rest.expression    ? rest.bits
                             : share > MAJORITY ? 1000 * (2 - share)
                                                : INFINITY);
        best = bits < least ? condition : best;
        least = fmin(least, bits);
    }
    return best;
}

static bool fits(const dperf_expression *formula, const member *set, size_t count)
{
    size_t fitting = 0;
    while (fitting < count && dperf_expression_value(formula, &set[fitting]->situation) == set[fitting]->value) {
        fitting++;
    }
    return fitting == count;
}

/* An entry of a table: a constant, or a neighbour. A case with one position on the axis cannot tell those two apart,
 * and is taken for the neighbour. */
static dperf_formula table_entry(grower *self, const member *set, size_t count)
{
    const dperf_inquiry *const inquiry = self->inquiry;
    const dperf_rank_axis *const axis = &inquiry->axis;
    self->effort += count;
    if (inquiry->role == DPERF_ROLE_POSITION && !(axis->position->uses & ~inquiry->known)) {
        const int64_t ahead = distance(inquiry, set[0]);
        const int64_t ways[] = {ahead, -ahead}; /* which are the same on an axis of two */
        for (size_t i = 0; llabs(ahead) <= FURTHEST_NEIGHBOUR && i < 2 * DPERF_COUNT(ways); i++) {
            const dperf_expression *const near = dperf_add_term(inquiry->pool, axis->position, ways[i % 2], NULL);
            const dperf_expression *const entry =
                i < 2 ? near : dperf_binary(inquiry->pool, DPERF_OP_MODULO, near, axis->extent);
            if (fits(entry, set, count)) {
                return (dperf_formula){entry, 2};
            }
        }
    }
    const dperf_expression *const number = dperf_number(inquiry->pool, set[0]->value);
    return fits(number, set, count) ? (dperf_formula){number, 1 + dperf_number_bits(set[0]->value) / 2}
                                    : (dperf_formula){0};
}

static dperf_formula grow(grower *self, member *set, size_t count, uint32_t depth, double most_bits)
{
    const dperf_formula none = {0};
    if (most_bits <= 0 || depth > DEEPEST_CASE || self->effort > MOST_EFFORT) {
        return none;
    }
    dperf_formula plain = table_entry(self, set, count);
    plain = plain.expression || self->is_table ? plain : search(self, set, count);
    if (plain.expression) {
        return plain.bits < most_bits ? plain : none;
    }
    /* Sizes have too many terms to try them on every split. */
    const bool tries = !self->is_table && depth <= (self->inquiry->role < DPERF_ROLE_COUNT ? DEEPEST_TRIAL : 0);
    size_t condition = tries ? split_by_trial(self, set, count) : SIZE_MAX;
    condition = condition == SIZE_MAX ? purest_split(self, set, count) : condition;
    if (condition == SIZE_MAX) {
        return none;
    }
    const dperf_formula test = self->vocabulary.conditions.items[condition];
    const size_t holding = partition(self, condition, set, count);
    /* The larger side is the likelier to fail. */
    const bool mostly_holds = 2 * holding > count;
    dperf_formula sides[2] = {0};
    double bits = test.bits;
    for (int turn = 0; turn < 2; turn++) {
        const bool holds = mostly_holds == (turn == 0);
        sides[holds] =
            grow(self, holds ? set : set + holding, holds ? holding : count - holding, depth + 1, most_bits - bits);
        if (!sides[holds].expression) {
            return none;
        }
        bits += sides[holds].bits;
    }
    return sides[0].expression == sides[1].expression
               ? sides[0]
               : (dperf_formula){dperf_ternary(self->inquiry->pool, DPERF_OP_IF, test.expression, sides[1].expression,
                                               sides[0].expression),
                                 bits};
}

static dperf_formula grow_tier(grower *self, dperf_tier tier, member *set, double most_bits)
{
    const size_t end = self->vocabulary.tier_ends[tier];
    if (tier > 0 && end == self->vocabulary.tier_ends[tier - 1]) {
        return (dperf_formula){0};
    }
    for (; self->evaluated < end; self->evaluated++) {
        const dperf_expression *const test = self->vocabulary.conditions.items[self->evaluated].expression;
        for (size_t i = 0; i < self->count; i++) {
            self->holds[self->evaluated * self->count + i] = dperf_expression_value(test, &self->examples[i].situation);
        }
        self->effort += self->count;
    }
    self->condition_count = end;
    self->splits_turns_first = false;
    const dperf_formula greedy = grow(self, set, self->count, 0, most_bits);
    if (tier != DPERF_TIER_EDGES || !self->is_table || !greedy.expression) {
        return greedy;
    }
    /* In a loop over directions, each turn has its own edge, but no turn looks different before the edges are known. */
    self->splits_turns_first = true;
    const dperf_formula by_turns = grow(self, set, self->count, 0, greedy.bits);
    return by_turns.expression ? by_turns : greedy;
}

static dperf_formula grow_by_tiers(grower *self, member *set, double most_bits)
{
    self->tally = dperf_alloc(2 * self->count, sizeof *self->tally);
    self->holds = dperf_alloc(self->vocabulary.conditions.count * self->count + 1, sizeof *self->holds);
    for (labelling by = 0; by < LABELLINGS; by++) {
        self->labels[by] = dperf_alloc(self->count, sizeof *self->labels[by]);
    }
    const size_t distinct = label_all(self, false);
    /* Unless most partners are fixed ranks. */
    if (self->inquiry->role == DPERF_ROLE_POSITION && label_all(self, true) > 2 * distinct) {
        label_all(self, false);
    }
    dperf_formula best = {0};
    for (size_t i = 0; i < DPERF_COUNT(attempts) && !best.expression; i++) {
        self->is_table = attempts[i].is_table;
        const bool is_plain = self->is_table && attempts[i].tier != DPERF_TIER_RARE;
        if (self->is_table || self->inquiry->role != DPERF_ROLE_CHOICE) {
            best = grow_tier(self, attempts[i].tier, set,
                             is_plain ? most_bits : fmin(most_bits, self->inquiry->most_searched_bits));
        }
    }
    /* One rare condition may say what a table takes many cases for. */
    if (best.expression && self->is_table && best.bits > SHORT_BITS) {
        const dperf_formula brief = grow_tier(self, DPERF_TIER_RARE, set, SHORT_BITS);
        best = brief.expression ? brief : best;
    }
    for (labelling by = 0; by < LABELLINGS; by++) {
        free(self->labels[by]);
    }
    free(self->holds);
    free(self->tally);
    return best;
}

dperf_formula dperf_search_cases(const dperf_inquiry *inquiry, const dperf_example *examples, size_t count,
                                 double most_bits, uint64_t *effort)
{
    grower self = {.inquiry = inquiry,
                   .vocabulary = dperf_vocabulary_for(inquiry, examples, count),
                   .examples = examples,
                   .count = count};
    member *const set = dperf_alloc(count, sizeof *set);
    for (size_t i = 0; i < count; i++) {
        set[i] = &examples[i];
    }
    dperf_formula found = search(&self, set, count);
    if (!found.expression || (inquiry->role < DPERF_ROLE_SIZE && found.bits > SHORT_BITS)) {
        const dperf_formula tree =
            grow_by_tiers(&self, set, found.expression ? fmin(found.bits, most_bits) : most_bits);
        found = tree.expression ? tree : found;
    }
    *effort += self.effort + 20 * self.vocabulary.terms.count;
    free(set);
    dperf_vocabulary_free(&self.vocabulary);
    return found.bits < most_bits ? found : (dperf_formula){0};
}
