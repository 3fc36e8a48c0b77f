/* Collectives as direct messages between their members. That is SMPI's model of the nonblocking ones, scans and those
 * without a choice of algorithms, and it extends to what SMPI lacks: neighbourhoods and intercommunicators. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_EXCHANGES_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_EXCHANGES_H

#include "predictor/replay/replayer/communicators.h"

/* Starts the messages of the current step. */
void dperf_start_exchange(dperf_rank *rank, const dperf_replay_comm *comm, dperf_transfers *started);

#endif
