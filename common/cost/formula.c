#include "common/cost/formula.h"

#include "common/base/bytes.h"
#include "common/base/hash.h"

#include <math.h>
#include <string.h>

enum {
    MOST_FACTORS = 8,
    MOST_TERMS = 64,
    MOST_FORMULAS = 1 << 19,
    LONGEST_SYMBOL = 200
};

typedef struct {
    double coefficient;
    uint16_t factors[MOST_FACTORS]; /* symbols in falling order, then zeros */
} term;

typedef struct {
    term terms[MOST_TERMS];
    uint32_t count;
    bool overflowed;
} draft;

typedef struct {
    uint32_t first;
    uint32_t count;
    bool has_index;
} polynomial;

typedef struct {
    char *name;
    double value;
} symbol;

/* Symbols 1 to DPERF_FORMULA_INDEXES are the indexes. */
struct dperf_cost_formulas {
    DPERF_ARRAY(symbol) symbols;
    DPERF_ARRAY(term) terms;
    DPERF_ARRAY(polynomial) formulas;
    dperf_map by_content;
    dperf_map results; /* by operation and operands */
};

dperf_cost_formulas *dperf_formulas_new(void)
{
    dperf_cost_formulas *const table = dperf_alloc(1, sizeof *table);
    for (uint32_t i = 0; i <= DPERF_FORMULA_INDEXES; i++) {
        DPERF_PUSH(table->symbols, (symbol){dperf_format("i%u", i), 0});
    }
    DPERF_PUSH(table->formulas, (polynomial){0});
    DPERF_PUSH(table->terms, (term){0});
    return table;
}

void dperf_formulas_free(dperf_cost_formulas *table)
{
    DPERF_EACH (each, table->symbols) {
        free(each->name);
    }
    free(table->symbols.items);
    free(table->terms.items);
    free(table->formulas.items);
    dperf_map_free(&table->by_content);
    dperf_map_free(&table->results);
    free(table);
}

static uint32_t degree_of(const term *part)
{
    uint32_t degree = 0;
    while (degree < MOST_FACTORS && part->factors[degree]) {
        degree++;
    }
    return degree;
}

/* Higher degrees come first, and then the symbols that were met first. */
static int compare_terms(const term *a, const term *b)
{
    int order = (int)degree_of(b) - (int)degree_of(a);
    for (size_t i = 0; order == 0 && i < MOST_FACTORS; i++) {
        order = a->factors[i] - b->factors[i];
    }
    return order;
}

static void add_term(draft *sum, term part)
{
    uint32_t at = 0;
    while (at < sum->count && compare_terms(&sum->terms[at], &part) < 0) {
        at++;
    }
    if (at < sum->count && compare_terms(&sum->terms[at], &part) == 0) {
        const double total = sum->terms[at].coefficient + part.coefficient;
        sum->terms[at].coefficient = fabs(total) < 1e-15 * fabs(part.coefficient) ? 0 : total;
    } else if (sum->count == MOST_TERMS) {
        sum->overflowed = true;
    } else {
        memmove(sum->terms + at + 1, sum->terms + at, (sum->count++ - at) * sizeof part);
        sum->terms[at] = part;
    }
}

static dperf_cost_formula finish(dperf_cost_formulas *table, draft *sum)
{
    polynomial result = {.first = (uint32_t)table->terms.count};
    for (uint32_t i = 0; i < sum->count; i++) {
        const uint32_t degree = degree_of(&sum->terms[i]);
        if (sum->terms[i].coefficient != 0) {
            result.has_index |= degree > 0 && sum->terms[i].factors[degree - 1] <= DPERF_FORMULA_INDEXES;
            sum->terms[result.count++] = sum->terms[i];
        }
    }
    const uint64_t key = dperf_hash_bytes(0, sum->terms, result.count * sizeof(term));
    const uint32_t *const known = dperf_map_find(&table->by_content, key);
    if (sum->overflowed || known || table->formulas.count == MOST_FORMULAS) {
        return known && !sum->overflowed ? *known : 0;
    }
    for (uint32_t i = 0; i < result.count; i++) {
        DPERF_PUSH(table->terms, sum->terms[i]);
    }
    DPERF_PUSH(table->formulas, result);
    return dperf_map_intern(&table->by_content, key, (uint32_t)table->formulas.count - 1);
}

