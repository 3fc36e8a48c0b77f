#include "predictor/extrapolation/steps/trend.h"

#include "common/base/memory.h"

#include <math.h>

enum {
    LEAST_POINTS = 6
};

/* A slope is told by its size over its standard error, and by the change that it makes. A machine's own speed wanders
 * by several percent within seconds, but seldom along a line. */
static const struct {
    double significance;
    double change;
    bool needs_witness;
} timed_drifts[] = {{6, 0.08, false}, {15, 0.02, false}, {3.5, 0.05, true}};
static const double COUNTED_SIGNIFICANCE = 4;
static const double WITNESS_SIGNIFICANCE = 2.5;
static const double STEEP_GROWTH = 2.5; /* over the run; no change of the machine's speed looks like it */
static const double powers[] = {1, 2, 0.5, 1.5, 3};
static const double BETTER_FIT = 3; /* by which another power must cut a line's residuals */
/* A law holds if the earlier points foretell the later ones' rise to within this share, or within their noise. */
static const double HELD_RISE = 0.25;
static const double QUICKENING = 1.5;       /* of a drift's exponent, in the bound that has it go on */
static const double BOUNDS_IN_ERRORS = 2.6; /* from one bound to the other, so that a 90% interval holds both well */

typedef struct {
    dperf_law law;
    double mean;
    double noise;        /* of a point about the law */
    double significance; /* of the factor */
} law_fit;

static law_fit fit_range(const dperf_trend_points *points, uint32_t begin, uint32_t end, double power)
{
    const double count = end - begin;
    double mean_term = 0, mean = 0, spread = 0, products = 0, squares = 0;
    for (uint32_t i = begin; i < end; i++) {
        mean_term += pow(points->at[i], power) / count;
        mean += points->rate[i] / count;
    }
    for (uint32_t i = begin; i < end; i++) {
        const double term = pow(points->at[i], power) - mean_term;
        spread += term * term;
        products += term * (points->rate[i] - mean);
        squares += pow(points->rate[i] - mean, 2);
    }
    const double factor = spread > 0 ? products / spread : 0;
    const double noise = sqrt(fmax(squares - factor * products, 0) / fmax(1, count - 2)) + 1e-9 * mean;
    return (law_fit){
        {mean - factor * mean_term, factor, power}, mean, noise, noise > 0 ? fabs(factor) * sqrt(spread) / noise : 0};
}

dperf_law dperf_fit_law(const dperf_trend_points *points, double power)
{
    return fit_range(points, 0, points->count, power).law;
}

static double law_at(dperf_law law, double position)
{
    return law.base + law.factor * pow(position, law.power);
}

double dperf_law_mean(dperf_law law, double from, double to)
{
    const double raised = law.power + 1;
    if (to - from < 1e-9 * to) {
        return fmax(0, law_at(law, to));
    }
    const double area = fabs(raised) < 1e-9 ? log(to / from) : (pow(to, raised) - pow(from, raised)) / raised;
    return fmax(0, law.base + law.factor * area / (to - from));
}

/* The witness rises as the law says it should, whatever the speed of the machine was then. */
static bool is_witnessed(const dperf_trend_points *witness, dperf_law law)
{
    if (witness->count < LEAST_POINTS) {
        return false;
    }
    const law_fit seen = fit_range(witness, 0, witness->count, 1);
    const double first = witness->at[0];
    const double last = witness->at[witness->count - 1];
    const double ratio = (seen.law.factor * (last - first) / seen.mean) /
                         ((law_at(law, last) - law_at(law, first)) / dperf_law_mean(law, first, last));
    return seen.significance > WITNESS_SIGNIFICANCE && ratio > 0.5 && ratio < 2;
}

static bool drifts(const law_fit *recent, double change, const dperf_trend_points *witness)
{
    bool does = !witness && recent->significance > COUNTED_SIGNIFICANCE;
    for (size_t i = 0; witness && i < DPERF_COUNT(timed_drifts); i++) {
        does |= recent->significance > timed_drifts[i].significance && fabs(change) > timed_drifts[i].change &&
                (!timed_drifts[i].needs_witness || is_witnessed(witness, recent->law));
    }
    return does;
}

