/* What a prediction must say of its trace. */
#ifndef DPERF_PREDICTOR_CAVEATS_H
#define DPERF_PREDICTOR_CAVEATS_H

#include "common/trace/store/reader.h"

/* Adds the trace's own warnings, and one for each way in which its calls are modelled loosely or not at all. */
void dperf_add_caveats(const dperf_trace *trace, dperf_strings *warnings);

#endif