static dperf_cost_formula single(dperf_cost_formulas *table, term part)
{
    draft sum;
    sum.count = sum.overflowed = 0;
    add_term(&sum, part);
    return finish(table, &sum);
}

static const term *terms_of(const dperf_cost_formulas *table, dperf_cost_formula formula)
{
    return table->terms.items + table->formulas.items[formula].first;
}

static uint32_t count_of(const dperf_cost_formulas *table, dperf_cost_formula formula)
{
    return table->formulas.items[formula].count;
}

static uint64_t key_of(char operation, uint64_t operands, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return dperf_hash_mix(operands * 256 + (uint64_t)operation, bits);
}

static dperf_cost_formula remember(dperf_cost_formulas *table, uint64_t key, dperf_cost_formula result)
{
    return table->results.count < 4 * MOST_FORMULAS ? dperf_map_intern(&table->results, key, result) : result;
}

#define RECALL(key)                                                                                                    \
    for (const uint32_t *known = dperf_map_find(&table->results, key); known;) {                                       \
        return *known;                                                                                                 \
    }

dperf_cost_formula dperf_formula_number(dperf_cost_formulas *table, double number)
{
    const uint64_t key = key_of('n', 0, number);
    RECALL(key)
    return remember(table, key, single(table, (term){.coefficient = number}));
}

dperf_cost_formula dperf_formula_symbol(dperf_cost_formulas *table, const char *name, double value)
{
    const uint64_t key = key_of('s', dperf_hash_string(name), value);
    RECALL(key)
    if (table->symbols.count == UINT16_MAX || strlen(name) > LONGEST_SYMBOL) {
        return 0;
    }
    DPERF_PUSH(table->symbols, (symbol){dperf_copy_string(name), value});
    return remember(table, key, single(table, (term){1, {(uint16_t)(table->symbols.count - 1)}}));
}

void dperf_formula_revalue(dperf_cost_formulas *table, dperf_cost_formula formula, double value)
{
    table->symbols.items[terms_of(table, formula)->factors[0]].value = value;
}

dperf_cost_formula dperf_formula_index(dperf_cost_formulas *table, uint32_t depth)
{
    const uint64_t key = key_of('i', depth, 0);
    RECALL(key)
    return depth < DPERF_FORMULA_INDEXES ? remember(table, key, single(table, (term){1, {(uint16_t)(depth + 1)}})) : 0;
}

bool dperf_formula_is_symbol(const dperf_cost_formulas *table, dperf_cost_formula formula)
{
    const term *const first = terms_of(table, formula);
    return count_of(table, formula) == 1 && first->coefficient == 1 && degree_of(first) == 1 &&
           !dperf_formula_has_index(table, formula);
}

bool dperf_formula_has_index(const dperf_cost_formulas *table, dperf_cost_formula formula)
{
    return table->formulas.items[formula].has_index;
}

dperf_cost_formula dperf_formula_add(dperf_cost_formulas *table, dperf_cost_formula left, double factor,
                                     dperf_cost_formula right)
{
    const uint64_t key = key_of('+', (uint64_t)left * MOST_FORMULAS + right, factor);
    RECALL(key)
    draft sum = {.overflowed = !left || !right};
    for (uint32_t i = 0; i < count_of(table, left); i++) {
        add_term(&sum, terms_of(table, left)[i]);
    }
    for (uint32_t i = 0; i < count_of(table, right); i++) {
        term part = terms_of(table, right)[i];
        part.coefficient *= factor;
        add_term(&sum, part);
    }
    return remember(table, key, finish(table, &sum));
}

