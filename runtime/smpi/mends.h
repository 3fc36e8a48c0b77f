/* Calls that SMPI 3.32 gets wrong, in ways that would reach the trace or the program. */
#ifndef DPERF_RUNTIME_SMPI_MENDS_H
#define DPERF_RUNTIME_SMPI_MENDS_H

#include "runtime/recorder/interpose.h"

/* What stands in for `original`, SMPI's function of that name. Most stand for themselves. */
dperf_function dperf_mended(const char *name, dperf_function original);

#endif
