/* Bursts and stalls (predictor/platform/link_effects.h), for messages between nodes. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_LINKS_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_LINKS_H

#include "predictor/replay/replayer/communicators.h"

/* Takes a message's tokens, and returns the bytes that the bucket does not let through at once. */
uint64_t dperf_bytes_after_burst(const dperf_rank *from, uint32_t to, uint64_t bytes);

/* Draws whether a message stalls. If so, returns the least time from its start to its arrival, and otherwise 0. */
double dperf_draw_stall(const dperf_rank *from, uint32_t to, uint64_t bytes);

/* For a collective that is priced, or whose messages SMPI makes itself: a rank stalls before it joins, by the number
 * that it usually sends, and its block empties the bucket afterwards. */
void dperf_links_before_collective(const dperf_rank *rank, const dperf_replay_comm *comm, dperf_call_kind kind,
                                   int root);
void dperf_links_after_collective(const dperf_rank *rank, const dperf_replay_comm *comm, uint64_t block);

#endif
