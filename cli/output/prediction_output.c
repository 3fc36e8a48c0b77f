#include "cli/output/prediction_output.h"

#include "cli/command.h"

#include <math.h>
#include <string.h>

/* Four digits, in a unit that suits `scale`, so that related times share one. */
static const double notable_contention = 0.08;

static void print_seconds(double seconds, double scale)
{
    const bool in_seconds = scale >= 0.1 || scale <= 0;
    const double unit = in_seconds ? 1 : scale >= 1e-3 ? 1e-3 : 1e-6;
    const int decimals = scale > 0 ? (int)fmax(0, 3 - floor(log10(scale / unit))) : 0;
    printf("%.*f %s", decimals, seconds / unit, in_seconds ? "s" : scale >= 1e-3 ? "ms" : "us");
}

static void print_share(const char *label, double seconds, const dperf_prediction *prediction)
{
    printf("  %-14s%5.1f%%  ", label, prediction->mean.total > 0 ? 100 * seconds / prediction->mean.total : 0);
    print_seconds(seconds, prediction->seconds);
    putchar('\n');
}

static void print_list(const char *label, const dperf_strings *texts)
{
    DPERF_EACH (text, *texts) {
        printf("%s: ", label);
        dperf_print_text(stdout, *text);
        putchar('\n');
    }
}

static void print_platform(const dperf_scenario *scenario, const dperf_prediction *prediction)
{
    const size_t ranks = prediction->hosts.count;
    printf("Platform:       ");
    dperf_print_text(stdout, scenario->platform);
    printf("%s", strcmp(scenario->platform, DPERF_DEFAULT_PLATFORM) == 0 ? " (the default)" : "");
    DPERF_EACH (setting, scenario->settings) {
        printf(", ");
        dperf_print_text(stdout, *setting);
    }
    printf("\nRanks:          %zu on %u node%s, with cores ", ranks, prediction->nodes,
           prediction->nodes == 1 ? "" : "s");
    if (prediction->slowdown == 1) {
        printf("as fast as the recording core\n");
    } else {
        printf("%.3g times as fast as the recording core\n", 1 / prediction->slowdown);
    }
}

void dperf_print_prediction(const dperf_question *question, const dperf_prediction *prediction)
{
    printf("Predicted time: ");
    print_seconds(prediction->seconds, prediction->seconds);
    printf("\n90%% interval:   ");
    print_seconds(prediction->interval.low, prediction->seconds);
    printf(" to ");
    print_seconds(prediction->interval.high, prediction->seconds);
    putchar('\n');
    print_platform(question->scenario, prediction);
    printf("Mean over the ranks:\n");
    print_share("compute", prediction->mean.compute, prediction);
    if (prediction->mean.measured > 0) {
        print_share("  as measured", prediction->mean.measured, prediction);
    }
    print_share("transfer", prediction->mean.transfer, prediction);
    print_share("waiting", prediction->mean.waiting, prediction);
    if (dperf_trace_run(question->trace)->extrapolated) {
        printf("This run was not made: its calls and its compute are extrapolated.\n");
    } else if (dperf_trace_run(question->trace)->mode == DPERF_MODE_MODEL) {
        printf("%.3g%% of the compute was timed; the rest is priced by its operations.\n",
               100 * (1 - prediction->estimated_fraction));
    } else if (prediction->estimated_fraction > 0) {
        printf("%.3g%% of the compute was really run; the rest is estimated from it.\n",
               100 * (1 - prediction->estimated_fraction));
    } else {
        printf("All of the compute was really run.\n");
    }
    const dperf_run_info *const run = dperf_trace_run(question->trace);
    if (prediction->interval.contention > notable_contention) {
        printf("Note: other hardware threads, such as another virtual machine's, shared the recording's cores. Compute "
               "may be about %.0f%% too long for that, and the interval is wider.\n",
               100 * prediction->interval.contention);
    }
    print_list("Note", &run->notes);
    print_list("Hint relied on", &run->hints);
    print_list("Warning", &prediction->warnings);
}

static json_t *times_json(const dperf_times *times)
{
    return json_pack("{s:f,s:f,s:f,s:f,s:f}", "total_seconds", times->total, "compute_seconds", times->compute,
                     "transfer_seconds", times->transfer, "waiting_seconds", times->waiting, "measured_seconds",
                     times->measured);
}

static json_t *ranks_json(const dperf_prediction *prediction)
{
    json_t *const ranks = json_array();
    for (size_t rank = 0; rank < prediction->hosts.count; rank++) {
        json_t *const times = times_json(&prediction->outcome.ranks.items[rank]);
        json_object_set_new(times, "host", dperf_json_text(prediction->hosts.items[rank]));
        json_array_append_new(ranks, times);
    }
    return ranks;
}

static json_t *errors_json(const dperf_interval *interval)
{
    json_t *const errors = json_object();
    for (dperf_error_source source = 0; source < DPERF_ERROR_COUNT; source++) {
        json_object_set_new(errors, dperf_error_source_name(source), json_real(interval->errors[source]));
    }
    return errors;
}

json_t *dperf_prediction_json(const dperf_question *question, const dperf_prediction *prediction)
{
    const dperf_run_info *const run = dperf_trace_run(question->trace);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"predicted_seconds", json_real(prediction->seconds)},
        {"interval_seconds", json_pack("[f,f]", prediction->interval.low, prediction->interval.high)},
        {"ranks", json_integer(run->ranks)},
        {"nodes", json_integer(prediction->nodes)},
        {"platform", dperf_json_text(question->scenario->platform)},
        {"settings", dperf_json_texts(&question->scenario->settings)},
        {"mode", json_string(dperf_mode_name((dperf_mode)run->mode))},
        {"estimated_fraction", json_real(prediction->estimated_fraction)},
        {"compute_scale", json_real(prediction->slowdown)},
        {"mean", times_json(&prediction->mean)},
        {"standard_errors_seconds", errors_json(&prediction->interval)},
        {"contention", json_real(prediction->interval.contention)},
        {"simulated_steps", json_integer((json_int_t)prediction->outcome.simulated_steps)},
        {"jumped_steps", json_integer((json_int_t)prediction->outcome.jumped_steps)},
        {"notes", dperf_json_texts(&run->notes)},
        {"hints", dperf_json_texts(&run->hints)},
        {"warnings", dperf_json_texts(&prediction->warnings)},
        {"by_rank", ranks_json(prediction)},
    };
    json_t *const result = dperf_json_result();
    for (size_t i = 0; i < DPERF_COUNT(fields); i++) {
        json_object_set_new(result, fields[i].key, fields[i].value);
    }
    return result;
}
