/* The page: the installed HTML, CSS and scripts of predictor/report/page, joined with the data into one file. */
#ifndef DPERF_PREDICTOR_REPORT_OUTPUT_HTML_H
#define DPERF_PREDICTOR_REPORT_OUTPUT_HTML_H

#include "predictor/report/view.h"

#include <stdio.h>

/* The views, of which there is at least one, share their trace, region and sites. The page opens on the first. */
bool dperf_write_html(FILE *stream, const dperf_view *views, size_t count, size_t top, dperf_error *error);

#endif
