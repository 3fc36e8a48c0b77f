/* Point-to-point messages. They are matched here, which tells who waited for whom and what stayed unmatched. Then
 * wires.h or smpi_carrier.h moves them. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_MESSAGES_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_MESSAGES_H

#include "predictor/replay/replayer/tasks.h"

/* Messages with the same address arrive in order. */
typedef struct {
    uint64_t context; /* tells communicators apart */
    uint32_t partner; /* world rank */
    int32_t tag;
} dperf_address;

/* A started send or receive. */
typedef struct {
    struct dperf_replay_message *message;
    bool sends;
} dperf_transfer;

typedef DPERF_ARRAY(dperf_transfer) dperf_transfers;

void dperf_messages_prepare(void);

/* `mode` is that of the call: synchronous, buffered, or any other for a standard send. */
void dperf_send(dperf_rank *rank, dperf_address to, uint64_t bytes, dperf_call_trait mode);
void dperf_start_send(dperf_rank *rank, dperf_address to, uint64_t bytes, dperf_call_trait mode,
                      dperf_transfers *started);
void dperf_start_receive(dperf_rank *rank, dperf_address from, dperf_transfers *started);

/* Unless the transport makes progress by itself, a receive takes effect only when its rank next blocks in MPI. Every
 * call that can block begins with this. */
void dperf_make_progress(dperf_rank *rank);

/* Each of these empties the list. Abandoned transfers go on by themselves. */
void dperf_finish_transfers(dperf_rank *rank, dperf_transfers *transfers);
void dperf_abandon_transfers(dperf_rank *rank, dperf_transfers *transfers);

/* A send that will be cancelled. No receive takes it, but a probe may have seen it. */
void dperf_start_cancelled_send(dperf_rank *rank, dperf_address to);
/* Blocks until the envelope of the next message from that address is here. */
void dperf_probe(dperf_rank *rank, dperf_address from);

/* When the oldest of the transfers that has a sender began, or `otherwise` if that is earlier. */
double dperf_oldest_transfer(const dperf_transfers *transfers, double otherwise);

/* A send or a receive that has no partner. */
typedef struct {
    dperf_arrival posted;
    dperf_address address;
    uint64_t bytes; /* of a send */
    bool sends;
    bool blocks; /* a call cannot end without the partner */
} dperf_loose_end;

typedef void dperf_loose_end_visitor(void *context, const dperf_loose_end *end);
void dperf_each_loose_end(dperf_loose_end_visitor *visit, void *context);

#endif
