#include "predictor/predict.h"

#include "predictor/caveats.h"
#include "predictor/replay/engine.h"
#include "predictor/replay/jump/jumps.h"

#include <math.h>

static dperf_replay_job make_job(const dperf_machine *machine, const dperf_core *cores)
{
    return (dperf_replay_job){.trace = "",
                              .timeline = "",
                              .ranks = machine->placement.ranks,
                              .cores = cores,
                              .link_effects = machine->link_effects,
                              .tuned_network = machine->tuned_network,
                              .picked_collectives = machine->picked_collectives};
}

static bool may_jump(const dperf_question *question, const dperf_replay_job *job)
{
    bool may = !question->scenario->simulate_all && (!question->timeline || question->timeline_may_jump);
    may = may && job->link_effects.stalls.probability == 0; /* rare events cannot be learnt from a few rounds */
    for (uint32_t rank = 0; may && rank < job->ranks; rank++) {
        may = !job->cores[rank].contended;
    }
    return may;
}

static bool replay(const dperf_question *question, const dperf_machine *machine, const dperf_core *cores,
                   dperf_outcome *outcome, dperf_error *error)
{
    dperf_replay_job job = make_job(machine, cores);
    job.trace = question->trace_path;
    job.imported = dperf_trace_is_imported(question->trace) ? question->trace : NULL;
    job.timeline = question->timeline ? question->timeline : "";
    job.may_jump = may_jump(question, &job);
    bool done = dperf_run_replayer(machine, &job, question->shows_progress, outcome, error);
    if (done && !dperf_jumps_hold(outcome)) {
        dperf_outcome_free(outcome);
        job.may_jump = false;
        done = dperf_run_replayer(machine, &job, question->shows_progress, outcome, error);
    }
    return done && (!outcome->failure || dperf_fail(error, "%s", outcome->failure));
}

/* Some of SMPI's algorithms hang when small messages overtake large ones. They are written for its own default, in
 * which no message leaves before its receive is posted. */
static bool replay_with_fallback(const dperf_question *question, dperf_machine *machine, const dperf_core *cores,
                                 dperf_outcome *outcome, dperf_error *error)
{
    const bool done = replay(question, machine, cores, outcome, error);
    if (done || !machine->picked_collectives) {
        return done;
    }
    dperf_error second;
    if (!dperf_check_scenario(question->scenario, machine->placement.ranks, &second)) {
        *error = second;
        return false;
    }
    if (!machine->states_early_messages) {
        dperf_outcome_free(outcome);
        dperf_config_set(&machine->platform.config, "smpi/async-small-thresh", "0", 0);
        if (replay(question, machine, cores, outcome, &second)) {
            dperf_strings_add(&outcome->warnings, "small messages wait here until their receive is posted, since the "
                                                  "chosen collective algorithms do not run otherwise");
            return true;
        }
    }
    return dperf_fail(error,
                      "%s\nIf dperf's own collective algorithms replay this trace, a chosen one is the cause: a few of "
                      "SMPI's need real payloads or certain numbers of ranks.",
                      error->message);
}

static void summarise(dperf_prediction *prediction, const dperf_trace *trace, const dperf_machine *machine)
{
    const uint32_t ranks = machine->placement.ranks;
    double run_ns = 0;
    double skipped_ns = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const dperf_totals totals = dperf_trace_totals(trace, rank);
        run_ns += (double)totals.compute_ns;
        skipped_ns += totals.skipped_ns;
        const dperf_times *const times = &prediction->outcome.ranks.items[rank];
        prediction->mean.total += times->total / ranks;
        prediction->mean.compute += times->compute / ranks;
        prediction->mean.transfer += times->transfer / ranks;
        prediction->mean.waiting += times->waiting / ranks;
        prediction->mean.measured += times->measured / ranks;
        dperf_strings_add(&prediction->hosts, dperf_machine_host(machine, rank)->name);
    }
    prediction->seconds = dperf_outcome_seconds(&prediction->outcome);
    prediction->nodes = machine->placement.nodes;
    prediction->estimated_fraction = dperf_estimated_fraction(dperf_trace_run(trace), run_ns, skipped_ns);
}

