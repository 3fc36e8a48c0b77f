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

static dperf_times recorded(double compute_ns, uint64_t call_ns)
{
    return (dperf_times){.total = (compute_ns + (double)call_ns) * 1e-9,
                         .compute = compute_ns * 1e-9,
                         .transfer = (double)call_ns * 1e-9};
}

/* The run's clock starts after MPI_Init and stops before MPI_Finalize. */
static uint64_t untimed_ns(const dperf_step *step)
{
    const dperf_call_kind kind = dperf_event_kind(&step->event);
    return kind == DPERF_KIND_INIT || kind == DPERF_KIND_FINALIZE ? step->timing.call_ns : 0;
}

dperf_times dperf_recorded_times(const dperf_trace *trace, uint32_t rank)
{
    dperf_totals totals = dperf_trace_totals(trace, rank);
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    totals.call_ns -= totals.steps > 0 ? untimed_ns(dperf_cursor_next(cursor)) : 0;
    if (totals.steps > 1) {
        dperf_cursor_seek(cursor, totals.steps - 1);
        totals.call_ns -= untimed_ns(dperf_cursor_next(cursor));
    }
    dperf_cursor_close(cursor);
    return recorded((double)totals.compute_ns + totals.skipped_ns, totals.call_ns);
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
        const double compute = dperf_recorded_times(trace, rank).compute;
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
    const double compute_ns = (double)step->timing.compute_ns + dperf_skipped_ns(pace->info, &step->timing);
    if (!pace->steps) {
        return recorded(compute_ns, step->timing.call_ns - untimed_ns(step));
    }
    dperf_times times = dperf_tally_at(&pace->alike, kind_of(&step->event))->times;
    dperf_times_add(&times, &pace->leftover);
    times.compute = compute_ns * 1e-9 * pace->slowdown + times.measured;
    times.total = times.compute + times.transfer + times.waiting;
    return times;
}
