#include "predictor/library/dperf.h"

#include "common/base/paths.h"
#include "common/trace/import/import.h"
#include "predictor/predict.h"

#include <dlfcn.h>
#include <locale.h>
#include <math.h>

struct dperf_file {
    dperf_trace *trace;
    char *path;
};

struct dperf_answer {
    dperf_prediction prediction;
};

static dperf_error last_error;

/* The running program is the user's, so the installation is found from the library. */
static __attribute__((constructor)) void find_installation(void)
{
    Dl_info library;
    if (dladdr(&last_error, &library)) {
        dperf_set_installed_part(library.dli_fname);
    }
}

/* Traces and platforms have decimal points, whatever the caller's locale. */
static locale_t enter(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave(locale_t callers)
{
    freelocale(uselocale(callers));
}

const char *dperf_version(void)
{
    return DPERF_VERSION;
}

const char *dperf_last_error(void)
{
    return last_error.message;
}

dperf_file *dperf_file_open(const char *path)
{
    const locale_t callers = enter();
    dperf_error error;
    dperf_trace *const trace = dperf_trace_open_as(path, &(dperf_read_options){0}, &error);
    leave(callers);
    if (!trace) {
        last_error = error;
        return NULL;
    }
    char *const absolute = realpath(path, NULL);
    dperf_file *const file = dperf_alloc(1, sizeof *file);
    *file = (dperf_file){trace, absolute ? absolute : dperf_copy_string(path)};
    return file;
}

void dperf_file_close(dperf_file *file)
{
    if (file) {
        dperf_trace_close(file->trace);
        free(file->path);
    }
    free(file);
}

size_t dperf_file_ranks(const dperf_file *file)
{
    return dperf_trace_run(file->trace)->ranks;
}

dperf_answer *dperf_file_predict(const dperf_file *file, const char *platform, unsigned nodes,
                                 const char *const *settings)
{
    const locale_t callers = enter();
    dperf_scenario scenario = dperf_scenario_new();
    scenario.platform = platform ? platform : scenario.platform;
    scenario.nodes = nodes;
    dperf_error error;
    bool done = true;
    for (; done && settings && *settings; settings++) {
        done = dperf_scenario_set(&scenario, *settings, &error);
    }
    dperf_answer *const answer = dperf_alloc(1, sizeof *answer);
    const dperf_question question = {.trace = file->trace, .trace_path = file->path, .scenario = &scenario};
    done = done && dperf_predict(&question, &answer->prediction, &error);
    dperf_scenario_free(&scenario);
    leave(callers);
    if (!done) {
        last_error = error;
        free(answer);
        return NULL;
    }
    return answer;
}

void dperf_answer_free(dperf_answer *answer)
{
    if (answer) {
        dperf_prediction_free(&answer->prediction);
    }
    free(answer);
}

double dperf_answer_seconds(const dperf_answer *answer, dperf_seconds_kind kind)
{
    const dperf_prediction *const found = &answer->prediction;
    const double seconds[] = {found->seconds,      found->interval.low,  found->interval.high,
                              found->mean.compute, found->mean.transfer, found->mean.waiting};
    return (size_t)kind < DPERF_COUNT(seconds) ? seconds[kind] : NAN;
}

size_t dperf_answer_nodes(const dperf_answer *answer)
{
    return answer->prediction.nodes;
}

const char *dperf_answer_warning(const dperf_answer *answer, size_t index)
{
    return index < answer->prediction.warnings.count ? answer->prediction.warnings.items[index] : NULL;
}
