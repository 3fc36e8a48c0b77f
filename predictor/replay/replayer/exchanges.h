/* Collectives that are direct messages between their members: those of neighbourhoods and intercommunicators, uneven
 * gathers and scatters, and an uneven all-to-all among a few ranks. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_EXCHANGES_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_EXCHANGES_H

#include "predictor/replay/replayer/communicators.h"

/* Starts the messages of the current step. */
void dperf_start_exchange(dperf_rank *rank, const dperf_replay_comm *comm, dperf_transfers *started);

#endif
