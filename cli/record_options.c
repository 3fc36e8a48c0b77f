#include "cli/record_options.h"

#include "common/base/paths.h"
#include "common/protocol/counter_groups.h"
#include "common/protocol/protocol.h"
#include "common/trace/store/writer.h"

#include <wordexp.h>

static const double default_epsilon = 0.02;

const dperf_option dperf_record_options[] = {
    {"ranks", 'n', "RANKS", "how many ranks to run (default: 1, or what the launcher or batch job gives)"},
    {"mode", 0, "MODE", "threshold, exact or model (default: threshold if dperf-cc built the program)"},
    {"launcher", 0, "COMMAND", "start the ranks with this, which gets -n RANKS and the program appended"},
    {"mpi", 0, "NAME", "openmpi, mpich or none, where a script or an interpreter hides it"},
    {"param", 0, "NAME=VALUE", "note a parameter of this run in the trace", DPERF_ONCE_PER_KEY},
    {"counters", 0, "LIST", "count groups (" DPERF_COUNTER_GROUP_NAMES ") or PAPI events"},
    {"exact-times", 0, NULL, "keep every time and counter as measured, in a larger trace"},
    {"regions", 0, NULL, "read region names from MPI_Pcontrol(1, \"name\") and (-1, \"name\")"},
    {"keep-outputs", 0, "FOLDER", "keep the files that each run writes, in a new subfolder of this"},
    {"stack-depth", 0, "FRAMES", "tell call sites apart by so many frames of the stack (default: 1)"},
    {0}};

const dperf_option dperf_plan_options[] = {
    {"epsilon", 0, "E", "time a loop until its cost is known within E (default: 0.02)"},
    {"replace-files", 0, NULL,
     "do not isolate the run: let it change your files, with wrong numbers if it is shortened"},
    {"hint", 0, "HINT", "such as 'iterations cg.c:80 150' or 'whole cg.c:41'", DPERF_REPEATED},
    {"hints", 0, "FILE", "a file with one hint on each line", DPERF_REPEATED},
    {0}};

int dperf_read_launcher(const dperf_arguments *arguments, dperf_strings *launcher)
{
    const char *const text = dperf_option_value(arguments, "launcher");
    if (!text) {
        return DPERF_EXIT_OK;
    }
    wordexp_t split;
    if (wordexp(text, &split, WRDE_NOCMD) == 0) {
        for (size_t i = 0; i < split.we_wordc; i++) {
            dperf_strings_add(launcher, split.we_wordv[i]);
        }
        wordfree(&split);
    }
    if (launcher->count == 0) {
        return dperf_usage_error(arguments,
                                 "--launcher takes one command with its options, such as 'srun -N 4', not "
                                 "'%s'",
                                 text);
    }
    return DPERF_EXIT_OK;
}

static int read_parameters(const dperf_arguments *arguments, dperf_strings *parameters)
{
    DPERF_EACH (option, arguments->options) {
        if (strcmp(option->name, "param") != 0) {
            continue;
        }
        const char *const equals = strchr(option->value, '=');
        if (!equals || equals == option->value || !equals[1]) {
            return dperf_usage_error(arguments, "--param takes NAME=VALUE, not '%s'", option->value);
        }
        dperf_strings_add(parameters, option->value);
    }
    return DPERF_EXIT_OK;
}

