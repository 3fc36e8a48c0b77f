/* dperf estimate: the run time of a program from its source, without a run. */
#include "cli/estimate_options.h"
#include "cli/output/estimate_output.h"
#include "cli/output/prediction_output.h"
#include "cli/scenario_options.h"
#include "common/base/files.h"
#include "common/probes/system_facts.h"
#include "predictor/compute/operation_costs.h"
#include "runtime/session/lowering.h"

#include <math.h>
#include <string.h>

static const dperf_option options[] = {{"ranks", 'n', "RANKS", "how many ranks the program has (default: 1)"},
                                       {"json", 0, NULL, "print the result as JSON"},
                                       {0}};

typedef struct {
    const dperf_arguments *arguments;
    dperf_scenario scenario;
    dperf_estimate_settings settings;
    dperf_model_code code;
    dperf_source_question question;
    char *cpu_model;
    dperf_strings warnings;
} job;

static bool read_code(job *state, dperf_error *error)
{
    char *const scratch = dperf_make_scratch(NULL, error);
    if (!scratch) {
        return false;
    }
    dperf_strings words = {0};
    dperf_strings_add(&words, "sources");
    dperf_strings_add(&words, scratch);
    DPERF_EACH (word, state->settings.for_lower) {
        dperf_strings_add(&words, *word);
    }
    dperf_strings_add(&words, "--");
    DPERF_EACH (flag, state->settings.flags) {
        dperf_strings_add(&words, *flag);
        if (strncmp(*flag, "-fopenmp", strlen("-fopenmp")) == 0) {
            dperf_strings_add(&state->warnings, "OpenMP is not modelled: each rank is taken to have one thread");
        }
    }
    DPERF_EACH (source, state->arguments->operands) {
        dperf_strings_add(&words, *source);
    }
    char *const path = dperf_format("%s/code", scratch);
    const bool done = dperf_lower_program(path, &words, error) && dperf_model_code_load(&state->code, path, error);
    free(path);
    dperf_strings_free(&words);
    dperf_remove_scratch(scratch);
    return done;
}

/* Those of the platform where it has them. Otherwise this machine's, which the prediction scales as it would a trace's.
 */
static bool choose_costs(job *state, dperf_error *error)
{
    dperf_machine machine;
    dperf_costs *const costs = &state->question.costs;
    const bool is_valid = dperf_machine_build(&machine, &state->scenario, state->question.ranks, error);
    if (is_valid && !dperf_platform_costs(&machine.platform, costs)) {
        dperf_local_costs(costs);
        state->question.cpu_model = state->cpu_model = dperf_cpu_model();
        if (!dperf_platform_says(&machine.platform, "dperf/cores", "recording") &&
            !(state->cpu_model && dperf_platform_says(&machine.platform, "dperf/cpu-model", state->cpu_model))) {
            dperf_strings_add(&state->warnings,
                              "the platform has no costs of operations, so this machine's are scaled by the speed of "
                              "its cores and memory; `dperf calibrate` measures them");
        }
    }
    if (is_valid) {
        costs->of[DPERF_CORE_L3_BYTES] /=
            fmin(costs->of[DPERF_CORE_L3_SHARERS], machine.placement.ranks_on[machine.placement.host_of[0]]);
    }
    dperf_machine_free(&machine);
    return is_valid;
}

static void print_result(const job *state, const dperf_question *question, const dperf_prediction *prediction,
                         const dperf_source_estimate *estimate)
{
    if (dperf_option_value(state->arguments, "json")) {
        json_t *const result = dperf_prediction_json(question, prediction);
        json_object_set_new(result, "hints", dperf_json_texts(&state->settings.hints));
        json_object_set_new(result, "flags", dperf_json_texts(&state->settings.flags));
        dperf_add_account_json(estimate, result);
        dperf_json_print(result);
        return;
    }
    if (!dperf_estimate_is_complete(estimate)) {
        printf("INCOMPLETE: the source leaves open some of what sets the time. The warnings say what was assumed.\n");
    }
    dperf_print_prediction(question, prediction);
    DPERF_EACH (hint, state->settings.hints) {
        printf("Hint relied on: ");
        dperf_print_text(stdout, *hint);
        putchar('\n');
    }
    if (!dperf_option_value(state->arguments, "optimize")) {
        printf("Note: the program is taken to be built with %s.\n", state->settings.flags.items[0]);
    }
    dperf_print_account(estimate);
}

