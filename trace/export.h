/* Writing a trace in another tool's format. Each format has its files in formats/ and a row in export.c. */
#ifndef DPERF_TRACE_EXPORT_H
#define DPERF_TRACE_EXPORT_H

#include "trace/reader.h"

typedef struct {
    const char *path;
    bool replace;
    double flops_per_ns; /* for formats that count work, not time */
} dperf_export_options;

typedef struct {
    const char *name;
    /* Leaves nothing half written. Adds to `notes` how to use the result, and what the format could not hold. */
    bool (*write)(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                  dperf_error *error);
} dperf_exporter;

/* The error lists the formats that there are. */
const dperf_exporter *dperf_find_exporter(const char *name, dperf_error *error);

#endif
