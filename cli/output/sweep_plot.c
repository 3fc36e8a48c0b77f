/* A sweep as SVG: time over the axis with the most values, and a line for each combination of the others. */
#include "cli/output/sweep_output.h"
#include "predictor/report/output/text.h"

#include <math.h>

enum {
    LEFT = 70,
    TOP = 20,
    PLOT_WIDTH = 640,
    PLOT_HEIGHT = 360,
    BOTTOM = TOP + PLOT_HEIGHT,
    LEGEND_TOP = BOTTOM + 66,
    LINE_HEIGHT = 18,
    MOST_LABELS = 9,
    GRID_LINES = 5
};

/* Okabe and Ito's, which colour-blind readers can tell apart. Beyond them, the dashes change. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
static const char *const dashes[] = {"none", "7 3", "2 3", "9 3 2 3"};

typedef struct {
    FILE *stream;
    const dperf_sweep *sweep;
    const dperf_point *points;
    const dperf_axis *across;
    size_t stride; /* between the points of a line */
    double step;   /* seconds between grid lines */
    double top;
} plot;

static double x_of(const plot *self, size_t place)
{
    return LEFT + PLOT_WIDTH * ((double)place + 0.5) / (double)self->across->values.count;
}

static double y_of(const plot *self, double seconds)
{
    return BOTTOM - PLOT_HEIGHT * seconds / self->top;
}

static void write_label(const plot *self, double x, double y, const char *anchor, const char *text)
{
    fprintf(self->stream, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    dperf_write_markup_text(self->stream, text);
    fputs("</text>\n", self->stream);
}

static void choose_scales(plot *self)
{
    const dperf_sweep *const sweep = self->sweep;
    self->across = sweep->axes.items;
    DPERF_EACH (axis, sweep->axes) {
        const bool is_as_long = axis->values.count >= self->across->values.count;
        self->stride = is_as_long ? 1 : self->stride * axis->values.count;
        self->across = is_as_long ? axis : self->across;
    }
    double highest = 1e-9;
    for (size_t i = 0; i < dperf_sweep_size(sweep); i++) {
        highest = fmax(highest, self->points[i].high);
    }
    const double decade = pow(10, floor(log10(highest / GRID_LINES)));
    const double multiple = highest / GRID_LINES / decade;
    self->step = decade * (multiple > 5 ? 10 : multiple > 2 ? 5 : 2);
    self->top = ceil(highest / self->step) * self->step;
}

static void write_axes(const plot *self)
{
    for (int line = 0; line <= (int)lround(self->top / self->step); line++) {
        const double y = y_of(self, line * self->step);
        fprintf(self->stream, "<path d=\"M%d %.1fh%d\" stroke=\"%s\"/>\n", LEFT, y, PLOT_WIDTH, line ? "#ddd" : "#444");
        char *const text = dperf_format("%g", line * self->step);
        write_label(self, LEFT - 8, y + 4, "end", text);
        free(text);
    }
    const dperf_strings *const values = &self->across->values;
    for (size_t i = 0; i < values->count; i += 1 + (values->count - 1) / MOST_LABELS) {
        write_label(self, x_of(self, i), BOTTOM + LINE_HEIGHT, "middle", values->items[i]);
    }
    write_label(self, LEFT + PLOT_WIDTH / 2.0, BOTTOM + 2.2 * LINE_HEIGHT, "middle", self->across->key);
    fprintf(self->stream,
            "<text transform=\"translate(16 %d) rotate(-90)\" text-anchor=\"middle\">"
            "predicted seconds, with 90%% intervals</text>\n",
            TOP + PLOT_HEIGHT / 2);
}

/* A failed point leaves a gap. */
static void write_line(const plot *self, size_t first, const char *dash)
{
    fprintf(self->stream, "<path fill=\"none\" stroke-width=\"2\" stroke-dasharray=\"%s\" d=\"", dash);
    bool is_drawing = false;
    for (size_t i = 0; i < self->across->values.count; i++) {
        const dperf_point *const point = &self->points[first + i * self->stride];
        if (!point->failure) {
            fprintf(self->stream, "%c%.1f %.1f", is_drawing ? 'L' : 'M', x_of(self, i), y_of(self, point->seconds));
        }
        is_drawing = !point->failure;
    }
    fputs("\"/>\n", self->stream);
}

static void write_marker(const plot *self, size_t index, double x)
{
    const dperf_point *const point = &self->points[index];
    char *const label = dperf_point_label(self->sweep, index, NULL);
    fprintf(self->stream, "<path d=\"M%.1f %.1fV%.1f\"/><circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>", x,
            y_of(self, point->low), y_of(self, point->high), x, y_of(self, point->seconds));
    dperf_write_markup_text(self->stream, label);
    fprintf(self->stream, ": %.4g s</title></circle>\n", point->seconds);
    free(label);
}

static void write_series(const plot *self, size_t series)
{
    const size_t count = self->across->values.count;
    const size_t first = series / self->stride * self->stride * count + series % self->stride;
    const char *const colour = colours[series % DPERF_COUNT(colours)];
    const char *const dash = dashes[series / DPERF_COUNT(colours) % DPERF_COUNT(dashes)];
    fprintf(self->stream, "<g stroke=\"%s\" fill=\"%s\">\n", colour, colour);
    write_line(self, first, dash);
    for (size_t i = 0; i < count; i++) {
        if (!self->points[first + i * self->stride].failure) {
            write_marker(self, first + i * self->stride, x_of(self, i));
        }
    }
    const double y = LEGEND_TOP + LINE_HEIGHT * (double)series;
    fprintf(self->stream, "<path stroke-width=\"2\" stroke-dasharray=\"%s\" d=\"M%d %.0fh32\"/>\n</g>\n", dash, LEFT,
            y - 4);
    char *const label = dperf_point_label(self->sweep, first, self->across);
    write_label(self, LEFT + 40, y, "start", *label ? label : self->sweep->question.trace_path);
    free(label);
}

void dperf_write_sweep_plot(FILE *stream, const dperf_sweep *sweep, const dperf_point *points)
{
    plot self = {.stream = stream, .sweep = sweep, .points = points, .stride = 1};
    choose_scales(&self);
    const size_t lines = dperf_sweep_size(sweep) / self.across->values.count;
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" font-family=\"sans-serif\" "
            "font-size=\"12\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            LEFT + PLOT_WIDTH + TOP, LEGEND_TOP + LINE_HEIGHT * lines);
    write_axes(&self);
    for (size_t series = 0; series < lines; series++) {
        write_series(&self, series);
    }
    fputs("</svg>\n", stream);
}