static law_fit best_fit(const dperf_trend_points *points)
{
    const law_fit line = fit_range(points, 0, points->count, powers[0]);
    law_fit best = line;
    for (size_t i = 1; i < DPERF_COUNT(powers); i++) {
        const law_fit other = fit_range(points, 0, points->count, powers[i]);
        best = other.noise < best.noise && other.noise * BETTER_FIT < line.noise ? other : best;
    }
    return best;
}

/* Fits the earlier half, and checks on the last third. */
static bool holds(const dperf_trend_points *points, const law_fit *whole)
{
    const law_fit early = fit_range(points, 0, points->count / 2, whole->law.power);
    const uint32_t first = points->count - points->count / 3;
    double miss = 0;
    double rise = 0;
    for (uint32_t i = first; i < points->count; i++) {
        miss += (points->rate[i] - law_at(early.law, points->at[i])) / (points->count - first);
        rise += (points->rate[i] - early.mean) / (points->count - first);
    }
    const double noise = fmin(early.noise, whole->noise);
    return whole->law.factor > 0 && fabs(miss) < fmin(HELD_RISE * rise + 3 * noise, 2 * HELD_RISE * rise);
}

static dperf_law power_through(double position, double rate, double power)
{
    return (dperf_law){0, rate / pow(position, power), power};
}

dperf_trend dperf_find_trend(const dperf_trend_points *points, const dperf_trend_points *witness)
{
    const uint32_t first = points->count / 4;
    const law_fit recent = fit_range(points, first, points->count, 1);
    const double from = points->at[first];
    const double end = points->at[points->count - 1];
    dperf_trend trend = {DPERF_SETTLED, recent.mean, 0, {.base = recent.mean}, {.base = recent.mean}};
    trend.change = recent.mean > 0 ? recent.law.factor * (end - from) / recent.mean : 0;
    if (points->count < LEAST_POINTS || !drifts(&recent, trend.change, witness)) {
        /* A change too faint to be called a drift may still have been one. */
        trend.other.base = fmax(law_at(recent.law, end), recent.mean / 2);
        return trend;
    }
    const law_fit whole = best_fit(points);
    const bool has_law = holds(points, &whole);
    if (has_law && (!witness || is_witnessed(witness, whole.law) ||
                    law_at(whole.law, end) > STEEP_GROWTH * fmax(0, law_at(whole.law, 0)))) {
        trend.regime = DPERF_GROWING;
        trend.law = whole.law;
        trend.other = fit_range(points, points->count / 2, points->count, whole.law.power).law;
        return trend;
    }
    const double last = fmax(law_at(recent.law, end), points->rate[points->count - 1] / 2);
    const double exponent = log(last / fmax(law_at(recent.law, from), points->rate[first] / 2)) / log(end / from);
    trend.regime = DPERF_DRIFTING;
    trend.law = has_law ? whole.law : power_through(end, last, isfinite(exponent) ? QUICKENING * exponent : 0);
    trend.other = (dperf_law){.base = last};
    return trend;
}

dperf_trend dperf_trend_between(double at[2], double rate[2], double slack)
{
    dperf_trend trend = {DPERF_SETTLED, rate[1], rate[1] / rate[0] - 1, {.base = rate[1]}, {.base = rate[1]}};
    const double beyond = fabs(log(rate[1] / rate[0])) - slack;
    if (beyond > 0 && isfinite(beyond)) {
        trend.regime = DPERF_DRIFTING;
        trend.law = power_through(at[1], rate[1], copysign(beyond, trend.change) / log(at[1] / at[0]));
    }
    return trend;
}

double dperf_trend_mean(const dperf_trend *trend, double from, double to)
{
    const double mean = dperf_law_mean(trend->law, from, to);
    return trend->regime == DPERF_DRIFTING ? sqrt(mean * dperf_law_mean(trend->other, from, to)) : mean;
}

double dperf_trend_error(const dperf_trend *trend, double from, double to)
{
    const double apart = fabs(log(dperf_law_mean(trend->law, from, to) / dperf_law_mean(trend->other, from, to)));
    return isnan(apart) ? 0 : apart / (trend->regime == DPERF_DRIFTING ? BOUNDS_IN_ERRORS : 1);
}
