#include "predictor/replay/jump/plan.h"

/* The standard error that jumping may add to a prediction. Beyond it, everything is simulated. */
static const double tolerance = 0.004;
/* The same for a huge trace, whose answer would then come hours later. */
static const double huge_tolerance = 0.25;
static const double notable_in_extrapolated = 0.05;

static void add_jumped_time(dperf_times *times, double seconds, double compute, double transfer)
{
    transfer = fmin(transfer, seconds - compute);
    times->total += seconds;
    times->compute += compute;
    times->transfer += transfer;
    times->waiting += seconds - compute - transfer;
}

/* All ranks get the same time added, which is wrong by as much as the whole loop leaves one of them further ahead than
 * the windows did. */
static double lead_error(const dperf_sampled_loop *sampled, const dperf_jump_price *whole,
                         const dperf_jump_price *windows)
{
    double most = 0;
    for (uint32_t rank = 0; rank < sampled->job->ranks; rank++) {
        most = fmax(most, fabs(whole->lead[rank] - windows->lead[rank]));
    }
    return most;
}

/* Without a collective to line them up, ranks can fall into another phase at any round and stay there, with messages
 * that contend quite differently. No window foretells that, so such a loop is jumped only if it hardly communicates. */
static double phase_error(const dperf_sampled_loop *sampled)
{
    static const double share_of_transfer = 0.2;
    double most = 0;
    if (dperf_round_model_lines_up(sampled->model)) {
        return 0;
    }
    for (uint32_t rank = 0; rank < sampled->job->ranks; rank++) {
        most = fmax(most, sampled->transfer[rank]);
    }
    return share_of_transfer * most / sampled->windows;
}

/* Returns the standard error of the time that it adds. */
static double settle_loop(const dperf_sampled_loop *sampled, dperf_times *ranks)
{
    const dperf_jump_verdict verdict =
        dperf_judge_windows(sampled, sampled->sufficient ? sampled->sufficient : sampled->windows);
    if (isinf(verdict.error)) {
        return INFINITY;
    }
    dperf_jump_price whole = dperf_price_loop(sampled);
    dperf_jump_price windows = dperf_price_windows(sampled, sampled->windows, NULL);
    const double jumped = (double)(sampled->places - sampled->windows);
    double seconds = whole.seconds - windows.seconds + jumped * verdict.excess;
    for (uint32_t rank = 0; rank < sampled->job->ranks; rank++) {
        seconds = fmax(seconds, whole.compute[rank] - windows.compute[rank]);
    }
    for (uint32_t rank = 0; rank < sampled->job->ranks; rank++) {
        add_jumped_time(&ranks[rank], seconds, whole.compute[rank] - windows.compute[rank],
                        sampled->transfer[rank] * jumped / sampled->windows);
    }
    const double error = hypot(hypot(jumped * hypot(verdict.error, phase_error(sampled)), whole.error),
                               lead_error(sampled, &whole, &windows) / 2);
    dperf_price_free(&whole);
    dperf_price_free(&windows);
    return error;
}

void dperf_jumps_settle(const dperf_jumps *jumps, dperf_outcome *outcome)
{
    DPERF_EACH (sampled, jumps->loops) {
        outcome->jump_error = hypot(outcome->jump_error, settle_loop(sampled, outcome->ranks.items));
    }
    const double error = outcome->jump_error / dperf_outcome_seconds(outcome);
    outcome->jumps_are_precise = !(error > (jumps->is_huge ? huge_tolerance : tolerance));
    const bool is_extrapolated = jumps->loops.count > 0 && dperf_trace_run(jumps->loops.items[0].trace)->extrapolated;
    if (error > (is_extrapolated ? notable_in_extrapolated : tolerance) && outcome->jumps_are_precise) {
        dperf_strings_addf(
            &outcome->warnings,
            "only a few rounds of this large trace were simulated, which adds a standard error of %.1f%% "
            "to the interval; --no-jump simulates them all, which is %.0f times as many calls",
            100 * error, 1 + (double)jumps->jumped_steps / (double)outcome->simulated_steps);
    }
}

bool dperf_jumps_hold(const dperf_outcome *outcome)
{
    /* A fault shows that the rounds taken out did not go together, unless the whole trace has it too. */
    return outcome->jumped_steps == 0 ||
           (!outcome->failure && outcome->unreceived_messages == 0 && outcome->jumps_are_precise);
}
