/* Placements other than filling each host in turn: the one that a trace was made with, or that a platform or the user
 * asks for. */
#ifndef DPERF_PREDICTOR_PLATFORM_MAPPING_H
#define DPERF_PREDICTOR_PLATFORM_MAPPING_H

#include "predictor/platform/machine.h"

/* Places the ranks if such a mapping applies and fits the platform; one that does not fit leaves a warning. */
bool dperf_map_ranks(dperf_machine *machine, const dperf_scenario *scenario, uint32_t ranks);

#endif
