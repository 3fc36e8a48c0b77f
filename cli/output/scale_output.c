#include "cli/output/scale_output.h"

#include "cli/command.h"
#include "cli/output/json.h"
#include "cli/output/plot.h"
#include "common/base/paths.h"
#include "common/base/printable.h"
#include "predictor/report/output/text.h"

#include <math.h>
#include <string.h>

#define POINTS_TABLE "points"

char *dperf_scale_title(const dperf_scale_study *study)
{
    char *const title = dperf_format("%s scaling of %s on %s", study->is_weak ? "Weak" : "Strong",
                                     dperf_base_name(study->program), dperf_base_name(study->platform));
    char *const printable = dperf_printable(title);
    free(title);
    return printable;
}

char *dperf_scale_verdict(const dperf_scale_study *study)
{
    const dperf_scale_point *const last = study->last_paying;
    const dperf_scale_point *const next = study->first_wasteful;
    if (!last || (!next && last == study->base)) {
        return dperf_copy_string("Fewer than two counts have a time, so nothing can be compared.");
    }
    if (!next) {
        return dperf_format("More ranks still pay at %u, the most that has a time: the efficiency is %.0f%%.",
                            last->ranks, 100 * last->efficiency);
    }
    return next->efficiency >= study->least_efficiency
               ? dperf_format("More ranks stop paying beyond %u: %u are no faster.", last->ranks, next->ranks)
               : dperf_format("More ranks stop paying beyond %u: at %u the efficiency is %.0f%%, under %g%%.",
                              last->ranks, next->ranks, floor(100 * next->efficiency), 100 * study->least_efficiency);
}

static bool has_warning(const dperf_scale_point *point, const char *warning)
{
    DPERF_EACH (own, point->warnings) {
        if (strcmp(*own, warning) == 0) {
            return true;
        }
    }
    return false;
}

/* Each once, with the counts that it is about unless it is about all. */
static void list_warnings(const dperf_scale_study *study, dperf_strings *warnings)
{
    DPERF_EACH (point, study->points) {
        DPERF_EACH (warning, point->warnings) {
            dperf_bytes counts = {0};
            bool is_first = true;
            bool is_general = true;
            DPERF_EACH (other, study->points) {
                const bool has = has_warning(other, *warning);
                is_first &= !has || other >= point;
                is_general &= has || other->failure;
                if (has) {
                    dperf_bytes_printf(&counts, "%s%u", counts.count ? ", " : "at ", other->ranks);
                }
            }
            if (is_first) {
                dperf_strings_addf(warnings, "%s%s%s", is_general ? "" : counts.items,
                                   is_general ? "" : " ranks: ", *warning);
            }
            free(counts.items);
        }
    }
}

void dperf_note_scale_warnings(const dperf_scale_study *study)
{
    dperf_strings warnings = {0};
    list_warnings(study, &warnings);
    DPERF_EACH (warning, warnings) {
        dperf_note("warning: %s", *warning);
    }
    dperf_strings_free(&warnings);
}

static const char *origin_of(const dperf_scale_point *point)
{
    return point->failure ? "failed" : point->is_extrapolated ? "extrapolated" : "recorded";
}

static dperf_document tabulate(const dperf_scale_study *study, const char *title)
{
    dperf_document document = {0};
    dperf_table *const table = dperf_add_table(&document, POINTS_TABLE, title);
    DPERF_EACH (point, study->points) {
        dperf_cell_count(table, "ranks", "Ranks", point->ranks);
        dperf_cell_count(table, "nodes", "Nodes", point->failure ? (double)NAN : point->nodes);
        dperf_cell_seconds(table, "predicted_seconds", "Time", point->seconds, false);
        dperf_cell_seconds(table, "low_seconds", "Low", point->low, false);
        dperf_cell_seconds(table, "high_seconds", "High", point->high, false);
        dperf_cell_number(table, "speedup", study->is_weak ? "Scaled speed-up" : "Speed-up", DPERF_CELL_NUMBER,
                          point->speedup);
        dperf_cell_share(table, "efficiency", "Efficiency", point->efficiency, 1);
        dperf_cell_share(table, "compute_share", "Compute", point->mean.compute, point->mean.total);
        dperf_cell_text(table, "origin", "Trace", origin_of(point));
        dperf_end_row(table);
    }
    return document;
}

void dperf_write_scale_table(FILE *stream, const dperf_scale_study *study)
{
    char *const title = dperf_scale_title(study);
    char *const verdict = dperf_scale_verdict(study);
    dperf_document document = tabulate(study, title);
    dperf_write_text(stream, &document);
    dperf_document_free(&document);
    fprintf(stream, "\n%s\n", verdict);
    if (!study->is_weak && study->first_wasteful) {
        fprintf(stream, "The time is least at %u.\n", study->fastest->ranks);
    }
    DPERF_EACH (source, study->sources) {
        fprintf(stream, "%s%u%s", source == study->sources.items ? "Extrapolated from " : ", ", *source,
                source + 1 == study->sources.items + study->sources.count ? " ranks.\n" : "");
    }
    dperf_strings warnings = {0};
    list_warnings(study, &warnings);
    DPERF_EACH (warning, warnings) {
        fputs("Warning: ", stream);
        dperf_print_text(stream, *warning);
        fputc('\n', stream);
    }
    dperf_strings_free(&warnings);
    free(verdict);
    free(title);
}

