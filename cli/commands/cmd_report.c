/* dperf report: where the time of the recorded run goes, or of a predicted one. */
#include "cli/output/json.h"
#include "cli/scenario_options.h"
#include "cli/trace_options.h"
#include "common/base/files.h"
#include "predictor/report/forecast.h"
#include "predictor/report/output/html.h"
#include "predictor/report/output/ipm.h"
#include "predictor/report/output/json.h"
#include "predictor/report/output/text.h"
#include "predictor/report/profile/regions.h"
#include "predictor/report/report.h"

#include <string.h>
#include <time.h>

enum {
    DEFAULT_TOP = 20,
    SLOW_REPLAY_SECONDS = 10,
    MOST_DEPTH = 64,
    MOST_PLATFORMS = 8
};

static const char *const format_names[DPERF_REPORT_COUNT] = {[DPERF_REPORT_SUMMARY] = "summary",
                                                             [DPERF_REPORT_FULL] = "full",
                                                             [DPERF_REPORT_CALLSITES] = "callsites",
                                                             [DPERF_REPORT_HTML] = "html",
                                                             [DPERF_REPORT_IPM_XML] = "ipm-xml"};

static const dperf_option options[] = {
    {"format", 'f', "FORMAT", "summary, full, callsites, html or ipm-xml (default: summary, or html for -o FILE.html)"},
    {"output", 'o', "FILE", "write the report there, not to stdout"},
    {"force", 0, NULL, "replace that file if it exists"},
    {"region", 0, "NAME", "count only the time inside this region of MPI_Pcontrol"},
    {"depth", 0, "FRAMES", "tell call sites apart by so many frames (default: as many as were recorded)"},
    {"top", 0, "ROWS", "the length of each list of top sites (default: 20)"},
    {"json", 0, NULL, "give the tables of a text report as JSON"},
    {"csv", 0, "TABLE", "give one table of a text report as CSV"},
    {"no-sensitivity", 0, NULL, "leave out the page's six replays with a changed platform"},
    {0}};

typedef struct {
    const dperf_arguments *arguments;
    dperf_report_format format;
    uint32_t depth; /* 0 for the recorded one */
    uint32_t top;
    dperf_scenario scenario;
    DPERF_ARRAY(const char *) platforms; /* those named, or else the default */
} request;

typedef DPERF_ARRAY(dperf_view) view_list;

static bool read_format(request *asked)
{
    const char *name = dperf_option_value(asked->arguments, "format");
    const char *const output = dperf_option_value(asked->arguments, "output");
    const char *const ending = output ? strrchr(output, '.') : NULL;
    name = name ? name : ending && strcmp(ending, ".html") == 0 ? "html" : "summary";
    for (asked->format = 0; asked->format < DPERF_REPORT_COUNT; asked->format++) {
        if (strcmp(name, format_names[asked->format]) == 0) {
            return true;
        }
    }
    dperf_usage_error(asked->arguments, "--format takes summary, full, callsites, html or ipm-xml, not '%s'", name);
    return false;
}

static void read_platforms(request *asked)
{
    DPERF_EACH (option, asked->arguments->options) {
        if (strcmp(option->name, "platform") == 0) {
            DPERF_PUSH(asked->platforms, option->value);
        }
    }
    if (asked->platforms.count == 0) {
        DPERF_PUSH(asked->platforms, asked->scenario.platform);
    }
}

static int read_request(request *asked)
{
    const dperf_arguments *const arguments = asked->arguments;
    if (!dperf_read_scenario(arguments, &asked->scenario) || !read_format(asked) ||
        !dperf_option_count(arguments, "depth", MOST_DEPTH, &asked->depth) ||
        !dperf_option_count(arguments, "top", INT32_MAX, &asked->top)) {
        return DPERF_EXIT_USAGE;
    }
    read_platforms(asked);
    const bool json = dperf_option_value(arguments, "json");
    const bool csv = dperf_option_value(arguments, "csv");
    if (arguments->operands.count != 1 || arguments->program) {
        return dperf_usage_error(arguments, "name one trace");
    }
    if (json + csv + (asked->format >= DPERF_REPORT_HTML) > 1) {
        return dperf_usage_error(arguments, "give one of --json and --csv, and only for summary, full or callsites");
    }
    if (asked->platforms.count > (csv || asked->format == DPERF_REPORT_IPM_XML ? 1 : MOST_PLATFORMS)) {
        return dperf_usage_error(arguments, "give at most %d platforms, and only one for CSV or ipm-xml",
                                 MOST_PLATFORMS);
    }
    return DPERF_EXIT_OK;
}

