/* What a platform says of its MPI and its network cards, beyond the latency and bandwidth of links. */
#ifndef DPERF_PREDICTOR_PLATFORM_MESSAGING_H
#define DPERF_PREDICTOR_PLATFORM_MESSAGING_H

#include "predictor/platform/node.h"

#define DPERF_USUAL_CORE_BANDWIDTH 12e9

typedef enum {
    DPERF_LIBRARY_RECORDED,
    DPERF_LIBRARY_OPEN_MPI, /* from version 5, which has collectives in two levels */
    DPERF_LIBRARY_OPEN_MPI_4,
    DPERF_LIBRARY_MPICH,
    DPERF_LIBRARY_INTEL,
    DPERF_LIBRARY_CRAY,
    DPERF_LIBRARY_COUNT
} dperf_library;

/* All zero is a bare platform, on which a message costs latency + size / bandwidth and nothing else. */
typedef struct {
    dperf_library library;
    double overhead;     /* seconds of the core at each end of a message between nodes, which pass during its flight */
    double message_gap;  /* the least time between two messages of one card */
    double pair_share;   /* of its route's bandwidth, that one message can take; 0 for all */
    double hop_latency;  /* in place of that of each link between a route's first and last; 0 for their own */
    double eager_bytes;  /* a message between nodes of this size waits for its receiver and a handshake; 0 for SMPI's */
    bool progresses;     /* such a message moves while its ranks compute */
    bool routes_collide; /* routes are fixed, so traffic between all nodes gets only a part of the links' rate */

    double memory_bandwidth; /* of a node, which copies inside it share; 0 if they do not */
    double core_bandwidth;   /* which sets the pace of a reduction; 0 if that is free */
    double cache_bytes;      /* of one core, with its part of those that it shares */
} dperf_messaging;

bool dperf_parse_library(const char *name, dperf_library *library, dperf_error *error);
/* The library that describes itself so in a trace. Any unknown one, or NULL, is taken for MPICH. */
dperf_library dperf_library_of_version(const char *version);

/* As properties of a platform's zone. */
void dperf_messaging_write(const dperf_messaging *messaging, dperf_bytes *text);
bool dperf_messaging_read(dperf_messaging *messaging, const dperf_platform *platform, dperf_error *error);
/* Sets the last three figures. */
void dperf_messaging_take_node(dperf_messaging *messaging, const dperf_node_model *node);

#endif
