/* How a rate goes on beyond the steps that were seen: it has settled, it grows by a law that held when tested, or it is
 * still drifting, and then only bounds are known. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_STEPS_TREND_H
#define DPERF_PREDICTOR_EXTRAPOLATION_STEPS_TREND_H

#include <stdbool.h>
#include <stdint.h>

enum {
    DPERF_TREND_POINTS = 12
};

/* The rate over equal stretches of a run, in order. Positions are above 0. */
typedef struct {
    double at[DPERF_TREND_POINTS];
    double rate[DPERF_TREND_POINTS];
    uint32_t count;
} dperf_trend_points;

typedef enum {
    DPERF_SETTLED,
    DPERF_GROWING,
    DPERF_DRIFTING
} dperf_regime;

/* base + factor * position^power */
typedef struct {
    double base;
    double factor;
    double power;
} dperf_law;

typedef struct {
    dperf_regime regime;
    double level;    /* the mean of the later points */
    double change;   /* over those, as a share of the level */
    dperf_law law;   /* that it follows; if it drifts, the bound that it keeps if the drift goes on */
    dperf_law other; /* another that the points allow; if it drifts, the bound that it keeps if that ends at once */
} dperf_trend;

/* Times can drift with the machine and not with the program, so growth in them counts only when it is steep, or when
 * the `witness`, a shorter run, shows it too. Counts have no witness. */
dperf_trend dperf_find_trend(const dperf_trend_points *points, const dperf_trend_points *witness);
/* From two rates alone, which are known to within `slack` of each other. */
dperf_trend dperf_trend_between(double at[2], double rate[2], double slack);

/* The best law of that power. */
dperf_law dperf_fit_law(const dperf_trend_points *points, double power);
double dperf_law_mean(dperf_law law, double from, double to);

/* The mean rate over a stretch, and the relative standard error of that. */
double dperf_trend_mean(const dperf_trend *trend, double from, double to);
double dperf_trend_error(const dperf_trend *trend, double from, double to);

#endif
