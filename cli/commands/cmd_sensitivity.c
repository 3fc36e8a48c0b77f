/* dperf sensitivity: which resource limits a run, and how much worse a network it would tolerate. */
#include "cli/output/json.h"
#include "cli/scenario_options.h"
#include "cli/trace_options.h"
#include "predictor/studies/sensitivity.h"

#include <math.h>

static const dperf_option options[] = {{"json", 0, NULL, "print the result as JSON"}, {0}};

static void print_factor(double factor, int width)
{
    char *const text = isfinite(factor) ? dperf_format("%.4gx", factor) : dperf_copy_string("never");
    printf("%*s", width, text);
    free(text);
}

static void print_study(const dperf_sensitivity *study)
{
    printf("Predicted time: %.4g s\nLimited by:     %s\n\n", study->seconds,
           study->limit ? study->limit->key : "none of these resources alone");
    printf("%-22s%12s%8s\n", "Twice as good", "Time (s)", "Saves");
    for (const dperf_resource *resource = study->resources; resource != study->resources + DPERF_RESOURCE_COUNT;
         resource++) {
        printf("%-22s%12.4g%7.1f%%\n", resource->setting, resource->seconds, 100 * resource->gain);
    }
    printf("\n%-10s%14s%18s\n", "Slower by", "with latency", "or with bandwidth");
    for (size_t i = 0; i < DPERF_TOLERANCE_COUNT; i++) {
        printf("%8.0f%% ", 100 * study->tolerances[i].cost);
        print_factor(study->tolerances[i].latency_factor, 14);
        print_factor(study->tolerances[i].bandwidth_factor, 18);
        putchar('\n');
    }
    DPERF_EACH (warning, study->warnings) {
        printf("Warning: ");
        dperf_print_text(stdout, *warning);
        putchar('\n');
    }
}

/* Jansson gives NULL for a number that is not finite, which "o?" writes as null. */
static json_t *study_json(const dperf_scenario *scenario, const dperf_sensitivity *study)
{
    json_t *const resources = json_object();
    for (size_t i = 0; i < DPERF_RESOURCE_COUNT; i++) {
        const dperf_resource *const resource = &study->resources[i];
        json_object_set_new(resources, resource->key,
                            json_pack("{s:s,s:f,s:f}", "setting", resource->setting, "predicted_seconds",
                                      resource->seconds, "gain", resource->gain));
    }
    json_t *const tolerances = json_array();
    for (size_t i = 0; i < DPERF_TOLERANCE_COUNT; i++) {
        const dperf_tolerance *const tolerance = &study->tolerances[i];
        json_array_append_new(tolerances, json_pack("{s:f,s:o?,s:o?}", "cost", tolerance->cost, "latency_factor",
                                                    json_real(tolerance->latency_factor), "bandwidth_factor",
                                                    json_real(tolerance->bandwidth_factor)));
    }
    json_t *const result = dperf_json_result();
    json_object_update_new(result, json_pack("{s:f,s:o,s:s?,s:o,s:o,s:o}", "predicted_seconds", study->seconds,
                                             "platform", dperf_json_text(scenario->platform), "limited_by",
                                             study->limit ? study->limit->key : NULL, "resources", resources,
                                             "tolerances", tolerances, "warnings", dperf_json_texts(&study->warnings)));
    return result;
}

static int study_trace(const dperf_arguments *arguments, const dperf_scenario *scenario)
{
    const char *const path = arguments->operands.items[0];
    dperf_error error;
    dperf_trace *const trace = dperf_open_given_trace(arguments, path, &error);
    if (!trace) {
        return dperf_report_failure(&error);
    }
    const dperf_question question = {.trace = trace, .trace_path = path, .scenario = scenario};
    dperf_sensitivity study;
    const bool done = dperf_study_sensitivity(&question, &study, &error);
    if (done && dperf_option_value(arguments, "json")) {
        dperf_json_print(study_json(scenario, &study));
    } else if (done) {
        print_study(&study);
    }
    dperf_strings_free(&study.warnings);
    dperf_trace_close(trace);
    return done ? DPERF_EXIT_OK : dperf_report_failure(&error);
}

static int run(const dperf_arguments *arguments)
{
    if (arguments->operands.count != 1 || arguments->program) {
        return dperf_usage_error(arguments, "give one trace");
    }
    dperf_scenario scenario;
    const int status = dperf_read_scenario(arguments, &scenario) ? study_trace(arguments, &scenario) : DPERF_EXIT_USAGE;
    dperf_scenario_free(&scenario);
    return status;
}

const dperf_command dperf_cmd_sensitivity = {
    .name = "sensitivity",
    .summary = "find what limits a run, and how much worse a network it tolerates",
    .usage = "dperf sensitivity TRACE [OPTIONS]",
    .description =
        "Predicts the trace with each resource twice as good: core speed, memory bandwidth, and the network's\n"
        "bandwidth and latency. Then finds how much more latency, or less bandwidth, costs 1, 5 and 10%.",
    .options = {dperf_scenario_options, options, dperf_trace_options},
    .run = run,
};
