/* What the probe found, from the records of protocol.h. */
#ifndef DPERF_PREDICTOR_CALIBRATION_MEASUREMENTS_H
#define DPERF_PREDICTOR_CALIBRATION_MEASUREMENTS_H

#include "predictor/platform/designs.h"

/* The property in which a calibrated platform keeps its records, between semicolons. */
#define DPERF_MEASUREMENTS_PROPERTY "dperf/measurements"

typedef struct {
    double size;
    double value;
    double spread;
} dperf_reading;

/* In rising order of size, with each size once. */
typedef DPERF_ARRAY(dperf_reading) dperf_readings;

typedef struct {
    dperf_readings one_way; /* empty when the link was not measured */
    dperf_readings send;
    dperf_readings isend;
    dperf_readings receive;
    dperf_readings exchange;
    dperf_readings slips;
    dperf_reading large_send;
    dperf_reading large_receive;
    dperf_reading exchange_train;

    dperf_reading eager;
    dperf_reading progress;
    dperf_reading burst;
    dperf_reading drained;
    dperf_reading lost;
} dperf_link_readings;

/* All zero is empty. */
typedef struct {
    dperf_link_readings far;
    dperf_link_readings near;
    dperf_readings memory;
    dperf_reading cores;
    dperf_reading hidden_cores;
    dperf_reading packages;
    dperf_reading memory_nodes;
    dperf_reading speed;
    dperf_reading one_machine;
    dperf_reading clock;
    dperf_reading l2;
    dperf_reading l3;
    dperf_reading cores_per_l3;
    const dperf_core_design *design; /* or NULL */
    char *cpu_model;                 /* or NULL */
    dperf_strings records;
} dperf_measurements;

/* Takes the records among the lines that a launcher printed, and adds the other lines to `others`. */
bool dperf_measurements_add_output(dperf_measurements *measured, const char *output, dperf_strings *others,
                                   dperf_error *error);
/* Takes those that a calibrated platform has kept. */
bool dperf_measurements_add_platform(dperf_measurements *measured, const char *path, dperf_error *error);

/* Whether they are enough to make a platform. */
bool dperf_measurements_check(const dperf_measurements *measured, dperf_error *error);
void dperf_measurements_free(dperf_measurements *measured);

/* Linear between the readings, and level beyond them; 0 without any. */
double dperf_readings_at(const dperf_readings *readings, double size);

#endif
