/* dperf predict: the run time of a trace, or of a program, on a platform. */
#include "cli/campaign/campaign.h"
#include "cli/output/prediction_output.h"
#include "cli/output/runs_output.h"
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
                         const dperf_prediction *prediction, const dperf_runs *runs)
{
    const char *const region = dperf_option_value(arguments, "region");
    if (dperf_option_value(arguments, "json")) {
        json_t *const answer = dperf_prediction_json(question, prediction);
        if (region) {
            json_object_set_new(answer, "region", dperf_json_text(region));
        }
        json_object_set_new(answer, "runs", dperf_runs_json(runs));
        dperf_json_print(answer);
        return;
    }
    if (region) {
        printf("Region:         ");
        dperf_print_text(stdout, region);
        putchar('\n');
    }
    dperf_print_prediction(question, prediction);
    if (dperf_trace_run(question->trace)->extrapolated) {
        dperf_print_runs(runs);
    }
}

static int predict_trace(const dperf_arguments *arguments, const dperf_scenario *scenario, const char *path,
                         const dperf_runs *runs)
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
        print_answer(arguments, &question, &prediction, runs);
        dperf_prediction_free(&prediction);
    }
    dperf_trace_close(trace);
    return done ? DPERF_EXIT_OK : dperf_report_failure(&error);
}

static int record_and_predict(const dperf_arguments *arguments, const dperf_scenario *scenario, const dperf_goal *goal)
{
    dperf_error error;
    const uint32_t ranks = goal->request.ranks;
    if (!dperf_check_scenario(scenario, ranks ? ranks : 1, &error)) {
        return dperf_report_failure(&error);
    }
    dperf_campaign campaign = {.runs = {goal, .nodes = dperf_nodes_of_scenario, .nodes_context = scenario}};
    const char *const kept = dperf_option_value(arguments, "output");
    char *const path = kept ? dperf_copy_string(kept) : dperf_runs_path(&campaign.runs, "run.dperf");
    int status =
        path ? dperf_campaign_reach(&campaign, ranks, path, &(dperf_reach){0}, &error) : campaign.runs.fatal_status;
    if (status == DPERF_EXIT_OK) {
        status = predict_trace(arguments, scenario, path, &campaign.runs);
    } else {
        dperf_report_failure(path ? &error : &campaign.runs.fatal_error);
    }
    free(path);
    dperf_campaign_free(&campaign);
    return status;
}

/* Without -n, --nodes means full ones. */
static int fill_nodes(const dperf_scenario *scenario, dperf_goal *goal)
{
    if (goal->request.ranks > 0 || scenario->nodes == 0) {
        return DPERF_EXIT_OK;
    }
    dperf_offer offer;
    dperf_error error;
    if (!dperf_read_offer(scenario->platform, &offer, &error)) {
        return dperf_report_failure(&error);
    }
    const uint32_t on_node = offer.cores / (scenario->threads ? scenario->threads : 1);
    const uint64_t ranks = (uint64_t)scenario->nodes * (on_node ? on_node : 1);
    goal->request.ranks = ranks < DPERF_MAX_RANKS ? (uint32_t)ranks : DPERF_MAX_RANKS;
    dperf_note("filling %u node%s with %u ranks; -n RANKS asks for another number", scenario->nodes,
               scenario->nodes == 1 ? "" : "s", goal->request.ranks);
    free(offer.name);
    return DPERF_EXIT_OK;
}

static int predict_program(const dperf_arguments *arguments, const dperf_scenario *scenario)
{
    dperf_goal goal;
    int status = dperf_read_goal(arguments, &goal);
    status = status == DPERF_EXIT_OK ? fill_nodes(scenario, &goal) : status;
    status = status == DPERF_EXIT_OK ? record_and_predict(arguments, scenario, &goal) : status;
    dperf_goal_free(&goal);
    return status;
}

/* An option that was given and concerns only a recording, or NULL. */
static const char *recording_option(const dperf_arguments *arguments)
{
    const dperf_option *const tables[] = {dperf_goal_options, dperf_record_options, dperf_plan_options, options + 2};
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
        status = arguments->program
                     ? predict_program(arguments, &scenario)
                     : predict_trace(arguments, &scenario, arguments->operands.items[0], &(dperf_runs){0});
    }
    dperf_scenario_free(&scenario);
    return status;
}

const dperf_command dperf_cmd_predict = {
    .name = "predict",
    .summary = "predict the run time of a trace or a program on a platform",
    .usage = "dperf predict TRACE [OPTIONS]\n"
             "dperf predict -n RANKS [--to NAME=VALUE]... [OPTIONS] -- PROGRAM [ARGS]",
    .description =
        "Replays a trace on a modelled cluster, and gives the time from MPI_Init to MPI_Finalize with an\n"
        "interval that is meant to hold 90% of real runs. The second form records the program first; its\n"
        "output goes to stderr. With --to it makes only short runs, on few ranks if need be, and extends them:\n"
        "  dperf predict -n 4096 --platform perlmutter --to steps=100000 -- ./app --steps '{steps}'\n\n"
        "--set takes a value with a unit or a factor, and may be repeated:\n"
        "  --set bandwidth=25Gbps --set latency=0.5x --set speed=2x --set ranks-per-node=4\n"
        "  --set allreduce=rab_rdb",
    .options = {dperf_scenario_options, options, dperf_goal_options, dperf_record_options, dperf_plan_options,
                dperf_trace_options},
    .run = run,
};
