/* A document as text for a terminal, and one of its tables as CSV. */
#ifndef DPERF_PREDICTOR_REPORT_OUTPUT_TEXT_H
#define DPERF_PREDICTOR_REPORT_OUTPUT_TEXT_H

#include "predictor/report/tables/table.h"

#include <stdio.h>

void dperf_write_text(FILE *stream, const dperf_document *document);

/* Numbers are in seconds, bytes and shares of 1, and empty where not measured. A last column names the estimated ones.
 * Fails, with the keys that there are, when the document has no such table. */
bool dperf_write_csv(FILE *stream, const dperf_document *document, const char *key, dperf_error *error);

/* Text for XML or HTML, in an element or between double quotes. */
void dperf_write_markup_text(FILE *stream, const char *text);

#endif
