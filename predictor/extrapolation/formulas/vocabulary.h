/* What formulas are made of: the terms and conditions that MPI programs use to pick partners and to split work. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_VOCABULARY_H
#define DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_VOCABULARY_H

#include "predictor/extrapolation/formulas/expression.h"

/* A formula with the length of its description. Of two that fit, the shorter is the likelier to hold elsewhere. */
typedef struct {
    const dperf_expression *expression; /* NULL when none was found */
    double bits;
} dperf_formula;

typedef DPERF_ARRAY(dperf_formula) dperf_formulas;

typedef struct {
    dperf_situation situation;
    int64_t value;
    uint32_t run;
} dperf_example;

typedef enum {
    DPERF_ROLE_CHOICE,   /* among constants */
    DPERF_ROLE_POSITION, /* along an axis */
    DPERF_ROLE_LABEL,    /* a small number, such as a tag */
    DPERF_ROLE_COUNT,
    DPERF_ROLE_SIZE
} dperf_role;

/* A line of ranks: the world, a communicator, or one direction of the grid. */
typedef struct {
    const dperf_expression *position;
    const dperf_expression *extent;
} dperf_rank_axis;

/* What is sought, and from what. */
typedef struct {
    dperf_expressions *pool;
    dperf_role role;
    dperf_rank_axis axis; /* of a position */
    dperf_variables known;
    /* Those with no other values in the target than in the examples, so that a table over them carries over. */
    dperf_variables settled;
    double most_searched_bits; /* of a formula with cases, unless it is a plain table */
    uint32_t grid_axes;
    const int64_t *totals; /* constants that the program may split between its ranks */
    size_t total_count;
} dperf_inquiry;

/* Conditions are tried in tiers, so that a far-fetched one cannot win by chance where plain ones are enough. */
typedef enum {
    DPERF_TIER_TURNS, /* the round of a loop, and the direction of the partner */
    DPERF_TIER_EDGES,
    DPERF_TIER_RARE,
    DPERF_TIER_TABLE, /* any rank or round, where those are settled */
    DPERF_TIER_COUNT
} dperf_tier;

typedef struct {
    dperf_formulas terms; /* the shortest first */
    dperf_formulas divisors;
    dperf_formulas conditions;
    size_t tier_ends[DPERF_TIER_COUNT]; /* in `conditions` */
} dperf_vocabulary;

dperf_vocabulary dperf_vocabulary_for(const dperf_inquiry *inquiry, const dperf_example *examples, size_t count);
void dperf_vocabulary_free(dperf_vocabulary *vocabulary);

#endif