/* PAPI's names have capitals or colons, so any other word is a mistyped group. */
static int check_counters(const dperf_arguments *arguments)
{
    const char *const text = dperf_option_value(arguments, "counters");
    if (!text) {
        return DPERF_EXIT_OK;
    }
    char *const list = dperf_copy_string(text);
    bool known = true;
    for (char *rest = list; rest && known;) {
        const char *const name = strsep(&rest, ",");
        known = dperf_counter_group(name) || strpbrk(name, ":ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    }
    free(list);
    if (!known) {
        return dperf_usage_error(arguments, "--counters takes groups (%s) or PAPI events, between commas, not '%s'",
                                 DPERF_COUNTER_GROUP_NAMES, text);
    }
    return DPERF_EXIT_OK;
}

static int check_words(const dperf_arguments *arguments, const char *mode)
{
    if (!arguments->program || !arguments->program[0]) {
        return dperf_usage_error(arguments, "name the program to run after --, as in: -n 4 -- ./app");
    }
    const char *const name = dperf_base_name(arguments->program[0]);
    if (strcmp(name, "smpirun") == 0) {
        return dperf_usage_error(arguments,
                                 "dperf runs SMPI itself: give the ranks with -n, and only the program after --");
    }
    if (mode && strcmp(mode, "threshold") != 0 && strcmp(mode, "exact") != 0 && strcmp(mode, "model") != 0) {
        return dperf_usage_error(arguments, "--mode takes threshold, exact or model, not '%s'", mode);
    }
    const char *const mpi = dperf_option_value(arguments, "mpi");
    if (mpi && !dperf_mpi_named(mpi)) {
        return dperf_usage_error(arguments, "--mpi takes openmpi, mpich or none, not '%s'", mpi);
    }
    return DPERF_EXIT_OK;
}

int dperf_read_hints(const dperf_arguments *arguments, dperf_hints *hints)
{
    dperf_error error;
    DPERF_EACH (option, arguments->options) {
        if (strcmp(option->name, "hint") == 0 && !dperf_hints_parse(hints, option->value, "--hint", &error)) {
            return dperf_usage_error(arguments, "%s", error.message);
        }
        if (strcmp(option->name, "hints") == 0 && !dperf_hints_read(hints, option->value, &error)) {
            return dperf_report_failure(&error);
        }
    }
    return DPERF_EXIT_OK;
}

int dperf_read_record_request(const dperf_arguments *arguments, dperf_record_request *request)
{
    const char *const mpi = dperf_option_value(arguments, "mpi");
    *request = (dperf_record_request){.program = arguments->program,
                                      .mode = dperf_option_value(arguments, "mode"),
                                      .mpi = mpi ? dperf_mpi_named(mpi) : NULL,
                                      .counters = dperf_option_value(arguments, "counters"),
                                      .stack_depth = 1,
                                      .keeps_exact_times = dperf_option_value(arguments, "exact-times"),
                                      .reads_regions = dperf_option_value(arguments, "regions") ||
                                                       dperf_option_value(arguments, "region"),
                                      .epsilon = default_epsilon,
                                      .replaces_files = dperf_option_value(arguments, "replace-files"),
                                      .kept_outputs = dperf_option_value(arguments, "keep-outputs"),
                                      .replace = dperf_option_value(arguments, "force"),
                                      .output_to_stderr = true,
                                      .note = dperf_note};
    if (check_words(arguments, request->mode) || dperf_read_launcher(arguments, &request->launcher) ||
        read_parameters(arguments, &request->parameters) || check_counters(arguments) ||
        !dperf_option_count(arguments, "stack-depth", DPERF_MAX_STACK_DEPTH, &request->stack_depth) ||
        !dperf_option_number(arguments, "epsilon", 1e-4, 1, &request->epsilon)) {
        return DPERF_EXIT_USAGE;
    }
    /* `dperf scale` has a -n of its own. */
    const bool takes_ranks = strcmp(arguments->command->name, "scale") != 0;
    if (takes_ranks && !dperf_option_count(arguments, "ranks", DPERF_MAX_RANKS, &request->ranks)) {
        return DPERF_EXIT_USAGE;
    }
    return dperf_read_hints(arguments, &request->hints);
}

void dperf_record_request_free(dperf_record_request *request)
{
    dperf_strings_free(&request->launcher);
    dperf_strings_free(&request->parameters);
    dperf_hints_free(&request->hints);
}

int dperf_record_or_report(const dperf_record_request *request)
{
    dperf_error error;
    const int status = dperf_record_run(request, &error);
    if (status != DPERF_EXIT_OK) {
        dperf_report_failure(&error);
    }
    return status;
}
