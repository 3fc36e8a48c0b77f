/* dperf record: runs a program and writes its trace. */
#include "cli/campaign/campaign.h"
#include "predictor/report/report.h"

#include <sys/stat.h>

static const dperf_option options[] = {{"output", 'o', "FILE.dperf", "where to write the trace"},
                                       {"force", 0, NULL, "replace that file if it exists"},
                                       {0}};

/* A trace that went to a pipe or a device cannot be read back. */
static void print_summary(const char *path)
{
    struct stat status;
    dperf_error ignored;
    dperf_trace *const trace =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? dperf_trace_open(path, &ignored) : NULL;
    if (trace) {
        dperf_print_summary(stderr, trace);
        dperf_trace_close(trace);
    }
}

#ifdef DPERF_ONLY_RECORDS
static int record(const dperf_goal *goal, const char *output)
{
    dperf_runs runs = {.goal = goal};
    const bool is_plain = goal->target.count == 1 && !goal->most_recorded && !goal->given[0].count;
    const dperf_made_run *const made = is_plain ? dperf_whole_run(&runs, &goal->target, output) : NULL;
    const int status = made ? made->status : DPERF_EXIT_FAILURE;
    if (status != DPERF_EXIT_OK) {
        dperf_note("%s", made ? made->failure
                              : "this dperf was built without Jansson or libxml2, so it records only whole runs");
    }
    dperf_runs_free(&runs);
    return status;
}
#else
static int record(const dperf_goal *goal, const char *output)
{
    dperf_campaign campaign = {.runs.goal = goal};
    dperf_error error;
    const int status = dperf_campaign_reach(&campaign, goal->request.ranks, output, &(dperf_reach){0}, &error);
    if (status != DPERF_EXIT_OK) {
        dperf_report_failure(&error);
    }
    dperf_campaign_free(&campaign);
    return status;
}
#endif

static int run(const dperf_arguments *arguments)
{
    if (arguments->operands.count > 0) {
        return dperf_usage_error(arguments, "put -- before the program, as in: -- %s", arguments->operands.items[0]);
    }
    const char *const output = dperf_option_value(arguments, "output");
    if (!output || !*output) {
        return dperf_usage_error(arguments, "name the trace to write with -o FILE.dperf");
    }
    dperf_goal goal;
    int status = dperf_read_goal(arguments, &goal);
    goal.request.is_kept = true;
    goal.request.is_users_run = true;
    goal.request.output_to_stderr = false;
    status = status == DPERF_EXIT_OK ? record(&goal, output) : status;
    if (status == DPERF_EXIT_OK) {
        print_summary(output);
        dperf_note("wrote %s", output);
    }
    dperf_goal_free(&goal);
    return status;
}

const dperf_command dperf_cmd_record = {
    .name = "record",
    .summary = "run a program and write its trace",
    .usage = "dperf record [-n RANKS] [OPTIONS] -o FILE.dperf -- PROGRAM [ARGUMENTS]",
    .description =
        "Runs the program under the launcher of the MPI that it links, and records its MPI calls and the\n"
        "compute between them. A program built with dperf-cc has its loops shortened; any other runs in\n"
        "full. If the program fails, so does this command, with the same status, and the trace is marked\n"
        "incomplete. With --to, it makes short runs and writes the trace of the long one, as `dperf predict` does.",
    .options = {options, dperf_goal_options, dperf_record_options, dperf_plan_options},
    .run = run};
