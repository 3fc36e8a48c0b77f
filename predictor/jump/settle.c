#include "predictor/jump/plan.h"

/* The standard error that jumping may add to a prediction: three of them stay under 1%. */
static const double tolerance = 0.003;

enum {
    MAX_GROWTH = 8, /* of the windows from one replay to the next, since one odd window can inflate the error */
    HOPELESS_GROWTH = 500,
    MAX_WINDOWS = 1 << 16
};

/* When the last rank came to each stop. The caller frees it. */
static double *find_fronts(const dperf_job *job, const dperf_sampled_loop *sampled)
{
    double *const fronts = dperf_alloc(job->jump_windows + 1, sizeof *fronts);
    for (size_t i = 0; i < (size_t)(job->jump_windows + 1) * job->ranks; i++) {
        fronts[i / job->ranks] = fmax(fronts[i / job->ranks], sampled->marks[i]);
    }
    return fronts;
}

/* How much further a rank is ahead of the last one at one stop than at an earlier one. */
static double gain(const dperf_job *job, const dperf_sampled_loop *sampled, const double *fronts, uint32_t rank,
                   size_t from, size_t to)
{
    return fronts[to] - sampled->marks[to * job->ranks + rank] -
           (fronts[from] - sampled->marks[from * job->ranks + rank]);
}

/* By what fraction of the windows' time the ranks drew apart. In a steady state they keep the same pace, and noise
 * moves them apart and together again, while a real drift shows in both halves. It is infinite where the loop's length
 * may matter in a way that the windows cannot show: ranks that run it one after the other, or a transfer from before
 * the loop that goes on behind it. */
static double unsteadiness(const dperf_job *job, const dperf_sampled_loop *sampled, const double *fronts)
{
    const size_t last = job->jump_windows;
    const double duration = fronts[last] - fronts[0];
    double most = 0;
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        if (sampled->hides_transfer || fronts[0] - sampled->marks[rank] > duration / 2) {
            return INFINITY;
        }
        const double early = gain(job, sampled, fronts, rank, 0, last / 2);
        const double late = gain(job, sampled, fronts, rank, last / 2, last);
        most = fmax(most, early * late > 0 ? 2 * fmin(fabs(early), fabs(late)) : 0);
    }
    return duration > 0 ? most / duration : 0;
}

/* The mean, for one round, of what the replay took beyond the model, and its standard error. */
static double mean_excess(uint32_t windows, const double *fronts, const double *modelled, double *error)
{
    dperf_mean excess = {0};
    double first_half_mean = 0;
    for (uint32_t i = 0; i < windows; i++) {
        dperf_mean_add(&excess, (fronts[i + 1] - fronts[i] - modelled[i]) / DPERF_WINDOW_ROUNDS);
        first_half_mean = i < windows / 2 ? excess.mean : first_half_mean;
    }
    /* Halves that disagree show a state that is still settling. */
    *error = fmax(dperf_mean_error(&excess), fabs(first_half_mean - excess.mean));
    return excess.mean;
}

static void add_jumped_time(dperf_times *times, double seconds, double compute, double transfer)
{
    transfer = fmin(transfer, seconds - compute);
    times->total += seconds;
    times->compute += compute;
    times->transfer += transfer;
    times->waiting += seconds - compute - transfer;
}

/* Returns the standard error of the time that it adds. */
static double settle_loop(const dperf_jumps *jumps, const dperf_sampled_loop *sampled, dperf_times *ranks)
{
    const dperf_job *const job = jumps->job;
    double *const fronts = find_fronts(job, sampled);
    const double drift = unsteadiness(job, sampled, fronts);
    if (isinf(drift)) {
        free(fronts);
        return drift;
    }
    const dperf_loop_price price = dperf_price_loop(jumps, sampled);
    const double rounds = (double)sampled->jumped_rounds;
    double excess_error = 0;
    double seconds = price.jumped + rounds * mean_excess(job->jump_windows, fronts, price.windows, &excess_error);
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        seconds = fmax(seconds, price.jumped_compute[rank]);
    }
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        add_jumped_time(&ranks[rank], seconds, price.jumped_compute[rank],
                        sampled->transfer[rank] * rounds / (job->jump_windows * DPERF_WINDOW_ROUNDS));
    }
    free(fronts);
    free(price.windows);
    free(price.jumped_compute);
    return hypot(hypot(rounds * excess_error, price.error), seconds * drift / 2);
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
    const double growth = 1.5 * pow(outcome->jump_error / allowed, 2);
    const double next = *windows * fmin(MAX_GROWTH, fmax(3, growth));
    *windows = growth < HOPELESS_GROWTH && next <= MAX_WINDOWS ? (uint32_t)next : 0;
    return false;
}
