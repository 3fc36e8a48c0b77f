/* The catalogue of networks, and the part of a SimGrid platform that one of them makes. */
#ifndef DPERF_PREDICTOR_PLATFORM_NETWORKS_H
#define DPERF_PREDICTOR_PLATFORM_NETWORKS_H

#include "common/base/bytes.h"

/* What a sheet says of its network. 0 or NULL is a key that was left out. */
typedef struct {
    const char *network;
    const char *mpi;
    uint32_t nodes;
    double oversubscription;
    double bandwidth; /* as a ping-pong measures these two */
    double latency;
    double core_memory_bandwidth; /* STREAM Triad of one core, which sets the pace of a copy inside a node */
} dperf_network_choice;

/* The caller frees the two texts. */
typedef struct {
    dperf_bytes properties; /* <prop> elements, for the outermost zone */
    dperf_bytes attributes; /* of its <cluster>: links, loopback and topology */
    uint32_t hosts;         /* that the <cluster> must have: `nodes`, or a few more that fill a tree's last switch */
    bool is_flat;           /* it may have any other number of hosts too */
} dperf_network_text;

/* Fails on a name that is not known, and lists those that are. */
bool dperf_describe_network(const dperf_network_choice *choice, dperf_network_text *text, dperf_error *error);

#endif
