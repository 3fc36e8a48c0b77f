#include "runtime/session/run.h"

#include "common/base/files.h"
#include "common/base/paths.h"
#include "common/protocol/protocol.h"
#include "runtime/session/outcome.h"
#include "runtime/session/plan.h"
#include "runtime/session/settings.h"

#include <libgen.h>
#include <sys/stat.h>
#include <time.h>

char *dperf_record_scratch(const dperf_arguments *arguments, dperf_error *error)
{
    return dperf_make_scratch(dperf_option_value(arguments, "launcher") || dperf_in_batch_job() ? "." : NULL, error);
}

/* An output that cannot be written must be known before the run, not after it. Opening a pipe would use it up. */
static char *make_run_folder(const dperf_arguments *arguments, const dperf_record_request *request, dperf_error *error)
{
    struct stat status;
    if (stat(request->output, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        return dperf_record_scratch(arguments, error);
    }
    dperf_output trial;
    if (!dperf_output_open(&trial, request->output, request->replace, error)) {
        return NULL;
    }
    dperf_output_discard(&trial);
    char *const output = dperf_copy_string(request->output);
    char *const folder = dperf_make_scratch(dirname(output), error);
    free(output);
    return folder;
}

static bool launch(dperf_record_settings *settings, const dperf_record_request *request, const char *run_folder,
                   dperf_job_end *end, dperf_error *error)
{
    dperf_strings_addf(&settings->launch.settings, DPERF_ENV_RUN "=%s", run_folder);
    settings->launch.run_folder = run_folder;
    char *const progress = dperf_format("recording %s in %s mode", dperf_base_name(settings->target.binary),
                                        dperf_mode_name(settings->run.mode));
    dperf_job job = {.output_to_stderr = request->output_to_stderr, .progress = progress};
    settings->run.start_date = (uint64_t)time(NULL);
    const bool ran = dperf_launch_command(&settings->launch, &job, error) && dperf_job_run(&job, end, error);
    settings->run.stop_date = (uint64_t)time(NULL);
    dperf_strings_free(&job.words);
    dperf_strings_free(&job.defaults);
    dperf_strings_free(&job.settings);
    free(progress);
    return ran;
}

static int record_in(const char *run_folder, const dperf_arguments *arguments, const dperf_record_request *request,
                     dperf_record_settings *settings)
{
    const bool shortens = settings->run.mode != DPERF_MODE_EXACT;
    const int plan_status =
        shortens ? dperf_plan_run(arguments, settings->target.binary, run_folder, &settings->run) : 0;
    if (plan_status != DPERF_EXIT_OK) {
        return plan_status;
    }
    dperf_job_end end;
    dperf_error error;
    const bool ran = launch(settings, request, run_folder, &end, &error);
    if (shortens) {
        dperf_plan_clean_up(run_folder);
    }
    return ran ? dperf_record_conclude(run_folder, end, &settings->run, request) : dperf_report_failure(&error);
}

int dperf_record_check(const dperf_arguments *arguments, const dperf_record_request *request)
{
    dperf_record_settings settings = {0};
    const int status = dperf_record_settings_read(arguments, request, &settings);
    dperf_record_settings_free(&settings);
    return status;
}

int dperf_record_run(const dperf_arguments *arguments, const dperf_record_request *request)
{
    dperf_record_settings settings = {0};
    int status = dperf_record_settings_read(arguments, request, &settings);
    if (status == DPERF_EXIT_OK) {
        dperf_hold_signals();
        dperf_error error;
        char *const run_folder = make_run_folder(arguments, request, &error);
        status = run_folder ? record_in(run_folder, arguments, request, &settings) : dperf_report_failure(&error);
        dperf_remove_scratch(run_folder);
        dperf_release_signals();
    }
    dperf_record_settings_free(&settings);
    return status;
}
