/* IPM's XML log, with its hash table, laid out line by line as IPM's ipm_parse expects it. */
#ifndef DPERF_PREDICTOR_REPORT_OUTPUT_IPM_H
#define DPERF_PREDICTOR_REPORT_OUTPUT_IPM_H

#include "predictor/report/view.h"

#include <stdio.h>

/* The view's profile must be `by_message`. An attribute that was not measured is left out. */
void dperf_write_ipm(FILE *stream, const dperf_view *view);

#endif
