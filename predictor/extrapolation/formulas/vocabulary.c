#include "predictor/extrapolation/formulas/vocabulary.h"

#include "predictor/extrapolation/formulas/clues.h"

#include <math.h>

enum {
    LONGEST_TABLE = 256,
    LONGEST_SHORT_TABLE = 32,
    LONGEST_WARM_UP = 64
};

typedef const dperf_expression *term;

typedef struct {
    const dperf_inquiry *inquiry;
    const dperf_example *examples;
    size_t count;
    dperf_formulas *into;
    dperf_map listed;
    /* The world, the grid's axes, and the communicator where that is not the world. */
    dperf_rank_axis axes[DPERF_MOST_AXES + 2];
    uint32_t axis_count;
} author;

#define POOL self->inquiry->pool
#define NUMBER(number) dperf_number(POOL, number)
#define VARIABLE(which) dperf_variable(POOL, which)
#define OF(operation, a) dperf_unary(POOL, DPERF_OP_##operation, a)
#define BOTH(a, operation, b) dperf_binary(POOL, DPERF_OP_##operation, a, b)
#define PLUS(a, number) dperf_add_term(POOL, a, number, NULL)
#define IS(a, number) BOTH(a, EQUAL, NUMBER(number))
#define EACH_AXIS(axis) for (const dperf_rank_axis *axis = self->axes; axis < self->axes + self->axis_count; axis++)
#define EACH_LEVEL(level)                                                                                              \
    for (uint32_t level = 0; level < DPERF_MOST_LEVELS; level++)                                                       \
        if (knows(self, DPERF_VAR_INDEX + level))

static bool knows(const author *self, uint32_t variable)
{
    return self->inquiry->known & DPERF_VARIABLE(variable);
}

static void add(author *self, double bits, term expression)
{
    const uint32_t fresh = (uint32_t)self->listed.count;
    if (!(expression->uses & ~self->inquiry->known) &&
        dperf_map_intern(&self->listed, (uintptr_t)expression ^ (uintptr_t)self->into << 16, fresh) == fresh) {
        DPERF_PUSH(*self->into, {expression, bits});
    }
}

static bool is_grid_axis(const author *self, const dperf_rank_axis *axis)
{
    return self->inquiry->grid_axes > 1 && axis > self->axes && axis <= self->axes + self->inquiry->grid_axes;
}

/* Where the world rank `rank` lies along an axis of the grid. Along any other axis it stands for itself. */
static term along(const author *self, const dperf_rank_axis *axis, term rank)
{
    if (!is_grid_axis(self, axis)) {
        return rank;
    }
    for (const dperf_rank_axis *faster = self->axes + self->inquiry->grid_axes; faster > axis; faster--) {
        rank = BOTH(rank, DIVIDE, faster->extent);
    }
    return axis == self->axes + 1 ? rank : BOTH(rank, MODULO, axis->extent);
}

static term rounds_left(const author *self, uint32_t level)
{
    return BOTH(PLUS(VARIABLE(DPERF_VAR_ROUNDS + level), -1), SUBTRACT, VARIABLE(DPERF_VAR_INDEX + level));
}

static int64_t largest(const author *self, uint32_t variable)
{
    int64_t most = 0;
    for (size_t i = 0; i < self->count; i++) {
        most = self->examples[i].situation.of[variable] > most ? self->examples[i].situation.of[variable] : most;
    }
    return most;
}

static void add_axis_terms(author *self, const dperf_rank_axis *axis)
{
    const term own = axis->position;
    add(self, 2, own);
    add(self, 2, axis->extent);
    add(self, 4, OF(LOG, axis->extent));
    add(self, 5, OF(LOG, OF(HIGH_BIT, axis->extent)));
    add(self, 5, BOTH(axis->extent, DIVIDE, NUMBER(2)));
    add(self, 6, OF(HIGH_BIT, axis->extent));
    add(self, 5, BOTH(own, MODULO, NUMBER(2)));
    /* Binary and binomial trees. */
    add(self, 6, BOTH(own, DIVIDE, NUMBER(2)));
    add(self, 6, BOTH(PLUS(own, -1), DIVIDE, NUMBER(2)));
    add(self, 6, OF(LOW_BIT, own));
    add(self, 6, OF(HIGH_BIT, own));
    add(self, 7, OF(LOG, PLUS(own, 1)));
    add(self, 7, OF(LOG, BOTH(OF(LOW_BIT, own), MIN, BOTH(axis->extent, SUBTRACT, own))));
    add(self, 8, OF(LOG, BOTH(OF(LOW_BIT, own), MIN, axis->extent)));
    add(self, 8, OF(LOG, BOTH(BOTH(axis->extent, SUBTRACT, own), DIVIDE_UP, OF(POWER, OF(LOG, PLUS(own, 1))))));
}

