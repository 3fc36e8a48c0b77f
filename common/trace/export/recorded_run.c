/* The times of the recorded run. A trace has durations and no common clock, so the ranks are lined up where they leave
 * MPI_Init. A call that would end before its partner began is drawn longer, and later calls make up for that. */
#include "common/trace/export/follower.h"

#include <inttypes.h>
#include <math.h>

enum {
    STEPS_IN_A_TURN = 256
};

/* Times stay at this from 146 years on. */
static const double last_time = 0x1p62;

typedef struct {
    uint64_t time;    /* at which it entered its call, or left the last */
    uint64_t planned; /* when that call ends by the durations alone */
    bool in_call;
} rank_clock;

typedef struct {
    const dperf_trace *trace;
    dperf_follower *follower;
    uint64_t origin;
    rank_clock *clocks;
} recorded_run;

static uint64_t later(uint64_t time, double ns)
{
    return (double)time + ns < last_time ? time + (uint64_t)llround(ns) : (uint64_t)last_time;
}

static void enter(recorded_run *run, uint32_t rank, const dperf_step *step)
{
    rank_clock *const clock = &run->clocks[rank];
    const dperf_call_kind kind = dperf_event_kind(&step->event);
    const bool is_first = clock->time == 0;
    const double compute_ns =
        (double)step->timing.compute_ns + dperf_skipped_ns(dperf_trace_rank(run->trace, rank), &step->timing);
    const double call_ns = kind == DPERF_KIND_FINALIZE ? 0 : (double)step->timing.call_ns;
    clock->time = dperf_follower_enter(run->follower, rank, is_first ? run->origin : later(clock->time, compute_ns));
    clock->planned = is_first ? run->origin + 1 : later(clock->planned, compute_ns + call_ns);
    if (kind == DPERF_KIND_IO || kind == DPERF_KIND_UNMODELLED) {
        clock->planned = later(clock->time, call_ns);
    }
    clock->in_call = true;
}

/* Returns whether the rank got any further. With `force` it leaves its call in any case. */
static bool take_turn(recorded_run *run, uint32_t rank, bool force)
{
    rank_clock *const clock = &run->clocks[rank];
    bool moved = false;
    const dperf_step *step;
    for (int turn = 0; turn < STEPS_IN_A_TURN && (step = dperf_follower_step(run->follower, rank)); turn++) {
        if (!clock->in_call) {
            enter(run, rank, step);
            moved = true;
        }
        uint64_t end = clock->planned;
        if (!dperf_follower_may_leave(run->follower, rank, &end) && !(force && turn == 0)) {
            break;
        }
        clock->time = dperf_follower_leave(run->follower, rank, end);
        clock->in_call = false;
        moved = true;
    }
    return moved;
}

static void follow_recording(const dperf_trace *trace, dperf_follower *follower)
{
    const uint32_t ranks = dperf_trace_run(trace)->ranks;
    recorded_run run = {trace, follower, 0, dperf_alloc(ranks, sizeof *run.clocks)};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const dperf_step *const first = dperf_follower_step(follower, rank);
        const uint64_t ready = first ? later(0, (double)first->timing.compute_ns) : 0;
        run.origin = ready > run.origin ? ready : run.origin;
    }
    for (bool moved = true; moved;) {
        uint32_t earliest = ranks;
        moved = false;
        for (uint32_t rank = 0; rank < ranks; rank++) {
            moved |= take_turn(&run, rank, false);
            if (run.clocks[rank].in_call && (earliest == ranks || run.clocks[rank].time < run.clocks[earliest].time)) {
                earliest = rank;
            }
        }
        /* In an incomplete trace, partners may never come. */
        moved = moved || (earliest < ranks && take_turn(&run, earliest, true));
    }
    free(run.clocks);
}

bool dperf_draw_run(const dperf_trace *trace, const dperf_export_options *options, dperf_canvas *canvas,
                    dperf_strings *notes, dperf_error *error)
{
    dperf_follower *const follower = dperf_follower_new(trace, canvas);
    const dperf_predicted_run *const predicted = options->predicted;
    const bool drawn = !predicted || predicted->follow(predicted, follower, error);
    if (!predicted) {
        follow_recording(trace, follower);
    }
    const uint64_t unpaired = dperf_follower_finish(follower);
    if (unpaired) {
        dperf_strings_addf(notes, "sends and receives without a partner, which have no arrow: %" PRIu64, unpaired);
    }
    if (!dperf_trace_run(trace)->complete) {
        dperf_strings_add(notes, "the trace is incomplete, so the timeline stops where its ranks do");
    }
    if (dperf_trace_storage(trace).clustered) {
        dperf_strings_add(notes,
                          "single times are clustered ones; `dperf record --exact-times` keeps each as measured");
    }
    return drawn;
}