static bool add_prediction(const request *asked, const dperf_trace *trace, const char *platform,
                           const dperf_profile_options *needs, view_list *views, dperf_error *error)
{
    dperf_scenario scenario = asked->scenario;
    scenario.platform = platform;
    const dperf_question question = {.trace = trace,
                                     .trace_path = asked->arguments->operands.items[0],
                                     .scenario = &scenario,
                                     .shows_progress = true};
    const time_t start = time(NULL);
    dperf_view view;
    if (!dperf_view_prediction(&question, needs, &view, error)) {
        return false;
    }
    const bool varies = asked->format == DPERF_REPORT_HTML && !dperf_option_value(asked->arguments, "no-sensitivity");
    if (varies && time(NULL) - start >= SLOW_REPLAY_SECONDS) {
        dperf_note("seven more replays follow on %s; with --no-sensitivity it would be one", platform);
    }
    if (asked->format == DPERF_REPORT_FULL || asked->format == DPERF_REPORT_HTML) {
        dperf_view_add_ideal(&view, &question);
    }
    if (varies) {
        dperf_view_add_sensitivities(&view, &question);
    }
    DPERF_PUSH(*views, view);
    return true;
}

/* Any option of a platform asks for a prediction, and so does the page where there can be one. */
static bool wants_prediction(const request *asked, const dperf_trace *trace)
{
    for (const dperf_option *option = dperf_scenario_options; option->name; option++) {
        if (dperf_option_value(asked->arguments, option->name)) {
            return true;
        }
    }
    if (!dperf_has_recorded_times(trace)) {
        dperf_note("the trace has no times for its MPI calls, so this reports a prediction on the default platform");
        return true;
    }
    return asked->format == DPERF_REPORT_HTML && dperf_trace_run(trace)->complete;
}

/* The page has the recorded run after the predictions. */
static bool make_views(const request *asked, const dperf_trace *trace, dperf_sites *sites, view_list *views,
                       dperf_error *error)
{
    const size_t predictions = wants_prediction(asked, trace) ? asked->platforms.count : 0;
    const bool has_recording =
        predictions == 0 || (asked->format == DPERF_REPORT_HTML && dperf_has_recorded_times(trace));
    const char *const region = dperf_option_value(asked->arguments, "region");
    const dperf_profile_options needs =
        dperf_report_needs(asked->format, trace, sites, region, predictions + has_recording);
    bool made = !region || dperf_check_region(trace, region, error);
    for (size_t i = 0; made && i < predictions; i++) {
        made = add_prediction(asked, trace, asked->platforms.items[i], &needs, views, error);
    }
    if (made && has_recording) {
        DPERF_PUSH(*views, dperf_view_recording(trace, &needs));
    }
    return made;
}

/* For a format that has no place for warnings. */
static void print_warnings(const dperf_view *view)
{
    dperf_document document = dperf_report_tables(DPERF_REPORT_SUMMARY, view, 0);
    DPERF_EACH (warning, document.warnings) {
        dperf_note("warning: %s", *warning);
    }
    dperf_document_free(&document);
}

