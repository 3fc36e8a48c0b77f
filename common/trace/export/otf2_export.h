/* OTF2, with the records and conventions of Score-P, for Vampir and the other tools that read its traces. */
#ifndef DPERF_COMMON_TRACE_EXPORT_OTF2_EXPORT_H
#define DPERF_COMMON_TRACE_EXPORT_OTF2_EXPORT_H

#include "common/trace/export/export.h"

bool dperf_export_otf2(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                       dperf_error *error);

#endif
