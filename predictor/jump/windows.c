#include "predictor/jump/plan.h"

/* How far a rank was ahead of the last one at a stop. */
static double lead(const dperf_sampled_loop *sampled, uint32_t stop, uint32_t rank)
{
    return sampled->stops.items[stop].front - sampled->stops.items[stop].times[rank];
}

/* By how much the ranks draw apart in one window. In a steady state they keep the same pace, and noise moves them apart
 * and together again, while a real drift shows in both halves. It is infinite where the loop's length may matter in a
 * way that windows cannot show: ranks that run it one after the other, or a transfer that goes on behind it. */
static double drift(const dperf_sampled_loop *sampled, uint32_t count, double duration)
{
    double most = 0;
    for (uint32_t rank = 0; rank < sampled->job->ranks; rank++) {
        if (sampled->hides_transfer || lead(sampled, 0, rank) > duration * count / 2) {
            return INFINITY;
        }
        const double early = lead(sampled, count / 2, rank) - lead(sampled, 0, rank);
        const double late = lead(sampled, count, rank) - lead(sampled, count / 2, rank);
        most = fmax(most, early * late > 0 ? 2 * fmin(fabs(early), fabs(late)) : 0);
    }
    return most / count;
}

dperf_verdict dperf_judge_windows(const dperf_sampled_loop *sampled, uint32_t count)
{
    const dperf_stop *const stops = sampled->stops.items;
    double *const modelled = dperf_alloc(count, sizeof *modelled);
    dperf_price price = dperf_price_windows(sampled, count, modelled);
    dperf_price_free(&price);
    dperf_mean excess = {0};
    double first_half_mean = 0;
    for (uint32_t i = 0; i < count; i++) {
        dperf_mean_add(&excess, stops[i + 1].front - stops[i].front - modelled[i]);
        first_half_mean = i < count / 2 ? excess.mean : first_half_mean;
    }
    free(modelled);
    /* Halves that disagree beyond chance show a state that is still settling. */
    const double trend = fabs(first_half_mean - excess.mean);
    const double scatter = trend > 2 * dperf_mean_error(&excess) ? trend : dperf_mean_error(&excess);
    const double duration = (stops[count].front - stops[0].front) / count;
    return (dperf_verdict){duration, excess.mean, hypot(scatter, drift(sampled, count, duration) / 2)};
}
