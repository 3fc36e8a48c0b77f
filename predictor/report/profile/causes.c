#include "predictor/report/profile/causes.h"

static int compare_steps(const void *wanted, const void *item)
{
    const uint64_t a = *(const uint64_t *)wanted;
    const uint64_t b = ((const dperf_replayed_step *)item)->step;
    return (a > b) - (a < b);
}

/* The step that `waiter` waited for, or NULL. */
static const dperf_replayed_step *late_step_of(const dperf_replayed *replayed, const dperf_replayed_step *waiter)
{
    if (waiter->times.waiting <= 0 || waiter->late_rank >= replayed->ranks) {
        return NULL;
    }
    const dperf_replayed_steps *const steps = &replayed->steps[waiter->late_rank];
    return bsearch(&waiter->late_step, steps->items, steps->count, sizeof *steps->items, compare_steps);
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

/* Back from the end of the last rank. At a call that waited, the path goes over to the partner that came late. */
void dperf_follow_critical_path(dperf_profile *profile, const dperf_replayed *replayed)
{
    const dperf_replayed_steps *steps = &replayed->steps[replayed->last_rank];
    double length = 0;
    for (size_t remaining = steps->count; remaining > 0;) {
        const dperf_replayed_step *step = &steps->items[remaining - 1];
        length += add_critical(&profile->calls, step->call, step->times.transfer + step->times.measured);
        const dperf_replayed_step *const late = late_step_of(replayed, step);
        if (late) {
            steps = &replayed->steps[step->late_rank];
            step = late;
        }
        length += add_critical(&profile->blocks, step->block, step->times.compute - step->times.measured);
        remaining = (size_t)(step - steps->items);
    }
    if (profile->has_jumps && !profile->options.region && length > 0) {
        scale_critical(&profile->calls, dperf_profile_seconds(profile) / length);
        scale_critical(&profile->blocks, dperf_profile_seconds(profile) / length);
    }
}
