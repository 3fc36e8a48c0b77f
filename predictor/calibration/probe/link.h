/* Measuring the link from rank 0 to a partner. */
#ifndef DPERF_PREDICTOR_CALIBRATION_PROBE_LINK_H
#define DPERF_PREDICTOR_CALIBRATION_PROBE_LINK_H

#include <stdbool.h>

/* Whether messages to the partner are too quick to have passed through a network. */
bool dperf_link_is_memory(int partner);

/* Prints the link's records, after trials of about `seconds` in all. */
void dperf_measure_link(int partner, const char *scope, double seconds);

#endif
