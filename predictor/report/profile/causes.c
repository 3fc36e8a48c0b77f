#include "predictor/report/profile/causes.h"

/* The step that `waiter` waited for, or NULL. */
static const dperf_replayed_step *late_step_of(const dperf_replayed *replayed, const dperf_replayed_step *waiter)
{
    if (waiter->times.waiting <= 0 || waiter->late_rank >= replayed->ranks) {
        return NULL;
    }
    const dperf_replayed_steps *const steps = &replayed->steps[waiter->late_rank];
    const dperf_replayed_step wanted = {.step = waiter->late_step};
    return bsearch(&wanted, steps->items, steps->count, sizeof wanted, dperf_compare_replayed_steps);
}

void dperf_blame_waits(dperf_profile *profile, const dperf_replayed *replayed)
{
    for (uint32_t rank = 0; rank < replayed->ranks; rank++) {
        DPERF_EACH (waiter, replayed->steps[rank]) {
            const dperf_replayed_step *const late = waiter->call ? late_step_of(replayed, waiter) : NULL;
            if (late) {
                const dperf_entry *const call = &profile->calls.entries.items[waiter->call - 1];
                const double seconds = waiter->times.waiting * call->times.waiting / call->replayed_waiting;
                const dperf_tally_key key = {.rank = waiter->late_rank, .subject = waiter->site, .other = late->site};
                dperf_times_add(&dperf_tally_at(&profile->waits, key)->times,
                                &(dperf_times){.total = seconds, .waiting = seconds});
            }
        }
    }
}

/* `entry` is 1 + an index, or 0. Returns the seconds with the repeats that they stand for. */
static double add_critical(dperf_tally *tally, uint32_t entry, double seconds)
{
    if (entry == 0) {
        return 0;
    }
    dperf_entry *const sum = &tally->entries.items[entry - 1];
    seconds *= (double)sum->seconds.count / (double)sum->replayed_steps;
    sum->critical += seconds;
    return seconds;
}

static void scale_critical(dperf_tally *tally, double factor)
{
    DPERF_EACH (entry, tally->entries) {
        entry->critical *= factor;
    }
}

static const dperf_replayed_step *end_of(const dperf_replayed *replayed, uint32_t rank)
{
    return replayed->steps[rank].items + replayed->steps[rank].count;
}

/* Back from the end of the last rank. At a call that waited, the path goes over to the partner that came late. */
void dperf_follow_critical_path(dperf_profile *profile, const dperf_replayed *replayed)
{
    /* How many of each rank's last steps lie behind. Across a jump, a wait may point there, and is not followed. */
    size_t *const passed = dperf_alloc(replayed->ranks, sizeof *passed);
    double length = 0;
    for (uint32_t rank = replayed->last_rank; passed[rank] < replayed->steps[rank].count;) {
        const dperf_replayed_step *step = end_of(replayed, rank) - passed[rank] - 1;
        length += add_critical(&profile->calls, step->call, step->times.transfer + step->times.measured);
        const dperf_replayed_step *const late = late_step_of(replayed, step);
        if (late && late < end_of(replayed, step->late_rank) - passed[step->late_rank]) {
            rank = step->late_rank;
            step = late;
        }
        length += add_critical(&profile->blocks, step->block, step->times.compute - step->times.measured);
        passed[rank] = (size_t)(end_of(replayed, rank) - step);
    }
    free(passed);
    if (profile->has_jumps && !profile->options.region && length > 0) {
        scale_critical(&profile->calls, dperf_profile_seconds(profile) / length);
        scale_critical(&profile->blocks, dperf_profile_seconds(profile) / length);
    }
}
