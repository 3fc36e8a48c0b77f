/* SMPI's model of a message, fitted to the measurements. */
#ifndef DPERF_PREDICTOR_CALIBRATION_FIT_H
#define DPERF_PREDICTOR_CALIBRATION_FIT_H

#include "predictor/calibration/measurements.h"
#include "predictor/calibration/pieces.h"
#include "predictor/platform/transport.h"

/* Relative errors of the model's one-way times, over the sizes that were measured. */
typedef struct {
    double typical; /* root mean square */
    double worst;
    double worst_size;
    double noise; /* the median spread of the trials */
} dperf_fit_quality;

typedef struct {
    double latency; /* from end to end, without the overheads */
    double bandwidth;
    dperf_fit_quality quality;
} dperf_path_model;

/* SMPI has one set of pieces, overheads and limits for all links. They are those of the network, and the path inside
 * a node gets the latency and bandwidth that fit best with them. */
typedef struct {
    dperf_path_model far; /* the same as `near` when only that was measured */
    dperf_path_model near;
    dperf_pieces transfer; /* over the size with SMPI's envelope */
    dperf_pieces send;
    dperf_pieces isend;
    dperf_pieces receive;
    dperf_transport transport;
    double eager_limit;
    double burst;
    double duplex;         /* both directions at once carry so many times the bandwidth: 1 to 2 */
    double error;          /* relative standard error of a program's transfer time */
    double compute_spread; /* the same of its compute time, from run to run */
    dperf_strings warnings;
} dperf_network_model;

/* The measurements have passed dperf_measurements_check. */
dperf_network_model dperf_fit_network(const dperf_measurements *measured);
void dperf_network_model_free(dperf_network_model *model);

/* Whether the two directions count as one link. */
bool dperf_directions_share(const dperf_network_model *model);

#endif