static void add_product(draft *sum, const term *a, const term *b)
{
    term product = {.coefficient = a->coefficient * b->coefficient};
    const uint32_t degree = degree_of(a) + degree_of(b);
    sum->overflowed |= degree >= MOST_FACTORS;
    for (uint32_t i = 0, j = 0; i + j < degree && !sum->overflowed;) {
        const uint32_t at = i + j;
        product.factors[at] = a->factors[i] > b->factors[j] ? a->factors[i++] : b->factors[j++];
    }
    add_term(sum, product);
}

dperf_cost_formula dperf_formula_multiply(dperf_cost_formulas *table, dperf_cost_formula left, dperf_cost_formula right)
{
    const uint64_t key = key_of('*', (uint64_t)left * MOST_FORMULAS + right, 0);
    RECALL(key)
    draft sum = {.overflowed = !left || !right};
    for (uint32_t i = 0; i < count_of(table, left); i++) {
        for (uint32_t j = 0; j < count_of(table, right); j++) {
            add_product(&sum, terms_of(table, left) + i, terms_of(table, right) + j);
        }
    }
    return remember(table, key, finish(table, &sum));
}

static bool is_number(const dperf_cost_formulas *table, dperf_cost_formula formula)
{
    return count_of(table, formula) == 0 || degree_of(terms_of(table, formula)) == 0;
}

static bool is_multiple(const dperf_cost_formulas *table, dperf_cost_formula formula, double divisor)
{
    for (uint32_t i = 0; i < count_of(table, formula); i++) {
        if (fmod(terms_of(table, formula)[i].coefficient, divisor) != 0) {
            return false;
        }
    }
    return true;
}

static char *operand_text(const dperf_cost_formulas *table, dperf_cost_formula formula, bool may_be_product)
{
    char *const text = dperf_formula_text(table, formula, 6);
    const bool is_tight = count_of(table, formula) <= 1 && (may_be_product || !strchr(text, '*'));
    char *const result = dperf_format(is_tight ? "%s" : "(%s)", text);
    free(text);
    return result;
}

static dperf_cost_formula divide(dperf_cost_formulas *table, const char *rounding, dperf_cost_formula left,
                                 dperf_cost_formula right)
{
    const double dividend = dperf_formula_value(table, left);
    const double divisor = dperf_formula_value(table, right);
    const bool is_remainder = *rounding == 'm';
    const bool has_index = dperf_formula_has_index(table, left);
    if (!left || !right || divisor == 0 || dperf_formula_has_index(table, right) || (has_index && is_remainder)) {
        return 0;
    }
    if (has_index || (!is_remainder && is_number(table, right) && is_multiple(table, left, divisor))) {
        return dperf_formula_add(table, dperf_formula_number(table, 0), 1 / divisor, left);
    }
    const double value = is_remainder ? fmod(dividend, divisor) : (*rounding == 'c' ? ceil : floor)(dividend / divisor);
    if (count_of(table, left) == 0 || left == right || (is_number(table, left) && is_number(table, right))) {
        return dperf_formula_number(table, value);
    }
    char *const above = operand_text(table, left, true);
    char *const below = operand_text(table, right, false);
    char *const name = dperf_format("%s(%s%s%s)", rounding, above, is_remainder ? ", " : "/", below);
    const dperf_cost_formula result = dperf_formula_symbol(table, name, value);
    free(name);
    free(below);
    free(above);
    return result;
}

dperf_cost_formula dperf_formula_divide(dperf_cost_formulas *table, const char *rounding, dperf_cost_formula left,
                                        dperf_cost_formula right)
{
    const uint64_t key = key_of(*rounding, (uint64_t)left * MOST_FORMULAS + right, 0);
    RECALL(key)
    return remember(table, key, divide(table, rounding, left, right));
}

