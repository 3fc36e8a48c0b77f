/* The networks to which two nodes' figures can be grown. */
#ifndef DPERF_PREDICTOR_CALIBRATION_TOPOLOGY_H
#define DPERF_PREDICTOR_CALIBRATION_TOPOLOGY_H

#include "common/base/error.h"

#include <stdint.h>

enum {
    DPERF_MAX_GROWN_NODES = 1 << 16
};

typedef struct {
    const char *name;         /* as the user gives it */
    const char *simgrid_name; /* NULL for one switch */
    char parameters[64];
    uint32_t nodes;           /* at least those asked for, as the shape must be whole; 0 for as many as a run needs */
    uint32_t neighbour_links; /* between the nearest two nodes, for which the measured pair stands */
} dperf_topology;

/* `nodes` may be 0 for a flat network. */
bool dperf_topology_make(dperf_topology *topology, const char *name, uint32_t nodes, dperf_error *error);

#endif
