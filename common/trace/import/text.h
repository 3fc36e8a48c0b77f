/* Reading dperf's own text, which export/text.h describes. */
#ifndef DPERF_COMMON_TRACE_IMPORT_TEXT_H
#define DPERF_COMMON_TRACE_IMPORT_TEXT_H

#include "common/trace/export/text.h"
#include "common/trace/import/builder.h"

dperf_trace *dperf_read_dperf_text(const dperf_source *source, dperf_error *error);

#endif
