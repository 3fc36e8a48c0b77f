/* dperf sweep: predictions of one trace over lists of settings and platforms. */
#include "cli/output/result_form.h"
#include "cli/output/sweep_output.h"
#include "cli/scenario_options.h"
#include "cli/trace_options.h"
#include "common/base/files.h"
#include "predictor/studies/crew.h"

#include <string.h>

enum {
    MOST_JOBS = 4096
};

static const dperf_option options[] = {
    {"vary", 0, "KEY=V1,V2,...", "values for a key of --set, or for platform", DPERF_REPEATED},
    {"jobs", 'j', "N", "points to predict at once (default: one for each core)"},
    {"json", 0, NULL, "give the result as JSON"},
    {"csv", 0, NULL, "give it as CSV"},
    {"svg", 0, NULL, "give it as a plot"},
    {"output", 'o', "FILE", "write it to a file; a name in .json, .csv or .svg also picks that form"},
    {"force", 0, NULL, "replace that file if it exists"},
    {"scratch", 0, "FOLDER", "where finished points wait, seen by all nodes (default: the working folder)"},
    {0}};

static dperf_sweep_writer *const writers[DPERF_RESULT_FORMS] = {dperf_write_sweep_table, dperf_write_sweep_json,
                                                                dperf_write_sweep_csv, dperf_write_sweep_plot};

static bool read_axes(const dperf_arguments *arguments, dperf_sweep *sweep)
{
    size_t platforms = 0;
    DPERF_EACH (option, arguments->options) {
        platforms += strcmp(option->name, "platform") == 0;
    }
    const bool varies_platform = platforms > 1 || !dperf_option_value(arguments, "vary");
    DPERF_EACH (option, arguments->options) {
        dperf_error error;
        if ((strcmp(option->name, "vary") == 0 && !dperf_sweep_add_list(sweep, option->value, &error)) ||
            (strcmp(option->name, "platform") == 0 && varies_platform &&
             !dperf_sweep_add_value(sweep, DPERF_PLATFORM_AXIS, option->value, &error))) {
            dperf_usage_error(arguments, "--%s: %s", option->name, error.message);
            return false;
        }
    }
    if (sweep->axes.count == 0) {
        dperf_usage_error(arguments, "give --vary KEY=V1,V2,... or several --platform; `dperf sensitivity` finds "
                                     "what is worth varying");
    }
    return sweep->axes.count > 0;
}

/* Returns how many failed. */
static size_t note_failures(const dperf_sweep *sweep, const dperf_point *points)
{
    size_t failures = 0;
    for (size_t i = 0; i < dperf_sweep_size(sweep); i++) {
        if (points[i].failure) {
            char *const label = dperf_point_label(sweep, i, NULL);
            dperf_note("%s: %s", label, points[i].failure);
            free(label);
            failures++;
        }
    }
    return failures;
}

static bool write_result(const dperf_arguments *arguments, const dperf_sweep *sweep, const dperf_point *points,
                         dperf_error *error)
{
    const dperf_result_form chosen = dperf_chosen_form(arguments);
    const char *const path = dperf_option_value(arguments, "output");
    dperf_output output = {.stream = stdout};
    if (path && !dperf_output_open(&output, path, dperf_option_value(arguments, "force"), error)) {
        return false;
    }
    writers[chosen](output.stream, sweep, points);
    if (chosen >= DPERF_RESULT_CSV) {
        dperf_note_sweep_warnings(sweep, points);
    }
    if (!path) {
        return fflush(stdout) == 0 || dperf_fail(error, "cannot write the result");
    }
    const bool is_written = dperf_output_commit(&output, error);
    if (is_written) {
        dperf_note("wrote %s", path);
    }
    return is_written;
}

