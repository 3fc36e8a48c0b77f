/* Writing a trace in another tool's format. Each format has its files in formats/ and a row in export.c. */
#ifndef DPERF_COMMON_TRACE_EXPORT_EXPORT_H
#define DPERF_COMMON_TRACE_EXPORT_EXPORT_H

#include "common/trace/store/reader.h"

typedef struct dperf_follower dperf_follower;

/* Where a timeline's times come from when they are not the recorded ones. */
typedef struct dperf_predicted_run {
    /* Takes every rank through its steps: see common/trace/export/follower.h. */
    bool (*follow)(const struct dperf_predicted_run *run, dperf_follower *follower, dperf_error *error);
    const char *timeline;
    const dperf_strings *hosts; /* of each rank */
} dperf_predicted_run;

typedef struct {
    const char *path;
    bool replace;
    double flops_per_ns;                  /* for formats that count work, not time */
    const dperf_predicted_run *predicted; /* or NULL */
} dperf_export_options;

typedef struct {
    const char *name;
    /* Leaves nothing half written. Adds to `notes` how to use the result, and what the format could not hold. */
    bool (*write)(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                  dperf_error *error);
    bool draws_timeline; /* so it can show a predicted run */
} dperf_exporter;

/* The error lists the formats that there are. */
const dperf_exporter *dperf_find_exporter(const char *name, dperf_error *error);

#endif
