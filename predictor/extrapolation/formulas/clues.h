/* Constants that examples betray, and that no fixed vocabulary could hold. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_CLUES_H
#define DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_CLUES_H

#include "predictor/extrapolation/formulas/vocabulary.h"

typedef DPERF_ARRAY(int64_t) dperf_numbers;

/* Unless it is there already. */
void dperf_numbers_add(dperf_numbers *numbers, int64_t number);
int64_t dperf_gcd(int64_t a, int64_t b);

/* A value that comes whenever a variable leaves this remainder. */
typedef struct {
    int64_t period;
    int64_t remainder;
} dperf_rhythm;

typedef DPERF_ARRAY(dperf_rhythm) dperf_rhythms;

void dperf_find_rhythms(const dperf_example *examples, size_t count, uint32_t level, dperf_rhythms *rhythms);

/* For how many rounds of a loop the first value lasts; 0 when it is not seen to end. */
int64_t dperf_first_stretch(const dperf_example *examples, size_t count, uint32_t level);

/* Adds the numbers of items that, split unevenly into `parts`, would give values like these. */
void dperf_find_totals(const dperf_example *examples, size_t count, const dperf_expression *parts,
                       dperf_numbers *totals);

#endif
