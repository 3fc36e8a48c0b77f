/* A scaling study as SVG: time, speed-up and efficiency side by side, over the ranks on a logarithmic axis. */
#include "cli/output/scale_output.h"
#include "predictor/report/output/text.h"

#include <math.h>

#define COLOUR "#0072b2"
#define LIMIT_COLOUR "#d55e00"

enum {
    MARGIN = 58,
    SIDE = 270,
    INSET = 14,
    TOP = 80,
    BOTTOM = TOP + SIDE,
    LEGEND = BOTTOM + 62,
    LABEL_ROOM = 34,
    MOST_GRID_LINES = 8
};

typedef enum {
    TIME,
    SPEEDUP,
    EFFICIENCY,
    QUANTITIES
} quantity;

typedef struct {
    FILE *stream;
    const dperf_scale_study *study;
    quantity shown;
    double left;
    double least; /* at the bottom, and at the top */
    double most;
} panel;

static double value_of(const panel *self, const dperf_scale_point *point)
{
    return self->shown == TIME ? point->seconds : self->shown == SPEEDUP ? point->speedup : 100 * point->efficiency;
}

static double ideal_of(const panel *self, const dperf_scale_point *point)
{
    const dperf_scale_point *const base = self->study->base;
    const double more = (double)point->ranks / base->ranks;
    return self->shown == TIME      ? base->seconds / (self->study->is_weak ? 1 : more)
           : self->shown == SPEEDUP ? more
                                    : 100;
}

static double x_of(const panel *self, const dperf_scale_point *point)
{
    const dperf_scale_point *const points = self->study->points.items;
    const double range = log((double)points[self->study->points.count - 1].ranks / points->ranks);
    return self->left + INSET +
           (SIDE - 2 * INSET) * (range > 0 ? log((double)point->ranks / points->ranks) / range : 0.5);
}

static double y_of(const panel *self, double value)
{
    const double share = self->shown == EFFICIENCY
                             ? value / self->most
                             : log(fmax(value, self->least) / self->least) / log(self->most / self->least);
    return BOTTOM - SIDE * share;
}

static void choose_range(panel *self)
{
    static const double shortest = 1e-9;
    static const double air = 1.15;
    self->least = INFINITY;
    DPERF_EACH (point, self->study->points) {
        const bool is_time = self->shown == TIME;
        self->least = fmin(self->least, fmin(ideal_of(self, point), is_time ? point->low : value_of(self, point)));
        self->most = fmax(self->most, fmax(ideal_of(self, point), is_time ? point->high : value_of(self, point)));
    }
    self->least = fmax(self->least, shortest) / air;
    self->most =
        fmax(self->most * (self->shown == EFFICIENCY ? 1.05 : air), 3 * self->least * (self->shown != EFFICIENCY));
}

static void write_grid_line(const panel *self, double value)
{
    const double y = y_of(self, value);
    fprintf(
        self->stream,
        "<path d=\"M%.0f %.1fh%d\" stroke=\"#e2e2e2\"/><text x=\"%.0f\" y=\"%.1f\" text-anchor=\"end\">%g%s</text>\n",
        self->left, y, SIDE, self->left - 6, y + 4, value, self->shown == EFFICIENCY ? "%" : "");
}

static void write_axes(const panel *self)
{
    static const char *const titles[QUANTITIES] = {"Time in seconds, with 90% intervals", "Speed-up", "Efficiency"};
    static const double multiples[] = {1, 2, 5};
    const double decades = log10(self->most / self->least);
    for (int line = 0; self->shown == EFFICIENCY && line * 25 * ceil(self->most / 200) <= self->most; line++) {
        write_grid_line(self, line * 25 * ceil(self->most / 200));
    }
    for (int decade = (int)floor(log10(self->least)); self->shown != EFFICIENCY && pow(10, decade) <= self->most;
         decade++) {
        for (size_t i = 0; i < (decades * 3 > MOST_GRID_LINES ? 1 : DPERF_COUNT(multiples)); i++) {
            const double value = multiples[i] * pow(10, decade);
            if (value >= self->least && value <= self->most) {
                write_grid_line(self, value);
            }
        }
    }
    fprintf(self->stream, "<path d=\"M%.0f %dV%dh%d\" fill=\"none\" stroke=\"#444\"/>\n", self->left, TOP, BOTTOM,
            SIDE);
    fprintf(self->stream, "<text x=\"%.0f\" y=\"%d\" font-weight=\"bold\">%s</text>\n", self->left, TOP - 10,
            self->shown == SPEEDUP && self->study->is_weak ? "Scaled speed-up" : titles[self->shown]);
    double labelled = INFINITY;
    for (size_t i = self->study->points.count; i-- > 0;) {
        const double x = x_of(self, &self->study->points.items[i]);
        fprintf(self->stream, "<path d=\"M%.1f %dv4\" stroke=\"#444\"/>", x, BOTTOM);
        if (labelled - x >= LABEL_ROOM) {
            fprintf(self->stream, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%u</text>\n", x, BOTTOM + 18,
                    self->study->points.items[i].ranks);
            labelled = x;
        }
    }
    fprintf(self->stream, "<text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">ranks</text>\n", self->left + SIDE / 2.0,
            BOTTOM + 35);
}

