/* A machine in a comparison, as its sheet or platform describes it. */
#ifndef DPERF_PREDICTOR_STUDIES_CONTENDER_H
#define DPERF_PREDICTOR_STUDIES_CONTENDER_H

#include "predictor/platform/machine.h"
#include "predictor/platform/sheets/sheet_keys.h"

typedef struct {
    const char *platform; /* as the user gave it; not owned */
    char *path;           /* absolute */
    dperf_offer offer;
    dperf_sheet sheet; /* without entries for another kind of platform */
    dperf_node_model node;
    double bandwidth; /* of a node's link, and the latency of two links; 0 where the platform is no one cluster */
    double latency;
    /* Hashes, which are equal where two machines are: in all, in their nodes, and in their kind of network. */
    uint64_t key;
    uint64_t node_key;
    uint64_t network_key;
} dperf_contender;

/* Free it also after a failure. */
bool dperf_read_contender(const char *platform, dperf_contender *contender, dperf_error *error);
void dperf_contender_free(dperf_contender *contender);

#endif
