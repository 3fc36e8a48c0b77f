/* dperf compare: machines side by side, for a program or a workload. */
#include "cli/comparison/result.h"
#include "cli/count_options.h"
#include "cli/scenario_options.h"
#include "common/base/files.h"
#include "predictor/platform/hosts.h"
#include "predictor/studies/crew.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    MOST_MACHINES = 16,
    MOST_JOBS = 4096
};

static const dperf_economics usual_economics = {.years = 5, .utilisation = 1, .power_price = 0.2, .pue = 1};

static const dperf_option options[] = {
    {"platform", 'p', "NAME|FILE", "a machine: a sheet, one of `dperf platforms`, or SimGrid XML", DPERF_REPEATED},
    {"nodes", 0, "N1,N2,...", "the numbers of nodes; 4..64 stands for 4, 8, 16 and so on", DPERF_REPEATED},
    {"threads", 0, "T1,T2,...", "threads of a rank, of which the fastest counts (default: 1)", DPERF_REPEATED},
    {"only-ranks", 0, "FORM", "the program needs a square, cube or power-of-two number of ranks"},
    {"workload", 0, "FILE", "several programs with weights, in YAML"},
    {"deadline", 0, "TIME", "find the nodes on which a run takes at most this, such as 90min, 8h or 12:00:00"},
    {"lifetime", 0, "YEARS", "over which a node's price is spread (default: 5)"},
    {"utilisation", 0, "SHARE", "of that time, in which it runs jobs (default: 1)"},
    {"power-price", 0, "PRICE", "of a kilowatt-hour, in the currency of the sheets (default: 0.2)"},
    {"pue", 0, "FACTOR", "the site's power for each watt of a node (default: 1)"},
    {"set", 0, "KEY=VALUE", "change all the machines, as in `dperf predict`", DPERF_ONCE_PER_KEY},
    {"no-jump", 0, NULL, "simulate every round of long loops, however steady"},
    {"json", 0, NULL, "give the result as JSON"},
    {"csv", 0, NULL, "give its points as CSV"},
    {"output", 'o', "PAGE.html", "also write a page for a committee; a name in .json or .csv gets that form"},
    {"force", 0, NULL, "replace that file if it exists"},
    {"keep", 0, "FOLDER", "keep recordings and predictions there, and use those that it has"},
    {"scratch", 0, "FOLDER", "where they wait otherwise, seen by all nodes (default: the working folder)"},
    {"jobs", 'j', "N", "layouts to predict at once (default: one for each core)"},
    {0}};

/* In seconds; NAN for anything but a number with a unit, or H:MM:SS. */
static double parse_deadline(const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    char *rest = NULL;
    const double number = strtod(text, &rest);
    if (strspn(text, "0123456789:") == strlen(text) && strlen(rest) == strlen(":00:00") && rest[3] == ':') {
        return 3600 * number + 60 * strtod(rest + 1, NULL) + strtod(rest + 4, NULL);
    }
    for (size_t i = 0; i < DPERF_COUNT(units); i++) {
        if (strcmp(rest + strspn(rest, " "), units[i].name) == 0) {
            return number * units[i].seconds;
        }
    }
    return NAN;
}

static bool read_figures(const dperf_arguments *arguments, dperf_comparison *comparison)
{
    const char *const deadline = dperf_option_value(arguments, "deadline");
    comparison->deadline = deadline ? parse_deadline(deadline) : 0;
    if (deadline && !(comparison->deadline > 0 && isfinite(comparison->deadline))) {
        dperf_usage_error(arguments, "--deadline takes a time such as 30s, 90min, 8h, 2d or 12:00:00, not '%s'",
                          deadline);
        return false;
    }
    dperf_economics *const economics = &comparison->economics;
    const bool valid = dperf_option_counts(arguments, "nodes", DPERF_MAX_HOSTS, &comparison->nodes) &&
                       dperf_option_counts(arguments, "threads", DPERF_MAX_THREADS, &comparison->threads) &&
                       dperf_option_number(arguments, "lifetime", 0.01, 100, &economics->years) &&
                       dperf_option_number(arguments, "utilisation", 0.01, 1, &economics->utilisation) &&
                       dperf_option_number(arguments, "power-price", 0, 1e6, &economics->power_price) &&
                       dperf_option_number(arguments, "pue", 1, 10, &economics->pue);
    if (comparison->threads.count == 0) {
        DPERF_PUSH(comparison->threads, 1);
    }
    return valid;
}

