/* Candidates are tried on a few probes. The best is then checked on all examples, and one that it misses joins the
 * probes for the next round. */
#include "predictor/extrapolation/formulas/search.h"

#include "predictor/extrapolation/formulas/clues.h"

#include <math.h>

enum {
    FIRST_PROBES = 10,
    MOST_PROBES = 24,
    FURTHEST_SHIFT = 8,
    LARGEST_DENOMINATOR = 1 << 16,
    LARGEST_ELEMENT = 8 /* bytes, to which a size is rounded where a division leaves a rest */
};

static const double FORM_BITS = 2;
static const double SLACK_BITS = 3;
/* Limits on the terms of one formula, without its constants. */
static const double LONGEST_SMALL_PAIR = 11;
static const double LONGEST_PAIR = 20;
static const double LONGEST_WRAPPED_START = 2.5;

typedef const dperf_expression *term;

typedef struct {
    term expression;
    double bits;
    double at[MOST_PROBES];
} column;

typedef DPERF_ARRAY(column) column_list;

typedef struct {
    const dperf_inquiry *inquiry;
    dperf_expressions *pool;
    const dperf_example *probes[MOST_PROBES]; /* the first two have different values */
    double values[MOST_PROBES];
    size_t count;
    size_t widest; /* the probe with the longest axis */
    column_list columns;
    dperf_formula best;
    uint64_t effort;
} search;

double dperf_number_bits(int64_t number)
{
    return number == 0 ? 0 : 1 + log2(fabs((double)number));
}

/* Sizes are multiples of 4 and 8 as a matter of course. */
static double factor_bits(int64_t factor)
{
    const uint64_t size = (uint64_t)llabs(factor);
    const int twos = __builtin_ctzll(size);
    return (factor < 0) + (size == 1 ? 0 : 1 + log2((double)(size >> twos)) + 0.5 * twos);
}

static void offer(search *self, double bits, term expression)
{
    for (size_t i = 0; bits < self->best.bits && i < self->count; i++) {
        if (dperf_expression_value(expression, &self->probes[i]->situation) != self->probes[i]->value) {
            return;
        }
    }
    self->best = bits < self->best.bits ? (dperf_formula){expression, bits} : self->best;
}

static bool are_close(double one, double other)
{
    return fabs(one - other) <= 1e-12 * fabs(one);
}

static bool is_exact(double number)
{
    return fabs(number) < 0x1p53;
}

/* (a * first * second + c) / d. `second` may be NULL. */
static void try_line(search *self, const column *first, const column *second, double bits)
{
    const double origin = first->at[0] * (second ? second->at[0] : 1);
    const double run = first->at[1] * (second ? second->at[1] : 1) - origin;
    const double rise = self->values[1] - self->values[0];
    for (size_t i = 2; i < self->count; i++) {
        if (!are_close((self->values[i] - self->values[0]) * run,
                       rise * (first->at[i] * (second ? second->at[i] : 1) - origin))) {
            return;
        }
    }
    if (run == 0 || !is_exact(run)) {
        return;
    }
    const int64_t common = dperf_gcd((int64_t)rise, (int64_t)run) * (run < 0 ? -1 : 1);
    const int64_t times = (int64_t)rise / common;
    const int64_t denominator = (int64_t)run / common;
    const double offset = self->values[0] * (double)denominator - (double)times * origin;
    if (denominator > LARGEST_DENOMINATOR || !is_exact(offset)) {
        return;
    }
    bits += factor_bits(times) + dperf_number_bits((int64_t)offset) + (denominator > 1) + factor_bits(denominator);
    if (bits >= self->best.bits) {
        return;
    }
    const term product =
        second ? dperf_binary(self->pool, DPERF_OP_MULTIPLY, first->expression, second->expression) : first->expression;
    const term sum =
        times < 0 && offset > 0
            ? dperf_add_term(self->pool, dperf_number(self->pool, (int64_t)offset), times, product)
            : dperf_add_term(self->pool, dperf_add_term(self->pool, NULL, times, product), (int64_t)offset, NULL);
    if (denominator == 1) {
        offer(self, bits, sum);
    } else if (self->inquiry->role == DPERF_ROLE_SIZE || times == 1) {
        offer(self, bits, dperf_binary(self->pool, DPERF_OP_DIVIDE, sum, dperf_number(self->pool, denominator)));
    }
}

