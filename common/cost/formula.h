/* Polynomials in a program's parameters and its loops' indexes. What is no polynomial, such as floor(n / ranks), is one
 * symbol. A formula is a number that its table gives out; 0 stands for none, and is what the table gives when a result
 * would be too large. */
#ifndef DPERF_COMMON_COST_FORMULA_H
#define DPERF_COMMON_COST_FORMULA_H

#include "common/base/memory.h"

#include <stdint.h>

enum {
    DPERF_FORMULA_INDEXES = 24
};

typedef uint32_t dperf_cost_formula;
typedef struct dperf_cost_formulas dperf_cost_formulas;

dperf_cost_formulas *dperf_formulas_new(void);
void dperf_formulas_free(dperf_cost_formulas *table);

dperf_cost_formula dperf_formula_number(dperf_cost_formulas *table, double number);
/* A symbol, and the value that it has in this run. */
dperf_cost_formula dperf_formula_symbol(dperf_cost_formulas *table, const char *name, double value);
/* Changes the value of a formula that is one symbol. */
void dperf_formula_revalue(dperf_cost_formulas *table, dperf_cost_formula formula, double value);
/* The iteration, from 0, of the loop that is `depth` loops deep. */
dperf_cost_formula dperf_formula_index(dperf_cost_formulas *table, uint32_t depth);
/* Whether it is one symbol, and no index. */
bool dperf_formula_is_symbol(const dperf_cost_formulas *table, dperf_cost_formula formula);
bool dperf_formula_has_index(const dperf_cost_formulas *table, dperf_cost_formula formula);

/* left + factor * right */
dperf_cost_formula dperf_formula_add(dperf_cost_formulas *table, dperf_cost_formula left, double factor,
                                     dperf_cost_formula right);
dperf_cost_formula dperf_formula_multiply(dperf_cost_formulas *table, dperf_cost_formula left,
                                          dperf_cost_formula right);
/* `rounding` is "floor", "ceil", or "mod" for the remainder. A quotient that holds an index is not rounded. */
dperf_cost_formula dperf_formula_divide(dperf_cost_formulas *table, const char *rounding, dperf_cost_formula left,
                                        dperf_cost_formula right);
/* The sum over an index, from 0 to below `count`. */
dperf_cost_formula dperf_formula_sum(dperf_cost_formulas *table, dperf_cost_formula formula, uint32_t depth,
                                     dperf_cost_formula count);
/* Without the terms that make less than `share` of its value. */
dperf_cost_formula dperf_formula_prune(dperf_cost_formulas *table, dperf_cost_formula formula, double share);

/* With every index at 0. */
double dperf_formula_value(const dperf_cost_formulas *table, dperf_cost_formula formula);
/* Such as "0.5*n^2 - 0.5*n", with so many digits in fractions. The caller frees it. */
char *dperf_formula_text(const dperf_cost_formulas *table, dperf_cost_formula formula, int digits);

#endif
