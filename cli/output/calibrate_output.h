/* What `dperf calibrate` says of the platform that it wrote. */
#ifndef DPERF_CLI_OUTPUT_CALIBRATE_OUTPUT_H
#define DPERF_CLI_OUTPUT_CALIBRATE_OUTPUT_H

#include "cli/output/json.h"
#include "predictor/calibration/platform_text.h"

void dperf_print_calibration(const dperf_measurements *measured, const dperf_network_model *model,
                             const dperf_topology *topology);
json_t *dperf_calibration_json(const dperf_measurements *measured, const dperf_network_model *model,
                               const dperf_topology *topology);

#endif