/* a * first + b * second + c, in whole numbers. */
static void try_plane(search *self, const column *first, const column *second, double bits)
{
    const double u1 = first->at[1] - first->at[0], v1 = second->at[1] - second->at[0];
    const double y1 = self->values[1] - self->values[0];
    for (size_t i = 2; i < self->count; i++) {
        const double u2 = first->at[i] - first->at[0], v2 = second->at[i] - second->at[0];
        const double determinant = u1 * v2 - u2 * v1;
        if (determinant == 0) {
            continue;
        }
        const double y2 = self->values[i] - self->values[0];
        const double a = (y1 * v2 - y2 * v1) / determinant;
        const double b = (u1 * y2 - u2 * y1) / determinant;
        const double c = self->values[0] - a * first->at[0] - b * second->at[0];
        bool fits = a != 0 && b != 0 && is_exact(a) && is_exact(b) && is_exact(c);
        for (size_t j = self->count; fits && j-- > 1;) {
            fits = a * first->at[j] + b * second->at[j] + c == self->values[j];
        }
        if (fits && a == rint(a) && b == rint(b)) {
            const term start = dperf_add_term(self->pool, NULL, (int64_t)a, first->expression);
            const term sum = dperf_add_term(self->pool, start, (int64_t)b, second->expression);
            offer(self, bits + factor_bits((int64_t)a) + factor_bits((int64_t)b) + dperf_number_bits((int64_t)c),
                  dperf_add_term(self->pool, sum, (int64_t)c, NULL));
        }
        return;
    }
}

/* (term + r) / d, rounded down: the count of what is done every d-th time. */
static void try_stairs(search *self, const column *one)
{
    size_t low = 0, high = 0;
    for (size_t i = 1; i < self->count; i++) {
        low = self->values[i] < self->values[low] ? i : low;
        high = self->values[i] > self->values[high] ? i : high;
    }
    const double run = one->at[high] - one->at[low];
    const double rise = self->values[high] - self->values[low];
    const double least = fmax(2, floor(run / (rise + 1)));
    const double most = fmin(fmin(least + 64, LARGEST_DENOMINATOR), rise > 1 ? run / (rise - 1) + 1 : INFINITY);
    for (int64_t width = (int64_t)fmin(least, LARGEST_DENOMINATOR + 1); (double)width <= most; width++) {
        const int64_t shifts[] = {0, width - 1, -1, 1, width};
        for (size_t i = 0; i < DPERF_COUNT(shifts); i++) {
            if (floor((one->at[low] + (double)shifts[i]) / (double)width) == self->values[low] &&
                floor((one->at[high] + (double)shifts[i]) / (double)width) == self->values[high]) {
                offer(self, one->bits + FORM_BITS + dperf_number_bits(width) + (double)i,
                      dperf_binary(self->pool, DPERF_OP_DIVIDE,
                                   dperf_add_term(self->pool, one->expression, shifts[i], NULL),
                                   dperf_number(self->pool, width)));
            }
        }
    }
}

/* a * top / bottom, where every division came out even. `top` may be NULL. */
static void try_ratio(search *self, const column *top, const column *bottom)
{
    const double factor = self->values[0] * bottom->at[0] / (top ? top->at[0] : 1);
    bool fits = factor >= 1 && is_exact(factor) && factor == rint(factor);
    int64_t element = self->inquiry->role == DPERF_ROLE_SIZE ? LARGEST_ELEMENT : 1;
    for (size_t i = 0; fits && i < self->count; i++) {
        fits = are_close(self->values[i] * bottom->at[i], factor * (top ? top->at[i] : 1));
        element = dperf_gcd(element, self->probes[i]->value);
    }
    if (fits) {
        element = dperf_gcd(element, (int64_t)factor);
        const term items = dperf_add_term(self->pool, NULL, (int64_t)factor / element, top ? top->expression : NULL);
        const term each = dperf_binary(self->pool, DPERF_OP_DIVIDE_UP, items, bottom->expression);
        offer(self, (top ? top->bits : 0) + bottom->bits + FORM_BITS + factor_bits((int64_t)factor),
              dperf_add_term(self->pool, NULL, element, each));
    }
}

