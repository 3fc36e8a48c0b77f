/* The forms of a sweep's result. */
#ifndef DPERF_CLI_OUTPUT_SWEEP_OUTPUT_H
#define DPERF_CLI_OUTPUT_SWEEP_OUTPUT_H

#include "predictor/studies/sweep.h"

#include <stdio.h>

typedef void dperf_sweep_writer(FILE *stream, const dperf_sweep *sweep, const dperf_point *points);

/* The first two hold the points' warnings. The others leave them to dperf_note_sweep_warnings. */
dperf_sweep_writer dperf_write_sweep_table;
dperf_sweep_writer dperf_write_sweep_json;
dperf_sweep_writer dperf_write_sweep_csv;
dperf_sweep_writer dperf_write_sweep_plot;

void dperf_note_sweep_warnings(const dperf_sweep *sweep, const dperf_point *points);

/* The point's KEY=VALUE on each axis but `except`, which may be NULL. The caller frees it. */
char *dperf_point_label(const dperf_sweep *sweep, size_t point, const dperf_axis *except);

#endif
