/* The bandwidths, latencies and speeds in a platform, wherever its elements hold them. */
#ifndef DPERF_PREDICTOR_PLATFORM_FIGURES_H
#define DPERF_PREDICTOR_PLATFORM_FIGURES_H

#include "predictor/platform/platform.h"
#include "predictor/platform/units.h"

/* A figure becomes `value`, unless that is negative, and is then multiplied by `factor`. */
typedef struct {
    double value;
    double factor;
} dperf_change;

/* Refuses a figure that cannot be read or cannot be, and spells the others as SimGrid wants them. */
bool dperf_check_figures(dperf_platform *platform, dperf_error *error);

/* Changes the speed of every host, or a figure of every network link: not of those that lead from a host to itself. */
void dperf_change_figures(dperf_platform *platform, dperf_quantity quantity, dperf_change change);

/* Takes away the latency and the limit of bandwidth of every link, and the overheads of sending and receiving. */
void dperf_idealise_network(dperf_platform *platform);

/* The speed of one core of the hosts that `element` declares. */
double dperf_host_speed(const xmlNode *element);

#endif
