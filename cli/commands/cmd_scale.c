/* dperf scale: a program's time, speed-up and efficiency over a list of rank counts. */
#include "cli/campaign/campaign.h"
#include "cli/count_options.h"
#include "cli/output/result_form.h"
#include "cli/output/scale_output.h"
#include "cli/scenario_options.h"
#include "common/base/files.h"
#include "common/trace/store/writer.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const double default_least_efficiency = 0.5;

static const dperf_option options[] = {
    {"ranks", 'n', "N1,N2,...", "the rank counts; 4..1024 stands for 4, 8, 16 and so on", DPERF_REPEATED},
    {"weak", 0, NULL, "the problem grows with the ranks (default: if a formula has the ranks in it)"},
    {"strong", 0, NULL, "it does not"},
    {"least-efficiency", 0, "SHARE", "more ranks pay while the efficiency is at least this (default: 0.5)"},
    {"keep", 0, "FOLDER", "keep the traces there, as ranks-N.dperf"},
    {"json", 0, NULL, "give the result as JSON"},
    {"csv", 0, NULL, "give it as CSV"},
    {"svg", 0, NULL, "give it as a plot"},
    {"output", 'o', "FILE", "write it to a file, and print the table; a name in .json, .csv or .svg picks that form"},
    {"force", 0, NULL, "replace that file, and kept traces"},
    {0}};

static dperf_scale_writer *const writers[DPERF_RESULT_FORMS] = {dperf_write_scale_table, dperf_write_scale_json,
                                                                dperf_write_scale_csv, dperf_write_scale_plot};

static int read_study(const dperf_arguments *arguments, const dperf_goal *goal, dperf_scale_study *study)
{
    dperf_rank_counts counts = {0};
    const bool is_list = dperf_option_counts(arguments, "ranks", DPERF_MAX_RANKS, &counts);
    DPERF_EACH (ranks, counts) {
        DPERF_PUSH(study->points, {.ranks = *ranks});
    }
    free(counts.items);
    if (!is_list) {
        return DPERF_EXIT_USAGE;
    }
    if (study->points.count < 2) {
        return dperf_usage_error(arguments, "give two or more rank counts, as in -n 1,4,16,64");
    }
    DPERF_EACH (point, study->points) {
        dperf_bindings bindings = goal->target;
        bindings.values[0] = point->ranks;
        dperf_filled_request filled;
        dperf_error error;
        const bool is_valid = dperf_fill_request(goal, &bindings, &filled, &error);
        dperf_filled_request_free(&filled);
        if (!is_valid) {
            return dperf_usage_error(arguments, "%s", error.message);
        }
    }
    const bool is_strong = dperf_option_value(arguments, "strong");
    if (is_strong && dperf_option_value(arguments, "weak")) {
        return dperf_usage_error(arguments, "give only one of --weak and --strong");
    }
    study->is_weak = dperf_option_value(arguments, "weak") || (goal->has_rank_formula && !is_strong);
    return dperf_option_number(arguments, "least-efficiency", 0, 1, &study->least_efficiency) ? DPERF_EXIT_OK
                                                                                              : DPERF_EXIT_USAGE;
}

static char *trace_path(const char *folder, uint32_t ranks)
{
    return dperf_format("%s/ranks-%u.dperf", folder, ranks);
}

/* Whatever can be known to fail must do so before the first recording. */
static bool check_plan(const dperf_arguments *arguments, const dperf_scenario *scenario, const dperf_scale_study *study,
                       dperf_error *error)
{
    const char *const output = dperf_option_value(arguments, "output");
    const char *const kept = dperf_option_value(arguments, "keep");
    const bool replaces = dperf_option_value(arguments, "force");
    if ((output && !dperf_can_write(output, replaces, error)) ||
        !dperf_check_scenario(scenario, study->points.items[study->points.count - 1].ranks, error)) {
        return false;
    }
    if (kept && mkdir(kept, ACCESSPERMS) != 0 && errno != EEXIST) {
        return dperf_fail(error, "cannot make %s: %s", kept, strerror(errno));
    }
    bool can_keep = true;
    for (size_t i = 0; kept && can_keep && i < study->points.count; i++) {
        char *const path = trace_path(kept, study->points.items[i].ranks);
        can_keep = dperf_can_write(path, replaces, error);
        free(path);
    }
    return can_keep;
}

