/* dperf check: a threshold run against a full run. */
#include "cli/output/json.h"
#include "cli/record_options.h"
#include "cli/scenario_options.h"
#include "common/base/files.h"
#include "common/protocol/plan.h"
#include "common/trace/store/digest.h"
#include "predictor/predict.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

static const dperf_option options[] = {{"json", 0, NULL, "print JSON"}, {0}};

typedef struct {
    dperf_trace *trace;
    double seconds; /* predicted */
    double recording_seconds;
    double estimated_fraction;
    dperf_strings warnings;
} outcome;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int predict(const dperf_scenario *scenario, const char *path, outcome *result)
{
    dperf_error error;
    result->trace = dperf_trace_open(path, &error);
    const dperf_question question = {
        .trace = result->trace, .trace_path = path, .scenario = scenario, .shows_progress = true};
    dperf_prediction prediction;
    if (!result->trace || !dperf_predict(&question, &prediction, &error)) {
        return dperf_report_failure(&error);
    }
    result->seconds = prediction.seconds;
    result->estimated_fraction = prediction.estimated_fraction;
    result->warnings = prediction.warnings;
    prediction.warnings = (dperf_strings){0};
    dperf_prediction_free(&prediction);
    return DPERF_EXIT_OK;
}

static int run_in_mode(dperf_record_request request, const dperf_scenario *scenario, const char *scratch,
                       const char *mode, bool counts_iterations, outcome *result)
{
    char *const path = dperf_format("%s/%s.dperf", scratch, mode);
    const double start = now();
    request.output = path;
    request.mode = mode;
    request.counts_iterations = counts_iterations;
    int status = dperf_record_or_report(&request);
    result->recording_seconds = now() - start;
    status = status == DPERF_EXIT_OK ? predict(scenario, path, result) : status;
    free(path);
    return status;
}

static char *describe(const dperf_difference *difference)
{
    const char *const doubt =
        difference->follows_wildcard ? "; a wildcard or poll came before, so two full runs may differ too" : "";
    if (difference->argument) {
        return dperf_format("call %" PRIu64 " of rank %" PRIu32 ", %s, differs in %s: %" PRId64
                            " in the full run and %" PRId64 " in the threshold run%s",
                            difference->position, difference->rank, difference->calls[0], difference->argument,
                            difference->values[0], difference->values[1], doubt);
    }
    return dperf_format("call %" PRIu64 " of rank %" PRIu32 " is %s in the full run and %s in the threshold run%s",
                        difference->position, difference->rank, difference->calls[0], difference->calls[1], doubt);
}

static dperf_strings measured_hints(const outcome *full)
{
    dperf_strings hints = {0};
    DPERF_EACH (warning, full->warnings) {
        if (strncmp(*warning, DPERF_MEASURED_HINT, strlen(DPERF_MEASURED_HINT)) == 0) {
            dperf_strings_add(&hints, *warning + strlen(DPERF_MEASURED_HINT));
        }
    }
    return hints;
}

