/* A calibration as a SimGrid platform. */
#ifndef DPERF_PREDICTOR_CALIBRATION_PLATFORM_TEXT_H
#define DPERF_PREDICTOR_CALIBRATION_PLATFORM_TEXT_H

#include "predictor/calibration/model.h"
#include "predictor/calibration/topology.h"
#include "support/bytes.h"

void dperf_write_calibrated_platform(const dperf_measurements *measured, const dperf_network_model *model,
                                     const dperf_topology *topology, dperf_bytes *text);

#endif
