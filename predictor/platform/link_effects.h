/* What links do beyond SimGrid's model: bursts after a pause and stalls, which replay/links.c applies, and more. */
#ifndef DPERF_PREDICTOR_PLATFORM_LINK_EFFECTS_H
#define DPERF_PREDICTOR_PLATFORM_LINK_EFFECTS_H

#include "predictor/platform/transport.h"

/* A message between nodes waits for a retransmission now and then, as after a lost TCP segment. */
typedef struct {
    double probability;
    double timeout;
    uint64_t seed;
} dperf_stalls;

/* All zero has no effect. */
typedef struct {
    double burst_bytes;   /* the depth of a token bucket, which fills at the link's rate */
    bool burst_is_shared; /* a node's two directions draw on one bucket */
    dperf_stalls stalls;
    dperf_transport transport;
} dperf_link_effects;

/* Reads PROBABILITY[:TIMEOUT[:SEED]]. */
bool dperf_parse_stalls(const char *text, dperf_stalls *stalls, dperf_error *error);

void dperf_link_effects_encode(const dperf_link_effects *effects, dperf_bytes *bytes);
dperf_link_effects dperf_link_effects_decode(dperf_input *input);

#endif
