#include "runtime/session/settings.h"

#include "common/base/paths.h"
#include "common/protocol/counter_groups.h"
#include "common/protocol/protocol.h"
#include "common/trace/store/writer.h"
#include "runtime/session/plan.h"

#include <wordexp.h>

static const double default_epsilon = 0.02;

const dperf_option dperf_record_options[] = {
    {"ranks", 'n', "RANKS", "how many ranks to run (default: 1, or what the launcher or batch job gives)"},
    {"mode", 0, "MODE", "threshold, exact or model (default: threshold if dperf-cc built the program)"},
    {"launcher", 0, "COMMAND", "start the ranks with this, which gets -n RANKS and the program appended"},
    {"mpi", 0, "NAME", "openmpi, mpich or none, where a script or an interpreter hides it"},
    {"param", 0, "NAME=VALUE", "note a parameter of this run in the trace; may be repeated"},
    {"counters", 0, "LIST", "count groups (" DPERF_COUNTER_GROUP_NAMES ") or PAPI events"},
    {"exact-times", 0, NULL, "keep every time and counter as measured, in a larger trace"},
    {"regions", 0, NULL, "read region names from MPI_Pcontrol(1, \"name\") and (-1, \"name\")"},
    {"stack-depth", 0, "FRAMES", "tell call sites apart by so many frames of the stack (default: 1)"},
    {0}};

int dperf_read_launcher(const dperf_arguments *arguments, dperf_launch *launch)
{
    const char *const text = dperf_option_value(arguments, "launcher");
    if (!text) {
        return DPERF_EXIT_OK;
    }
    wordexp_t split;
    if (wordexp(text, &split, WRDE_NOCMD) == 0) {
        for (size_t i = 0; i < split.we_wordc; i++) {
            dperf_strings_add(&launch->launcher, split.we_wordv[i]);
        }
        wordfree(&split);
    }
    if (launch->launcher.count == 0) {
        return dperf_usage_error(arguments,
                                 "--launcher takes one command with its options, such as 'srun -N 4', not "
                                 "'%s'",
                                 text);
    }
    return DPERF_EXIT_OK;
}

static int read_parameters(const dperf_arguments *arguments, dperf_run_info *run)
{
    DPERF_EACH (option, arguments->options) {
        if (strcmp(option->name, "param") != 0) {
            continue;
        }
        const char *const equals = strchr(option->value, '=');
        if (!equals || equals == option->value || !equals[1]) {
            return dperf_usage_error(arguments, "--param takes NAME=VALUE, not '%s'", option->value);
        }
        dperf_strings_add(&run->parameters, option->value);
    }
    return DPERF_EXIT_OK;
}

static bool read_stack_depth(const dperf_arguments *arguments, dperf_launch *launch)
{
    uint32_t depth = 1;
    const bool valid = dperf_option_count(arguments, "stack-depth", DPERF_MAX_STACK_DEPTH, &depth);
    if (depth > 1) {
        dperf_strings_addf(&launch->settings, DPERF_ENV_STACK_DEPTH "=%u", depth);
    }
    return valid;
}