/* (a * first + b * second + c) mod the extent of the axis, where a and b are 1 or -1, and b may be 0. */
static void try_wrapped(search *self, const column *first, int64_t a, const column *second, int64_t b,
                        const column *extent, double bits)
{
    double shift = 0;
    for (size_t turn = 0; turn <= self->count; turn++) {
        const size_t i = turn ? turn - 1 : self->widest;
        const double rest = self->values[i] - (double)a * first->at[i] - (double)b * second->at[i] - shift;
        const double left = rest - extent->at[i] * (double)(int64_t)(fmin(fabs(rest), 0x1p53) / extent->at[i] + 0.5) *
                                       (rest < 0 ? -1 : 1);
        if (turn > 0 ? left != 0 : fabs(left) > FURTHEST_SHIFT) {
            return;
        }
        shift += left;
    }
    const term start = dperf_add_term(self->pool, NULL, a, first->expression);
    const term sum =
        dperf_add_term(self->pool, dperf_add_term(self->pool, start, b, second->expression), (int64_t)shift, NULL);
    offer(self, bits + 1 + (a < 0) + (b < 0) + dperf_number_bits((int64_t)shift),
          dperf_binary(self->pool, DPERF_OP_MODULO, sum, extent->expression));
}

static void try_xor(search *self, const column *first, const column *second, double bits)
{
    const int64_t mask = self->probes[0]->value ^ (int64_t)first->at[0];
    const int64_t shift = mask - (second ? (int64_t)second->at[0] : 0);
    if ((self->probes[1]->value ^ (int64_t)first->at[1]) == (second ? (int64_t)second->at[1] : 0) + shift) {
        const term other = dperf_add_term(self->pool, second ? second->expression : NULL, shift, NULL);
        offer(self, bits + 1 + dperf_number_bits(shift),
              dperf_binary(self->pool, DPERF_OP_XOR, first->expression, other));
    }
}

static column column_of(search *self, dperf_formula formula)
{
    column made = {.expression = formula.expression, .bits = formula.bits};
    for (size_t i = 0; i < self->count; i++) {
        made.at[i] = (double)dperf_expression_value(formula.expression, &self->probes[i]->situation);
    }
    self->effort += 2 * self->count;
    return made;
}

/* Keeps the first of those that the probes cannot tell apart, and none that is constant. A share that leaves some
 * ranks nothing is more likely a condition in disguise. */
static void list_columns(search *self, const dperf_formulas *terms)
{
    dperf_map seen = {0};
    self->columns.count = 0;
    for (size_t i = 0; i < terms->count && terms->items[i].bits < self->best.bits; i++) {
        const column made = column_of(self, terms->items[i]);
        bool varies = false;
        bool has_empty_share = false;
        for (size_t j = 0; j < self->count; j++) {
            varies |= made.at[j] != made.at[0];
            has_empty_share |= made.at[j] == 0 && dperf_is_share(made.expression->operation);
        }
        const uint32_t fresh = (uint32_t)self->columns.count;
        if (varies && !has_empty_share &&
            dperf_map_intern(&seen, dperf_hash_bytes(0, made.at, self->count * sizeof *made.at), fresh) == fresh) {
            DPERF_PUSH(self->columns, made);
            try_line(self, &made, NULL, made.bits);
        }
    }
    dperf_map_free(&seen);
}

static void try_pairs(search *self, const column *extent)
{
    const column *const end = self->columns.items + self->columns.count;
    const double longest = FORM_BITS + (self->inquiry->role < DPERF_ROLE_COUNT ? LONGEST_SMALL_PAIR : LONGEST_PAIR);
    DPERF_EACH (first, self->columns) {
        for (const column *second = first; second < end; second++) {
            const double bits = first->bits + second->bits + FORM_BITS;
            if (bits >= self->best.bits || bits > longest) {
                break;
            }
            self->effort++;
            try_line(self, first, second, bits);
            try_plane(self, first, second, bits);
            if (extent && second != first && first->bits < LONGEST_WRAPPED_START) {
                try_xor(self, first, second, bits - 1);
                for (int64_t signs = 0; signs < 4; signs++) {
                    try_wrapped(self, first, signs & 2 ? -1 : 1, second, signs & 1 ? -1 : 1, extent, bits);
                }
                self->effort += 8;
            }
        }
    }
}

