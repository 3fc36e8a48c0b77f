/* The choice between a table, JSON, CSV and a plot, for commands that offer all four. */
#ifndef DPERF_CLI_OUTPUT_RESULT_FORM_H
#define DPERF_CLI_OUTPUT_RESULT_FORM_H

#include "cli/command.h"

typedef enum {
    DPERF_RESULT_TABLE,
    DPERF_RESULT_JSON,
    DPERF_RESULT_CSV, /* this one and the next have no room for warnings */
    DPERF_RESULT_SVG,
    DPERF_RESULT_FORMS
} dperf_result_form;

/* By --json, --csv or --svg, or else by the ending of --output. DPERF_RESULT_FORMS when several were asked for. */
dperf_result_form dperf_chosen_form(const dperf_arguments *arguments);

#endif
