/* Writing a run as a Paje trace, or as the rows that pj_dump makes of one. Names follow SMPI's own traces. */
#ifndef DPERF_COMMON_TRACE_EXPORT_PAJE_EXPORT_H
#define DPERF_COMMON_TRACE_EXPORT_PAJE_EXPORT_H

#include "common/trace/export/export.h"

bool dperf_export_paje(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                       dperf_error *error);
bool dperf_export_csv(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                      dperf_error *error);

#endif