static void try_all(search *self, const dperf_vocabulary *vocabulary)
{
    static const double longest_stairs_term = 6;
    list_columns(self, &vocabulary->terms);
    const bool is_position = self->inquiry->role == DPERF_ROLE_POSITION;
    const column extent = is_position ? column_of(self, (dperf_formula){self->inquiry->axis.extent, 0}) : (column){0};
    for (size_t i = 0; i < self->count; i++) {
        self->widest = extent.at[i] > extent.at[self->widest] ? i : self->widest;
    }
    DPERF_EACH (one, self->columns) {
        if (is_position) {
            try_wrapped(self, one, 1, one, 0, &extent, one->bits);
            try_wrapped(self, one, -1, one, 0, &extent, one->bits);
            try_xor(self, one, NULL, one->bits + 1);
        }
        if (self->inquiry->role != DPERF_ROLE_SIZE && one->bits < longest_stairs_term) {
            try_stairs(self, one);
        }
    }
    DPERF_EACH (divisor, vocabulary->divisors) {
        const column bottom = column_of(self, *divisor);
        try_ratio(self, NULL, &bottom);
        DPERF_EACH (top, self->columns) {
            try_ratio(self, top, &bottom);
        }
    }
    try_pairs(self, is_position ? &extent : NULL);
}

static void add_probe(search *self, const dperf_example *example)
{
    self->probes[self->count] = example;
    self->values[self->count++] = (double)example->value;
}

/* Takes the first probes from all over the examples, those with new values first. Returns what it takes to list the
 * values, which bounds the length of a formula. */
static double choose_probes(search *self, const dperf_example *const *examples, size_t count)
{
    static const size_t stride = 7919; /* a prime above any count, so that each example comes once */
    double bits = SLACK_BITS;
    dperf_numbers seen = {0};
    for (size_t i = 0; i < count && seen.count < FIRST_PROBES * 2 / 3; i++) {
        const dperf_example *const example = examples[i * stride % count];
        dperf_numbers_add(&seen, example->value);
        if (seen.count > self->count) {
            add_probe(self, example);
            bits += 1 + log2(1 + fabs((double)example->value));
        }
    }
    for (size_t i = count; i-- > 0 && self->count < FIRST_PROBES;) {
        add_probe(self, examples[i * stride % count]);
    }
    bits += fmin(0.5 * (double)(count - seen.count), 16);
    free(seen.items);
    return bits;
}

dperf_formula dperf_search_formula(const dperf_inquiry *inquiry, const dperf_vocabulary *vocabulary,
                                   const dperf_example *const *examples, size_t count, uint64_t *effort)
{
    search self = {.inquiry = inquiry, .pool = inquiry->pool};
    const double most_bits = choose_probes(&self, examples, count);
    if (count == 1 || self.values[0] == self.values[1]) {
        const int64_t value = examples[0]->value;
        return (dperf_formula){dperf_number(self.pool, value), 1 + (value ? factor_bits(value) : 0)};
    }
    for (bool is_open = vocabulary->terms.count > 0; is_open;) {
        self.best = (dperf_formula){NULL, most_bits};
        try_all(&self, vocabulary);
        size_t fitting = 0;
        while (self.best.expression && fitting < count &&
               dperf_expression_value(self.best.expression, &examples[fitting]->situation) ==
                   examples[fitting]->value) {
            fitting++;
        }
        self.effort += fitting;
        is_open = self.best.expression && fitting < count && self.count < MOST_PROBES;
        if (is_open) {
            add_probe(&self, examples[fitting]);
        }
        self.best.expression = fitting == count ? self.best.expression : NULL;
    }
    free(self.columns.items);
    *effort += self.effort + count;
    return self.best;
}
