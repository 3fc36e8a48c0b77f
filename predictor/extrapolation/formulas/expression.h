/* Formulas in whole numbers, over what a rank knows when it makes a call. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_EXPRESSION_H
#define DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_EXPRESSION_H

#include "common/base/hash.h"
#include "predictor/extrapolation/setting.h"

enum {
    DPERF_MOST_AXES = 3,
    DPERF_MOST_LEVELS = 8 /* of loops; the items of a call's list count as one more loop */
};

/* Where there are several, the name is that of the first. */
enum {
    DPERF_VAR_RANKS,
    DPERF_VAR_EXTENT = DPERF_MOST_SETTINGS, /* of the grid of ranks. The parameters lie before it. */
    DPERF_VAR_RANK = DPERF_VAR_EXTENT + DPERF_MOST_AXES,
    DPERF_VAR_COORDINATE,
    DPERF_VAR_COMM_RANK = DPERF_VAR_COORDINATE + DPERF_MOST_AXES,
    DPERF_VAR_COMM_SIZE,
    DPERF_VAR_PEER,   /* the call's partner or root */
    DPERF_VAR_SENDER, /* of the last message that could have come from any rank */
    DPERF_VAR_OPEN,   /* how many requests the call could name */
    DPERF_VAR_INDEX,  /* of each enclosing loop, from the outermost */
    DPERF_VAR_ROUNDS = DPERF_VAR_INDEX + DPERF_MOST_LEVELS,
    DPERF_VAR_COUNT = DPERF_VAR_ROUNDS + DPERF_MOST_LEVELS
};

/* A set of variables. */
typedef uint64_t dperf_variables;
#define DPERF_VARIABLES(first, count) (((UINT64_C(1) << (count)) - 1) << (first))
#define DPERF_VARIABLE(which) DPERF_VARIABLES(which, 1)

typedef struct {
    int64_t of[DPERF_VAR_COUNT];
} dperf_situation;

typedef enum {
    DPERF_OP_NUMBER,
    DPERF_OP_VARIABLE,
    DPERF_OP_ADD,
    DPERF_OP_SUBTRACT,
    DPERF_OP_MULTIPLY,
    DPERF_OP_DIVIDE, /* rounds down */
    DPERF_OP_MODULO, /* is never negative */
    DPERF_OP_XOR,
    DPERF_OP_AND,
    DPERF_OP_EQUAL,
    DPERF_OP_LESS,
    DPERF_OP_DIVIDE_UP,
    DPERF_OP_MIN,
    DPERF_OP_POWER,   /* of 2 */
    DPERF_OP_LOG,     /* to base 2, rounded up */
    DPERF_OP_LOW_BIT, /* its value; very large for 0 */
    DPERF_OP_HIGH_BIT,
    /* The share of part c when a items are split into b parts, by where the remainder goes. */
    DPERF_OP_SHARE_FIRST,  /* one each to the first parts */
    DPERF_OP_SHARE_SPREAD, /* a (c + 1) / b - a c / b */
    DPERF_OP_SHARE_LAST,   /* all to the last part */
    DPERF_OP_SHARE_SHORT,  /* parts are rounded up, and the last are short */
    DPERF_OP_GRID,         /* the rank with these coordinates */
    DPERF_OP_IF
} dperf_expression_operation;

/* Equal expressions of one pool have the same address. */
typedef struct dperf_expression {
    dperf_expression_operation operation;
    int64_t number; /* or the variable */
    const struct dperf_expression *a, *b, *c;
    dperf_variables uses;
    dperf_variables value_uses; /* without those that only choose between cases */
} dperf_expression;

/* Owns expressions. All zero is empty. */
typedef struct {
    DPERF_ARRAY(dperf_expression *) all;
    dperf_map by_hash;
} dperf_expressions;

void dperf_expressions_free(dperf_expressions *pool);

const dperf_expression *dperf_number(dperf_expressions *pool, int64_t number);
const dperf_expression *dperf_variable(dperf_expressions *pool, uint32_t which);
/* Operands that the operation does not have are NULL. */
const dperf_expression *dperf_ternary(dperf_expressions *pool, dperf_expression_operation operation,
                                      const dperf_expression *a, const dperf_expression *b, const dperf_expression *c);
const dperf_expression *dperf_binary(dperf_expressions *pool, dperf_expression_operation operation,
                                     const dperf_expression *a, const dperf_expression *b);
const dperf_expression *dperf_unary(dperf_expressions *pool, dperf_expression_operation operation,
                                    const dperf_expression *a);
/* `sum` + `times` * `term`, without idle parts. `sum` may be NULL, and a NULL term is 1. */
const dperf_expression *dperf_add_term(dperf_expressions *pool, const dperf_expression *sum, int64_t times,
                                       const dperf_expression *term);

static inline bool dperf_is_share(dperf_expression_operation operation)
{
    return operation >= DPERF_OP_SHARE_FIRST && operation <= DPERF_OP_SHARE_SHORT;
}

/* Never traps: a division by 0 gives 0, and what overflows saturates. */
int64_t dperf_evaluate_operation(const dperf_expression *expression, const dperf_situation *situation);

static inline int64_t dperf_expression_value(const dperf_expression *expression, const dperf_situation *situation)
{
    return expression->operation == DPERF_OP_NUMBER     ? expression->number
           : expression->operation == DPERF_OP_VARIABLE ? situation->of[expression->number]
                                                        : dperf_evaluate_operation(expression, situation);
}

/* The caller frees these. */
char *dperf_expression_text(const dperf_expression *expression, const dperf_design *design);
char *dperf_variable_name(uint32_t which, const dperf_design *design);

#endif
