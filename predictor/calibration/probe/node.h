/* Measuring the node that rank 0 is on. */
#ifndef DPERF_PREDICTOR_CALIBRATION_PROBE_NODE_H
#define DPERF_PREDICTOR_CALIBRATION_PROBE_NODE_H

#include "common/base/error.h"

/* Prints the node's records, after trials of about `seconds` in all. It uses every core, with threads. */
bool dperf_measure_node(double seconds, dperf_error *error);

#endif
