/* Jumping over the steady repeats of a trace.
 *
 * Taking the same number of rounds out of a loop on every rank leaves a shorter program that is just as valid. The
 * replayer runs that one: a few rounds to warm up, then short windows spread over the loop. The rounds that were left
 * out go through a cheap model of the round (model.h) with their own compute times, so noise, drift and rare long steps
 * cost what they cost. The windows give what SMPI takes beyond that model, and their scatter gives the error. */
#ifndef DPERF_PREDICTOR_REPLAY_JUMP_JUMPS_H
#define DPERF_PREDICTOR_REPLAY_JUMP_JUMPS_H

#include "common/trace/store/reader.h"
#include "predictor/replay/job.h"
#include "predictor/replay/jump/observation.h"

typedef struct dperf_jumps dperf_jumps;

/* A rank's state at a stop. */
typedef struct {
    double now;
    double transfer;        /* seconds so far */
    double oldest_transfer; /* when the oldest of those that it has in progress began, or `now` */
} dperf_jump_mark;

/* The plan, which may be empty, lasts as long as the replayer. The trace has `steps` over all ranks. */
dperf_jumps *dperf_jumps_plan(const dperf_trace *trace, const dperf_replay_job *job, uint64_t steps);

/* That are left out, over all ranks. It falls as loops get more windows. */
uint64_t dperf_jumps_step_count(const dperf_jumps *jumps);

/* Takes each simulated step as it ends. */
void dperf_jumps_observe(dperf_jumps *jumps, const dperf_observation *seen);

/* The step before which the rank must next call dperf_jumps_pass, or UINT64_MAX. */
uint64_t dperf_jumps_next_stop(const dperf_jumps *jumps, uint32_t rank);
/* Returns the step at which the rank goes on, which may be an earlier one. */
uint64_t dperf_jumps_pass(dperf_jumps *jumps, uint32_t rank, const dperf_jump_mark *mark);

/* Adds the rounds that were left out to the outcome of the shorter program, and sets its jump_error. */
void dperf_jumps_settle(const dperf_jumps *jumps, dperf_outcome *outcome);

/* Whether an outcome stands. If not, the trace must be replayed without jumps. */
bool dperf_jumps_hold(const dperf_outcome *outcome);

#endif