static void add_loop_terms(author *self, uint32_t level)
{
    const term index = VARIABLE(DPERF_VAR_INDEX + level);
    const term rounds = VARIABLE(DPERF_VAR_ROUNDS + level);
    add(self, 2, index);
    add(self, 4, rounds_left(self, level));
    add(self, 4, OF(POWER, index));
    add(self, 5, OF(POWER, rounds_left(self, level)));
    add(self, 5, BOTH(index, MODULO, NUMBER(2)));
    add(self, 6, BOTH(index, DIVIDE, NUMBER(2)));
    dperf_rhythms rhythms = {0};
    dperf_find_rhythms(self->examples, self->count, level, &rhythms);
    DPERF_EACH (rhythm, rhythms) {
        add(self, 5 + log2((double)rhythm->period), BOTH(index, MODULO, NUMBER(rhythm->period)));
    }
    free(rhythms.items);
    const int64_t stretch = dperf_first_stretch(self->examples, self->count, level);
    if (stretch > 2) {
        add(self, 5 + log2((double)stretch), BOTH(index, DIVIDE, NUMBER(stretch)));
    }
    EACH_AXIS(axis)
    {
        const term extent = axis->extent;
        add(self, 4, BOTH(index, MODULO, extent));
        add(self, 5, BOTH(index, DIVIDE, extent));
        add(self, 5, along(self, axis, index));
        add(self, 6, BOTH(index, MODULO, PLUS(extent, -1)));
        add(self, 6, BOTH(extent, DIVIDE, OF(POWER, PLUS(index, 1))));
        add(self, 8, OF(POWER, BOTH(index, ADD, OF(LOG, PLUS(axis->position, 1)))));
        /* The owner of a row or panel. */
        add(self, 6, BOTH(BOTH(index, MULTIPLY, extent), DIVIDE, rounds));
        add(self, 7, BOTH(PLUS(BOTH(PLUS(index, 1), MULTIPLY, extent), -1), DIVIDE, rounds));
        add(self, 7, BOTH(index, DIVIDE, BOTH(rounds, DIVIDE_UP, extent)));
        add(self, 8, BOTH(BOTH(index, DIVIDE, BOTH(rounds, DIVIDE, extent)), MIN, PLUS(extent, -1)));
    }
}

static void add_plain_terms(author *self)
{
    add(self, 1, VARIABLE(DPERF_VAR_OPEN));
    add(self, 1, VARIABLE(DPERF_VAR_SENDER));
    if (self->inquiry->role == DPERF_ROLE_POSITION) {
        add(self, 1, self->inquiry->axis.position);
        add(self, 1.5, self->inquiry->axis.extent);
    }
    EACH_AXIS(axis)
    {
        add_axis_terms(self, axis);
        add(self, is_grid_axis(self, axis) ? 5 : 3, along(self, axis, VARIABLE(DPERF_VAR_PEER)));
    }
    for (uint32_t i = 1; i < DPERF_MOST_SETTINGS; i++) {
        add(self, 2, VARIABLE(i));
        add(self, 5, OF(LOG, VARIABLE(i)));
    }
    EACH_LEVEL (level) {
        add_loop_terms(self, level);
    }
    for (uint32_t level = 0; level < DPERF_MOST_LEVELS; level++) {
        add(self, 4, VARIABLE(DPERF_VAR_ROUNDS + level));
    }
}

static void add_with_halos(author *self, double bits, term cells)
{
    add(self, bits, cells);
    add(self, bits + 3, PLUS(cells, 2));
    add(self, bits + 4, PLUS(cells, 1));
    add(self, bits + 4, PLUS(cells, 4));
}

