/* dperf export: a trace, or its predicted run, in another tool's format. */
#include "cli/scenario_options.h"
#include "cli/trace_options.h"
#include "common/trace/import/import.h"
#include "predictor/predicted_run.h"

#include <string.h>

/* An option that was given and asks for a prediction, or NULL. */
static const char *scenario_option(const dperf_arguments *arguments)
{
    const dperf_option *option = dperf_scenario_options;
    while (option->name && !dperf_option_value(arguments, option->name)) {
        option++;
    }
    return option->name;
}

/* `scenario` is NULL for the recorded run. */
static bool export_trace(const dperf_arguments *arguments, const dperf_scenario *scenario,
                         const dperf_exporter *exporter, const dperf_export_options *options, dperf_strings *notes,
                         dperf_error *error)
{
    const char *const path = arguments->operands.items[0];
    if (!scenario && strcmp(exporter->name, "paraver") == 0 && dperf_is_paje_file(path)) {
        return dperf_paje_to_paraver(path, options, notes, error);
    }
    dperf_trace *const trace = dperf_open_given_trace(arguments, path, error);
    if (!trace) {
        return false;
    }
    const dperf_question question = {.trace = trace, .trace_path = path, .scenario = scenario, .shows_progress = true};
    const bool written = scenario ? dperf_export_prediction(question, exporter, *options, notes, error)
                                  : exporter->write(trace, options, notes, error);
    for (size_t i = 0; !scenario && i < dperf_trace_run(trace)->warnings.count; i++) {
        dperf_strings_addf(notes, "warning: %s", dperf_trace_run(trace)->warnings.items[i]);
    }
    dperf_trace_close(trace);
    return written;
}

static int export_and_report(const dperf_arguments *arguments, const dperf_exporter *exporter,
                             const dperf_export_options *options)
{
    dperf_scenario scenario;
    dperf_strings notes = {0};
    dperf_error error;
    int status = dperf_read_scenario(arguments, &scenario) ? DPERF_EXIT_OK : DPERF_EXIT_USAGE;
    if (status == DPERF_EXIT_OK &&
        !export_trace(arguments, scenario_option(arguments) ? &scenario : NULL, exporter, options, &notes, &error)) {
        status = dperf_report_failure(&error);
    }
    for (size_t i = 0; status == DPERF_EXIT_OK && i < notes.count; i++) {
        dperf_note("%s", notes.items[i]);
    }
    dperf_strings_free(&notes);
    dperf_scenario_free(&scenario);
    return status;
}

static int run_export(const dperf_arguments *arguments)
{
    const char *const format = dperf_option_value(arguments, "format");
    dperf_export_options options = {.path = dperf_option_value(arguments, "output"),
                                    .replace = dperf_option_value(arguments, "force") != NULL,
                                    .flops_per_ns = 1};
    if (arguments->operands.count != 1 || arguments->program) {
        return dperf_usage_error(arguments, "name one trace");
    }
    if (!format || !options.path) {
        return dperf_usage_error(arguments, format ? "name the output with -o" : "name a format with --format");
    }
    if (!dperf_option_number(arguments, "gflops", 1e-3, 1e6, &options.flops_per_ns)) {
        return DPERF_EXIT_USAGE;
    }
    dperf_error error;
    const dperf_exporter *const exporter = dperf_find_exporter(format, &error);
    if (!exporter) {
        return dperf_usage_error(arguments, "%s", error.message);
    }
    if (!exporter->draws_timeline && scenario_option(arguments)) {
        return dperf_usage_error(arguments,
                                 "--%s asks for the predicted run, which only paraver, otf2, paje and csv can show",
                                 scenario_option(arguments));
    }
    return export_and_report(arguments, exporter, &options);
}

static const dperf_option options[] = {
    {"format", 0, "FORMAT", "the format to write"},
    {"output", 'o', "PATH", "where to write it"},
    {"force", 0, NULL, "replace what an earlier export left there"},
    {"gflops", 0, "SPEED", "for ti: the Gflop/s that the recording core counts as (default: 1)"},
    {0},
};

const dperf_command dperf_cmd_export = {
    .name = "export",
    .summary = "write a trace, or its predicted run, in another tool's format",
    .usage = "dperf export TRACE --format FORMAT -o PATH [OPTIONS]",
    .description = "Writes a trace in another format, with skipped work filled in, and says what that format loses.\n\n"
                   "  paraver  NAME.prv, with NAME.pcf and NAME.row\n"
                   "  otf2     for Vampir: NAME.otf2 with its parts beside it, or a folder that gets traces.otf2\n"
                   "  paje     Paje, with a link for each message\n"
                   "  csv      states and messages, in the columns of pj_dump\n"
                   "  ti       SimGrid's time-independent text: a folder whose index.txt is for smpirun -replay\n"
                   "  text     readable text that loses nothing\n"
                   "  dperf    dperf's own format, which opens faster than another tool's\n\n"
                   "The first four show the recorded run, or with --platform or a change to it the predicted one.",
    .options = {options, dperf_scenario_options, dperf_trace_options},
    .run = run_export,
};