const char *dperf_limit_name(dperf_limit limit)
{
    static const char *const names[DPERF_LIMIT_COUNT] = {"core", "cache", "memory", "network", "waiting", "io"};
    return names[limit];
}

/* What the replay has of compute beyond its price is the wait for a shared core, or work inside calls. */
static void find_limits(dperf_prediction *prediction)
{
    const dperf_times *const mean = &prediction->mean;
    const dperf_limits *const limits = &prediction->limits;
    double *const shares = prediction->limited_by;
    shares[DPERF_LIMIT_CACHE] = limits->price.cache;
    shares[DPERF_LIMIT_MEMORY] = limits->price.memory;
    shares[DPERF_LIMIT_NETWORK] = mean->transfer;
    shares[DPERF_LIMIT_WAITING] = mean->waiting;
    shares[DPERF_LIMIT_IO] = limits->io + mean->measured;
    shares[DPERF_LIMIT_CORE] =
        fmax(0, mean->compute - shares[DPERF_LIMIT_IO] - limits->price.cache - limits->price.memory);
    double sum = 0;
    for (dperf_limit limit = 0; limit < DPERF_LIMIT_COUNT; limit++) {
        sum += shares[limit];
    }
    for (dperf_limit limit = 0; limit < DPERF_LIMIT_COUNT; limit++) {
        shares[limit] = sum > 0 ? shares[limit] / sum : limit == DPERF_LIMIT_CORE;
    }
}

static void add_all(dperf_strings *to, const dperf_strings *from)
{
    DPERF_EACH (text, *from) {
        dperf_strings_add(to, *text);
    }
}

static bool check_trace(const dperf_question *question, dperf_error *error)
{
    const dperf_run_info *const run = dperf_trace_run(question->trace);
    return (run->complete && run->ranks > 0) ||
           dperf_fail(error,
                      "%s is incomplete (%s), so it predicts nothing; `dperf info` shows what it holds. Record a "
                      "run that finishes",
                      question->trace_path, run->failure ? run->failure : "the run did not finish");
}

bool dperf_predict(const dperf_question *question, dperf_prediction *prediction, dperf_error *error)
{
    const dperf_trace *const trace = question->trace;
    dperf_scenario scenario = *question->scenario;
    scenario.trace = trace;
    *prediction = (dperf_prediction){0};
    dperf_machine machine = {0};
    dperf_scaling scaling = {0};
    const bool done = check_trace(question, error) &&
                      dperf_machine_build(&machine, &scenario, dperf_trace_run(trace)->ranks, error) &&
                      dperf_scale_cores(&scaling, trace, &machine, question->scenario, &prediction->warnings, error) &&
                      replay_with_fallback(question, &machine, scaling.cores, &prediction->outcome, error);
    prediction->limits = scaling.limits;
    if (done) {
        summarise(prediction, trace, &machine);
        find_limits(prediction);
        prediction->threads = machine.threads;
        prediction->is_other_design = scaling.is_other_design;
        prediction->slowdown = scaling.cores[0].slowdown;
        prediction->interval = dperf_estimate_interval(trace, &machine.platform, &scaling, &prediction->outcome);
        add_all(&prediction->warnings, &machine.warnings);
        add_all(&prediction->warnings, &prediction->outcome.warnings);
        dperf_add_caveats(trace, &prediction->warnings);
    } else {
        dperf_prediction_free(prediction);
    }
    free(scaling.cores);
    dperf_machine_free(&machine);
    return done;
}

void dperf_prediction_free(dperf_prediction *prediction)
{
    dperf_outcome_free(&prediction->outcome);
    dperf_limits_free(&prediction->limits);
    dperf_strings_free(&prediction->hosts);
    dperf_strings_free(&prediction->warnings);
}

bool dperf_check_scenario(const dperf_scenario *scenario, uint32_t ranks, dperf_error *error)
{
    dperf_machine machine;
    bool valid = dperf_machine_build(&machine, scenario, ranks, error);
    if (valid) {
        dperf_replay_job job = make_job(&machine, NULL);
        job.ranks = 0;
        dperf_outcome outcome = {0};
        valid = dperf_run_replayer(&machine, &job, false, &outcome, error);
        dperf_outcome_free(&outcome);
    }
    dperf_machine_free(&machine);
    return valid;
}
