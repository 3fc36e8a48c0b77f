/* Expressions as people read them. */
#include "common/base/bytes.h"
#include "predictor/extrapolation/formulas/expression.h"

#include <inttypes.h>

enum {
    MOST_CASES_SHOWN = 6
};

typedef enum {
    BINDS_LEAST,
    BINDS_COMPARISON,
    BINDS_BITS,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_MOST
} binding;

/* An operation with BINDS_MOST is written as a function. */
static const struct {
    const char *text;
    binding binds;
} notations[] = {
    [DPERF_OP_ADD] = {"+", BINDS_SUM},
    [DPERF_OP_SUBTRACT] = {"-", BINDS_SUM},
    [DPERF_OP_MULTIPLY] = {"*", BINDS_PRODUCT},
    [DPERF_OP_DIVIDE] = {"/", BINDS_PRODUCT},
    [DPERF_OP_MODULO] = {"mod", BINDS_PRODUCT},
    [DPERF_OP_XOR] = {"xor", BINDS_BITS},
    [DPERF_OP_AND] = {"&", BINDS_BITS},
    [DPERF_OP_EQUAL] = {"==", BINDS_COMPARISON},
    [DPERF_OP_LESS] = {"<", BINDS_COMPARISON},
    [DPERF_OP_DIVIDE_UP] = {"ceil_div", BINDS_MOST},
    [DPERF_OP_MIN] = {"min", BINDS_MOST},
    [DPERF_OP_POWER] = {"pow2", BINDS_MOST},
    [DPERF_OP_LOG] = {"ceil_log2", BINDS_MOST},
    [DPERF_OP_LOW_BIT] = {"low_bit", BINDS_MOST},
    [DPERF_OP_HIGH_BIT] = {"high_bit", BINDS_MOST},
    [DPERF_OP_SHARE_FIRST] = {"share_first", BINDS_MOST},
    [DPERF_OP_SHARE_SPREAD] = {"share_spread", BINDS_MOST},
    [DPERF_OP_SHARE_LAST] = {"share_last", BINDS_MOST},
    [DPERF_OP_SHARE_SHORT] = {"share_short", BINDS_MOST},
    [DPERF_OP_GRID] = {"grid", BINDS_MOST},
    [DPERF_OP_IF] = {"?", BINDS_LEAST},
};

char *dperf_variable_name(uint32_t which, const dperf_design *design)
{
    static const char *const names[DPERF_VAR_INDEX] = {
        [DPERF_VAR_EXTENT] = "X", "Y", "Z", "rank", "x", "y", "z", "comm_rank", "comm_size", "peer", "sender", "open"};
    if (which >= DPERF_VAR_ROUNDS) {
        return dperf_format("count(i%u)", which - DPERF_VAR_ROUNDS + 1);
    }
    if (which >= DPERF_VAR_INDEX) {
        return dperf_format("i%u", which - DPERF_VAR_INDEX + 1);
    }
    return dperf_copy_string(which < DPERF_VAR_EXTENT ? design->names.items[which] : names[which]);
}

static size_t case_count(const dperf_expression *expression)
{
    return expression->operation == DPERF_OP_IF ? case_count(expression->b) + case_count(expression->c) : 1;
}

static bool is_number(const dperf_expression *expression, int64_t number)
{
    return expression->operation == DPERF_OP_NUMBER && expression->number == number;
}

static void put(dperf_bytes *text, const dperf_expression *expression, binding around, const dperf_design *design);

static void put_infix(dperf_bytes *text, const dperf_expression *expression, const char *sign,
                      const dperf_design *design)
{
    const binding binds = notations[expression->operation].binds;
    put(text, expression->a, binds == BINDS_BITS ? BINDS_MOST : binds, design);
    dperf_bytes_printf(text, " %s ", sign);
    const bool chains = expression->operation == DPERF_OP_MULTIPLY && expression->b->operation == DPERF_OP_MULTIPLY;
    put(text, expression->b, chains ? binds : binds == BINDS_BITS ? BINDS_MOST : binds + 1, design);
}

static void put_choice(dperf_bytes *text, const dperf_expression *choice, const dperf_design *design)
{
    if (case_count(choice) > MOST_CASES_SHOWN) {
        dperf_bytes_printf(text, "one of %zu cases", case_count(choice));
    } else if (is_number(choice->b, 1) && is_number(choice->c, 0)) {
        put(text, choice->a, BINDS_LEAST, design);
    } else if (is_number(choice->b, 0) && is_number(choice->c, 1)) {
        put_infix(text, choice->a, choice->a->operation == DPERF_OP_EQUAL ? "!=" : ">=", design);
    } else {
        put(text, choice->a, BINDS_COMPARISON, design);
        dperf_bytes_printf(text, " ? ");
        put(text, choice->b, BINDS_COMPARISON, design);
        dperf_bytes_printf(text, " : ");
        put(text, choice->c, BINDS_LEAST, design);
    }
}

static void put(dperf_bytes *text, const dperf_expression *expression, binding around, const dperf_design *design)
{
    if (expression->operation == DPERF_OP_NUMBER) {
        dperf_bytes_printf(text, "%" PRId64, expression->number);
        return;
    }
    if (expression->operation == DPERF_OP_VARIABLE) {
        char *const name = dperf_variable_name((uint32_t)expression->number, design);
        dperf_bytes_printf(text, "%s", name);
        free(name);
        return;
    }
    const binding binds = notations[expression->operation].binds;
    const char *const sign = notations[expression->operation].text;
    dperf_bytes_printf(text, "%s", binds < around ? "(" : "");
    if (expression->operation == DPERF_OP_IF) {
        put_choice(text, expression, design);
    } else if (binds < BINDS_MOST) {
        put_infix(text, expression, sign, design);
    } else {
        const dperf_expression *const operands[] = {expression->a, expression->b, expression->c};
        for (size_t i = 0; i < DPERF_COUNT(operands) && operands[i]; i++) {
            dperf_bytes_printf(text, "%s%s", i ? "," : sign, i ? " " : "(");
            put(text, operands[i], BINDS_LEAST, design);
        }
        dperf_bytes_printf(text, ")");
    }
    dperf_bytes_printf(text, "%s", binds < around ? ")" : "");
}

char *dperf_expression_text(const dperf_expression *expression, const dperf_design *design)
{
    dperf_bytes text = {0};
    put(&text, expression, BINDS_LEAST, design);
    return text.items;
}
