/* Reports: the front door. */
#ifndef DPERF_PREDICTOR_REPORT_REPORT_H
#define DPERF_PREDICTOR_REPORT_REPORT_H

#include "predictor/report/tables/table.h"
#include "predictor/report/view.h"

#include <stdio.h>

typedef enum {
    DPERF_REPORT_SUMMARY,
    DPERF_REPORT_FULL,
    DPERF_REPORT_CALLSITES,
    DPERF_REPORT_HTML,
    DPERF_REPORT_IPM_XML,
    DPERF_REPORT_COUNT
} dperf_report_format;

/* What a format needs of a profile. `sites` is used unless an outline will do; `views` share the page's size. */
dperf_profile_options dperf_report_needs(dperf_report_format format, const dperf_trace *trace, dperf_sites *sites,
                                         const char *region, size_t views);

/* The tables of any format but IPM's. Lists of the top sites have at most `top` rows. */
dperf_document dperf_report_tables(dperf_report_format format, const dperf_view *view, size_t top);

/* The summary of the recorded run, which is quick unless it has regions or counts flops. */
void dperf_print_summary(FILE *stream, const dperf_trace *trace);

#endif