/* The part that a rank has of a grid's cells, or of one of their faces. */
static void add_tiles(author *self, double bits, dperf_expression_operation style, term total, term rank)
{
    term shares[DPERF_MOST_AXES];
    for (uint32_t i = 0; self->inquiry->grid_axes > 1 && i < self->inquiry->grid_axes; i++) {
        const dperf_rank_axis *const axis = &self->axes[1 + i];
        shares[i] = dperf_ternary(POOL, style, total, axis->extent, rank ? along(self, axis, rank) : axis->position);
        for (uint32_t j = 0; j < i; j++) {
            add(self, bits + 2, BOTH(shares[j], MULTIPLY, shares[i]));
            add(self, bits + 5, BOTH(PLUS(shares[j], 2), MULTIPLY, PLUS(shares[i], 2)));
        }
        if (i == 2) {
            add(self, bits + 2, BOTH(BOTH(shares[0], MULTIPLY, shares[1]), MULTIPLY, shares[2]));
        }
    }
}

static void add_shares(author *self, double bits, dperf_expression_operation style, term total)
{
    const term peer = VARIABLE(DPERF_VAR_PEER);
    EACH_AXIS(axis)
    {
        add_with_halos(self, bits, dperf_ternary(POOL, style, total, axis->extent, axis->position));
        add(self, bits + 1, dperf_ternary(POOL, style, total, axis->extent, peer));
        add(self, bits + 1, dperf_ternary(POOL, style, total, axis->extent, along(self, axis, peer)));
        EACH_LEVEL (level) {
            const term index = VARIABLE(DPERF_VAR_INDEX + level);
            add(self, bits + 0.5, dperf_ternary(POOL, style, total, axis->extent, index));
            /* Blocks that travel round a ring, and on a grid those that started skewed. */
            for (int64_t way = -1; way <= 1; way += 2) {
                const term moved = dperf_add_term(POOL, axis->position, way, index);
                for (int64_t lead = -1; lead <= 1; lead++) {
                    const term owner = BOTH(PLUS(moved, lead), MODULO, axis->extent);
                    add(self, bits + 3 + (lead != 0), dperf_ternary(POOL, style, total, axis->extent, owner));
                }
            }
        }
    }
    const term workers = PLUS(VARIABLE(DPERF_VAR_RANKS), -1);
    add(self, bits + 2, dperf_ternary(POOL, style, total, workers, PLUS(VARIABLE(DPERF_VAR_RANK), -1)));
    add(self, bits + 3, dperf_ternary(POOL, style, total, workers, PLUS(peer, -1)));
    add_tiles(self, bits, style, total, NULL);
    add_tiles(self, bits + 1, style, total, peer);
    EACH_LEVEL (level) {
        add_tiles(self, bits + 1, style, total, VARIABLE(DPERF_VAR_INDEX + level));
    }
}

static void add_splits(author *self, double bits, term total)
{
    EACH_AXIS(axis)
    {
        const term each = BOTH(total, DIVIDE, axis->extent);
        add_with_halos(self, bits, each);
        add(self, bits + 2, BOTH(each, MULTIPLY, each));
        add(self, bits + 1, BOTH(total, DIVIDE_UP, axis->extent));
    }
    add(self, bits + 2, BOTH(total, DIVIDE, PLUS(VARIABLE(DPERF_VAR_RANKS), -1)));
    for (dperf_expression_operation style = DPERF_OP_SHARE_FIRST; dperf_is_share(style); style++) {
        add_shares(self, bits + 2 + 0.1 * (style - DPERF_OP_SHARE_FIRST), style, total);
    }
    EACH_LEVEL (level) {
        const term index = VARIABLE(DPERF_VAR_INDEX + level);
        add(self, bits + 2, BOTH(total, SUBTRACT, index));
        add(self, bits + 3, BOTH(PLUS(total, -1), SUBTRACT, index));
        add_with_halos(self, bits + 3, BOTH(total, DIVIDE, OF(POWER, index)));
    }
}

