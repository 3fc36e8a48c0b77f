/* dperf export: a trace in another tool's format. */
#include "cli/command.h"
#include "trace/export.h"

static int export_trace(const char *path, const dperf_exporter *exporter, const dperf_export_options *options)
{
    dperf_error error;
    dperf_strings notes = {0};
    dperf_trace *const trace = dperf_trace_open(path, &error);
    const bool written = trace && exporter->write(trace, options, &notes, &error);
    if (written) {
        DPERF_EACH (note, notes) {
            dperf_note("%s", *note);
        }
        DPERF_EACH (warning, dperf_trace_run(trace)->warnings) {
            dperf_note("warning: %s", *warning);
        }
    }
    dperf_strings_free(&notes);
    dperf_trace_close(trace);
    return written ? DPERF_EXIT_OK : dperf_report_failure(&error);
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
    return exporter ? export_trace(arguments->operands.items[0], exporter, &options)
                    : dperf_usage_error(arguments, "%s", error.message);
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
    .summary = "write a trace in another tool's format",
    .usage = "dperf export TRACE --format FORMAT -o PATH [OPTIONS]",
    .description = "Writes a trace in another format, with skipped work filled in, and says what that format loses.\n\n"
                   "  ti    SimGrid's time-independent text: a folder whose index.txt is for smpirun -replay",
    .options = {options},
    .run = run_export,
};