static bool predict(job *state, const dperf_source_estimate *estimate, dperf_error *error)
{
    const dperf_question question = {
        .trace = estimate->trace, .trace_path = "the estimate", .scenario = &state->scenario, .shows_progress = true};
    dperf_prediction prediction;
    if (!dperf_predict(&question, &prediction, error)) {
        return false;
    }
    if (dperf_trace_run(estimate->trace)->ranks != state->question.ranks) {
        dperf_strings_add(&state->warnings, "the program uses no MPI, so it is estimated on one rank");
    }
    DPERF_EACH (unresolved, estimate->unresolved) {
        dperf_strings_add(&state->warnings, unresolved->message);
    }
    DPERF_EACH (warning, state->warnings) {
        dperf_strings_add(&prediction.warnings, *warning);
    }
    prediction.interval.low *= estimate->low_factor;
    prediction.interval.high *= estimate->high_factor;
    print_result(state, &question, &prediction, estimate);
    dperf_prediction_free(&prediction);
    return true;
}

static int estimate_sources(job *state)
{
    dperf_error error;
    dperf_source_estimate estimate = {0};
    bool done = choose_costs(state, &error) && read_code(state, &error);
    if (done) {
        dperf_estimate_settings_complete(&state->settings, &state->code);
        done = dperf_estimate_source(&state->question, &estimate, &error) &&
               dperf_estimate_settings_check(&state->settings, &estimate.parameters, &error) &&
               predict(state, &estimate, &error);
    }
    if (done && !dperf_estimate_is_complete(&estimate)) {
        done = dperf_fail(&error, "the estimate is incomplete; each warning names the option that settles it");
    }
    dperf_source_estimate_free(&estimate);
    return done ? DPERF_EXIT_OK : dperf_report_failure(&error);
}

static int run(const dperf_arguments *arguments)
{
    if (arguments->operands.count == 0) {
        return dperf_usage_error(arguments, "name the program's C or C++ sources");
    }
    job state = {.arguments = arguments};
    state.question = (dperf_source_question){&state.code, .answers = &state.settings.answers, .ranks = 1,
                                             .arguments = arguments->program};
    int status = DPERF_EXIT_USAGE;
    if (dperf_read_scenario(arguments, &state.scenario) &&
        dperf_option_count(arguments, "ranks", DPERF_MOST_ESTIMATED_RANKS, &state.question.ranks)) {
        status = dperf_estimate_settings_read(arguments, &state.settings);
        status = status == DPERF_EXIT_OK ? estimate_sources(&state) : status;
    }
    dperf_strings_free(&state.warnings);
    free(state.cpu_model);
    dperf_model_code_free(&state.code);
    dperf_estimate_settings_free(&state.settings);
    dperf_scenario_free(&state.scenario);
    return status;
}

const dperf_command dperf_cmd_estimate = {
    .name = "estimate",
    .summary = "estimate the run time of a program from its source, without a run",
    .usage = "dperf estimate SOURCE... [COMPILER FLAGS] [-n RANKS] [OPTIONS] [-- ARGS]",
    .description =
        "Counts a program's operations, memory traffic, iterations and messages from its C or C++ sources, prices\n"
        "them by the platform's costs of single operations, and gives a time and a formula for each loop. ARGS are\n"
        "the program's own. What the source leaves open is named in a warning, with the option that gives it.\n"
        "The exit status is then 1.\n\n"
        "  dperf estimate jacobi.c -O3 -n 64 --platform ethernet-10g -- 8000 500\n"
        "  dperf estimate cg.c -n 16 --param size=4000 --hint 'iterations cg.c:89 9000'",
    .options = {options, dperf_answer_options, dperf_scenario_options, dperf_build_options},
    .run = run,
};
