/* A workload file: programs with weights, in YAML. */
#ifndef DPERF_PREDICTOR_STUDIES_WORKLOAD_H
#define DPERF_PREDICTOR_STUDIES_WORKLOAD_H

#include "common/base/memory.h"

typedef struct {
    size_t line;
    char *name; /* or NULL */
    double weight;
    char *folder; /* to run in; absolute */
    dperf_strings command;
    dperf_strings options; /* of the command line: a name, its value, the next name */
} dperf_workload_entry;

typedef DPERF_ARRAY(dperf_workload_entry) dperf_workload;

/* Free the workload also after a failure. */
bool dperf_read_workload(const char *path, dperf_workload *workload, dperf_error *error);
void dperf_workload_free(dperf_workload *workload);

#endif
