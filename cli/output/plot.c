#include "cli/output/plot.h"

#include "predictor/report/output/text.h"

#include <math.h>
#include <string.h>

enum {
    MARGIN = 62,
    HEIGHT = 270,
    LEAST_WIDTH = 270, /* of a panel */
    LEAST_TOTAL_WIDTH = 760,
    INSET = 24,
    LINE_HEIGHT = 19,
    LETTER_WIDTH = 7,
    SAMPLE_WIDTH = 32,
    GRID_LINES = 5,
    MOST_GRID_LINES = 8
};

/* Okabe and Ito's, which colour-blind readers can tell apart. The dashes tell them apart on grey paper. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
static const char *const dashes[] = {"none", "7 3", "2 3", "9 3 2 3"};

typedef struct {
    FILE *stream;
    const dperf_plot *plot;
    const dperf_plot_panel *panel;
    double left;
    double width;
    double bottom;
    double least; /* the values at the bottom, and at the top */
    double most;
    double step; /* between the grid lines of a linear axis */
} frame;

dperf_plot_line *dperf_plot_add_line(dperf_plot *plot, int style)
{
    dperf_plot_panel *const panel = &plot->panels.items[plot->panels.count - 1];
    DPERF_PUSH(panel->lines, {.style = style});
    return &panel->lines.items[panel->lines.count - 1];
}

static double x_of(const frame *self, double x)
{
    const double first = self->plot->ticks.items[0].x;
    const double range = self->plot->ticks.items[self->plot->ticks.count - 1].x - first;
    return self->left + INSET + (self->width - 2 * INSET) * (range > 0 ? (x - first) / range : 0.5);
}

static double y_of(const frame *self, double value)
{
    const double share = self->panel->is_logarithmic
                             ? log(fmax(value, self->least) / self->least) / log(self->most / self->least)
                             : value / self->most;
    return self->bottom - HEIGHT * share;
}

static void choose_range(frame *self)
{
    static const double smallest = 1e-12;
    static const double air = 1.15;
    self->least = INFINITY;
    self->most = smallest;
    DPERF_EACH (line, self->panel->lines) {
        DPERF_EACH (mark, line->marks) {
            self->least = fmin(self->least, mark->high > 0 ? mark->low : mark->y);
            self->most = fmax(self->most, mark->high > 0 ? mark->high : mark->y);
        }
    }
    if (self->panel->is_logarithmic) {
        self->least = fmax(fmin(self->least, self->most), smallest) / air;
        self->most = fmax(self->most * air, 3 * self->least);
        return;
    }
    const double decade = pow(10, floor(log10(self->most / GRID_LINES)));
    const double multiple = self->most / GRID_LINES / decade;
    self->step = decade * (multiple > 5 ? 10 : multiple > 2 ? 5 : 2);
    self->most = ceil(self->most / self->step) * self->step;
}

static void write_label(FILE *stream, double x, double y, const char *attributes, const char *text)
{
    fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    dperf_write_markup_text(stream, text);
    fputs("</text>\n", stream);
}

static void write_grid_line(const frame *self, double value)
{
    const double y = y_of(self, value);
    char *const text = dperf_format("%.7g%s", value, self->panel->unit ? self->panel->unit : "");
    fprintf(self->stream, "<path d=\"M%.0f %.1fh%.0f\" stroke=\"#e2e2e2\"/>", self->left, y, self->width);
    write_label(self->stream, self->left - 6, y + 4, "text-anchor=\"end\"", text);
    free(text);
}

static void write_grid(const frame *self)
{
    static const double multiples[] = {1, 2, 5};
    if (!self->panel->is_logarithmic) {
        for (int line = 0; line <= (int)lround(self->most / self->step); line++) {
            write_grid_line(self, line * self->step);
        }
        return;
    }
    const size_t per_decade = 3 * log10(self->most / self->least) > MOST_GRID_LINES ? 1 : DPERF_COUNT(multiples);
    for (int decade = (int)floor(log10(self->least)); pow(10, decade) <= self->most; decade++) {
        for (size_t i = 0; i < per_decade; i++) {
            const double value = multiples[i] * pow(10, decade);
            if (value >= self->least && value <= self->most) {
                write_grid_line(self, value);
            }
        }
    }
}

/* A label that would touch its neighbour is left out. */
static void write_axes(const frame *self)
{
    const double top = self->bottom - HEIGHT;
    fprintf(self->stream, "<path d=\"M%.0f %.0fv%dh%.0f\" fill=\"none\" stroke=\"#444\"/>\n", self->left, top, HEIGHT,
            self->width);
    write_label(self->stream, self->left, top - 10, "font-weight=\"bold\"", self->panel->title);
    double taken = INFINITY;
    for (size_t i = self->plot->ticks.count; i-- > 0;) {
        const dperf_plot_tick *const tick = &self->plot->ticks.items[i];
        const double x = x_of(self, tick->x);
        const double half = LETTER_WIDTH * (double)(strlen(tick->label) + 1) / 2;
        fprintf(self->stream, "<path d=\"M%.1f %.0fv4\" stroke=\"#444\"/>", x, self->bottom);
        if (x + half <= taken) {
            write_label(self->stream, x, self->bottom + 18, "text-anchor=\"middle\"", tick->label);
            taken = x - half;
        }
    }
    write_label(self->stream, self->left + self->width / 2, self->bottom + 35, "text-anchor=\"middle\"",
                self->plot->x_title);
}