static int report(const dperf_arguments *arguments, const outcome *full, const outcome *threshold)
{
    dperf_difference difference;
    const bool same = dperf_same_calls(full->trace, threshold->trace, &difference);
    char *const where = same ? NULL : describe(&difference);
    const double error = full->seconds > 0 ? threshold->seconds / full->seconds - 1 : 0;
    const double speedup = full->recording_seconds / threshold->recording_seconds;
    dperf_strings measured = measured_hints(full);
    if (dperf_option_value(arguments, "json")) {
        json_t *const result = dperf_json_result();
        json_object_update_new(result, json_pack("{s:b, s:s?, s:f, s:f, s:f, s:f, s:f, s:o, s:o}", "same_messages",
                                                 same, "difference", where, "error", error, "speedup", speedup,
                                                 "full_seconds", full->seconds, "threshold_seconds", threshold->seconds,
                                                 "estimated_fraction", threshold->estimated_fraction, "warnings",
                                                 dperf_json_texts(&threshold->warnings), "measured_hints",
                                                 dperf_json_texts(&measured)));
        dperf_json_print(result);
    } else {
        printf("MPI calls: %s%s\n", same ? "the same in both runs" : "DIFFERENT: ", same ? "" : where);
        printf("Error:     %+.1f%% (%.4g s predicted from the threshold run, %.4g s from the full run)\n", 100 * error,
               threshold->seconds, full->seconds);
        printf("Speed-up:  %.1f (%.3g s against %.3g s, with %.1f%% of the compute estimated)\n", speedup,
               threshold->recording_seconds, full->recording_seconds, 100 * threshold->estimated_fraction);
        for (size_t i = 0; !same && i < measured.count; i++) {
            printf("The full run bears out: --hint '");
            dperf_print_text(stdout, measured.items[i]);
            puts("'");
        }
        DPERF_EACH (warning, threshold->warnings) {
            printf("Warning: ");
            dperf_print_text(stdout, *warning);
            putchar('\n');
        }
    }
    if (!same) {
        dperf_note("the threshold run does not stand for the full run; check any hints, or record with --mode exact");
    }
    dperf_strings_free(&measured);
    free(where);
    return same ? DPERF_EXIT_OK : DPERF_EXIT_FAILURE;
}

static bool has_counts(const dperf_record_request *request)
{
    DPERF_EACH (hint, request->hints) {
        if (hint->kind == DPERF_HINT_ITERATIONS) {
            return true;
        }
    }
    return false;
}

static int check(const dperf_arguments *arguments, const dperf_record_request *request, const dperf_scenario *scenario)
{
    dperf_error error;
    char *const scratch = dperf_record_scratch(request, &error);
    if (!scratch) {
        return dperf_report_failure(&error);
    }
    /* The short run goes first, since it finds most mistakes. */
    outcome runs[2] = {0};
    int status = run_in_mode(*request, scenario, scratch, "threshold", false, &runs[1]);
    status = status == DPERF_EXIT_OK ? run_in_mode(*request, scenario, scratch, "exact", has_counts(request), &runs[0])
                                     : status;
    status = status == DPERF_EXIT_OK ? report(arguments, &runs[0], &runs[1])
                                     : DPERF_EXIT_FAILURE + (status == DPERF_EXIT_USAGE);
    for (size_t i = 0; i < DPERF_COUNT(runs); i++) {
        if (runs[i].trace) {
            dperf_trace_close(runs[i].trace);
        }
        dperf_strings_free(&runs[i].warnings);
    }
    dperf_remove_scratch(scratch);
    return status;
}

static int run(const dperf_arguments *arguments)
{
    if (arguments->operands.count || !arguments->program) {
        return dperf_usage_error(arguments, "give the program after --");
    }
    if (dperf_option_value(arguments, "mode")) {
        return dperf_usage_error(arguments, "check runs in both modes, so it takes no --mode");
    }
    dperf_scenario scenario;
    dperf_record_request request = {0};
    int status =
        dperf_read_scenario(arguments, &scenario) ? dperf_read_record_request(arguments, &request) : DPERF_EXIT_USAGE;
    status = status == DPERF_EXIT_OK ? check(arguments, &request, &scenario) : status;
    dperf_record_request_free(&request);
    dperf_scenario_free(&scenario);
    return status;
}

const dperf_command dperf_cmd_check = {
    .name = "check",
    .summary = "compare a shortened run of a program with a full one",
    .usage = "dperf check [-n RANKS] [OPTIONS] -- PROGRAM [ARGS]",
    .description =
        "Records a program that dperf-cc built in threshold mode and in full, and compares their MPI calls, the\n"
        "times predicted from them, and how long each took. Choose a case that runs for a few seconds.\n"
        "The exit status is 1 if the calls differ.",
    .options = {options, dperf_record_options, dperf_plan_options, dperf_scenario_options},
    .run = run};
