#include "cli/output/sweep_output.h"

#include "cli/command.h"
#include "cli/output/json.h"
#include "cli/output/plot.h"
#include "common/base/hash.h"
#include "predictor/report/output/text.h"

#include <math.h>

#define POINTS_TABLE "points"

char *dperf_point_label(const dperf_sweep *sweep, size_t point, const dperf_axis *except)
{
    dperf_bytes label = {0};
    DPERF_EACH (axis, sweep->axes) {
        if (axis != except) {
            dperf_bytes_printf(&label, "%s%s=%s", label.count ? ", " : "", axis->key,
                               dperf_sweep_value(sweep, point, axis));
        }
    }
    return label.items ? label.items : dperf_copy_string("");
}

static void list_warnings(const dperf_sweep *sweep, const dperf_point *points, dperf_strings *warnings)
{
    dperf_map seen = {0};
    for (size_t i = 0; i < dperf_sweep_size(sweep); i++) {
        DPERF_EACH (warning, points[i].warnings) {
            const uint32_t fresh = (uint32_t)warnings->count;
            if (dperf_map_intern(&seen, dperf_hash_string(*warning), fresh) == fresh) {
                dperf_strings_add(warnings, *warning);
            }
        }
    }
    dperf_map_free(&seen);
}

void dperf_note_sweep_warnings(const dperf_sweep *sweep, const dperf_point *points)
{
    dperf_strings warnings = {0};
    list_warnings(sweep, points, &warnings);
    DPERF_EACH (warning, warnings) {
        dperf_note("warning: %s", *warning);
    }
    dperf_strings_free(&warnings);
}

static dperf_document tabulate(const dperf_sweep *sweep, const dperf_point *points)
{
    dperf_document document = {0};
    dperf_table *const table = dperf_add_table(&document, POINTS_TABLE, "Predicted times, with their 90% intervals");
    for (size_t i = 0; i < dperf_sweep_size(sweep); i++) {
        DPERF_EACH (axis, sweep->axes) {
            dperf_cell_text(table, axis->key, axis->key, dperf_sweep_value(sweep, i, axis));
        }
        const dperf_point missing = {.seconds = NAN, .interval = {NAN, NAN}, .mean = {NAN, NAN, NAN, NAN, NAN}};
        const dperf_point *const point = points[i].failure ? &missing : &points[i];
        dperf_cell_seconds(table, "predicted_seconds", "Time", point->seconds, false);
        dperf_cell_seconds(table, "low_seconds", "Low", point->interval.low, false);
        dperf_cell_seconds(table, "high_seconds", "High", point->interval.high, false);
        dperf_cell_share(table, "compute_share", "Compute", point->mean.compute, point->mean.total);
        dperf_cell_share(table, "transfer_share", "Transfer", point->mean.transfer, point->mean.total);
        dperf_cell_share(table, "waiting_share", "Waiting", point->mean.waiting, point->mean.total);
        dperf_end_row(table);
    }
    return document;
}

void dperf_write_sweep_table(FILE *stream, const dperf_sweep *sweep, const dperf_point *points)
{
    dperf_document document = tabulate(sweep, points);
    list_warnings(sweep, points, &document.warnings);
    dperf_write_text(stream, &document);
    dperf_document_free(&document);
}

void dperf_write_sweep_csv(FILE *stream, const dperf_sweep *sweep, const dperf_point *points)
{
    dperf_document document = tabulate(sweep, points);
    dperf_error ignored; /* the table is there */
    dperf_write_csv(stream, &document, POINTS_TABLE, &ignored);
    dperf_document_free(&document);
}

static json_t *point_json(const dperf_sweep *sweep, size_t index, const dperf_point *point)
{
    json_t *const settings = json_object();
    DPERF_EACH (axis, sweep->axes) {
        json_object_set_new(settings, axis->key, dperf_json_text(dperf_sweep_value(sweep, index, axis)));
    }
    json_t *const platform = dperf_json_text(dperf_sweep_platform(sweep, index));
    if (point->failure) {
        return json_pack("{s:o,s:o,s:n,s:o}", "settings", settings, "platform", platform, "predicted_seconds", "error",
                         dperf_json_text(point->failure));
    }
    return json_pack("{s:o,s:o,s:f,s:[f,f],s:{s:f,s:f,s:f},s:o}", "settings", settings, "platform", platform,
                     "predicted_seconds", point->seconds, "interval_seconds", point->interval.low, point->interval.high,
                     "mean", "compute_seconds", point->mean.compute, "transfer_seconds", point->mean.transfer,
                     "waiting_seconds", point->mean.waiting, "warnings", dperf_json_texts(&point->warnings));
}

void dperf_write_sweep_json(FILE *stream, const dperf_sweep *sweep, const dperf_point *points)
{
    json_t *const list = json_array();
    for (size_t i = 0; i < dperf_sweep_size(sweep); i++) {
        json_array_append_new(list, point_json(sweep, i, &points[i]));
    }
    json_t *const result = dperf_json_result();
    json_object_set_new(result, "common_settings", dperf_json_texts(&sweep->question.scenario->settings));
    json_object_set_new(result, "points", list);
    dperf_json_write(stream, result);
}

/* Time over the axis with the most values, and a line for each combination of the others. */
void dperf_write_sweep_plot(FILE *stream, const dperf_sweep *sweep, const dperf_point *points)
{
    const dperf_axis *across = sweep->axes.items;
    size_t stride = 1; /* between the points of a line */
    DPERF_EACH (axis, sweep->axes) {
        const bool is_as_long = axis->values.count >= across->values.count;
        stride = is_as_long ? 1 : stride * axis->values.count;
        across = is_as_long ? axis : across;
    }
    const size_t count = across->values.count;
    dperf_plot plot = {.x_title = across->key};
    DPERF_PUSH(plot.panels, {"Time in seconds, with 90% intervals"});
    for (size_t i = 0; i < count; i++) {
        DPERF_PUSH(plot.ticks, {(double)i, dperf_copy_string(across->values.items[i])});
    }
    for (size_t series = 0; series < dperf_sweep_size(sweep) / count; series++) {
        const size_t first = series / stride * stride * count + series % stride;
        dperf_plot_line *const line = dperf_plot_add_line(&plot, (int)series);
        for (size_t i = 0; i < count; i++) {
            const dperf_point *const point = &points[first + i * stride];
            char *const label = dperf_point_label(sweep, first + i * stride, NULL);
            DPERF_PUSH(line->marks, {(double)i, point->failure ? NAN : point->seconds, point->interval.low,
                                     point->interval.high, .title = dperf_format("%s: %.4g s", label, point->seconds)});
            free(label);
        }
        char *const label = dperf_point_label(sweep, first, across);
        DPERF_PUSH(plot.legend, {(int)series, dperf_copy_string(*label ? label : sweep->question.trace_path)});
        free(label);
    }
    dperf_plot_write(stream, &plot);
}
