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

char *dperf_record_scratch(const dperf_record_request *request, dperf_error *error)
{
    return dperf_make_scratch(request->launcher.count > 0 || dperf_in_batch_job() ? "." : NULL, error);
}

/* An output that cannot be written must be known before the run, not after it. Opening a pipe would use it up. */
static char *make_run_folder(const dperf_record_request *request, dperf_error *error)
{
    struct stat status;
    if (stat(request->output, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        return dperf_record_scratch(request, error);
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

static int record_in(const char *run_folder, const dperf_record_request *request, dperf_record_settings *settings,
                     dperf_error *error)
{
    const bool shortens = settings->run.mode != DPERF_MODE_EXACT;
    if (shortens && !dperf_plan_run(request, settings->target.binary, run_folder, &settings->run, error)) {
        return EXIT_FAILURE;
    }
    dperf_job_end end;
    const bool ran = launch(settings, request, run_folder, &end, error);
    if (shortens) {
        dperf_plan_clean_up(request, run_folder);
    }
    return ran ? dperf_record_conclude(run_folder, end, &settings->run, request, error) : EXIT_FAILURE;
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
        char *const run_folder = make_run_folder(request, error);
        status = run_folder ? record_in(run_folder, request, &settings, error) : EXIT_FAILURE;
        dperf_remove_scratch(run_folder);
        dperf_release_signals();
    }
    dperf_record_settings_free(&settings);
    return status;
}
