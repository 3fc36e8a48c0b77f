#include "predictor/replay/replayer/steps.h"

#include "predictor/replay/replayer/calls.h"
#include "predictor/replay/replayer/requests.h"
#include "predictor/replay/replayer/resolution.h"
#include "predictor/replay/timeline.h"

#include <math.h>

enum {
    STEPS_BETWEEN_PROGRESS = 1 << 15
};

static void report_progress(void)
{
    const uint64_t planned = dperf_replay.steps - dperf_jumps_step_count(dperf_replay.jumps);
    putchar((int)(100 * dperf_replay.outcome.simulated_steps / planned));
    fflush(stdout);
}

static void compute(dperf_rank *rank)
{
    const dperf_core *const core = &dperf_replay.job.cores[rank->id];
    const dperf_step_seconds seconds =
        dperf_compute_seconds(core, dperf_trace_rank(dperf_replay.trace, rank->id), &rank->step->timing);
    if (core->contended && seconds.work > 0) {
        smpi_execute_flops(seconds.work * sg_host_get_speed(rank->host));
        dperf_pause(seconds.off_core);
    } else {
        dperf_pass_compute(rank, seconds.work + seconds.off_core); /* the same time, at half the cost to the engine */
    }
}

/* `model_end` is when the call would have ended without its measured time. */
static void account(dperf_rank *rank, double start, double model_end)
{
    const dperf_observation *const call = &rank->call;
    const double call_start = call->arrival.time;
    const double wait_end = call->latest.time > call_start ? call->latest.time : call_start;
    const double origin = dperf_replay.origin;
    rank->times.compute += (call_start - start) + (call->end - model_end);
    rank->times.measured += call->end - model_end;
    rank->times.waiting += wait_end - call_start;
    rank->times.transfer += model_end - wait_end;
    rank->times.total = call->end - origin;
    if (dperf_replay.timeline) {
        dperf_timeline_append(dperf_replay.timeline,
                              &(dperf_span){rank->id, call->latest.rank, call->arrival.step, call->latest.step,
                                            start - origin, call_start - origin, wait_end - origin, call->end - origin,
                                            call->end - model_end});
    }
}

static void replay_step(dperf_rank *rank, uint64_t index)
{
    const double start = dperf_now();
    if (dperf_event_kind(&rank->step->event) != DPERF_KIND_INIT) {
        compute(rank);
    }
    dperf_observation *const call = &rank->call;
    call->partners.count = 0;
    *call =
        (dperf_observation){.arrival = {dperf_now(), rank->id, index}, .partners = call->partners, .latest.time = -1};
    const bool keeps_measured_time = dperf_replay_call(rank);
    const double model_end = dperf_now();
    if (keeps_measured_time) {
        dperf_pause(call->arrival.time + (double)rank->step->timing.call_ns * 1e-9 - model_end);
    }
    call->end = dperf_now();
    account(rank, start, model_end);
    dperf_jumps_observe(dperf_replay.jumps, call);
    if (++dperf_replay.outcome.simulated_steps % STEPS_BETWEEN_PROGRESS == 0) {
        report_progress();
    }
}

void dperf_replay_steps(dperf_rank *rank)
{
    const uint64_t count = dperf_trace_step_count(dperf_replay.trace, rank->id);
    uint64_t stop = dperf_jumps_next_stop(dperf_replay.jumps, rank->id);
    for (uint64_t index = 0; index < count; index++) {
        if (index == stop) {
            const dperf_jump_mark mark = {dperf_now(), rank->times.transfer, dperf_requests_oldest_transfer(rank)};
            index = dperf_jumps_pass(dperf_replay.jumps, rank->id, &mark);
            dperf_cursor_seek(rank->cursor, index);
            stop = dperf_jumps_next_stop(dperf_replay.jumps, rank->id);
        }
        rank->step = dperf_cursor_next(rank->cursor);
        replay_step(rank, index);
    }
}