/* The sum of i^power for i below `count`, by Faulhaber's formula. */
static dperf_cost_formula sum_of_powers(dperf_cost_formulas *table, uint32_t power, dperf_cost_formula count)
{
    static const double bernoulli[MOST_FACTORS] = {1, -0.5, 1.0 / 6, 0, -1.0 / 30, 0, 1.0 / 42, 0};
    const dperf_cost_formula one = dperf_formula_number(table, 1);
    dperf_cost_formula sum = dperf_formula_number(table, 0);
    double binomial = 1;
    for (uint32_t j = 0; j <= power; j++) {
        sum = dperf_formula_multiply(table, dperf_formula_add(table, sum, binomial * bernoulli[j] / (power + 1), one),
                                     count);
        binomial = binomial * (power + 1 - j) / (j + 1);
    }
    return sum;
}

dperf_cost_formula dperf_formula_sum(dperf_cost_formulas *table, dperf_cost_formula formula, uint32_t depth,
                                     dperf_cost_formula count)
{
    dperf_cost_formula sum = formula ? dperf_formula_number(table, 0) : 0;
    for (uint32_t i = 0; i < count_of(table, formula); i++) {
        const term whole = terms_of(table, formula)[i];
        term rest = {.coefficient = whole.coefficient};
        uint32_t power = 0;
        for (uint32_t j = 0; j < degree_of(&whole); j++) {
            if (whole.factors[j] == depth + 1) {
                power++;
            } else {
                rest.factors[j - power] = whole.factors[j];
            }
        }
        sum = dperf_formula_add(table, sum, 1,
                                dperf_formula_multiply(table, single(table, rest), sum_of_powers(table, power, count)));
    }
    return sum;
}

static double value_of(const dperf_cost_formulas *table, const term *part)
{
    double value = part->coefficient;
    for (uint32_t j = 0; j < degree_of(part); j++) {
        value *= table->symbols.items[part->factors[j]].value;
    }
    return value;
}

double dperf_formula_value(const dperf_cost_formulas *table, dperf_cost_formula formula)
{
    double sum = 0;
    for (uint32_t i = 0; i < count_of(table, formula); i++) {
        sum += value_of(table, terms_of(table, formula) + i);
    }
    return sum;
}

dperf_cost_formula dperf_formula_prune(dperf_cost_formulas *table, dperf_cost_formula formula, double share)
{
    const double least = share * fabs(dperf_formula_value(table, formula));
    draft sum = {.overflowed = !formula};
    for (uint32_t i = 0; i < count_of(table, formula); i++) {
        if (fabs(value_of(table, terms_of(table, formula) + i)) >= least) {
            add_term(&sum, terms_of(table, formula)[i]);
        }
    }
    return finish(table, &sum);
}

static void print_term(const dperf_cost_formulas *table, const term *part, int digits, dperf_bytes *text)
{
    const double size = fabs(part->coefficient);
    const bool is_whole = size > 0.5 && fabs(size - round(size)) < 1e-9;
    const char *between = "";
    if (!is_whole || round(size) != 1 || degree_of(part) == 0) {
        dperf_bytes_printf(text, "%.*g", is_whole ? 17 : digits, is_whole ? round(size) : size);
        between = "*";
    }
    for (uint32_t left = degree_of(part), power = 1; left-- > 0; power++) {
        if (left == 0 || part->factors[left - 1] != part->factors[left]) {
            dperf_bytes_printf(text, power > 1 ? "%s%s^%u" : "%s%s", between,
                               table->symbols.items[part->factors[left]].name, power);
            between = "*";
            power = 0;
        }
    }
}

char *dperf_formula_text(const dperf_cost_formulas *table, dperf_cost_formula formula, int digits)
{
    dperf_bytes text = {0};
    for (uint32_t i = 0; i < count_of(table, formula); i++) {
        const term *const part = terms_of(table, formula) + i;
        dperf_bytes_printf(&text, "%s", part->coefficient < 0 ? (i ? " - " : "-") : i ? " + " : "");
        print_term(table, part, digits, &text);
    }
    return text.items ? text.items : dperf_copy_string("0");
}
