/* dperf scale: a program's time, speed-up and efficiency over a list of rank counts. */
#include "cli/output/result_form.h"
#include "cli/output/scale_output.h"
#include "cli/record_options.h"
#include "cli/scale_arguments.h"
#include "cli/scale_runs.h"
#include "cli/scenario_options.h"
#include "common/base/files.h"
#include "common/trace/store/writer.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_COUNTS = 200
};

static const double default_least_efficiency = 0.5;

static const dperf_option options[] = {
    {"ranks", 'n', "N1,N2,...", "the rank counts; 4..1024 stands for 4, 8, 16 and so on", DPERF_REPEATED},
    {"weak", 0, NULL, "the problem grows with the ranks (default: if an argument has a formula)"},
    {"strong", 0, NULL, "it does not"},
    {"least-efficiency", 0, "SHARE", "more ranks pay while the efficiency is at least this (default: 0.5)"},
    {"record-up-to", 0, "RANKS", "extrapolate beyond this (default: 64, under SMPI 4096, with --launcher none)"},
    {"keep", 0, "FOLDER", "keep the traces there, as ranks-N.dperf"},
    {"json", 0, NULL, "give the result as JSON"},
    {"csv", 0, NULL, "give it as CSV"},
    {"svg", 0, NULL, "give it as a plot"},
    {"output", 'o', "FILE", "write it to a file, and print the table; a name in .json, .csv or .svg picks that form"},
    {"force", 0, NULL, "replace that file, and kept traces"},
    {0}};

static dperf_scale_writer *const writers[DPERF_RESULT_FORMS] = {dperf_write_scale_table, dperf_write_scale_json,
                                                                dperf_write_scale_csv, dperf_write_scale_plot};

/* Keeps the points in order, each once. */
static void add_count(dperf_scale_study *study, uint32_t ranks)
{
    size_t place = 0;
    while (place < study->points.count && study->points.items[place].ranks < ranks) {
        place++;
    }
    if (place == study->points.count || study->points.items[place].ranks != ranks) {
        DPERF_PUSH(study->points, {0});
        dperf_scale_point *const point = &study->points.items[place];
        memmove(point + 1, point, (study->points.count - 1 - place) * sizeof *point);
        *point = (dperf_scale_point){.ranks = ranks};
    }
}

/* 0 for anything but a count. */
static uint32_t read_count(const char **text)
{
    const size_t digits = strspn(*text, "0123456789");
    const unsigned long long count = digits ? strtoull(*text, NULL, 10) : 0;
    *text += digits;
    return count <= DPERF_MAX_RANKS ? (uint32_t)count : 0;
}

static bool read_list(const char *text, dperf_scale_study *study)
{
    do {
        const uint32_t first = read_count(&text);
        const bool is_range = strncmp(text, "..", 2) == 0;
        text += is_range ? 2 : 0;
        const uint32_t last = is_range ? read_count(&text) : first;
        if (first == 0 || last < first || (*text && *text != ',') || study->points.count >= MOST_COUNTS) {
            return false;
        }
        for (uint32_t ranks = first; ranks < last; ranks *= 2) {
            add_count(study, ranks);
        }
        add_count(study, last);
    } while (*text++);
    return true;
}

static int read_study(const dperf_arguments *arguments, dperf_scale_study *study)
{
    DPERF_EACH (option, arguments->options) {
        if (strcmp(option->name, "ranks") == 0 && !read_list(option->value, study)) {
            return dperf_usage_error(arguments,
                                     "--ranks takes up to %d counts from 1 to %d, such as 1,4,16 or 8..1024, not '%s'",
                                     MOST_COUNTS, DPERF_MAX_RANKS, option->value);
        }
    }
    if (study->points.count < 2) {
        return dperf_usage_error(arguments, "give two or more rank counts, as in -n 1,4,16,64");
    }
    bool has_formula = false;
    DPERF_EACH (point, study->points) {
        dperf_filled_command command;
        dperf_error error;
        const bool is_valid = dperf_fill_command(arguments->program, point->ranks, &command, &error);
        has_formula = command.parameters.count > 0;
        dperf_filled_command_free(&command);
        if (!is_valid) {
            return dperf_usage_error(arguments, "%s", error.message);
        }
    }
    const bool is_strong = dperf_option_value(arguments, "strong");
    if (is_strong && dperf_option_value(arguments, "weak")) {
        return dperf_usage_error(arguments, "give only one of --weak and --strong");
    }
    study->is_weak = dperf_option_value(arguments, "weak") || (has_formula && !is_strong);
    return dperf_option_number(arguments, "least-efficiency", 0, 1, &study->least_efficiency) ? DPERF_EXIT_OK
                                                                                              : DPERF_EXIT_USAGE;
}

/* Whatever can be known to fail must do so before the first recording. */
static bool check_plan(const dperf_scale_plan *plan, const dperf_scale_study *study, dperf_error *error)
{
    const char *const output = dperf_option_value(plan->arguments, "output");
    const char *const kept = dperf_option_value(plan->arguments, "keep");
    if ((output && !dperf_can_write(output, plan->replaces, error)) ||
        !dperf_check_scenario(plan->scenario, study->points.items[study->points.count - 1].ranks, error)) {
        return false;
    }
    if (kept && mkdir(kept, ACCESSPERMS) != 0 && errno != EEXIST) {
        return dperf_fail(error, "cannot make %s: %s", kept, strerror(errno));
    }
    bool can_keep = true;
    for (size_t i = 0; kept && can_keep && i < study->points.count; i++) {
        char *const path = dperf_scale_trace_path(kept, study->points.items[i].ranks);
        can_keep = dperf_can_write(path, plan->replaces, error);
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

static int conduct(const dperf_arguments *arguments, const dperf_record_request *request,
                   const dperf_scenario *scenario, dperf_scale_study *study)
{
    dperf_scale_plan plan = {arguments,
                             request,
                             scenario,
                             dperf_option_value(arguments, "keep"),
                             dperf_option_value(arguments, "force"),
                             dperf_most_recorded_ranks(arguments, arguments->program[0])};
    if (!dperf_option_count(arguments, "record-up-to", DPERF_MAX_RANKS, &plan.most_recorded)) {
        return DPERF_EXIT_USAGE;
    }
    dperf_error error;
    char *scratch = NULL;
    if (!check_plan(&plan, study, &error) ||
        (!plan.folder && !(plan.folder = scratch = dperf_record_scratch(request, &error)))) {
        return dperf_report_failure(&error);
    }
    const int status = dperf_run_scale_study(&plan, study);
    dperf_remove_scratch(scratch);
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
    int status = dperf_read_scenario(arguments, &scenario) ? read_study(arguments, &study) : DPERF_EXIT_USAGE;
    study.platform = scenario.platform;
    dperf_record_request request = {0};
    status = status == DPERF_EXIT_OK ? dperf_read_record_request(arguments, &request) : status;
    status = status == DPERF_EXIT_OK ? conduct(arguments, &request, &scenario, &study) : status;
    dperf_record_request_free(&request);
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
    .options = {options, dperf_scenario_options, dperf_record_options + 1, dperf_plan_options},
    .run = run,
};