static void add_amount_terms(author *self)
{
    for (uint32_t i = 1; i < DPERF_MOST_SETTINGS; i++) {
        if (knows(self, i)) {
            const term size = VARIABLE(i);
            add_with_halos(self, 2, size);
            add(self, 5, PLUS(size, -1));
            add(self, 5, PLUS(size, -2));
            add(self, 3.5, BOTH(size, MULTIPLY, size));
            add(self, 7, BOTH(PLUS(size, 2), MULTIPLY, PLUS(size, 2)));
            add_splits(self, 3, size);
            add_splits(self, 7, PLUS(size, -2));
            add_splits(self, 7, BOTH(size, MULTIPLY, size));
        }
    }
    for (size_t i = 0; i < self->inquiry->total_count; i++) {
        add_splits(self, 4, NUMBER(self->inquiry->totals[i]));
        add_splits(self, 8, NUMBER(self->inquiry->totals[i] - 2));
    }
    dperf_numbers hidden = {0};
    EACH_AXIS(axis)
    {
        add(self, 4, PLUS(axis->extent, -1));
        dperf_find_totals(self->examples, self->count, axis->extent, &hidden);
    }
    dperf_find_totals(self->examples, self->count, PLUS(VARIABLE(DPERF_VAR_RANKS), -1), &hidden);
    DPERF_EACH (total, hidden) {
        add_splits(self, 4 + log2((double)*total), NUMBER(*total));
    }
    free(hidden.items);
}

static void add_divisors(author *self)
{
    EACH_AXIS(axis)
    {
        add(self, 3, axis->extent);
        add(self, 5, BOTH(axis->extent, MULTIPLY, axis->extent));
    }
    for (uint32_t i = 1; i < DPERF_MOST_SETTINGS; i++) {
        add(self, 4, VARIABLE(i));
    }
    add(self, 6, PLUS(VARIABLE(DPERF_VAR_RANKS), -1));
    for (uint32_t i = 0; self->inquiry->grid_axes == 3 && i < 3; i++) {
        add(self, 5, BOTH(self->axes[1 + i].extent, MULTIPLY, self->axes[1 + (i + 1) % 3].extent));
    }
    EACH_LEVEL (level) {
        const term halvings = OF(POWER, VARIABLE(DPERF_VAR_INDEX + level));
        add(self, 4, halvings);
        add(self, 6, BOTH(halvings, MULTIPLY, halvings));
    }
}

static void add_table(author *self, uint32_t variable, int64_t longest)
{
    const int64_t most = largest(self, variable);
    for (int64_t value = 1; most < longest && value <= most; value++) {
        add(self, 3 + log2((double)most), BOTH(VARIABLE(variable), LESS, NUMBER(value)));
        add(self, 3 + log2((double)most), IS(VARIABLE(variable), value));
    }
}

static bool is_settled(const author *self, uint32_t variable)
{
    return knows(self, variable) && self->inquiry->settled & DPERF_VARIABLE(variable);
}

static void add_edge_conditions(author *self)
{
    for (const dperf_rank_axis *axis = self->axes + self->axis_count; axis-- > self->axes;) {
        const bool is_corner = axis == self->axes && self->inquiry->grid_axes > 1;
        add(self, 3 + is_corner, IS(axis->position, 0));
        add(self, 3 + is_corner, BOTH(axis->position, EQUAL, PLUS(axis->extent, -1)));
        add(self, 4, BOTH(along(self, axis, VARIABLE(DPERF_VAR_PEER)), EQUAL, PLUS(axis->position, 1)));
    }
}

static void add_round_conditions(author *self)
{
    for (const dperf_rank_axis *axis = self->axes + self->axis_count; axis-- > self->axes;) {
        add(self, 3, BOTH(along(self, axis, VARIABLE(DPERF_VAR_PEER)), EQUAL, axis->position));
    }
    EACH_LEVEL (level) {
        const term index = VARIABLE(DPERF_VAR_INDEX + level);
        add(self, 3, IS(index, 0));
        add(self, 3, BOTH(index, EQUAL, PLUS(VARIABLE(DPERF_VAR_ROUNDS + level), -1)));
        dperf_rhythms rhythms = {0};
        dperf_find_rhythms(self->examples, self->count, level, &rhythms);
        DPERF_EACH (rhythm, rhythms) {
            add(self, 4 + log2((double)rhythm->period),
                IS(BOTH(index, MODULO, NUMBER(rhythm->period)), rhythm->remainder));
        }
        free(rhythms.items);
        if (is_settled(self, DPERF_VAR_INDEX + level)) {
            add_table(self, DPERF_VAR_INDEX + level, LONGEST_SHORT_TABLE);
        }
    }
}

