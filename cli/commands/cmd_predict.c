/* dperf predict: the run time of a trace, or of a program, on a platform. */
#include "cli/output/prediction_output.h"
#include "cli/record_options.h"
#include "cli/scenario_options.h"
#include "cli/trace_options.h"
#include "common/base/files.h"
#include "common/trace/store/writer.h"
#include "predictor/report/forecast.h"

static const dperf_option options[] = {
    {"json", 0, NULL, "print the result as JSON"},
    {"region", 0, "NAME", "predict the time inside this region of MPI_Pcontrol"},
    {"output", 'o', "FILE.dperf", "keep the trace of PROGRAM, to predict it again on other platforms"},
    {"force", 0, NULL, "replace that file if it exists"},
    {0}};

static void print_answer(const dperf_arguments *arguments, const dperf_question *question,
                         const dperf_prediction *prediction)
{
    const char *const region = dperf_option_value(arguments, "region");
    if (dperf_option_value(arguments, "json")) {
        json_t *const answer = dperf_prediction_json(question, prediction);
        if (region) {
            json_object_set_new(answer, "region", dperf_json_text(region));
        }
        dperf_json_print(answer);
        return;
    }
    if (region) {
        printf("Region:         ");
        dperf_print_text(stdout, region);
        putchar('\n');
    }
    dperf_print_prediction(question, prediction);
}

static int predict_trace(const dperf_arguments *arguments, const dperf_scenario *scenario, const char *path)
{
    dperf_error error;
    dperf_trace *const trace = dperf_open_given_trace(arguments, path, &error);
    if (!trace) {
        return dperf_report_failure(&error);
    }
    const dperf_question question = {.trace = trace, .trace_path = path, .scenario = scenario, .shows_progress = true};
    dperf_prediction prediction;
    const bool done = dperf_predict_region(&question, dperf_option_value(arguments, "region"), &prediction, &error);
    if (done) {
        print_answer(arguments, &question, &prediction);
        dperf_prediction_free(&prediction);
    }
    dperf_trace_close(trace);
    return done ? DPERF_EXIT_OK : dperf_report_failure(&error);
}

static int record_and_predict(const dperf_arguments *arguments, const dperf_scenario *scenario,
                              dperf_record_request *request)
{
    dperf_error error;
    char *scratch = NULL;
    const char *const kept = dperf_option_value(arguments, "output");
    if (!dperf_check_scenario(scenario, request->ranks ? request->ranks : 1, &error) ||
        (!kept && !(scratch = dperf_record_scratch(request, &error)))) {
        return dperf_report_failure(&error);
    }
    char *const path = kept ? dperf_copy_string(kept) : dperf_format("%s/run.dperf", scratch);
    request->output = path;
    char *const nodes = dperf_scenario_nodes(scenario, request->ranks);
    request->nodes = nodes;
    int status = dperf_record_or_report(request);
    free(nodes);
    status = status == DPERF_EXIT_OK ? predict_trace(arguments, scenario, path) : status;
    free(path);
    dperf_remove_scratch(scratch);
    return status;
}

static int predict_program(const dperf_arguments *arguments, const dperf_scenario *scenario)
{
    dperf_record_request request;
    int status = dperf_read_record_request(arguments, &request);
    status = status == DPERF_EXIT_OK ? record_and_predict(arguments, scenario, &request) : status;
    dperf_record_request_free(&request);
    return status;
}

/* An option that was given and concerns only a recording, or NULL. */
static const char *recording_option(const dperf_arguments *arguments)
{
    const dperf_option *const tables[] = {dperf_record_options, dperf_plan_options, options + 2};
    for (size_t i = 0; i < DPERF_COUNT(tables); i++) {
        for (const dperf_option *option = tables[i]; option->name; option++) {
            if (dperf_option_value(arguments, option->name)) {
                return option->name;
            }
        }
    }
    return NULL;
}

static int run(const dperf_arguments *arguments)
{
    if (arguments->operands.count != (arguments->program ? 0 : 1)) {
        return dperf_usage_error(arguments, "give either one trace, or a program after --");
    }
    if (!arguments->program && recording_option(arguments)) {
        return dperf_usage_error(arguments,
                                 "--%s is for recording a program, which goes after --; a trace is "
                                 "predicted as it was recorded",
                                 recording_option(arguments));
    }
    dperf_scenario scenario;
    int status = DPERF_EXIT_USAGE;
    if (dperf_read_scenario(arguments, &scenario)) {
        status = arguments->program ? predict_program(arguments, &scenario)
                                    : predict_trace(arguments, &scenario, arguments->operands.items[0]);
    }
    dperf_scenario_free(&scenario);
    return status;
}

const dperf_command dperf_cmd_predict = {
    .name = "predict",
    .summary = "predict the run time of a trace or a program on a platform",
    .usage = "dperf predict TRACE [OPTIONS]\n"
             "dperf predict -n RANKS [OPTIONS] -- PROGRAM [ARGS]",
    .description = "Replays a trace on a modelled cluster, and gives the time from MPI_Init to MPI_Finalize with an\n"
                   "interval that is meant to hold 90% of real runs. The second form records the program first; its\n"
                   "output goes to stderr.\n\n"
                   "--set takes a value with a unit or a factor, and may be repeated:\n"
                   "  --set bandwidth=25Gbps --set latency=0.5x --set speed=2x --set ranks-per-node=4\n"
                   "  --set allreduce=rab_rdb",
    .options = {dperf_scenario_options, options, dperf_record_options, dperf_plan_options, dperf_trace_options},
    .run = run,
};