void dperf_write_scale_csv(FILE *stream, const dperf_scale_study *study)
{
    dperf_document document = tabulate(study, "");
    dperf_error ignored; /* the table is there */
    dperf_write_csv(stream, &document, POINTS_TABLE, &ignored);
    dperf_document_free(&document);
}

static json_t *point_json(const dperf_scale_point *point)
{
    if (point->failure) {
        return json_pack("{s:I,s:s,s:n,s:o}", "ranks", (json_int_t)point->ranks, "origin", origin_of(point),
                         "predicted_seconds", "error", dperf_json_text(point->failure));
    }
    return json_pack("{s:I,s:I,s:s,s:f,s:[f,f],s:f,s:f,s:{s:f,s:f,s:f},s:o}", "ranks", (json_int_t)point->ranks,
                     "nodes", (json_int_t)point->nodes, "origin", origin_of(point), "predicted_seconds", point->seconds,
                     "interval_seconds", point->low, point->high, "speedup", point->speedup, "efficiency",
                     point->efficiency, "mean", "compute_seconds", point->mean.compute, "transfer_seconds",
                     point->mean.transfer, "waiting_seconds", point->mean.waiting, "warnings",
                     dperf_json_texts(&point->warnings));
}

static json_t *ranks_json(const dperf_scale_point *point)
{
    return point ? json_integer(point->ranks) : json_null();
}

void dperf_write_scale_json(FILE *stream, const dperf_scale_study *study)
{
    json_t *const points = json_array();
    DPERF_EACH (point, study->points) {
        json_array_append_new(points, point_json(point));
    }
    json_t *const sources = json_array();
    DPERF_EACH (source, study->sources) {
        json_array_append_new(sources, json_integer(*source));
    }
    json_t *const result = dperf_json_result();
    json_object_update_new(
        result, json_pack("{s:s,s:o,s:o,s:o,s:f,s:o,s:o,s:o}", "scaling", study->is_weak ? "weak" : "strong",
                          "platform", dperf_json_text(study->platform), "points", points, "extrapolated_from", sources,
                          "least_efficiency", study->least_efficiency, "paying_ranks", ranks_json(study->last_paying),
                          "stops_paying_beyond", ranks_json(study->first_wasteful ? study->last_paying : NULL),
                          "fastest_ranks", ranks_json(study->fastest)));
    dperf_json_write(stream, result);
}

typedef enum {
    TIME,
    SPEEDUP,
    EFFICIENCY,
    QUANTITIES
} quantity;

static void add_panel(dperf_plot *plot, const dperf_scale_study *study, quantity shown)
{
    const char *const titles[QUANTITIES] = {"Time in seconds, with 90% intervals",
                                            study->is_weak ? "Scaled speed-up" : "Speed-up", "Efficiency"};
    DPERF_PUSH(plot->panels, {titles[shown], shown == EFFICIENCY ? "%" : NULL, shown != EFFICIENCY});
    dperf_plot_line *line = dperf_plot_add_line(plot, DPERF_PLOT_GUIDE);
    DPERF_EACH (point, study->points) {
        const double more = (double)point->ranks / study->base->ranks;
        const double ideals[QUANTITIES] = {study->base->seconds / (study->is_weak ? 1 : more), more, 100};
        DPERF_PUSH(line->marks, {log(point->ranks), ideals[shown]});
    }
    line = dperf_plot_add_line(plot, 0);
    DPERF_EACH (point, study->points) {
        const double values[QUANTITIES] = {point->seconds, point->speedup, 100 * point->efficiency};
        DPERF_PUSH(line->marks,
                   {log(point->ranks), values[shown], shown == TIME ? point->low : 0, shown == TIME ? point->high : 0,
                    point->is_extrapolated, dperf_format("%u ranks: %.4g", point->ranks, values[shown])});
    }
}

void dperf_write_scale_plot(FILE *stream, const dperf_scale_study *study)
{
    dperf_plot plot = {dperf_scale_title(study), dperf_scale_verdict(study), "ranks"};
    DPERF_EACH (point, study->points) {
        DPERF_PUSH(plot.ticks, {log(point->ranks), dperf_format("%u", point->ranks)});
    }
    for (quantity shown = 0; study->base && shown < QUANTITIES; shown++) {
        add_panel(&plot, study, shown);
    }
    DPERF_PUSH(plot.legend, {DPERF_PLOT_SOLID_MARK, dperf_copy_string("recorded")});
    DPERF_PUSH(plot.legend, {DPERF_PLOT_HOLLOW_MARK, dperf_copy_string("extrapolated")});
    DPERF_PUSH(plot.legend, {DPERF_PLOT_GUIDE, dperf_copy_string("ideal")});
    if (study->first_wasteful) {
        plot.limit = &plot.ticks.items[study->last_paying - study->points.items];
        DPERF_PUSH(plot.legend, {DPERF_PLOT_LIMIT, dperf_copy_string("more ranks stop paying")});
    }
    dperf_plot_write(stream, &plot);
}
