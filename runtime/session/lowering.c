#include "runtime/session/lowering.h"

#include "common/base/files.h"
#include "common/base/paths.h"
#include "common/base/process.h"
#include "common/probes/operations.h"
#include "common/probes/system_facts.h"
#include "common/protocol/plan.h"

#include <unistd.h>

bool dperf_lower_program(const char *output, const dperf_strings *words, dperf_error *error)
{
    char *const path = dperf_installed_path("lib/dperf/dperf-lower");
    dperf_strings command = {0};
    dperf_strings_add(&command, path);
    dperf_strings_add(&command, output);
    DPERF_EACH (word, *words) {
        dperf_strings_add(&command, *word);
    }
    dperf_bytes cause = {0};
    int status = -1;
    if (access(path, X_OK) == 0) {
        status = dperf_capture(command.items, &cause, error);
    } else {
        dperf_fail(error, "this dperf was built without Clang 19, which it needs to read a program's code");
    }
    if (status > 0 && cause.count > 0) {
        dperf_fail(error, "%s", cause.items);
    } else if (status > 0) {
        dperf_fail(error, "%s ended with status %d", path, status);
    }
    free(cause.items);
    dperf_strings_free(&command);
    free(path);
    return status == 0;
}

bool dperf_prepare_model(const dperf_program *program, const char *run_folder, dperf_error *error)
{
    dperf_strings words = {0};
    dperf_strings_add(&words, "binaries");
    DPERF_EACH (file, program->files) {
        if (file->summary_count) {
            dperf_strings_add(&words, file->path);
        }
    }
    dperf_costs costs;
    dperf_local_costs(&costs);
    char *const processor = dperf_cpu_model();
    dperf_bytes text = {0};
    dperf_bytes_printf(&text, "node cpu %s\n", processor ? processor : "");
    dperf_costs_write(&costs, "", &text);
    char *const code_path = dperf_format("%s/" DPERF_CODE_FILE, run_folder);
    char *const costs_path = dperf_format("%s/" DPERF_COSTS_FILE, run_folder);
    const bool done =
        dperf_lower_program(code_path, &words, error) && dperf_write_file(costs_path, text.items, text.count, error);
    free(costs_path);
    free(code_path);
    free(text.items);
    free(processor);
    dperf_strings_free(&words);
    return done;
}
