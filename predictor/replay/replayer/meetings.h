/* A meeting is one collective call, as all its members make it. It checks that they agree, and knows who came last. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_MEETINGS_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_MEETINGS_H

#include "predictor/replay/replayer/communicators.h"

/* Enters the communicator's next meeting with the current step, and returns its key, which is never 0. */
uint64_t dperf_meeting_enter(dperf_rank *rank, dperf_replay_comm *comm);

/* Blocks until all members have entered and the rank has heard of it. */
void dperf_meeting_await_all(dperf_rank *rank, uint64_t key);

/* The member that came last so far. */
dperf_arrival dperf_meeting_leave(uint64_t key);

#endif
