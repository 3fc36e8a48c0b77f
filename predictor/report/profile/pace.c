#include "predictor/report/profile/pace.h"

#include <math.h>

dperf_replayed dperf_replayed_new(const dperf_outcome *outcome)
{
    const uint32_t ranks = (uint32_t)outcome->ranks.count;
    dperf_replayed replayed = {.ranks = ranks,
                               .totals = dperf_alloc(ranks, sizeof *replayed.totals),
                               .steps = dperf_alloc(ranks, sizeof *replayed.steps),
                               .has_jumps = outcome->jumped_steps > 0};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        if (outcome->ranks.items[rank].total > outcome->ranks.items[replayed.last_rank].total) {
            replayed.last_rank = rank;
        }
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const double idle = outcome->ranks.items[replayed.last_rank].total - outcome->ranks.items[rank].total;
        replayed.totals[rank] = outcome->ranks.items[rank];
        dperf_times_add(&replayed.totals[rank], &(dperf_times){.total = idle, .waiting = idle});
    }
    return replayed;
}

void dperf_replayed_add(void *context, const dperf_span *span)
{
    const dperf_replayed *const replayed = context;
    const dperf_times times = {.total = span->end - span->start,
                               .compute = span->call_start - span->start + span->measured,
                               .transfer = fmax(0, span->end - span->wait_end - span->measured),
                               .waiting = span->wait_end - span->call_start,
                               .measured = span->measured};
    DPERF_PUSH(replayed->steps[span->rank],
               {.step = span->step, .late_step = span->late_step, .times = times, .late_rank = span->late_rank});
}

int dperf_compare_replayed_steps(const void *left, const void *right)
{
    const uint64_t a = ((const dperf_replayed_step *)left)->step;
    const uint64_t b = ((const dperf_replayed_step *)right)->step;
    return (a > b) - (a < b);
}

/* A replay that jumps may go back for more samples, and so take steps out of order or twice. */
static void put_in_order(dperf_replayed_steps *steps)
{
    qsort(steps->items, steps->count, sizeof *steps->items, dperf_compare_replayed_steps);
    size_t kept = 0;
    DPERF_EACH (step, *steps) {
        if (kept == 0 || steps->items[kept - 1].step != step->step) {
            steps->items[kept++] = *step;
        }
    }
    steps->count = kept;
}

void dperf_replayed_close(dperf_replayed *replayed, const dperf_outcome *outcome)
{
    for (uint32_t rank = 0; rank < replayed->ranks; rank++) {
        if (replayed->has_jumps && replayed->steps[rank].count > 0) {
            put_in_order(&replayed->steps[rank]);
        }
    }
    const dperf_replayed_steps *const last = &replayed->steps[replayed->last_rank];
    for (uint32_t rank = 0; rank < replayed->ranks && last->count > 0; rank++) {
        const dperf_replayed_steps *const steps = &replayed->steps[rank];
        const double idle = replayed->totals[rank].total - outcome->ranks.items[rank].total;
        if (steps->count > 0 && idle > 0) {
            dperf_replayed_step *const finalize = &steps->items[steps->count - 1];
            dperf_times_add(&finalize->times, &(dperf_times){.total = idle, .waiting = idle});
            finalize->late_rank = replayed->last_rank;
            finalize->late_step = last->items[last->count - 1].step;
        }
    }
}

void dperf_replayed_free(dperf_replayed *replayed)
{
    for (uint32_t rank = 0; rank < replayed->ranks; rank++) {
        free(replayed->steps[rank].items);
    }
    free(replayed->steps);
    free(replayed->totals);
}

dperf_times dperf_recorded_times(dperf_totals totals)
{
    const double compute = ((double)totals.compute_ns + totals.skipped_ns) * 1e-9;
    const double call = (double)totals.call_ns * 1e-9;
    return (dperf_times){.total = compute + call, .compute = compute, .transfer = call};
}

dperf_totals dperf_timed_part(const dperf_rank_info *rank, const dperf_step *step)
{
    const dperf_call_kind kind = dperf_event_kind(&step->event);
    const dperf_timing *const timing = &step->timing;
    if (kind == DPERF_KIND_INIT) {
        return (dperf_totals){.steps = 1};
    }
    return (dperf_totals){1, timing->compute_ns, kind == DPERF_KIND_FINALIZE ? 0 : timing->call_ns,
                          dperf_skipped_ns(rank, timing), timing->off_core_ns};
}

static void keep_timed_part(dperf_totals *totals, const dperf_rank_info *rank, const dperf_step *step)
{
    const dperf_totals timed = dperf_timed_part(rank, step);
    totals->compute_ns -= step->timing.compute_ns - timed.compute_ns;
    totals->call_ns -= step->timing.call_ns - timed.call_ns;
}