static int read_machines(const dperf_arguments *arguments, dperf_comparison *comparison)
{
    DPERF_EACH (option, arguments->options) {
        if (strcmp(option->name, "platform") != 0 || comparison->machines.count > MOST_MACHINES) {
            continue;
        }
        dperf_error error;
        DPERF_PUSH(comparison->machines, {0});
        dperf_contender *const machine = &comparison->machines.items[comparison->machines.count - 1];
        if (!dperf_read_contender(option->value, machine, &error)) {
            return dperf_report_failure(&error);
        }
        for (const dperf_contender *earlier = comparison->machines.items; earlier != machine; earlier++) {
            if (strcmp(earlier->offer.name, machine->offer.name) == 0) {
                return dperf_usage_error(arguments, "%s and %s are both called %s; give each machine a name of its own",
                                         earlier->platform, machine->platform, machine->offer.name);
            }
        }
    }
    if (comparison->machines.count < 2 || comparison->machines.count > MOST_MACHINES || comparison->nodes.count == 0) {
        return dperf_usage_error(
            arguments,
            "give 2 to %d machines and the numbers of nodes, as in: --platform a.yaml --platform b.yaml --nodes 1,4,16",
            MOST_MACHINES);
    }
    return DPERF_EXIT_OK;
}

/* Whatever can be known to fail must do so before the first recording. A machine's largest layout stands for all. */
static bool check_plan(const dperf_arguments *arguments, const dperf_comparison *comparison, dperf_error *error)
{
    const char *const output = dperf_option_value(arguments, "output");
    const char *const kept = dperf_option_value(arguments, "keep");
    bool valid = !output || dperf_can_write(output, dperf_option_value(arguments, "force"), error);
    DPERF_EACH (machine, comparison->machines) {
        const dperf_layout *largest = NULL;
        DPERF_EACH (layout, comparison->layouts) {
            largest = layout->machine == machine && (!largest || layout->nodes > largest->nodes) ? layout : largest;
        }
        if (valid && largest) {
            const dperf_scenario scenario = dperf_layout_scenario(comparison, largest);
            valid = dperf_check_scenario(&scenario, largest->ranks, error);
        }
    }
    return valid && (!kept || mkdir(kept, ACCESSPERMS) == 0 || errno == EEXIST ||
                     dperf_fail(error, "cannot make %s: %s", kept, strerror(errno)));
}

/* Programs run in folders of their own, so the paths are absolute. */
static bool place_recordings(const char *parent, const dperf_entrants *entrants, dperf_comparison *comparison,
                             dperf_error *error)
{
    char *const folder = realpath(parent, NULL);
    if (!folder) {
        return dperf_fail(error, "cannot use %s: %s", parent, strerror(errno));
    }
    for (size_t i = 0; i < comparison->programs.count; i++) {
        const dperf_entrant *const entrant = &entrants->of.items[i];
        comparison->programs.items[i].recordings = dperf_format("%s/recordings-%016" PRIx64, folder, entrant->key);
    }
    free(folder);
    return true;
}

static dperf_comparison_writer *file_writer(const char *path)
{
    const char *const dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".json") == 0  ? dperf_write_comparison_json
           : dot && strcasecmp(dot, ".csv") == 0 ? dperf_write_comparison_csv
                                                 : dperf_write_comparison_page;
}

