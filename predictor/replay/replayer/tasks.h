/* How ranks take turns.
 *
 * Where SMPI carries messages or ranks share cores, each rank is a SimGrid actor. Otherwise all run inside one actor,
 * on stacks of their own, and SimGrid is called only while it has a flow to carry: a turn then costs a tenth as much.
 */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_TASKS_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_TASKS_H

#include "predictor/replay/replayer/replay.h"

static inline double dperf_now(void)
{
    return dperf_replay.has_actors ? simgrid_get_clock() : dperf_replay.now;
}

/* From the one actor: runs `body` for every rank, which must not return. */
_Noreturn void dperf_run_tasks(void (*body)(dperf_rank *rank));

/* Lets simulated time pass, if it is enough for the engine to tell. */
void dperf_pause(double seconds);
void dperf_pause_until(double time);

/* Blocks until the rank is woken with the same key. */
void dperf_rank_await(dperf_rank *rank, uint64_t key);
void dperf_rank_wake(dperf_rank *rank, uint64_t key);
/* The same for a rank that has nothing to do before `time`. It may still wake earlier. */
void dperf_rank_wake_at(dperf_rank *rank, uint64_t key, double time);

/* Around the time in which another actor has work under way that may wake a rank. That actor calls the second when
 * SimGrid has let time pass, and the third last. */
void dperf_side_work_begins(void);
void dperf_side_work_goes_on(void);
void dperf_side_work_ends(void);

#endif
