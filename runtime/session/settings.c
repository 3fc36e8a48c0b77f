#include "runtime/session/settings.h"

#include "common/protocol/protocol.h"
#include "runtime/session/plan.h"

#include <string.h>

static bool is_direct(const dperf_target *target)
{
    return strcmp(target->binary, target->program) == 0;
}

/* A command that shows no MPI is taken to load one if it could, and the user asks for ranks. */
static const dperf_mpi *guess_mpi(const dperf_target *target, const dperf_record_request *request,
                                  const dperf_strings *launcher)
{
    const bool wants_ranks = request->ranks > (target->is_front_end ? 0 : 1) || launcher->count > 0;
    if (!wants_ranks || !target->may_start_more) {
        return &dperf_no_mpi;
    }
    const dperf_mpi *mpi = launcher->count > 0 ? dperf_mpi_of_launcher(launcher->items[0]) : NULL;
    mpi = mpi ? mpi : dperf_mpi_of_launcher("mpiexec");
    mpi = mpi ? mpi : &dperf_open_mpi;
    request->note("cannot tell which MPI %s uses; trying %s, and --mpi names another", request->program[0], mpi->title);
    return mpi;
}

static bool check_smpi(const dperf_record_request *request, const dperf_target *target, dperf_error *error)
{
    if (target->mpi != &dperf_smpi || !is_direct(target)) {
        return dperf_fail(
            error, "under SMPI, the first word after -- must be a program that smpicc built, with no script around it");
    }
    if (request->launcher.count > 0) {
        return dperf_fail(error, "%s was built by smpicc, so dperf runs all its ranks itself; leave --launcher out",
                          target->binary);
    }
    if (request->mode && strcmp(request->mode, "model") == 0) {
        return dperf_fail(error,
                          "--mode model needs a process for each rank; build %s with mpicc, or use `dperf estimate`",
                          target->binary);
    }
    return !request->counters ||
           dperf_fail(error, "--counters needs a process for each rank; build %s with mpicc, or leave it out",
                      target->binary);
}

static bool choose_mpi(const dperf_record_request *request, const dperf_target *target, dperf_launch *launch,
                       dperf_error *error)
{
    launch->mpi = request->mpi  ? request->mpi
                  : target->mpi ? target->mpi
                                : guess_mpi(target, request, &launch->launcher);
    if (target->mpi && launch->mpi != target->mpi && is_direct(target)) {
        return dperf_fail(error, "%s links %s, which does not match --mpi %s; leave that option out",
                          launch->program[0], target->mpi->title, launch->mpi->name);
    }
    if (launch->mpi == &dperf_smpi && !check_smpi(request, target, error)) {
        return false;
    }
    launch->mpi_library = launch->mpi == target->mpi ? target->mpi_library : NULL;
    if (launch->mpi == &dperf_no_mpi) {
        if (launch->ranks > 1 || launch->launcher.count > 0) {
            request->note("%s uses no MPI, so it runs once, here", launch->program[0]);
        }
        launch->ranks = 1;
        launch->is_job = false;
    } else if (launch->ranks == 0 && launch->launcher.count == 0 &&
               (launch->mpi == &dperf_smpi || !dperf_in_batch_job())) {
        request->note("running one rank; -n RANKS asks for more");
        launch->ranks = 1;
    }
    return true;
}

/* A script may run more than the binary that it names, so that is shortened only on request. */
static bool choose_mode(const dperf_record_request *request, const dperf_target *target, dperf_run_info *run,
                        dperf_error *error)
{
    const char *const mode = request->mode;
    run->mode = DPERF_MODE_EXACT;
    if (mode && strcmp(mode, "exact") == 0) {
        return true;
    }
    const bool is_instrumented = dperf_program_is_instrumented(target->binary);
    if (is_instrumented && (mode || is_direct(target))) {
        run->mode = mode && strcmp(mode, "model") == 0 ? DPERF_MODE_MODEL : DPERF_MODE_THRESHOLD;
    } else if (is_instrumented) {
        request->note("recording in exact mode, which runs every loop in full; --mode threshold shortens those of %s",
                      target->binary);
    } else if (mode) {
        return dperf_fail(error,
                          "%s is not instrumented, so %s mode has no loops to shorten; build it with dperf-cc, or use "
                          "--mode exact",
                          run->command.items[0], mode);
    } else {
        request->note("%s was not built with dperf-cc: recording in exact mode, which runs it in full",
                      run->command.items[0]);
    }
    return true;
}