static bool write_result(const dperf_arguments *arguments, const dperf_comparison_result *result, dperf_error *error)
{
    (dperf_option_value(arguments, "json")  ? dperf_write_comparison_json
     : dperf_option_value(arguments, "csv") ? dperf_write_comparison_csv
                                            : dperf_write_comparison_text)(stdout, result);
    const bool is_printed = fflush(stdout) == 0 && !ferror(stdout);
    const char *const path = dperf_option_value(arguments, "output");
    dperf_output output;
    if (path) {
        if (!dperf_output_open(&output, path, dperf_option_value(arguments, "force"), error)) {
            return false;
        }
        file_writer(path)(output.stream, result);
    }
    return (!path || dperf_output_commit(&output, error)) &&
           (is_printed || dperf_fail(error, "cannot write the result"));
}

/* A layout that failed counts only where no other took its place. */
static size_t note_failures(const dperf_comparison *comparison)
{
    size_t gaps = 0;
    const char *last = "";
    DPERF_EACH (layout, comparison->layouts) {
        if (layout->point.failure) {
            char *const label = dperf_layout_label(comparison, layout);
            dperf_note("%s: %s", label, strcmp(last, layout->point.failure) == 0 ? "the same" : layout->point.failure);
            free(label);
            last = layout->point.failure;
            gaps += layout == dperf_best_layout(comparison, layout->program, layout->machine, layout->nodes);
        }
    }
    return gaps;
}

static int predict_and_report(const dperf_arguments *arguments, const dperf_entrants *entrants,
                              dperf_comparison *comparison, const dperf_crew *crew, const dperf_batch *batch)
{
    dperf_point *const points = dperf_crew_run(crew, batch);
    bool has_any = false;
    for (size_t i = 0; i < batch->size; i++) {
        comparison->layouts.items[i].point = points[i];
        has_any |= !points[i].failure;
    }
    free(points);
    dperf_error error = {"nothing could be predicted"};
    const bool is_written =
        has_any && write_result(arguments, &(dperf_comparison_result){comparison, entrants}, &error);
    const size_t gaps = note_failures(comparison);
    return !is_written ? dperf_report_failure(&error) : gaps > 0 ? DPERF_EXIT_FAILURE : DPERF_EXIT_OK;
}

static bool has_recordings(const dperf_entrants *entrants)
{
    bool has = false;
    DPERF_EACH (entrant, entrants->of) {
        DPERF_EACH (made, entrant->campaign.runs.made) {
            has |= !(*made)->failure;
        }
    }
    return has;
}

/* After a failure, the journal stays if it holds work that the same command would not have to repeat. */
static int lead(const dperf_arguments *arguments, dperf_entrants *entrants, dperf_comparison *comparison,
                dperf_crew *crew, const dperf_batch *batch)
{
    const char *const kept = dperf_option_value(arguments, "keep");
    dperf_error error;
    if (!check_plan(arguments, comparison, &error) ||
        !dperf_crew_gather(crew, batch, kept ? kept : dperf_option_value(arguments, "scratch"), &error) ||
        !dperf_crew_close_gate(crew, &error) ||
        !place_recordings(kept ? kept : crew->journal, entrants, comparison, &error)) {
        dperf_crew_disband(crew, true);
        return dperf_report_failure(&error);
    }
    if (crew->members > 1) {
        dperf_crew_forget_launcher();
    }
    int status = dperf_record_entrants(arguments, entrants, comparison);
    if (status == DPERF_EXIT_OK) {
        dperf_crew_open_gate(crew);
        status = predict_and_report(arguments, entrants, comparison, crew, batch);
    } else {
        crew->members = 1; /* the others are still at the gate */
    }
    const bool is_unfinished = status != DPERF_EXIT_OK && has_recordings(entrants);
    if (is_unfinished) {
        dperf_note("the work so far is in %s, and the same command resumes it", kept ? kept : crew->journal);
    }
    dperf_crew_disband(crew, kept || is_unfinished);
    return status;
}

