/* Measured values as base + factor * term, where the term is a product of n^a log^b n over the free settings.
 * The term is chosen by leaving out each point in turn, with a leaning to those that programs usually have.
 *
 * A rank's part of a grid has a rim of ghost cells, which weighs most when the part is small. So a term may also be
 * (side + rim)^dimensions, where the side is such a product. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_CURVE_H
#define DPERF_PREDICTOR_EXTRAPOLATION_FORMULAS_CURVE_H

#include "predictor/extrapolation/setting.h"

typedef struct {
    double base;
    double factor;
    int sixths[DPERF_MOST_FREE_SETTINGS]; /* of each power */
    int logs[DPERF_MOST_FREE_SETTINGS];
    int dimensions; /* 0 without a rim; the powers above are those of the whole term */
    double rim;
    double misfit; /* relative, of the points that were left out */
    double error;  /* relative standard error at the aim, from all the terms that the points allow */
    double lean;   /* the mean of all those at the aim, over its own value there */
} dperf_curve;

typedef struct {
    const dperf_setting *setting;
    double value; /* above 0 */
    double error; /* relative */
    /* By how much a busy machine may have raised it. That is kept out of the curve's shape, but not of its level. */
    double contention;
} dperf_curve_point;

/* A curve that something similar follows. A few noisy points are better off with it than with a term of their own. */
typedef struct {
    dperf_curve curve;
    bool is_close; /* in size too */
} dperf_precedent;

typedef struct {
    const dperf_design *design;
    const dperf_setting *aim; /* points near it weigh more */
    dperf_curve_point points[DPERF_MOST_RECORDINGS];
    size_t count;
    int sixths_of_count; /* the power of the ranks in the number of times that a rank pays the value */
    int size_power;      /* the value is likely in proportion to size^this / ranks; 0 where nothing says so */
    const dperf_precedent *precedents;
    size_t precedent_count;
} dperf_curve_data;

/* From the numbers of times that a rank pays some value. */
int dperf_sixths_in_ranks(const dperf_design *design, const dperf_curve_point *counts, size_t count);

/* The k of a curve that depends on size^k / ranks alone, or 0. */
int dperf_size_power(const dperf_curve *curve, const dperf_design *design);

/* Without points, the curve is 0. */
dperf_curve dperf_curve_fit(const dperf_curve_data *data);
double dperf_curve_at(const dperf_curve *curve, const dperf_design *design, const dperf_setting *setting);
/* Such as "0.25 + 1.2e+03 / ranks", with the numbers multiplied by `scale`. The caller frees it. */
char *dperf_curve_text(const dperf_curve *curve, const dperf_design *design, double scale);

#endif
