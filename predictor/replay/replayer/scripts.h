/* A collective's messages, sorted by member, so that each can play its own part. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_SCRIPTS_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_SCRIPTS_H

#include "predictor/replay/mpi/schedule.h"
#include "predictor/replay/replayer/communicators.h"

typedef struct dperf_script dperf_script;

dperf_script *dperf_script_new(const dperf_collective *call, const dperf_schedule *schedule);
/* Takes NULL too. */
void dperf_script_free(dperf_script *script);

void dperf_script_play(const dperf_script *script, dperf_rank *rank, const dperf_replay_comm *comm);

#endif
