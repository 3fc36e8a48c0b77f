/* IPM's XML log. It has totals and no order of calls, so it makes a trace that gives reports but no prediction. */
#ifndef DPERF_COMMON_TRACE_IMPORT_IPM_H
#define DPERF_COMMON_TRACE_IMPORT_IPM_H

#include "common/trace/import/builder.h"

#define DPERF_IPM_ROOT "ipm_job_profile"

dperf_trace *dperf_read_ipm(const dperf_source *source, dperf_error *error);

#endif