static void add_rank_conditions(author *self, const dperf_rank_axis *axis)
{
    const term own = axis->position;
    const term extent = axis->extent;
    const term beyond_power = BOTH(extent, SUBTRACT, OF(HIGH_BIT, extent));
    add(self, 5, IS(BOTH(own, MODULO, NUMBER(2)), 0));
    add(self, 6, BOTH(own, LESS, BOTH(extent, DIVIDE, NUMBER(2))));
    add(self, 7, IS(own, 1));
    add(self, 7, BOTH(own, EQUAL, PLUS(extent, -2)));
    add(self, 7, BOTH(own, EQUAL, BOTH(extent, DIVIDE, NUMBER(2))));
    add(self, 7, BOTH(dperf_add_term(POOL, NUMBER(1), 2, own), LESS, extent));
    add(self, 7, BOTH(dperf_add_term(POOL, NUMBER(2), 2, own), LESS, extent));
    add(self, 8, BOTH(BOTH(own, ADD, OF(POWER, OF(LOG, PLUS(own, 1)))), LESS, extent));
    add(self, 7, BOTH(own, LESS, OF(HIGH_BIT, extent)));
    add(self, 7, BOTH(own, LESS, beyond_power));
    add(self, 8, BOTH(own, LESS, dperf_add_term(POOL, NULL, 2, beyond_power)));
    add(self, 6, BOTH(along(self, axis, VARIABLE(DPERF_VAR_PEER)), LESS, own));
    add(self, 6, BOTH(along(self, axis, VARIABLE(DPERF_VAR_PEER)), EQUAL, BOTH(PLUS(own, 1), MODULO, extent)));
    EACH_AXIS(other)
    {
        if (other < axis && is_grid_axis(self, other) && is_grid_axis(self, axis)) {
            add(self, 5, BOTH(other->position, EQUAL, own));
            add(self, 6, BOTH(other->position, LESS, own));
            add(self, 6, IS(BOTH(BOTH(other->position, ADD, own), MODULO, NUMBER(2)), 0));
        }
    }
}

static void add_turn_conditions(author *self, const dperf_rank_axis *axis, uint32_t level)
{
    const term own = axis->position;
    const term extent = axis->extent;
    const term index = VARIABLE(DPERF_VAR_INDEX + level);
    const term rounds = VARIABLE(DPERF_VAR_ROUNDS + level);
    add(self, 5, BOTH(index, EQUAL, own));
    add(self, 5, BOTH(index, LESS, own));
    add(self, 6, BOTH(BOTH(index, MODULO, extent), EQUAL, own));
    add(self, 7, BOTH(BOTH(BOTH(index, MULTIPLY, extent), DIVIDE, rounds), EQUAL, own));
    add(self, 7, IS(BOTH(BOTH(index, ADD, own), MODULO, NUMBER(2)), 0));
    for (int64_t lead = -1; lead <= 1; lead++) {
        add(self, 7, BOTH(index, EQUAL, PLUS(own, lead)));
        add(self, 7, BOTH(index, EQUAL, BOTH(PLUS(own, lead), MODULO, extent)));
        add(self, 7, BOTH(index, LESS, PLUS(extent, lead - 1)));
        add(self, 7, BOTH(rounds_left(self, level), LESS, PLUS(extent, lead - 1)));
    }
    /* The stages of butterflies and trees, upwards and downwards. */
    const term bits[] = {OF(POWER, index), OF(POWER, rounds_left(self, level))};
    for (size_t i = 0; i < DPERF_COUNT(bits); i++) {
        const term twice = dperf_add_term(POOL, NULL, 2, bits[i]);
        add(self, 6, IS(BOTH(own, AND, bits[i]), 0));
        add(self, 7, IS(BOTH(own, MODULO, bits[i]), 0));
        add(self, 7, IS(BOTH(own, MODULO, twice), 0));
        add(self, 7, BOTH(own, LESS, bits[i]));
        add(self, 7, BOTH(own, LESS, twice));
        add(self, 7, BOTH(BOTH(own, XOR, bits[i]), LESS, extent));
        add(self, 7, BOTH(BOTH(own, ADD, bits[i]), LESS, extent));
    }
}

