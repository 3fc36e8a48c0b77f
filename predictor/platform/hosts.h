/* The hosts that a platform declares. */
#ifndef DPERF_PREDICTOR_PLATFORM_HOSTS_H
#define DPERF_PREDICTOR_PLATFORM_HOSTS_H

#include "predictor/platform/platform.h"

enum {
    DPERF_MAX_HOSTS = 1 << 20
};

typedef struct {
    char *name;
    uint32_t cores;
    const xmlNode *element; /* that declares it, perhaps with others */
} dperf_host;

typedef DPERF_ARRAY(dperf_host) dperf_hosts;

/* Lists the hosts in the order of the file. There is at least one. */
bool dperf_list_hosts(const dperf_platform *platform, dperf_hosts *hosts, dperf_error *error);
void dperf_hosts_free(dperf_hosts *hosts);

/* Whether its nodes have as many cores as they are asked for, as those of the generic platforms do. */
bool dperf_has_any_cores(const dperf_platform *platform);

/* Gives a platform with the property dperf/grow as many nodes as `ranks` can need, and leaves any other alone. Its
 * nodes get at least `cores`, if they may have any. */
void dperf_grow_platform(dperf_platform *platform, uint32_t ranks, uint32_t cores);

#endif