static int help(const dperf_arguments *arguments, const dperf_entrants *entrants, dperf_comparison *comparison,
                dperf_crew *crew, const dperf_batch *batch)
{
    const char *const kept = dperf_option_value(arguments, "keep");
    dperf_error error;
    dperf_crew_gather(crew, batch, kept ? kept : dperf_option_value(arguments, "scratch"), &error);
    dperf_crew_wait_at_gate(crew);
    if (!place_recordings(kept ? kept : crew->journal, entrants, comparison, &error) || !dperf_crew_help(crew, batch)) {
        dperf_note("process %u does not see %s, and cannot help; name a shared folder with --scratch", crew->member,
                   crew->journal);
    }
    dperf_crew_disband(crew, true);
    return DPERF_EXIT_OK;
}

static int conduct(const dperf_arguments *arguments, dperf_entrants *entrants, dperf_comparison *comparison)
{
    dperf_crew crew = dperf_crew_from_environment();
    dperf_error error;
    if (!dperf_option_count(arguments, "jobs", MOST_JOBS, &crew.jobs)) {
        return DPERF_EXIT_USAGE;
    }
    if (!dperf_lay_out(comparison, &error)) {
        return dperf_report_failure(&error);
    }
    /* Commands that share a kept folder share its journal, and so its gate. */
    uint64_t key = 0;
    DPERF_EACH (entrant, entrants->of) {
        key = dperf_option_value(arguments, "keep") ? 0 : dperf_hash_mix(key, entrant->key);
    }
    const dperf_batch batch = dperf_comparison_batch(comparison, key);
    return crew.member == 0 ? lead(arguments, entrants, comparison, &crew, &batch)
                            : help(arguments, entrants, comparison, &crew, &batch);
}

static int run(const dperf_arguments *arguments)
{
    const bool has_program = arguments->program && arguments->program[0];
    if (arguments->operands.count > 0 || has_program == (dperf_option_value(arguments, "workload") != NULL)) {
        return dperf_usage_error(arguments, "give either a program after --, or --workload FILE");
    }
    if (dperf_option_value(arguments, "json") && dperf_option_value(arguments, "csv")) {
        return dperf_usage_error(arguments, "give only one of --json and --csv");
    }
    dperf_scenario scenario;
    dperf_comparison comparison = {.scenario = &scenario, .economics = usual_economics};
    dperf_entrants entrants = {0};
    const bool is_valid =
        dperf_read_scenario_without_layout(arguments, &scenario) && read_figures(arguments, &comparison);
    int status = is_valid ? read_machines(arguments, &comparison) : DPERF_EXIT_USAGE;
    status = status == DPERF_EXIT_OK ? dperf_read_entrants(arguments, &entrants, &comparison) : status;
    status = status == DPERF_EXIT_OK ? conduct(arguments, &entrants, &comparison) : status;
    dperf_comparison_free(&comparison);
    dperf_entrants_free(&entrants);
    dperf_scenario_free(&scenario);
    return status;
}

const dperf_command dperf_cmd_compare = {
    .name = "compare",
    .summary = "compare machines by time, cost and energy, and say how sure the ranking is",
    .usage = "dperf compare --platform A --platform B ... --nodes LIST [OPTIONS] -- PROGRAM [ARGS]\n"
             "dperf compare --platform A --platform B ... --nodes LIST [OPTIONS] --workload FILE",
    .description =
        "Predicts the program on full nodes of each machine, from the same recordings, and gives time, node-hours,\n"
        "cost and energy with a verdict. The same command resumes a comparison that was interrupted. Started by\n"
        "mpirun or srun, the first process records and all share the predictions.\n\n"
        "  dperf compare --platform a.yaml --platform b.yaml --nodes 1,4,16,64 -o page.html \\\n"
        "      --to steps=100000 -- ./app --steps '{steps}'",
    .options = {options, dperf_goal_options, dperf_record_options + 1, dperf_plan_options},
    .run = run,
};
