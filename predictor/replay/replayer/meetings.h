/* A meeting is one collective call, as all its members make it. It checks that they agree, and knows who came last. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_MEETINGS_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_MEETINGS_H

#include "predictor/replay/replayer/communicators.h"

typedef struct {
    uint64_t key;    /* never 0 */
    dperf_call call; /* as the first member made it */
    int32_t root;
    uint32_t first_rank;
    dperf_arrival last; /* so far */
    uint32_t absent;
    uint32_t unfinished;
    uint32_t index;
    struct dperf_course *course; /* NULL at first. It is one block, which the last to leave frees */
} dperf_replay_meeting;

/* Enters the communicator's next meeting with the current step. It stays in place until all have left. */
dperf_replay_meeting *dperf_meeting_enter(dperf_rank *rank, dperf_replay_comm *comm);
void dperf_meeting_leave(dperf_replay_meeting *meeting);

#endif
