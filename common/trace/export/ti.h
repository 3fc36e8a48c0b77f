/* SimGrid's time-independent text format, as `smpirun -replay` reads it from release 3.20 on. */
#ifndef DPERF_COMMON_TRACE_EXPORT_TI_H
#define DPERF_COMMON_TRACE_EXPORT_TI_H

#include "common/trace/export/export.h"

/* Writes a folder with a file for each rank, and index.txt. */
bool dperf_export_ti(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                     dperf_error *error);

#endif
