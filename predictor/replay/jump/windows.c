#include "predictor/replay/jump/plan.h"

static const double loose_doubt = 0.01;
static const double scant_doubt = 0.1;    /* of what the model does not explain */
static const double harmless_lead = 0.01; /* of a huge trace's loop */

enum {
    LEAST_LOOSE_WINDOWS = 60
};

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
    const double most_lead =
        sampled->is_huge ? fmax(count + sampled->warm_up, harmless_lead * (double)sampled->places) : count / 2.0;
    double most = 0;
    for (uint32_t rank = 0; rank < sampled->job->ranks; rank++) {
        if (sampled->hides_transfer || lead(sampled, 0, rank) > duration * most_lead) {
            return INFINITY;
        }
        const double early = lead(sampled, count / 2, rank) - lead(sampled, 0, rank);
        const double late = lead(sampled, count, rank) - lead(sampled, count / 2, rank);
        most = fmax(most, early * late > 0 ? 2 * fmin(fabs(early), fabs(late)) : 0);
    }
    return sampled->is_scant ? 0 : most / count;
}

/* The standard error of the mean of values that follow each other in time. Where each resembles the one before, they
 * tell less than their number suggests; halves that disagree beyond chance show a state that is still settling. */
static double error_of_series(const double *values, uint32_t count, const dperf_mean *all)
{
    double products = 0;
    dperf_mean first_half = {0};
    for (uint32_t i = 0; i + 1 < count; i++) {
        products += (values[i] - all->mean) * (values[i + 1] - all->mean);
        if (i < count / 2) {
            dperf_mean_add(&first_half, values[i]);
        }
    }
    const double correlation = products > 0 ? fmin(products / all->squares, 0.95) : 0;
    const double error = dperf_mean_error(all) * sqrt((1 + correlation) / (1 - correlation));
    const double trend = fabs(first_half.mean - all->mean);
    return trend > 2 * dperf_mean_error(all) ? fmax(error, trend) : error;
}

dperf_jump_verdict dperf_judge_windows(const dperf_sampled_loop *sampled, uint32_t count)
{
    const dperf_stop *const stops = sampled->stops.items;
    double *const excesses = dperf_alloc(count, sizeof *excesses);
    dperf_jump_price price = dperf_price_windows(sampled, count, excesses);
    dperf_price_free(&price);
    dperf_mean excess = {0};
    for (uint32_t i = 0; i < count; i++) {
        excesses[i] = stops[i + 1].front - stops[i].front - excesses[i];
        dperf_mean_add(&excess, excesses[i]);
    }
    const double duration = (stops[count].front - stops[0].front) / count;
    double error = sampled->is_scant ? hypot(dperf_mean_error(&excess), scant_doubt * excess.mean)
                                     : error_of_series(excesses, count, &excess);
    free(excesses);
    /* Without a collective to line them up, ranks wander out of phase over hundreds of rounds, and that changes how
     * their messages contend. So whatever the model does not explain is in doubt at first. */
    if (count < LEAST_LOOSE_WINDOWS && !dperf_round_model_lines_up(sampled->model)) {
        error = fmax(error, fmin(fabs(excess.mean), loose_doubt * duration));
    }
    return (dperf_jump_verdict){duration, excess.mean, hypot(error, drift(sampled, count, duration) / 2)};
}