static int report(const dperf_arguments *arguments, const dperf_scale_study *study)
{
    const dperf_result_form form = dperf_chosen_form(arguments);
    const char *const path = dperf_option_value(arguments, "output");
    writers[path ? DPERF_RESULT_TABLE : form](stdout, study);
    fflush(stdout);
    if (!path && form >= DPERF_RESULT_CSV) {
        dperf_note_scale_warnings(study);
    }
    int status = DPERF_EXIT_OK;
    DPERF_EACH (point, study->points) {
        if (point->failure) {
            dperf_note("%u rank%s: %s", point->ranks, point->ranks == 1 ? "" : "s", point->failure);
            status = DPERF_EXIT_FAILURE;
        }
    }
    if (!path || !study->base) {
        return status;
    }
    dperf_output output;
    dperf_error error;
    if (!dperf_output_open(&output, path, dperf_option_value(arguments, "force"), &error)) {
        return dperf_report_failure(&error);
    }
    writers[form](output.stream, study);
    return dperf_output_commit(&output, &error) ? status : dperf_report_failure(&error);
}

static void reach_point(dperf_campaign *campaign, const dperf_scenario *scenario, const char *folder,
                        dperf_scale_point *point)
{
    char *const path = trace_path(folder, point->ranks);
    dperf_reach how = DPERF_REACHED_BY_RUNNING;
    dperf_error error;
    const int status = dperf_campaign_reach(campaign, point->ranks, path, &how, &error);
    point->is_extrapolated = how != DPERF_REACHED_BY_RUNNING;
    if (status == DPERF_EXIT_OK) {
        dperf_scale_point_predict(point, path, scenario);
    } else {
        if (!point->is_extrapolated) {
            dperf_fail(&error, "the recording ended with status %d: %s", status, error.message);
        }
        dperf_scale_point_fail(point, error.message);
    }
    free(path);
}

static int conduct(const dperf_arguments *arguments, const dperf_goal *goal, const dperf_scenario *scenario,
                   dperf_scale_study *study)
{
    dperf_error error;
    if (!check_plan(arguments, scenario, study, &error)) {
        return dperf_report_failure(&error);
    }
    dperf_campaign campaign = {.runs = {goal, .nodes = dperf_nodes_of_scenario, .nodes_context = scenario}};
    DPERF_EACH (point, study->points) {
        DPERF_PUSH(campaign.counts, point->ranks);
    }
    const char *const kept = dperf_option_value(arguments, "keep");
    char *const folder = kept ? dperf_copy_string(kept) : dperf_runs_path(&campaign.runs, ".");
    for (size_t i = 0; i < study->points.count && !campaign.runs.fatal_status; i++) {
        reach_point(&campaign, scenario, folder, &study->points.items[i]);
    }
    DPERF_EACH (ranks, campaign.sources) {
        DPERF_PUSH(study->sources, *ranks);
    }
    const int status = campaign.runs.fatal_status;
    if (status != DPERF_EXIT_OK) {
        dperf_report_failure(&campaign.runs.fatal_error);
    }
    free(folder);
    free(campaign.counts.items);
    dperf_campaign_free(&campaign);
    if (status != DPERF_EXIT_OK) {
        return status;
    }
    dperf_scale_study_conclude(study);
    return report(arguments, study);
}

static int run(const dperf_arguments *arguments)
{
    if (!arguments->program || arguments->operands.count > 0) {
        return dperf_usage_error(arguments, "name the program to study after --, as in: -n 1,4,16,64 -- ./app");
    }
    if (dperf_chosen_form(arguments) == DPERF_RESULT_FORMS) {
        return dperf_usage_error(arguments, "give only one of --json, --csv and --svg");
    }
    dperf_scenario scenario;
    dperf_scale_study study = {.program = arguments->program[0], .least_efficiency = default_least_efficiency};
    dperf_goal goal = {0};
    int status = dperf_read_scenario(arguments, &scenario) ? dperf_read_goal(arguments, &goal) : DPERF_EXIT_USAGE;
    study.platform = scenario.platform;
    status = status == DPERF_EXIT_OK ? read_study(arguments, &goal, &study) : status;
    status = status == DPERF_EXIT_OK ? conduct(arguments, &goal, &scenario, &study) : status;
    dperf_goal_free(&goal);
    dperf_scale_study_free(&study);
    dperf_scenario_free(&scenario);
    return status;
}

const dperf_command dperf_cmd_scale = {
    .name = "scale",
    .summary = "study how a program's time scales with its ranks",
    .usage = "dperf scale -n N1,N2,... [--platform P] [OPTIONS] -- PROGRAM [ARGS]",
    .description =
        "Records the program on each count that this machine can run, extrapolates to the larger ones, and\n"
        "predicts them all. It gives time, speed-up and efficiency, and names the count beyond which more ranks\n"
        "stop paying. For weak scaling, put a formula of the ranks in braces. The program's output goes to stderr.\n\n"
        "  dperf scale -n 1..4096 --platform ethernet-10g -o strong.svg -- ./jacobi 8000 100\n"
        "  dperf scale -n 4,16,64,256 -- ./jacobi '{1000*sqrt(ranks)}' 100",
    .options = {options, dperf_scenario_options, dperf_goal_options, dperf_record_options + 1, dperf_plan_options},
    .run = run,
};
