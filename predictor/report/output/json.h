/* A document as JSON. */
#ifndef DPERF_PREDICTOR_REPORT_OUTPUT_JSON_H
#define DPERF_PREDICTOR_REPORT_OUTPUT_JSON_H

#include "predictor/report/tables/table.h"

#include <jansson.h>

/* An object with each table under its key: a list of rows, or for a record its one row. What was not measured is null,
 * and a row's `estimated` lists the keys of its estimates. */
json_t *dperf_document_json(const dperf_document *document);

/* A user's text as it is, or with its stray bytes spelt out where it is not UTF-8. */
json_t *dperf_report_string(const char *text);

#endif
