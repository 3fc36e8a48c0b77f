/* Messages that SMPI carries and times, where the platform states a network model of SimGrid's.
 *
 * They are matched already, and each pair gets an SMPI tag of its own on the world communicator. That needs no SMPI
 * communicator for kinds that it lacks, and avoids its mixing up the order of small and large messages. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_SMPI_CARRIER_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_SMPI_CARRIER_H

#include "predictor/replay/replayer/streams.h"

/* SMPI's part of one message. */
typedef struct {
    MPI_Request send;
    MPI_Request receive;
    dperf_parcel *parcel; /* its payload, where SMPI carries only the envelope */
    uint32_t pair;
    int tag;
    bool is_expected;
} dperf_smpi_message;

/* Once, from any rank, while SMPI still moves payloads. */
void dperf_smpi_carrier_init(void);
/* Once on each rank. */
void dperf_smpi_carrier_join(void);

dperf_smpi_message *dperf_smpi_message_new(uint32_t from, uint32_t to);
void dperf_smpi_message_free(dperf_smpi_message *message);

typedef struct {
    uint32_t to;
    uint64_t bytes;
    dperf_call_trait mode;
    bool needs_receiver;
    bool is_blocking;
} dperf_smpi_send;

void dperf_smpi_start_send(dperf_rank *rank, dperf_smpi_message *message, const dperf_smpi_send *send);
void dperf_smpi_start_receive(dperf_smpi_message *message, uint32_t from);

/* Blocks until that end's call may return. */
void dperf_smpi_finish(dperf_smpi_message *message, bool sends);

#endif
