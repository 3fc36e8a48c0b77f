/* Payloads between nodes, on a platform with a transport (predictor/platform/transport.h).
 *
 * SMPI lets two messages between the same ranks share the link, so that both arrive late. A real connection sends one
 * after the other. Here they queue in a stream, whose pieces SimGrid carries in turn, in contention with all other
 * flows. A rendezvous has three pieces: its head, the receiver's clearance, which goes through the opposite stream, and
 * the rest. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_STREAMS_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_STREAMS_H

#include "predictor/replay/replayer/replay.h"

typedef struct dperf_parcel dperf_parcel;

/* Whether the transport applies to messages between two ranks. */
bool dperf_uses_transport(const dperf_rank *rank, uint32_t partner);

/* The time for which a message keeps a core busy; all zero without a transport. SMPI's own overheads come before and
 * after the flight. A real call feeds the link while the first bytes travel, so it can take far longer. */
dperf_call_costs dperf_costs_of_message(const dperf_rank *rank, uint32_t partner, uint64_t bytes);

/* Whether a payload should go by stream. One that leaves before the next could follow it is left to SMPI. */
bool dperf_needs_stream(const dperf_rank *from, uint32_t to, uint64_t bytes);

/* Starts a payload. Free it once it has arrived. */
dperf_parcel *dperf_parcel_send(dperf_rank *from, uint32_t to, uint64_t bytes, bool needs_receiver);
/* Notes that its receive is posted. */
void dperf_parcel_expect(dperf_parcel *parcel);

/* Each blocks that end's rank until its call may return. */
void dperf_parcel_await_release(const dperf_parcel *parcel);
void dperf_parcel_await_arrival(const dperf_parcel *parcel);

#endif