dperf_totals dperf_timed_totals(const dperf_trace *trace, uint32_t rank)
{
    dperf_totals totals = dperf_trace_totals(trace, rank);
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    if (totals.steps > 0) {
        keep_timed_part(&totals, dperf_trace_rank(trace, rank), dperf_cursor_next(cursor));
    }
    if (totals.steps > 1) {
        dperf_cursor_seek(cursor, totals.steps - 1);
        keep_timed_part(&totals, dperf_trace_rank(trace, rank), dperf_cursor_next(cursor));
    }
    dperf_cursor_close(cursor);
    return totals;
}

static dperf_tally_key kind_of(const dperf_event *event)
{
    return (dperf_tally_key){.subject = event->site,
                             .other = event->call,
                             .size = (uint64_t)__builtin_clzll(event->send.bytes | event->receive.bytes | 1)};
}

static void count_steps(void *context, const dperf_event *event, uint64_t count)
{
    dperf_tally_at(context, kind_of(event))->seconds.count += count;
}

/* Sums the simulated steps by kind, and returns the sum of them all. */
static dperf_times learn(dperf_pace *pace, const dperf_trace *trace, uint32_t rank)
{
    dperf_times simulated = {0};
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    DPERF_EACH (replayed, *pace->steps) {
        dperf_cursor_seek(cursor, replayed->step);
        dperf_entry *const kind = dperf_tally_at(&pace->alike, kind_of(&dperf_cursor_next(cursor)->event));
        dperf_times_add(&kind->times, &replayed->times);
        kind->replayed_steps++;
        dperf_times_add(&simulated, &replayed->times);
    }
    dperf_cursor_close(cursor);
    dperf_trace_each_event(trace, rank, count_steps, &pace->alike);
    return simulated;
}

static double *part_of(dperf_times *times, size_t offset)
{
    return (double *)((char *)times + offset);
}

/* Turns one part of each kind's times into that of a jumped step, so that all of those add up to `missing`. */
static void share_out(dperf_pace *pace, size_t offset, double missing, uint64_t jumped_steps)
{
    double expected = 0;
    DPERF_EACH (kind, pace->alike.entries) {
        *part_of(&kind->times, offset) /= fmax(1, (double)kind->replayed_steps);
        expected += *part_of(&kind->times, offset) * (double)(kind->seconds.count - kind->replayed_steps);
    }
    DPERF_EACH (kind, pace->alike.entries) {
        *part_of(&kind->times, offset) *= expected > 0 ? fmax(0, missing) / expected : 0;
    }
    *part_of(&pace->leftover, offset) = expected > 0 ? 0 : fmax(0, missing) / (double)jumped_steps;
}

dperf_pace dperf_pace_new(const dperf_trace *trace, uint32_t rank, const dperf_replayed *replayed)
{
    dperf_pace pace = {.info = dperf_trace_rank(trace, rank), .steps = replayed ? &replayed->steps[rank] : NULL};
    const uint64_t jumped_steps = replayed ? dperf_trace_step_count(trace, rank) - pace.steps->count : 0;
    if (jumped_steps > 0) {
        const dperf_times *const totals = &replayed->totals[rank];
        const double compute = dperf_recorded_times(dperf_timed_totals(trace, rank)).compute;
        pace.slowdown = compute > 0 ? (totals->compute - totals->measured) / compute : 1;
        const dperf_times simulated = learn(&pace, trace, rank);
        share_out(&pace, offsetof(dperf_times, transfer), totals->transfer - simulated.transfer, jumped_steps);
        share_out(&pace, offsetof(dperf_times, waiting), totals->waiting - simulated.waiting, jumped_steps);
        share_out(&pace, offsetof(dperf_times, measured), totals->measured - simulated.measured, jumped_steps);
    }
    return pace;
}

void dperf_pace_free(dperf_pace *pace)
{
    dperf_tally_free(&pace->alike);
}

dperf_times dperf_pace_step(dperf_pace *pace, const dperf_step *step, uint64_t index, dperf_replayed_step **simulated)
{
    *simulated = NULL;
    if (pace->steps && pace->next < pace->steps->count && pace->steps->items[pace->next].step == index) {
        *simulated = &pace->steps->items[pace->next++];
        return (*simulated)->times;
    }
    const dperf_times recorded = dperf_recorded_times(dperf_timed_part(pace->info, step));
    if (!pace->steps) {
        return recorded;
    }
    dperf_times times = dperf_tally_at(&pace->alike, kind_of(&step->event))->times;
    dperf_times_add(&times, &pace->leftover);
    times.compute = recorded.compute * pace->slowdown + times.measured;
    times.total = times.compute + times.transfer + times.waiting;
    return times;
}