/* A job script starts its ranks itself. One that only mentions a launcher may as well be meant to run on each rank. */
static bool choose_launcher(const dperf_record_request *request, const dperf_target *target, dperf_launch *launch,
                            dperf_error *error)
{
    const bool has_launcher = request->launcher.count > 0;
    if (has_launcher && dperf_is_launcher(request->program[0])) {
        return dperf_fail(error, "%s is a launcher itself; leave --launcher out", request->program[0]);
    }
    launch->is_job = !has_launcher && target->job.words.count > 0 && (target->job.is_certain || request->ranks == 0);
    const dperf_strings *const words = launch->is_job ? &target->job.words : &request->launcher;
    DPERF_EACH (word, *words) {
        dperf_strings_add(&launch->launcher, *word);
    }
    return true;
}

/* The plan of a shortened run is for one program, and what another does with its numbers is unknown. */
static bool count_ranks(const dperf_record_request *request, const dperf_launch *launch, dperf_run_info *run,
                        dperf_error *error)
{
    run->ranks = launch->ranks;
    uint32_t further = 0;
    if (launch->mpi == &dperf_no_mpi || !dperf_is_coupled(request->program, &further)) {
        return true;
    }
    if (launch->mpi == &dperf_smpi || (request->mode && run->mode != DPERF_MODE_EXACT)) {
        return dperf_fail(error, "programs that are coupled with ':' run only in exact mode, under a real MPI");
    }
    if (run->mode != DPERF_MODE_EXACT) {
        request->note("recording in exact mode, since coupled programs cannot be shortened");
        run->mode = DPERF_MODE_EXACT;
    }
    if (!launch->is_job) {
        run->ranks = launch->ranks > 0 && further > 0 ? launch->ranks + further : 0;
    }
    return true;
}

static void add_rank_settings(const dperf_record_request *request, const dperf_run_info *run, dperf_launch *launch)
{
    if (run->ranks > 0) {
        dperf_strings_addf(&launch->settings, DPERF_ENV_RANKS "=%u", run->ranks);
    }
    if (request->keeps_exact_times) {
        dperf_strings_add(&launch->settings, DPERF_ENV_EXACT_TIMES "=1");
    }
    if (request->reads_regions) {
        dperf_strings_add(&launch->settings, DPERF_ENV_REGIONS "=1");
    }
    if (request->counters) {
        dperf_strings_addf(&launch->settings, DPERF_ENV_COUNTERS "=%s", request->counters);
    }
    if (request->nodes) {
        dperf_strings_addf(&launch->settings, DPERF_ENV_NODES "=%s", request->nodes);
    }
    if (request->stack_depth > 1) {
        dperf_strings_addf(&launch->settings, DPERF_ENV_STACK_DEPTH "=%u", request->stack_depth);
    }
    /* Skipped work has no price until the sampler has finished. */
    if (run->mode == DPERF_MODE_EXACT) {
        dperf_strings_add(&launch->settings, DPERF_ENV_CHECKPOINTS "=1");
    }
}

bool dperf_record_settings_decide(const dperf_record_request *request, dperf_record_settings *settings,
                                  dperf_error *error)
{
    dperf_launch *const launch = &settings->launch;
    dperf_run_info *const run = &settings->run;
    launch->program = request->program;
    launch->ranks = request->ranks;
    DPERF_EACH (parameter, request->parameters) {
        dperf_strings_add(&run->parameters, *parameter);
    }
    for (char *const *word = request->program; *word; word++) {
        dperf_strings_add(&run->command, *word);
    }
    if (!dperf_target_inspect(request->program, &settings->target, error) ||
        !choose_launcher(request, &settings->target, launch, error) ||
        !choose_mpi(request, &settings->target, launch, error) ||
        !choose_mode(request, &settings->target, run, error) || !count_ranks(request, launch, run, error)) {
        return false;
    }
    run->epsilon = run->mode != DPERF_MODE_EXACT ? request->epsilon : 0;
    run->uses_mpi = launch->mpi != &dperf_no_mpi;
    add_rank_settings(request, run, launch);
    return true;
}

void dperf_record_settings_free(dperf_record_settings *settings)
{
    dperf_target_free(&settings->target);
    dperf_strings_free(&settings->launch.launcher);
    dperf_strings_free(&settings->launch.settings);
    dperf_run_info_free(&settings->run);
}
