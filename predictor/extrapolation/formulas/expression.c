#include "predictor/extrapolation/formulas/expression.h"

static const int64_t LARGEST = INT64_C(1) << 61;

void dperf_expressions_free(dperf_expressions *pool)
{
    DPERF_EACH (expression, pool->all) {
        free(*expression);
    }
    free(pool->all.items);
    dperf_map_free(&pool->by_hash);
}

static const dperf_expression *intern(dperf_expressions *pool, dperf_expression made)
{
    uint64_t hash = dperf_hash_mix(made.operation, (uint64_t)made.number);
    const dperf_expression *const operands[] = {made.a, made.b, made.c};
    for (size_t i = 0; i < DPERF_COUNT(operands) && operands[i]; i++) {
        hash = dperf_hash_mix(hash, (uintptr_t)operands[i]);
        made.uses |= operands[i]->uses;
        made.value_uses |= made.operation == DPERF_OP_IF && i == 0 ? 0 : operands[i]->value_uses;
    }
    const uint32_t index = dperf_map_intern(&pool->by_hash, hash, (uint32_t)pool->all.count);
    if (index == pool->all.count) {
        DPERF_PUSH(pool->all, dperf_alloc(1, sizeof made));
        *pool->all.items[index] = made;
    }
    return pool->all.items[index];
}

const dperf_expression *dperf_number(dperf_expressions *pool, int64_t number)
{
    return intern(pool, (dperf_expression){.operation = DPERF_OP_NUMBER, .number = number});
}

const dperf_expression *dperf_variable(dperf_expressions *pool, uint32_t which)
{
    const dperf_variables uses = DPERF_VARIABLE(which);
    return intern(
        pool, (dperf_expression){.operation = DPERF_OP_VARIABLE, .number = which, .uses = uses, .value_uses = uses});
}

const dperf_expression *dperf_ternary(dperf_expressions *pool, dperf_expression_operation operation,
                                      const dperf_expression *a, const dperf_expression *b, const dperf_expression *c)
{
    return intern(pool, (dperf_expression){.operation = operation, .a = a, .b = b, .c = c});
}

const dperf_expression *dperf_binary(dperf_expressions *pool, dperf_expression_operation operation,
                                     const dperf_expression *a, const dperf_expression *b)
{
    return dperf_ternary(pool, operation, a, b, NULL);
}

const dperf_expression *dperf_unary(dperf_expressions *pool, dperf_expression_operation operation,
                                    const dperf_expression *a)
{
    return dperf_ternary(pool, operation, a, NULL, NULL);
}

const dperf_expression *dperf_add_term(dperf_expressions *pool, const dperf_expression *sum, int64_t times,
                                       const dperf_expression *term)
{
    if (times == 0) {
        return sum ? sum : dperf_number(pool, 0);
    }
    const bool subtracts = sum && times < 0;
    const dperf_expression *const factor = dperf_number(pool, subtracts ? -times : times);
    const dperf_expression *const part = !term                 ? factor
                                         : factor->number == 1 ? term
                                                               : dperf_binary(pool, DPERF_OP_MULTIPLY, factor, term);
    return sum ? dperf_binary(pool, subtracts ? DPERF_OP_SUBTRACT : DPERF_OP_ADD, sum, part) : part;
}

static int64_t bounded(int64_t value)
{
    return value > LARGEST ? LARGEST : value < -LARGEST ? -LARGEST : value;
}

static int64_t multiply(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? ((a < 0) == (b < 0) ? LARGEST : -LARGEST) : bounded(product);
}

static int64_t divide(int64_t a, int64_t b)
{
    return b <= 0 ? 0 : a / b - (a % b < 0);
}

static int64_t share(dperf_expression_operation operation, int64_t items, int64_t parts, int64_t part)
{
    if (parts <= 0 || part < 0 || part >= parts || items < 0) {
        return 0;
    }
    const int64_t least = items / parts;
    const int64_t rest = items % parts;
    const int64_t most = least + (rest > 0);
    switch (operation) {
    case DPERF_OP_SHARE_FIRST:
        return least + (part < rest);
    case DPERF_OP_SHARE_SPREAD:
        return least + multiply(rest, part + 1) / parts - multiply(rest, part) / parts;
    case DPERF_OP_SHARE_LAST:
        return least + (part == parts - 1 ? rest : 0);
    default: {
        const int64_t left = items - multiply(most, part);
        return left > most ? most : left > 0 ? left : 0;
    }
    }
}

int64_t dperf_evaluate_operation(const dperf_expression *expression, const dperf_situation *situation)
{
    const int64_t a = dperf_expression_value(expression->a, situation);
    if (expression->operation == DPERF_OP_IF) {
        return dperf_expression_value(a ? expression->b : expression->c, situation);
    }
    const int64_t b = expression->b ? dperf_expression_value(expression->b, situation) : 0;
    const int64_t c = expression->c ? dperf_expression_value(expression->c, situation) : 0;
    const int64_t *const extents = &situation->of[DPERF_VAR_EXTENT];
    switch (expression->operation) {
    case DPERF_OP_ADD:
        return bounded(a + b);
    case DPERF_OP_SUBTRACT:
        return bounded(a - b);
    case DPERF_OP_MULTIPLY:
        return multiply(a, b);
    case DPERF_OP_DIVIDE:
        return divide(a, b);
    case DPERF_OP_DIVIDE_UP:
        return -divide(-a, b);
    case DPERF_OP_MODULO:
        return b <= 0 ? 0 : a - b * divide(a, b);
    case DPERF_OP_XOR:
        return bounded(a ^ b);
    case DPERF_OP_AND:
        return bounded(a & b);
    case DPERF_OP_EQUAL:
        return a == b;
    case DPERF_OP_LESS:
        return a < b;
    case DPERF_OP_MIN:
        return a < b ? a : b;
    case DPERF_OP_POWER:
        return a < 0 ? 0 : a > 60 ? LARGEST : INT64_C(1) << a;
    case DPERF_OP_LOG:
        return a <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)a - 1);
    case DPERF_OP_LOW_BIT:
        return a <= 0 ? LARGEST : a & -a;
    case DPERF_OP_HIGH_BIT:
        return a <= 0 ? 0 : INT64_C(1) << (63 - __builtin_clzll((uint64_t)a));
    case DPERF_OP_GRID:
        /* A coordinate off the grid must not turn into some other rank. */
        return a < 0 || b < 0 || c < 0 || a >= extents[0] || b >= extents[1] || c >= extents[2]
                   ? LARGEST
                   : (a * extents[1] + b) * extents[2] + c;
    default:
        return share(expression->operation, a, b, c);
    }
}