/* The journal stays for as long as it holds work that running the sweep again would not have to repeat. */
static int lead(const dperf_arguments *arguments, const dperf_batch *batch, dperf_crew *crew)
{
    const dperf_sweep *const sweep = batch->study;
    const size_t size = batch->size;
    const size_t resumed = dperf_journal_count(crew->journal, batch);
    if (resumed > 0) {
        dperf_note("resuming, with %zu of %zu points in %s", resumed, size, crew->journal);
    }
    dperf_point *const points = dperf_crew_run(crew, batch);
    dperf_error error;
    const bool written = write_result(arguments, sweep, points, &error);
    const size_t failures = note_failures(sweep, points);
    const bool keeps_journal = !written || (failures > 0 && failures < size);
    if (failures > 0) {
        dperf_note("%zu of %zu points failed%s%s", failures, size, keeps_journal ? "; the others are kept in " : "",
                   keeps_journal ? crew->journal : "");
    }
    dperf_crew_disband(crew, keeps_journal);
    for (size_t i = 0; i < size; i++) {
        dperf_point_free(&points[i]);
    }
    free(points);
    return !written ? dperf_report_failure(&error) : failures > 0 ? DPERF_EXIT_FAILURE : DPERF_EXIT_OK;
}

static int take_part(const dperf_arguments *arguments, const dperf_sweep *sweep, dperf_crew *crew)
{
    dperf_error error;
    dperf_batch batch;
    const char *const path = dperf_option_value(arguments, "output");
    if ((crew->member == 0 && path && !dperf_can_write(path, dperf_option_value(arguments, "force"), &error)) ||
        !dperf_sweep_batch(sweep, &batch, &error) ||
        !dperf_crew_gather(crew, &batch, dperf_option_value(arguments, "scratch"), &error)) {
        dperf_crew_disband(crew, true);
        return dperf_report_failure(&error);
    }
    if (crew->member == 0) {
        return lead(arguments, &batch, crew);
    }
    if (!dperf_crew_help(crew, &batch)) {
        dperf_note("process %u does not see %s, and cannot help; name a shared folder with --scratch", crew->member,
                   crew->journal);
    }
    dperf_crew_disband(crew, true);
    return DPERF_EXIT_OK;
}

static int sweep_trace(const dperf_arguments *arguments, dperf_sweep *sweep, dperf_crew *crew)
{
    dperf_error error;
    dperf_trace *const trace = dperf_open_given_trace(arguments, sweep->question.trace_path, &error);
    if (!trace) {
        return dperf_report_failure(&error);
    }
    sweep->question.trace = trace;
    const int status = take_part(arguments, sweep, crew);
    dperf_trace_close(trace);
    return status;
}

static int run(const dperf_arguments *arguments)
{
    if (arguments->operands.count != 1 || arguments->program) {
        return dperf_usage_error(arguments, "give one trace");
    }
    if (dperf_chosen_form(arguments) == DPERF_RESULT_FORMS) {
        return dperf_usage_error(arguments, "give only one of --json, --csv and --svg");
    }
    dperf_crew crew = dperf_crew_from_environment();
    dperf_scenario scenario;
    dperf_sweep sweep = {.question = {.trace_path = arguments->operands.items[0], .scenario = &scenario}};
    const bool is_valid = dperf_read_scenario(arguments, &scenario) && read_axes(arguments, &sweep) &&
                          dperf_option_count(arguments, "jobs", MOST_JOBS, &crew.jobs);
    const int status = is_valid ? sweep_trace(arguments, &sweep, &crew) : DPERF_EXIT_USAGE;
    dperf_sweep_free(&sweep);
    dperf_scenario_free(&scenario);
    return status;
}

const dperf_command dperf_cmd_sweep = {
    .name = "sweep",
    .summary = "predict a trace over lists of settings and platforms",
    .usage = "dperf sweep TRACE [--platform P]... --vary KEY=V1,V2,... [--vary ...] [OPTIONS]",
    .description =
        "Predicts every combination of the platforms and the lists. Each point is what `dperf predict` gives\n"
        "with the same --set. Started by mpirun or srun, the processes share the points. The same command\n"
        "resumes a sweep that was interrupted.\n\n"
        "  dperf sweep app.dperf --vary bandwidth=1Gbps,10Gbps,100Gbps --vary latency=1x,10x -o plot.svg",
    .options = {dperf_scenario_options, options, dperf_trace_options},
    .also_repeated = "platform",
    .run = run,
};
