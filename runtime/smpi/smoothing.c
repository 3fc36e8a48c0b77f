#include "runtime/smpi/smoothing.h"

#include "common/base/measuring.h"
#include "common/base/memory.h"

#include <math.h>

enum {
    LEAST_RANKS = 8 /* that have timed an epoch, for their median to be its usual rate */
};

static const double SIGNIFICANT = 3; /* standard errors */
static const double USUAL_NOISE = 0.05;
/* For normal noise: its deviation over the median difference of two values, and the error of a median over a mean's. */
static const double DEVIATION_PER_DIFFERENCE = 1.048;
static const double MEDIAN_INEFFICIENCY = 1.25;

typedef struct {
    dperf_timed_rate *rates;
    size_t ranks;
    size_t epochs;
    double *usual;  /* for each epoch, or 0 */
    double *values; /* room for all rates */
    size_t *timed;  /* the epochs of one row that have a timing and a usual rate */
} table;

static void find_usual_rates(const table *all)
{
    for (size_t epoch = 0; epoch < all->epochs; epoch++) {
        size_t count = 0;
        for (size_t rank = 0; rank < all->ranks; rank++) {
            all->values[count] = all->rates[rank * all->epochs + epoch].rate;
            count += all->values[count] > 0;
        }
        all->usual[epoch] = count >= LEAST_RANKS ? dperf_median(all->values, count) : 0;
    }
}

static size_t list_timed(const table *all, const dperf_timed_rate *row)
{
    size_t count = 0;
    for (size_t epoch = 0; epoch < all->epochs; epoch++) {
        all->timed[count] = epoch;
        count += row[epoch].rate > 0 && all->usual[epoch] > 0;
    }
    return count;
}

/* The logarithm of the row's Nth timing over the usual one. */
static double excess(const table *all, const dperf_timed_rate *row, size_t n)
{
    return log(row[all->timed[n]].rate / all->usual[all->timed[n]]);
}

static double find_noise(const table *all)
{
    size_t count = 0;
    for (const dperf_timed_rate *row = all->rates; row != all->rates + all->ranks * all->epochs; row += all->epochs) {
        for (size_t n = list_timed(all, row); n > 1; n--) {
            all->values[count++] = fabs(excess(all, row, n - 1) - excess(all, row, n - 2));
        }
    }
    return count >= LEAST_RANKS ? DEVIATION_PER_DIFFERENCE * dperf_median(all->values, count) : USUAL_NOISE;
}

static void smooth_row(const table *all, dperf_timed_rate *row, double noise)
{
    const size_t count = list_timed(all, row);
    for (size_t n = 0; n < count; n++) {
        all->values[n] = excess(all, row, n);
    }
    /* Noise only ever slows a timing, so of two middle values the lower is taken. */
    dperf_median(all->values, count);
    const double level = count ? all->values[(count - 1) / 2] : 0;
    const bool stands_out = fabs(level) * sqrt((double)count) > SIGNIFICANT * MEDIAN_INEFFICIENCY * noise;
    for (size_t n = 0; n < count; n++) {
        dperf_timed_rate *const own = &row[all->timed[n]];
        if (!own->is_confirmed || fabs(excess(all, row, n) - level) <= SIGNIFICANT * noise) {
            own->rate = all->usual[all->timed[n]] * (stands_out ? exp(level) : 1);
        }
    }
}

double dperf_smooth_rates(dperf_timed_rate *rates, size_t ranks, size_t epochs)
{
    const table all = {rates,
                       ranks,
                       epochs,
                       dperf_alloc(epochs, sizeof(double)),
                       dperf_alloc(ranks * epochs, sizeof(double)),
                       dperf_alloc(epochs, sizeof(size_t))};
    find_usual_rates(&all);
    const double noise = find_noise(&all);
    for (size_t rank = 0; rank < ranks; rank++) {
        smooth_row(&all, rates + rank * epochs, noise);
    }
    free(all.usual);
    free(all.values);
    free(all.timed);
    return noise;
}
