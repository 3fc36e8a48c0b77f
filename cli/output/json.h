/* The --json form of a command's result. */
#ifndef DPERF_CLI_OUTPUT_JSON_H
#define DPERF_CLI_OUTPUT_JSON_H

#include "common/base/memory.h"

#include <jansson.h>

/* An object that holds schema_version. */
json_t *dperf_json_result(void);
/* A string from a user's text, which need not be UTF-8: other bytes become U+FFFD. */
json_t *dperf_json_text(const char *text);
json_t *dperf_json_texts(const dperf_strings *texts);
/* Each prints a result and releases it: the second to stdout. */
void dperf_json_write(FILE *stream, json_t *result);
void dperf_json_print(json_t *result);

#endif
