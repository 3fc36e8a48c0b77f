#include "predictor/report/output/html.h"

#include "common/base/files.h"
#include "common/base/paths.h"
#include "predictor/report/output/json.h"
#include "predictor/report/output/text.h"
#include "predictor/report/report.h"

#include <math.h>
#include <string.h>

enum {
    MOST_PART_BYTES = 1 << 20
};

typedef struct {
    const dperf_view *views;
    size_t count;
    size_t top;
} page;

/* Five numbers for each segment: nanoseconds of compute, waiting, transfer and time outside the region, and then the
 * site of an exact step, or minus the number of steps. Ends are rounded, not lengths, so that lanes stay in step. */
static json_t *lane_json(const dperf_lane *lane)
{
    json_t *const numbers = json_array();
    double clock = 0;
    json_int_t written = 0;
    DPERF_EACH (segment, lane->segments) {
        const dperf_times *const times = &segment->times;
        const double parts[] = {times->compute, times->waiting, times->transfer,
                                fmax(0, times->total - times->compute - times->waiting - times->transfer)};
        for (size_t i = 0; i < DPERF_COUNT(parts); i++) {
            clock += parts[i];
            const json_int_t end = llround(clock * 1e9);
            json_array_append_new(numbers, json_integer(end - written));
            written = end;
        }
        json_array_append_new(numbers, json_integer(segment->is_exact ? segment->site : -(json_int_t)segment->steps));
    }
    return json_pack("{s:i, s:o}", "rank", (int)lane->rank, "segments", numbers);
}

static json_t *view_json(const dperf_view *view, size_t top)
{
    dperf_document document = dperf_report_tables(DPERF_REPORT_HTML, view, top);
    json_t *const run = dperf_document_json(&document);
    dperf_document_free(&document);
    json_t *const lanes = json_array();
    DPERF_EACH (lane, view->profile.lanes) {
        json_array_append_new(lanes, lane_json(lane));
    }
    json_object_set_new(run, "lanes", lanes);
    return run;
}

static json_t *matrix_json(const dperf_profile *profile)
{
    json_t *const bytes = json_array();
    for (size_t i = 0; i < (size_t)profile->matrix_rows * profile->matrix_rows; i++) {
        const double sum = profile->matrix[i];
        json_array_append_new(bytes, sum < 1e9 ? json_integer((json_int_t)sum) : json_real(sum));
    }
    return json_pack("{s:i, s:i, s:o}", "rows", (int)profile->matrix_rows, "ranks_per_row", (int)profile->ranks_per_row,
                     "bytes", bytes);
}

static json_t *page_json(const page *content)
{
    json_t *const runs = json_array();
    for (size_t i = 0; i < content->count; i++) {
        json_array_append_new(runs, view_json(&content->views[i], content->top));
    }
    const dperf_profile *const first = &content->views[0].profile;
    json_t *const sites = json_array();
    for (uint32_t site = 0; site < first->options.sites->list.count; site++) {
        char *const name = dperf_site_name(first->options.sites, site);
        json_array_append_new(sites, dperf_report_string(name));
        free(name);
    }
    return json_pack("{s:s, s:o, s:o, s:o}", "version", DPERF_VERSION, "runs", runs, "sites", sites, "matrix",
                     matrix_json(first));
}

/* Inside a script element no text of the user may look like a tag. A "<" stands only in strings, which allow this. */
static int write_script_text(const char *text, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<') {
            fputs("\\u003c", stream);
        } else {
            fputc(text[i], stream);
        }
    }
    return 0;
}

static void write_data(FILE *stream, const page *content)
{
    json_t *const data = page_json(content);
    json_dump_callback(data, write_script_text, stream, JSON_COMPACT | JSON_REAL_PRECISION(7));
    json_decref(data);
}

/* For a browser that runs no scripts. */
static void write_summaries(FILE *stream, const page *content)
{
    for (size_t i = 0; i < content->count; i++) {
        dperf_document document = dperf_report_tables(DPERF_REPORT_SUMMARY, &content->views[i], 0);
        DPERF_EACH (cell, document.tables.items[0].cells) {
            char *const shown = dperf_cell_show(cell);
            fprintf(stream, "%-22s", cell->heading);
            dperf_write_markup_text(stream, shown);
            fputc('\n', stream);
            free(shown);
        }
        DPERF_EACH (warning, document.warnings) {
            dperf_write_markup_text(stream, *warning);
            fputc('\n', stream);
        }
        fputc('\n', stream);
        dperf_document_free(&document);
    }
}

static bool read_part(const char *name, dperf_bytes *text, dperf_error *error)
{
    char *const relative = dperf_format("share/dperf/page/%s", name);
    char *const path = dperf_installed_path(relative);
    const bool read = dperf_read_file(path, MOST_PART_BYTES, text, error) ||
                      dperf_fail(error, "%s; this installation of dperf is incomplete", error->message);
    dperf_bytes_add(text, "", 0);
    free(path);
    free(relative);
    return read;
}

/* Writes what {{name}} stands for in the template: the data, the summaries, or another file of the page. */
static bool write_insert(FILE *stream, const char *name, const page *content, dperf_error *error)
{
    if (strcmp(name, "data") == 0) {
        write_data(stream, content);
        return true;
    }
    if (strcmp(name, "summaries") == 0) {
        write_summaries(stream, content);
        return true;
    }
    dperf_bytes text = {0};
    const bool read = read_part(name, &text, error);
    fwrite(text.items, 1, text.count, stream);
    free(text.items);
    return read;
}

bool dperf_write_html(FILE *stream, const dperf_view *views, size_t count, size_t top, dperf_error *error)
{
    const page content = {views, count, top};
    dperf_bytes template = {0};
    bool written = read_part("page.html", &template, error);
    char *rest = template.items;
    for (char *open, *close; written && (open = strstr(rest, "{{")) && (close = strstr(open, "}}")); rest = close + 2) {
        *open = *close = '\0';
        fputs(rest, stream);
        written = write_insert(stream, open + 2, &content, error);
    }
    fputs(written ? rest : "", stream);
    free(template.items);
    return written;
}