static void write_json(FILE *stream, const request *asked, const view_list *views)
{
    json_t *const runs = json_array();
    DPERF_EACH (view, *views) {
        dperf_document document = dperf_report_tables(asked->format, view, asked->top);
        json_array_append_new(runs, dperf_document_json(&document));
        dperf_document_free(&document);
    }
    json_t *const result = dperf_json_result();
    json_object_set_new(result, "runs", runs);
    json_dumpf(result, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    fputc('\n', stream);
    json_decref(result);
}

static bool write_tables(FILE *stream, const request *asked, const view_list *views, dperf_error *error)
{
    const char *const table = dperf_option_value(asked->arguments, "csv");
    bool written = true;
    DPERF_EACH (view, *views) {
        dperf_document document = dperf_report_tables(asked->format, view, asked->top);
        if (table) {
            written = dperf_write_csv(stream, &document, table, error);
            print_warnings(view);
        } else {
            fputs(view == views->items ? "" : "\n", stream);
            dperf_write_text(stream, &document);
        }
        dperf_document_free(&document);
    }
    return written;
}

static bool write_views(FILE *stream, const request *asked, const view_list *views, dperf_error *error)
{
    if (asked->format == DPERF_REPORT_HTML) {
        return dperf_write_html(stream, views->items, views->count, asked->top, error);
    }
    if (asked->format == DPERF_REPORT_IPM_XML) {
        dperf_write_ipm(stream, &views->items[0]);
        print_warnings(&views->items[0]);
        return true;
    }
    if (dperf_option_value(asked->arguments, "json")) {
        write_json(stream, asked, views);
        return true;
    }
    return write_tables(stream, asked, views, error);
}

static bool write_report(FILE *stream, const request *asked, const dperf_trace *trace, dperf_error *error)
{
    const bool has_sites = asked->format != DPERF_REPORT_SUMMARY && asked->format != DPERF_REPORT_IPM_XML;
    dperf_sites sites = dperf_sites_new(!has_sites ? 0 : asked->depth ? asked->depth : dperf_recorded_depth(trace));
    if (has_sites && asked->depth > dperf_recorded_depth(trace)) {
        dperf_note("the trace has stacks of depth %u, to which only inlined calls add; `dperf record --stack-depth` "
                   "keeps more",
                   dperf_recorded_depth(trace));
    }
    view_list views = {0};
    const bool written = make_views(asked, trace, &sites, &views, error) && write_views(stream, asked, &views, error);
    DPERF_EACH (view, views) {
        dperf_view_free(view);
    }
    free(views.items);
    dperf_sites_free(&sites);
    return written;
}

static bool write_file(const char *path, const request *asked, const dperf_trace *trace, dperf_error *error)
{
    dperf_output output;
    if (!dperf_output_open(&output, path, dperf_option_value(asked->arguments, "force"), error)) {
        return false;
    }
    if (!write_report(output.stream, asked, trace, error)) {
        dperf_output_discard(&output);
        return false;
    }
    return dperf_output_commit(&output, error);
}

static int report(const request *asked)
{
    dperf_error error;
    dperf_trace *const trace = dperf_open_given_trace(asked->arguments, asked->arguments->operands.items[0], &error);
    if (!trace) {
        return dperf_report_failure(&error);
    }
    const char *const path = dperf_option_value(asked->arguments, "output");
    const bool written = path ? write_file(path, asked, trace, &error) : write_report(stdout, asked, trace, &error);
    dperf_trace_close(trace);
    return written ? DPERF_EXIT_OK : dperf_report_failure(&error);
}

static int run(const dperf_arguments *arguments)
{
    request asked = {.arguments = arguments, .top = DEFAULT_TOP};
    int status = read_request(&asked);
    status = status == DPERF_EXIT_OK ? report(&asked) : status;
    dperf_scenario_free(&asked.scenario);
    free((void *)asked.platforms.items);
    return status;
}

const dperf_command dperf_cmd_report = {
    .name = "report",
    .summary = "show where the time goes, in the recorded run or a predicted one",
    .usage = "dperf report TRACE [--platform P]... [--format FORMAT] [-o FILE] [OPTIONS]",
    .description = "Profiles the recorded run, or with --platform the run that is predicted there.\n\n"
                   "  summary    the time, its share of communication, memory and regions\n"
                   "  full       adds figures over the ranks, MPI calls, efficiencies, waits and the critical path\n"
                   "  callsites  time and bytes by source line and rank, and the compute between calls\n"
                   "  html       one offline page with all of that, a timeline, and platforms side by side\n"
                   "  ipm-xml    IPM's log, for ipm_parse",
    .options = {options, dperf_scenario_options, dperf_trace_options},
    .also_repeated = "platform",
    .run = run};
