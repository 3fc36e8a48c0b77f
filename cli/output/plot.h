/* Line plots with intervals, as SVG: panels side by side over one x axis, and a legend below them. */
#ifndef DPERF_CLI_OUTPUT_PLOT_H
#define DPERF_CLI_OUTPUT_PLOT_H

#include "common/base/memory.h"

#include <stdio.h>

/* A line's style is the number of its series, or one of these. The last two stand only in the legend. */
enum {
    DPERF_PLOT_GUIDE = -1, /* grey, and without marks */
    DPERF_PLOT_LIMIT = -2,
    DPERF_PLOT_SOLID_MARK = -3,
    DPERF_PLOT_HOLLOW_MARK = -4
};

typedef struct {
    double x;
    double y;   /* NAN leaves a gap */
    double low; /* both 0 for no interval */
    double high;
    bool is_hollow;
    char *title; /* under the pointer; or NULL */
} dperf_plot_mark;

typedef struct {
    int style;
    DPERF_ARRAY(dperf_plot_mark) marks;
} dperf_plot_line;

typedef struct {
    const char *title;
    const char *unit; /* after the axis's numbers, or NULL */
    bool is_logarithmic;
    DPERF_ARRAY(dperf_plot_line) lines;
} dperf_plot_panel;

typedef struct {
    double x;
    char *label;
} dperf_plot_tick;

typedef struct {
    int style;
    char *label;
} dperf_plot_key;

/* All zero is empty. It owns each text that is not const. */
typedef struct {
    char *title; /* these two may be NULL */
    char *subtitle;
    const char *x_title;
    DPERF_ARRAY(dperf_plot_tick) ticks; /* rising; they span the axis, which is linear in x */
    const dperf_plot_tick *limit;       /* where a line crosses all panels, or NULL */
    DPERF_ARRAY(dperf_plot_panel) panels;
    DPERF_ARRAY(dperf_plot_key) legend;
} dperf_plot;

/* Adds a line to the last panel. The pointer holds until the next is added. */
dperf_plot_line *dperf_plot_add_line(dperf_plot *plot, int style);

/* Writes the plot, and frees it. */
void dperf_plot_write(FILE *stream, dperf_plot *plot);

#endif