/* A point without a value leaves a gap. */
static void write_line(const panel *self, double (*value)(const panel *, const dperf_scale_point *), const char *style)
{
    fprintf(self->stream, "<path fill=\"none\" %s d=\"", style);
    bool is_drawing = false;
    DPERF_EACH (point, self->study->points) {
        const bool has_value = !isnan(value(self, point));
        if (has_value) {
            fprintf(self->stream, "%c%.1f %.1f", is_drawing ? 'L' : 'M', x_of(self, point),
                    y_of(self, value(self, point)));
        }
        is_drawing = has_value;
    }
    fputs("\"/>\n", self->stream);
}

#define IDEAL_STYLE "stroke=\"#888\" stroke-dasharray=\"5 4\""
#define LIMIT_STYLE "stroke=\"" LIMIT_COLOUR "\" stroke-width=\"1.5\" stroke-dasharray=\"2 3\""

static void open_marker(FILE *stream, double x, double y, bool is_extrapolated)
{
    fprintf(stream, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" stroke-width=\"1.5\" stroke=\"" COLOUR "\" fill=\"%s\">",
            x, y, is_extrapolated ? "white" : COLOUR);
}

static void write_panel(panel *self)
{
    const dperf_scale_study *const study = self->study;
    choose_range(self);
    write_axes(self);
    if (study->first_wasteful) {
        fprintf(self->stream, "<path d=\"M%.1f %dV%d\" " LIMIT_STYLE "/>\n", x_of(self, study->last_paying), TOP,
                BOTTOM);
    }
    write_line(self, ideal_of, IDEAL_STYLE);
    write_line(self, value_of, "stroke=\"" COLOUR "\" stroke-width=\"2\"");
    DPERF_EACH (point, study->points) {
        if (point->failure) {
            continue;
        }
        if (self->shown == TIME) {
            fprintf(self->stream, "<path d=\"M%.1f %.1fV%.1f\" stroke=\"" COLOUR "\"/>", x_of(self, point),
                    y_of(self, point->low), y_of(self, point->high));
        }
        open_marker(self->stream, x_of(self, point), y_of(self, value_of(self, point)), point->is_extrapolated);
        fprintf(self->stream, "<title>%u ranks: %.4g</title></circle>\n", point->ranks, value_of(self, point));
    }
}

/* Takes the text. */
static void write_heading(FILE *stream, int y, const char *style, char *text)
{
    fprintf(stream, "<text x=\"%d\" y=\"%d\" %s>", MARGIN, y, style);
    dperf_write_markup_text(stream, text);
    fputs("</text>\n", stream);
    free(text);
}

static void write_legend(FILE *stream, const dperf_scale_study *study)
{
    static const char *const labels[] = {"recorded", "extrapolated", "ideal", "more ranks stop paying"};
    for (int i = 0; i < (study->first_wasteful ? 4 : 3); i++) {
        const int x = MARGIN + 120 * i;
        if (i < 2) {
            open_marker(stream, x + 12, LEGEND - 4, i == 1);
            fputs("</circle>", stream);
        } else {
            fprintf(stream, "<path d=\"M%d %dh24\" %s/>", x - 6, LEGEND - 4, i == 2 ? IDEAL_STYLE : LIMIT_STYLE);
        }
        fprintf(stream, "<text x=\"%d\" y=\"%d\">%s</text>\n", x + 24, LEGEND, labels[i]);
    }
}

void dperf_write_scale_plot(FILE *stream, const dperf_scale_study *study)
{
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\" "
            "font-size=\"12\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            QUANTITIES * (MARGIN + SIDE) + MARGIN / 2, LEGEND + 16);
    write_heading(stream, 24, "font-size=\"15\" font-weight=\"bold\"", dperf_scale_title(study));
    write_heading(stream, 43, "", dperf_scale_verdict(study));
    for (quantity shown = 0; study->base && shown < QUANTITIES; shown++) {
        write_panel(&(panel){stream, study, shown, .left = MARGIN + (double)shown * (MARGIN + SIDE)});
    }
    write_legend(stream, study);
    fputs("</svg>\n", stream);
}
