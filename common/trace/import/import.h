/* Opening a trace of any format. Each has its files in this folder. */
#ifndef DPERF_COMMON_TRACE_IMPORT_IMPORT_H
#define DPERF_COMMON_TRACE_IMPORT_IMPORT_H

#include "common/trace/export/export.h"

/* Of a time-independent trace, where its content leaves them open. */
typedef enum {
    DPERF_DIALECT_UNKNOWN,
    DPERF_DIALECT_MSG, /* and dPerf's */
    DPERF_DIALECT_OLD_SMPI,
    DPERF_DIALECT_SMPI,
    DPERF_DIALECT_COUNT
} dperf_dialect;

typedef enum {
    DPERF_UNIT_UNKNOWN,
    DPERF_UNIT_NANOSECONDS,
    DPERF_UNIT_FLOPS
} dperf_compute_unit;

extern const char *const dperf_dialect_names[DPERF_DIALECT_COUNT];

typedef struct {
    dperf_dialect dialect;
    dperf_compute_unit compute_unit;
} dperf_read_options;

/* Tells the format by content. A folder is read by its traces.otf2 or index.txt. */
dperf_trace *dperf_trace_open_as(const char *path, const dperf_read_options *options, dperf_error *error);

/* A regular file of Paje or of pj_dump converts straight to Paraver, with all of its states and times. */
bool dperf_is_paje_file(const char *path);
bool dperf_paje_to_paraver(const char *path, const dperf_export_options *options, dperf_strings *notes,
                           dperf_error *error);

#endif
