/* The properties in which a platform tells dperf what SimGrid has no word for. */
#ifndef DPERF_PREDICTOR_PLATFORM_PROPERTIES_H
#define DPERF_PREDICTOR_PLATFORM_PROPERTIES_H

#include "predictor/platform/platform.h"

/* Refuses one that is misspelt, invalid, given twice, or in a place where it would have no effect. */
bool dperf_check_properties(const dperf_platform *platform, dperf_error *error);

/* The value of a property that has been checked, in its base unit. */
double dperf_platform_number(const dperf_platform *platform, const char *name, double otherwise);

#endif