static const char *colour_of(int style)
{
    return style == DPERF_PLOT_GUIDE ? "#888"
                                     : colours[style == DPERF_PLOT_LIMIT ? 1
                                               : style < 0               ? 0
                                                                         : (size_t)style % DPERF_COUNT(colours)];
}

/* The caller writes the steps, and closes the element. */
static void open_path(FILE *stream, int style)
{
    const char *const dash = style == DPERF_PLOT_GUIDE ? "5 4"
                             : style < 0               ? "2 3"
                                                       : dashes[(size_t)style % DPERF_COUNT(dashes)];
    fprintf(stream, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%s\" stroke-dasharray=\"%s\" d=\"",
            colour_of(style), style < 0 ? "1.25" : "2", dash);
}

static void write_marker(FILE *stream, double x, double y, int style, const dperf_plot_mark *mark)
{
    fprintf(stream, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" stroke-width=\"1.5\" stroke=\"%s\" fill=\"%s\">", x, y,
            colour_of(style), mark->is_hollow ? "white" : colour_of(style));
    if (mark->title) {
        fputs("<title>", stream);
        dperf_write_markup_text(stream, mark->title);
        fputs("</title>", stream);
    }
    fputs("</circle>\n", stream);
}

static void write_line(const frame *self, const dperf_plot_line *line)
{
    open_path(self->stream, line->style);
    bool is_drawing = false;
    DPERF_EACH (mark, line->marks) {
        if (!isnan(mark->y)) {
            fprintf(self->stream, "%c%.1f %.1f", is_drawing ? 'L' : 'M', x_of(self, mark->x), y_of(self, mark->y));
        }
        is_drawing = !isnan(mark->y);
    }
    fputs("\"/>\n", self->stream);
    DPERF_EACH (mark, line->marks) {
        const double x = x_of(self, mark->x);
        if (mark->high > 0) {
            fprintf(self->stream, "<path d=\"M%.1f %.1fh8m-4 0V%.1fm-4 0h8\" fill=\"none\" stroke=\"%s\"/>", x - 4,
                    y_of(self, mark->low), y_of(self, mark->high), colour_of(line->style));
        }
        if (line->style >= 0 && !isnan(mark->y)) {
            write_marker(self->stream, x, y_of(self, mark->y), line->style, mark);
        }
    }
}

static void write_panel(frame *self)
{
    choose_range(self);
    write_grid(self);
    write_axes(self);
    if (self->plot->limit) {
        open_path(self->stream, DPERF_PLOT_LIMIT);
        fprintf(self->stream, "M%.1f %.0fv-%d\"/>\n", x_of(self, self->plot->limit->x), self->bottom, HEIGHT);
    }
    DPERF_EACH (line, self->panel->lines) {
        write_line(self, line);
    }
}

/* In rows from `y` down; returns that of the last. Without a stream it only measures. */
static double write_legend(FILE *stream, const dperf_plot *plot, double width, double y)
{
    double x = MARGIN;
    DPERF_EACH (key, plot->legend) {
        const double room = 2 * SAMPLE_WIDTH + LETTER_WIDTH * (double)strlen(key->label);
        if (x > MARGIN && x + room > width) {
            x = MARGIN;
            y += LINE_HEIGHT;
        }
        if (stream && key->style <= DPERF_PLOT_SOLID_MARK) {
            write_marker(stream, x + SAMPLE_WIDTH - 4, y - 4, key->style,
                         &(dperf_plot_mark){.is_hollow = key->style == DPERF_PLOT_HOLLOW_MARK});
        } else if (stream) {
            open_path(stream, key->style);
            fprintf(stream, "M%.0f %.0fh%d\"/>", x, y - 4, SAMPLE_WIDTH);
        }
        if (stream) {
            write_label(stream, x + SAMPLE_WIDTH + 8, y, "", key->label);
        }
        x += room;
    }
    return y;
}

static void free_plot(dperf_plot *plot)
{
    DPERF_EACH (panel, plot->panels) {
        DPERF_EACH (line, panel->lines) {
            DPERF_EACH (mark, line->marks) {
                free(mark->title);
            }
            free(line->marks.items);
        }
        free(panel->lines.items);
    }
    DPERF_EACH (tick, plot->ticks) {
        free(tick->label);
    }
    DPERF_EACH (key, plot->legend) {
        free(key->label);
    }
    free(plot->panels.items);
    free(plot->ticks.items);
    free(plot->legend.items);
    free(plot->title);
    free(plot->subtitle);
}

void dperf_plot_write(FILE *stream, dperf_plot *plot)
{
    const double panels = fmax(1, (double)plot->panels.count);
    const double pitch = fmax(MARGIN + LEAST_WIDTH, floor(LEAST_TOTAL_WIDTH / panels));
    const double width = panels * pitch + MARGIN / 2.0;
    const double bottom = (plot->title ? 80 : 30) + HEIGHT;
    const double height = write_legend(NULL, plot, width, bottom + 62) + 16;
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" "
            "font-family=\"sans-serif\" font-size=\"12\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            width, height, width, height);
    if (plot->title) {
        write_label(stream, MARGIN, 24, "font-size=\"15\" font-weight=\"bold\"", plot->title);
        write_label(stream, MARGIN, 43, "", plot->subtitle ? plot->subtitle : "");
    }
    for (size_t i = 0; i < plot->panels.count; i++) {
        write_panel(&(frame){stream, plot, &plot->panels.items[i], MARGIN + (double)i * pitch, pitch - MARGIN, bottom});
    }
    write_legend(stream, plot, width, bottom + 62);
    fputs("</svg>\n", stream);
    free_plot(plot);
}
