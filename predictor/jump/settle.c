#include "predictor/jump/plan.h"

#include <math.h>

/* The standard error that jumping may add to a prediction: three of them stay under 1%. */
static const double tolerance = 0.003;

enum {
    MAX_WINDOWS = 1 << 16
};

/* When the last rank entered the first window. */
static double sampling_start(const dperf_jumps *jumps, const dperf_sampled_loop *sampled)
{
    double start = 0;
    for (uint32_t rank = 0; rank < jumps->ranks; rank++) {
        start = fmax(start, sampled->passages[rank].first.now);
    }
    return start;
}

/* By what fraction of the windows' time the ranks drew apart. In a steady state they all keep the same pace. It is
 * infinite where the loop's length may matter in a way that the windows cannot show: ranks that run it one after the
 * other, or a transfer from before the loop that goes on behind it. */
static double unsteadiness(const dperf_jumps *jumps, const dperf_sampled_loop *sampled)
{
    const double start = sampling_start(jumps, sampled);
    const double duration = sampled->windows[jumps->windows - 1].end - start;
    double most = 0;
    for (const dperf_passage *passage = sampled->passages; passage != sampled->passages + jumps->ranks; passage++) {
        if (start - passage->first.now > duration / 2 || passage->last.oldest_transfer < passage->first.now) {
            return INFINITY;
        }
        most = fmax(most, fabs(passage->last.now - passage->first.now - duration));
    }
    return duration > 0 ? most / duration : 0;
}

/* The mean, for one round, of the time beyond the peak compute, and its standard error. */
static double mean_excess(const dperf_jumps *jumps, const dperf_sampled_loop *sampled, double *error)
{
    const double count = jumps->windows;
    double start = sampling_start(jumps, sampled);
    double mean = 0;
    double squares = 0;
    double first_half_mean = 0;
    for (uint32_t i = 0; i < jumps->windows; i++) {
        const dperf_window *const window = &sampled->windows[i];
        const double excess = (window->end - start - window->peak_compute) / DPERF_WINDOW_ROUNDS;
        const double step = excess - mean;
        mean += step / (i + 1);
        squares += step * (excess - mean);
        first_half_mean = i < jumps->windows / 2 ? mean : first_half_mean;
        start = window->end;
    }
    /* Halves that disagree show a state that is still settling. */
    *error = fmax(sqrt(squares / (count - 1) / count), fabs(first_half_mean - mean));
    return mean;
}

/* Returns the standard error of the time that it adds. */
static double settle_loop(const dperf_jumps *jumps, const dperf_sampled_loop *sampled, dperf_times *ranks)
{
    const double rounds = (double)sampled->jumped_rounds;
    double excess_error = 0;
    double seconds = sampled->jumped_peak_compute + rounds * mean_excess(jumps, sampled, &excess_error);
    for (uint32_t rank = 0; rank < jumps->ranks; rank++) {
        seconds = fmax(seconds, sampled->passages[rank].jumped_compute);
    }
    for (uint32_t rank = 0; rank < jumps->ranks; rank++) {
        const dperf_passage *const passage = &sampled->passages[rank];
        const double in_calls = seconds - passage->jumped_compute;
        const double transfer = fmin(in_calls, (passage->last.transfer - passage->first.transfer) * rounds /
                                                   (jumps->windows * DPERF_WINDOW_ROUNDS));
        ranks[rank].total += seconds;
        ranks[rank].compute += passage->jumped_compute;
        ranks[rank].transfer += transfer;
        ranks[rank].waiting += in_calls - transfer;
    }
    const double drift = unsteadiness(jumps, sampled);
    return isinf(drift) ? drift : hypot(rounds * excess_error, seconds * drift / 2);
}

void dperf_jumps_settle(const dperf_jumps *jumps, dperf_outcome *outcome)
{
    DPERF_EACH (sampled, jumps->loops) {
        outcome->jump_error = hypot(outcome->jump_error, settle_loop(jumps, sampled, outcome->ranks.items));
    }
}

bool dperf_jumps_suffice(const dperf_outcome *outcome, uint32_t *windows)
{
    if (outcome->jumped_steps == 0) {
        return true;
    }
    /* Either shows that the rounds taken out did not go together, unless the whole trace has the same fault. */
    if (outcome->failure || outcome->unreceived_messages) {
        *windows = 0;
        return false;
    }
    const double allowed = tolerance * dperf_outcome_seconds(outcome);
    if (outcome->jump_error <= allowed) {
        return true;
    }
    const double needed = *windows * fmax(3, 1.5 * pow(outcome->jump_error / allowed, 2));
    *windows = needed <= MAX_WINDOWS ? (uint32_t)needed : 0;
    return false;
}