/* PAPI's names have capitals or colons, so any other word is a mistyped group. */
static int read_counters(const dperf_arguments *arguments, dperf_launch *launch)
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
    dperf_strings_addf(&launch->settings, DPERF_ENV_COUNTERS "=%s", text);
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
    if (strncmp(name, "mpirun", strlen("mpirun")) == 0 || strncmp(name, "mpiexec", strlen("mpiexec")) == 0 ||
        strcmp(name, "srun") == 0) {
        return dperf_usage_error(arguments,
                                 "%s is a launcher: give it as --launcher '%s ...', and only the program "
                                 "after --",
                                 name, name);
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

static bool is_direct(const dperf_target *target)
{
    return strcmp(target->binary, target->program) == 0;
}

/* A command that shows no MPI is taken to load one if it could, and the user asks for ranks. */
static const dperf_mpi *guess_mpi(const dperf_target *target, const dperf_launch *launch)
{
    const bool wants_ranks = launch->ranks > (target->is_front_end ? 0 : 1) || launch->launcher.count > 0;
    if (!wants_ranks || !target->may_start_more) {
        return &dperf_no_mpi;
    }
    const dperf_mpi *mpi = launch->launcher.count > 0 ? dperf_mpi_of_launcher(launch->launcher.items[0]) : NULL;
    mpi = mpi ? mpi : dperf_mpi_of_launcher("mpiexec");
    mpi = mpi ? mpi : &dperf_open_mpi;
    dperf_note("cannot tell which MPI %s uses; trying %s, and --mpi names another", launch->program[0], mpi->title);
    return mpi;
}

static int check_smpi(const dperf_arguments *arguments, const dperf_target *target)
{
    if (target->mpi != &dperf_smpi || !is_direct(target)) {
        dperf_note("under SMPI, the first word after -- must be a program that smpicc built, with no script around it");
    } else if (dperf_option_value(arguments, "launcher")) {
        dperf_note("%s was built by smpicc, so dperf runs all its ranks itself; leave --launcher out", target->binary);
    } else if (dperf_option_value(arguments, "mode") && strcmp(dperf_option_value(arguments, "mode"), "model") == 0) {
        dperf_note("--mode model needs a process for each rank; build %s with mpicc, or use `dperf estimate`",
                   target->binary);
    } else if (dperf_option_value(arguments, "counters")) {
        dperf_note("--counters needs a process for each rank; build %s with mpicc, or leave it out", target->binary);
    } else {
        return DPERF_EXIT_OK;
    }
    return DPERF_EXIT_FAILURE;
}

static int choose_mpi(const dperf_arguments *arguments, const dperf_target *target, dperf_launch *launch)
{
    const char *const name = dperf_option_value(arguments, "mpi");
    launch->mpi = name ? dperf_mpi_named(name) : target->mpi ? target->mpi : guess_mpi(target, launch);
    if (target->mpi && launch->mpi != target->mpi && is_direct(target)) {
        dperf_note("%s links %s, which does not match --mpi %s; leave that option out", launch->program[0],
                   target->mpi->title, name);
        return DPERF_EXIT_FAILURE;
    }
    if (launch->mpi == &dperf_smpi && check_smpi(arguments, target)) {
        return DPERF_EXIT_FAILURE;
    }
    launch->mpi_library = launch->mpi == target->mpi ? target->mpi_library : NULL;
    if (launch->mpi == &dperf_no_mpi) {
        if (launch->ranks > 1 || launch->launcher.count > 0) {
            dperf_note("%s uses no MPI, so it runs once, here", launch->program[0]);
        }
        launch->ranks = 1;
    } else if (launch->ranks == 0 && launch->launcher.count == 0 &&
               (launch->mpi == &dperf_smpi || !dperf_in_batch_job())) {
        dperf_note("running one rank; -n RANKS asks for more");
        launch->ranks = 1;
    }
    return DPERF_EXIT_OK;
}

/* A script may run more than the binary that it names, so that is shortened only on request. */
static int choose_mode(const char *mode, const dperf_target *target, dperf_run_info *run)
{
    run->mode = DPERF_MODE_EXACT;
    if (mode && strcmp(mode, "exact") == 0) {
        return DPERF_EXIT_OK;
    }
    const bool is_instrumented = dperf_program_is_instrumented(target->binary);
    if (is_instrumented && (mode || is_direct(target))) {
        run->mode = mode && strcmp(mode, "model") == 0 ? DPERF_MODE_MODEL : DPERF_MODE_THRESHOLD;
    } else if (is_instrumented) {
        dperf_note("recording in exact mode, which runs every loop in full; --mode threshold shortens those of %s",
                   target->binary);
    } else if (mode) {
        dperf_note("%s is not instrumented, so %s mode has no loops to shorten; build it with dperf-cc, or use "
                   "--mode exact",
                   run->command.items[0], mode);
        return DPERF_EXIT_FAILURE;
    } else {
        dperf_note("%s was not built with dperf-cc: recording in exact mode, which runs it in full",
                   run->command.items[0]);
    }
    return DPERF_EXIT_OK;
}

static void add_rank_settings(const dperf_arguments *arguments, const dperf_run_info *run, dperf_launch *launch)
{
    if (launch->ranks > 0) {
        dperf_strings_addf(&launch->settings, DPERF_ENV_RANKS "=%u", launch->ranks);
    }
    if (dperf_option_value(arguments, "exact-times")) {
        dperf_strings_add(&launch->settings, DPERF_ENV_EXACT_TIMES "=1");
    }
    if (dperf_option_value(arguments, "regions") || dperf_option_value(arguments, "region")) {
        dperf_strings_add(&launch->settings, DPERF_ENV_REGIONS "=1");
    }
    /* Skipped work has no price until the sampler has finished. */
    if (run->mode == DPERF_MODE_EXACT) {
        dperf_strings_add(&launch->settings, DPERF_ENV_CHECKPOINTS "=1");
    }
}

int dperf_record_settings_read(const dperf_arguments *arguments, const dperf_record_request *request,
                               dperf_record_settings *settings)
{
    dperf_launch *const launch = &settings->launch;
    dperf_run_info *const run = &settings->run;
    run->epsilon = default_epsilon;
    const char *const mode = request->mode ? request->mode : dperf_option_value(arguments, "mode");
    if (!dperf_option_count(arguments, "ranks", DPERF_MAX_RANKS, &launch->ranks) || check_words(arguments, mode) ||
        dperf_read_launcher(arguments, launch) || read_parameters(arguments, run) || read_counters(arguments, launch) ||
        !read_stack_depth(arguments, launch) || !dperf_option_number(arguments, "epsilon", 1e-4, 1, &run->epsilon)) {
        return DPERF_EXIT_USAGE;
    }
    launch->program = arguments->program;
    for (char *const *word = arguments->program; *word; word++) {
        dperf_strings_add(&run->command, *word);
    }
    dperf_error error;
    if (!dperf_target_inspect(arguments->program, &settings->target, &error)) {
        return dperf_report_failure(&error);
    }
    if (choose_mpi(arguments, &settings->target, launch) || choose_mode(mode, &settings->target, run)) {
        return DPERF_EXIT_FAILURE;
    }
    run->epsilon = run->mode != DPERF_MODE_EXACT ? run->epsilon : 0;
    run->ranks = launch->ranks;
    run->uses_mpi = launch->mpi != &dperf_no_mpi;
    add_rank_settings(arguments, run, launch);
    return DPERF_EXIT_OK;
}

void dperf_record_settings_free(dperf_record_settings *settings)
{
    dperf_target_free(&settings->target);
    dperf_strings_free(&settings->launch.launcher);
    dperf_strings_free(&settings->launch.settings);
    dperf_run_info_free(&settings->run);
}
