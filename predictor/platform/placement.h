/* Which host each rank runs on. */
#ifndef DPERF_PREDICTOR_PLATFORM_PLACEMENT_H
#define DPERF_PREDICTOR_PLATFORM_PLACEMENT_H

#include "predictor/platform/hosts.h"

typedef struct {
    uint32_t ranks;
    uint32_t *host_of;  /* for each rank, an index in the hosts */
    uint32_t *ranks_on; /* for each host */
    uint32_t nodes;     /* hosts in use */
} dperf_placement;

/* Fills the hosts in the order of the hostfile, or of the platform when that is NULL. Each takes `ranks_per_node` if
 * that is not 0, otherwise its slots in the hostfile or as many as have a core for each of their `threads`. Free the
 * placement also after a failure. */
bool dperf_place_ranks(dperf_placement *placement, const dperf_hosts *hosts, uint32_t ranks, const char *hostfile,
                       uint32_t ranks_per_node, uint32_t threads, dperf_error *error);
/* Gives each of the first `nodes` hosts an even share of the ranks. There are that many hosts, and no fewer ranks. */
void dperf_deal_ranks(dperf_placement *placement, const dperf_hosts *hosts, uint32_t ranks, uint32_t nodes);
void dperf_placement_free(dperf_placement *placement);

#endif
