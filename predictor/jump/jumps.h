/* Jumping over the steady repeats of a trace.
 *
 * Taking the same number of rounds out of a loop on every rank leaves a shorter program that is just as valid. The
 * replayer runs that one: a few rounds to warm up, then short windows spread over the loop. A round that was left out
 * is priced as its own longest compute on any rank, which the trace gives, plus the mean of what the simulated rounds
 * took beyond theirs. So noise, drift and rare long steps cost what they cost, and the windows' scatter is the error.
 */
#ifndef DPERF_PREDICTOR_JUMP_JUMPS_H
#define DPERF_PREDICTOR_JUMP_JUMPS_H

#include "predictor/job.h"
#include "trace/reader.h"

enum {
    DPERF_FIRST_JUMP_WINDOWS = 12
};

typedef struct dperf_jumps dperf_jumps;

/* A rank's state at a stop. */
typedef struct {
    double now;
    double transfer;        /* seconds so far */
    double oldest_transfer; /* when the oldest of those that it has in progress began, or `now` */
} dperf_jump_mark;

/* The plan may be empty. */
dperf_jumps *dperf_jumps_plan(const dperf_trace *trace, const dperf_job *job);
void dperf_jumps_free(dperf_jumps *jumps);

/* Over all ranks. */
uint64_t dperf_jumps_step_count(const dperf_jumps *jumps);

/* The step before which the rank must next call dperf_jumps_pass, or UINT64_MAX. */
uint64_t dperf_jumps_next_stop(const dperf_jumps *jumps, uint32_t rank);
/* Returns the step at which the rank goes on. */
uint64_t dperf_jumps_pass(dperf_jumps *jumps, uint32_t rank, const dperf_jump_mark *mark);

/* Adds the rounds that were left out to the outcome of the shorter program, and sets its jump_error. */
void dperf_jumps_settle(const dperf_jumps *jumps, dperf_outcome *outcome);

/* Whether an outcome stands. If not, changes `windows` to what the next replay should use, in the end to 0. */
bool dperf_jumps_suffice(const dperf_outcome *outcome, uint32_t *windows);

#endif
