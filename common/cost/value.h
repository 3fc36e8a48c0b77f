/* What the model knows of a value of the program, and arithmetic on that. */
#ifndef DPERF_COMMON_COST_VALUE_H
#define DPERF_COMMON_COST_VALUE_H

#include "common/cost/code.h"
#include "common/cost/formula.h"

enum {
    /* Of loops without messages, one inside the other. Masks have a bit for each, and the outermost has the lowest. */
    DPERF_LEVELS = 8
};

/* Up to the highest level in a mask. */
#define EACH_LEVEL(level, mask) for (uint32_t level = 0; (uint8_t)(mask) >> level; level++)

/* All zero is a value of which nothing is known. */
typedef struct {
    union {
        int64_t integer; /* extended by its sign; where it is not known, still a fair guess at an address */
        double real;
    };
    uint32_t object; /* into which it points, or 0 */
    dperf_cost_formula formula;
    uint32_t origin;   /* 1 + the instruction that made it unknown, or 0 for the program's own data */
    float chance;      /* that an unknown condition holds, if the user gave it */
    uint8_t varies;    /* in which loops it changes */
    uint8_t bent;      /* in which of those its slope is right only nearby */
    uint8_t irregular; /* in which it has no slope; the entry then has a third of its range, or 0 */
    bool is_known;
    bool is_constant;            /* to the compiler */
    bool roams;                  /* it comes from a table of pointers, so its slope leads into other objects */
    int32_t slope[DPERF_LEVELS]; /* from one iteration to the next */
} dperf_value;

static inline dperf_value dperf_known(int64_t integer)
{
    return (dperf_value){.integer = integer, .is_known = true};
}

static inline dperf_value dperf_known_real(double real)
{
    return (dperf_value){.real = real, .is_known = true};
}

/* Truth values are 0 and 1. */
static inline int64_t dperf_fit(int64_t integer, uint32_t bits)
{
    return bits >= 64 ? integer : bits == 1 ? integer & 1 : (int64_t)((uint64_t)integer << (64 - bits)) >> (64 - bits);
}

/* Its own formula, or else its number. */
dperf_cost_formula dperf_formula_of(dperf_cost_formulas *formulas, const dperf_value *value);

/* An unknown result that follows from `a` and `b` in no regular way. */
dperf_value dperf_derived(const dperf_value *a, const dperf_value *b);
/* Forgets how a value changes in the loops from `level` on. */
void dperf_leave_levels(dperf_value *value, uint32_t level);
/* What is known of a value that may be either. */
dperf_value dperf_either(const dperf_value *a, const dperf_value *b);

/* a + factor * b */
dperf_value dperf_add_scaled(dperf_cost_formulas *formulas, const dperf_value *a, int64_t factor, const dperf_value *b);
/* An instruction from DPERF_DO_ADD to DPERF_DO_TO_INTEGER, other than an address. */
dperf_value dperf_compute(dperf_cost_formulas *formulas, const dperf_instruction *instruction,
                          const dperf_value *const *operands);
dperf_value dperf_select(const dperf_value *condition, const dperf_value *if_true, const dperf_value *if_false);

#endif
