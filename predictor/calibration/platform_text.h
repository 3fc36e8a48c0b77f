/* A calibration as a SimGrid platform. */
#ifndef DPERF_PREDICTOR_CALIBRATION_PLATFORM_TEXT_H
#define DPERF_PREDICTOR_CALIBRATION_PLATFORM_TEXT_H

#include "common/base/bytes.h"
#include "predictor/calibration/fit.h"
#include "predictor/calibration/topology.h"

void dperf_write_calibrated_platform(const dperf_measurements *measured, const dperf_network_model *model,
                                     const dperf_topology *topology, dperf_bytes *text);

#endif
