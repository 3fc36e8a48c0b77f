/* Which resource limits a run, and how much worse a network it would tolerate. */
#ifndef DPERF_PREDICTOR_STUDIES_SENSITIVITY_H
#define DPERF_PREDICTOR_STUDIES_SENSITIVITY_H

#include "predictor/predict.h"

enum {
    DPERF_RESOURCE_COUNT = 4,
    DPERF_TOLERANCE_COUNT = 3
};

typedef struct {
    const char *key;     /* as --set has it */
    const char *setting; /* that makes it twice as good */
    double seconds;      /* with that setting */
    double gain;         /* the share of the time that it saves */
} dperf_resource;

/* Factors for --set. Each is infinite when not even a link a million times worse costs that much. */
typedef struct {
    double cost; /* a share of the time */
    double latency_factor;
    double bandwidth_factor;
} dperf_tolerance;

typedef struct {
    double seconds;
    dperf_resource resources[DPERF_RESOURCE_COUNT];
    const dperf_resource *limit; /* one of those, or NULL when none saves 1% */
    dperf_tolerance tolerances[DPERF_TOLERANCE_COUNT];
    dperf_strings warnings; /* the caller frees them, also after a failure */
} dperf_sensitivity;

bool dperf_study_sensitivity(const dperf_question *question, dperf_sensitivity *study, dperf_error *error);

#endif
