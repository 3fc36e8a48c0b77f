/* A sweep: one prediction for every combination of some lists of settings. */
#ifndef DPERF_PREDICTOR_STUDIES_SWEEP_H
#define DPERF_PREDICTOR_STUDIES_SWEEP_H

#include "predictor/studies/journal.h"

/* An axis may have this key, beside those of dperf_scenario_set. */
#define DPERF_PLATFORM_AXIS "platform"

enum {
    DPERF_MAX_SWEEP_POINTS = 100000
};

typedef struct {
    char *key;
    dperf_strings values;
} dperf_axis;

/* Points are numbered so that the last axis varies fastest. */
typedef struct {
    dperf_question question; /* its scenario is what each point starts from */
    DPERF_ARRAY(dperf_axis) axes;
} dperf_sweep;

/* Adds the value to the key's axis, which is made if it is new. Refuses what --set would, and too many points. */
bool dperf_sweep_add_value(dperf_sweep *sweep, const char *key, const char *value, dperf_error *error);
/* The same for KEY=V1,V2,... */
bool dperf_sweep_add_list(dperf_sweep *sweep, const char *list, dperf_error *error);
void dperf_sweep_free(dperf_sweep *sweep);

size_t dperf_sweep_size(const dperf_sweep *sweep);
/* The index of the value that a point has on one of the sweep's axes. */
size_t dperf_sweep_place(const dperf_sweep *sweep, size_t point, const dperf_axis *axis);
const char *dperf_sweep_value(const dperf_sweep *sweep, size_t point, const dperf_axis *axis);
const char *dperf_sweep_platform(const dperf_sweep *sweep, size_t point);

/* Its points as work for a crew. Fails for a platform or hostfile that cannot be read. */
bool dperf_sweep_batch(const dperf_sweep *sweep, dperf_batch *batch, dperf_error *error);

#endif