static void add_rare_conditions(author *self)
{
    EACH_AXIS(axis)
    {
        add_rank_conditions(self, axis);
        EACH_LEVEL (level) {
            add_turn_conditions(self, axis, level);
        }
    }
    EACH_LEVEL (level) {
        const term index = VARIABLE(DPERF_VAR_INDEX + level);
        const term middle = BOTH(VARIABLE(DPERF_VAR_ROUNDS + level), DIVIDE, NUMBER(2));
        add(self, 6, IS(rounds_left(self, level), 1));
        add(self, 7, IS(rounds_left(self, level), 2));
        add(self, 7, BOTH(index, LESS, middle));
        add(self, 7, BOTH(index, EQUAL, middle));
        add(self, 7, BOTH(index, EQUAL, PLUS(middle, -1)));
        /* A round may be singled out only if it would have been seen again, were it the first of a series. */
        const int64_t most = largest(self, DPERF_VAR_INDEX + level);
        for (int64_t round = 1; 2 * round < most && round <= LONGEST_WARM_UP; round++) {
            add(self, 5 + 2 * log2((double)round), IS(index, round));
            add(self, 5 + 2 * log2((double)round), BOTH(index, LESS, NUMBER(round + 1)));
        }
        static const int64_t periods[] = {2, 3, 4, 6};
        for (size_t i = 0; i < DPERF_COUNT(periods); i++) {
            for (int64_t remainder = 0; 2 * periods[i] <= most && remainder < periods[i]; remainder++) {
                add(self, 5 + log2((double)periods[i]), IS(BOTH(index, MODULO, NUMBER(periods[i])), remainder));
            }
        }
    }
}

static void add_tables(author *self)
{
    if (is_settled(self, DPERF_VAR_RANK)) {
        add_table(self, DPERF_VAR_RANK, LONGEST_TABLE);
    }
    EACH_LEVEL (level) {
        if (is_settled(self, DPERF_VAR_INDEX + level)) {
            add_table(self, DPERF_VAR_INDEX + level, LONGEST_TABLE);
        }
    }
}

static int shortest_first(const void *one, const void *other)
{
    const double difference = ((const dperf_formula *)one)->bits - ((const dperf_formula *)other)->bits;
    return (difference > 0) - (difference < 0);
}

static void list_axes(author *self)
{
    self->axes[self->axis_count++] = (dperf_rank_axis){VARIABLE(DPERF_VAR_RANK), VARIABLE(DPERF_VAR_RANKS)};
    for (uint32_t i = 0; self->inquiry->grid_axes > 1 && i < self->inquiry->grid_axes; i++) {
        self->axes[self->axis_count++] =
            (dperf_rank_axis){VARIABLE(DPERF_VAR_COORDINATE + i), VARIABLE(DPERF_VAR_EXTENT + i)};
    }
    if (knows(self, DPERF_VAR_COMM_SIZE)) {
        self->axes[self->axis_count++] =
            (dperf_rank_axis){VARIABLE(DPERF_VAR_COMM_RANK), VARIABLE(DPERF_VAR_COMM_SIZE)};
    }
}

dperf_vocabulary dperf_vocabulary_for(const dperf_inquiry *inquiry, const dperf_example *examples, size_t count)
{
    dperf_vocabulary made = {0};
    author self = {.inquiry = inquiry, .examples = examples, .count = count, .into = &made.terms};
    list_axes(&self);
    if (inquiry->role != DPERF_ROLE_CHOICE) {
        add_plain_terms(&self);
    }
    if (inquiry->role >= DPERF_ROLE_COUNT) {
        add_amount_terms(&self);
        self.into = &made.divisors;
        add_divisors(&self);
    }
    /* Ties go to the communicator's terms, and else to the earlier one, whatever qsort does with equals. */
    for (size_t i = 0; i < made.terms.count; i++) {
        const bool is_of_comm = made.terms.items[i].expression->uses & DPERF_VARIABLES(DPERF_VAR_COMM_RANK, 2);
        made.terms.items[i].bits += 1e-7 * (double)i - 0.01 * is_of_comm;
    }
    if (made.terms.count > 0) {
        qsort(made.terms.items, made.terms.count, sizeof *made.terms.items, shortest_first);
    }
    self.into = &made.conditions;
    void (*const tiers[DPERF_TIER_COUNT])(author *) = {add_round_conditions, add_edge_conditions, add_rare_conditions,
                                                       add_tables};
    for (size_t tier = 0; tier < DPERF_TIER_COUNT; tier++) {
        tiers[tier](&self);
        made.tier_ends[tier] = made.conditions.count;
    }
    dperf_map_free(&self.listed);
    return made;
}

void dperf_vocabulary_free(dperf_vocabulary *vocabulary)
{
    free(vocabulary->terms.items);
    free(vocabulary->divisors.items);
    free(vocabulary->conditions.items);
}
