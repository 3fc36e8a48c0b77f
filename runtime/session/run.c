#include "runtime/session/run.h"

#include "common/base/paths.h"
#include "common/protocol/protocol.h"
#include "runtime/session/isolation.h"
#include "runtime/session/outcome.h"
#include "runtime/session/plan.h"
#include "runtime/session/scratch.h"

#include <libgen.h>
#include <sys/stat.h>
#include <time.h>

char *dperf_record_scratch(const dperf_record_request *request, dperf_error *error)
{
    return dperf_make_watched_scratch(dperf_launcher_is_local(&request->launcher) ? NULL : ".", error);
}

static bool is_isolated(const dperf_record_request *request, const dperf_run_info *run)
{
    return request->stand_ins.count > 0 || request->kept_outputs ||
           !(request->replaces_files || (request->is_users_run && run->mode == DPERF_MODE_EXACT));
}

/* An output that cannot be written must be known before the run, not after it. */
static char *make_run_folder(const dperf_record_request *request, const dperf_record_settings *settings,
                             dperf_error *error)
{
    struct stat status;
    if (stat(request->output, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        return dperf_record_scratch(request, error);
    }
    if (!dperf_can_write(request->output, request->replace, error)) {
        return NULL;
    }
    char *const output = dperf_copy_string(request->output);
    const bool stays_away = is_isolated(request, &settings->run) && dperf_launch_is_local(&settings->launch);
    char *const folder = dperf_make_watched_scratch(stays_away ? NULL : dirname(output), error);
    free(output);
    return folder;
}

static bool launch(dperf_record_settings *settings, const dperf_record_request *request,
                   const dperf_isolation *isolation, dperf_job_end *end, dperf_error *error)
{
    char *const progress = dperf_format("recording %s in %s mode", dperf_base_name(settings->target.binary),
                                        dperf_mode_name(settings->run.mode));
    dperf_job job = {.output_to_stderr = request->output_to_stderr,
                     .output_mark = settings->is_shortened ? "[shortened, no result] " : NULL,
                     .log = request->log,
                     .progress = progress,
                     .time_limit = request->time_limit,
                     .saves_nothing = !request->is_kept,
                     .is_isolated = isolation->root,
                     .overlay = isolation->overlay.holder ? &isolation->overlay : NULL,
                     .folder = isolation->folder};
    settings->run.start_date = (uint64_t)time(NULL);
    const bool ran = dperf_launch_command(&settings->launch, &job, error) && dperf_job_run(&job, end, error);
    settings->run.stop_date = (uint64_t)time(NULL);
    dperf_strings_free(&job.words);
    dperf_strings_free(&job.defaults);
    dperf_strings_free(&job.settings);
    free(progress);
    return ran;
}

static int record_in(const char *run_folder, const dperf_record_request *request, dperf_record_settings *settings,
                     dperf_error *error)
{
    dperf_run_info *const run = &settings->run;
    if (run->mode != DPERF_MODE_EXACT &&
        !dperf_plan_run(request, settings->target.binary, run_folder, run, &settings->is_shortened, error)) {
        return EXIT_FAILURE;
    }
    if (request->counts_iterations && !dperf_plan_counting(request, settings->target.binary, run_folder, error)) {
        return EXIT_FAILURE;
    }
    dperf_strings_addf(&settings->launch.settings, DPERF_ENV_RUN "=%s", run_folder);
    settings->launch.run_folder = run_folder;
    dperf_isolation isolation = {0};
    dperf_job_end end;
    const bool ran =
        (!is_isolated(request, run) || dperf_isolation_open(request, &settings->launch, &isolation, error)) &&
        launch(settings, request, &isolation, &end, error);
    dperf_error loss;
    const bool has_lost_outputs = ran && !dperf_isolation_conclude(&isolation, request, run_folder, run, &loss);
    dperf_isolation_close(&isolation);
    if (!ran) {
        return EXIT_FAILURE;
    }
    if (end.is_late) {
        dperf_fail(error, "the run was ended at its limit of %g s", request->time_limit);
        return DPERF_STATUS_LATE;
    }
    dperf_plan_tell_of_skipping(request, run_folder);
    const int status = dperf_record_conclude(run_folder, end, run, request, error);
    if (status == EXIT_SUCCESS && has_lost_outputs) {
        *error = loss;
        return EXIT_FAILURE;
    }
    return status;
}

bool dperf_record_check(const dperf_record_request *request, dperf_error *error)
{
    dperf_record_settings settings = {0};
    const bool is_valid = dperf_record_settings_decide(request, &settings, error);
    dperf_record_settings_free(&settings);
    return is_valid;
}

int dperf_record_run(const dperf_record_request *request, dperf_error *error)
{
    dperf_record_settings settings = {0};
    int status = EXIT_FAILURE;
    if (dperf_record_settings_decide(request, &settings, error)) {
        dperf_hold_signals();
        char *const run_folder = make_run_folder(request, &settings, error);
        status = run_folder ? record_in(run_folder, request, &settings, error) : EXIT_FAILURE;
        dperf_remove_scratch(run_folder);
        dperf_release_signals();
    }
    dperf_record_settings_free(&settings);
    return status;
}
