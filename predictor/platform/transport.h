/* How a calibrated machine's MPI moves messages between nodes, beyond SMPI's model. replay/streams.c applies it. */
#ifndef DPERF_PREDICTOR_PLATFORM_TRANSPORT_H
#define DPERF_PREDICTOR_PLATFORM_TRANSPORT_H

#include "predictor/platform/platform.h"

#define DPERF_SLIP_PROPERTY "dperf/slips"

enum {
    DPERF_MOST_CALL_SIZES = 24
};

/* The seconds for which a message keeps a core busy. */
typedef struct {
    double bytes;
    double send;
    double receive; /* of a message that is there */
    double fitted;  /* what smpi/os and smpi/or add to its flight */
} dperf_call_costs;

/* How often an exchange of so many bytes, that starts in step, leaves its ranks out of step for the next. */
typedef struct {
    double bytes;
    double chance;
} dperf_slips;

/* All zero leaves messages to SMPI. */
typedef struct {
    uint32_t size_count;
    dperf_call_costs calls[DPERF_MOST_CALL_SIZES]; /* by rising size */
    double packet_bytes;                           /* that each message takes from a token bucket besides its own */
    double head_bytes;                             /* of a rendezvous, that leave before the receive is posted */
    double buffer_bytes;                           /* that may be still to go when a rendezvous send returns */
    bool clearance_queues; /* the receiver's answer waits behind the data that it is itself sending */
    dperf_slips slips[2];  /* at a small and a large size, or all zero if not measured */
} dperf_transport;

/* Linear between the sizes, and level beyond them. There is at least one. */
dperf_call_costs dperf_call_costs_at(const dperf_transport *transport, double bytes);

/* Linear in the size's logarithm, and level beyond the two; 1 if not measured. */
double dperf_slip_chance_at(const dperf_transport *transport, double bytes);

/* As properties of a platform's zone. */
void dperf_transport_write(const dperf_transport *transport, dperf_bytes *text);
bool dperf_transport_read(dperf_transport *transport, const dperf_platform *platform, dperf_error *error);

#endif
