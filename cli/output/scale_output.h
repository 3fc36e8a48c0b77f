/* The forms of a scaling study's result. */
#ifndef DPERF_CLI_OUTPUT_SCALE_OUTPUT_H
#define DPERF_CLI_OUTPUT_SCALE_OUTPUT_H

#include "predictor/studies/speedup.h"

#include <stdio.h>

typedef void dperf_scale_writer(FILE *stream, const dperf_scale_study *study);

/* The first two hold the points' warnings. The others leave them to dperf_note_scale_warnings. */
dperf_scale_writer dperf_write_scale_table;
dperf_scale_writer dperf_write_scale_json;
dperf_scale_writer dperf_write_scale_csv;
dperf_scale_writer dperf_write_scale_plot;

void dperf_note_scale_warnings(const dperf_scale_study *study);

/* These are sentences, which the caller frees: what was studied, and how far more ranks pay. */
char *dperf_scale_title(const dperf_scale_study *study);
char *dperf_scale_verdict(const dperf_scale_study *study);

#endif
