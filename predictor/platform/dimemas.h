/* A machine file of Dimemas, as a platform. */
#ifndef DPERF_PREDICTOR_PLATFORM_DIMEMAS_H
#define DPERF_PREDICTOR_PLATFORM_DIMEMAS_H

#include "predictor/platform/xml.h"

bool dperf_is_dimemas_file(const char *path);
/* Gives one cluster with its nodes, cores, speed, latencies, bandwidths and mapping. */
xmlDoc *dperf_dimemas_read(const char *path, dperf_error *error);

#endif
