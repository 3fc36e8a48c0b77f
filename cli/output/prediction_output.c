#include "cli/output/prediction_output.h"

#include "cli/command.h"
#include "predictor/report/profile/sites.h"

#include <math.h>
#include <string.h>

static const double notable_contention = 0.08;
static const double notable_share = 0.005;

/* Four digits, in a unit that suits `scale`, so that related times share one. */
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
    printf("\nRanks:          %zu", ranks);
    if (prediction->threads > 1) {
        printf(" of %u threads", prediction->threads);
    }
    printf(" on %u node%s, with %s ", prediction->nodes, prediction->nodes == 1 ? "" : "s",
           prediction->threads > 1 ? "compute" : "cores");
    if (prediction->slowdown == 1) {
        printf("as fast as the recording core\n");
    } else {
        printf("%.3g times as fast as the recording core\n", 1 / prediction->slowdown);
    }
}

static void part_shares(const dperf_costly_part *part, double shares[DPERF_LIMIT_COUNT])
{
    const double seconds = dperf_price_total(part->price) + part->io;
    memset(shares, 0, DPERF_LIMIT_COUNT * sizeof *shares);
    shares[DPERF_LIMIT_CORE] = part->price.core / seconds;
    shares[DPERF_LIMIT_CACHE] = part->price.cache / seconds;
    shares[DPERF_LIMIT_MEMORY] = part->price.memory / seconds;
    shares[DPERF_LIMIT_IO] = part->io / seconds;
}

static char *site_name(dperf_sites *sites, const dperf_rank_info *info, uint32_t site)
{
    const uint32_t number = dperf_sites_place(sites, info, site);
    return dperf_copy_string(sites->places.items[number].label);
}

/* Adds the name of each costly part. */
static void name_parts(const dperf_trace *trace, const dperf_limits *limits, dperf_strings *names)
{
    dperf_sites sites = dperf_sites_new(1);
    DPERF_EACH (part, limits->parts) {
        if (part->loop) {
            dperf_strings_addf(names, "the loop at %s:%u", part->loop->file, part->loop->line);
            continue;
        }
        char *const from = site_name(&sites, dperf_trace_rank(trace, part->rank), part->stretch->from_site);
        char *const to = site_name(&sites, dperf_trace_rank(trace, part->rank), part->stretch->to_site);
        dperf_strings_addf(names, "from %s to %s", from, to);
        free(from);
        free(to);
    }
    dperf_sites_free(&sites);
}

static void print_limits(const double shares[DPERF_LIMIT_COUNT])
{
    const char *between = "";
    for (dperf_limit limit = 0; limit < DPERF_LIMIT_COUNT; limit++) {
        if (shares[limit] >= notable_share) {
            printf("%s%s %.0f%%", between, limit == DPERF_LIMIT_IO ? "I/O" : dperf_limit_name(limit),
                   100 * shares[limit]);
            between = ", ";
        }
    }
    putchar('\n');
}

static void print_parts(const dperf_trace *trace, const dperf_prediction *prediction)
{
    printf("Limited by:     ");
    print_limits(prediction->limited_by);
    dperf_strings names = {0};
    name_parts(trace, &prediction->limits, &names);
    for (size_t i = 0; i < names.count; i++) {
        const dperf_costly_part *const part = &prediction->limits.parts.items[i];
        double shares[DPERF_LIMIT_COUNT];
        part_shares(part, shares);
        printf("  %5.1f%% ", 100 * (dperf_price_total(part->price) + part->io) / prediction->mean.total);
        dperf_print_text(stdout, names.items[i]);
        printf(": ");
        print_limits(shares);
    }
    dperf_strings_free(&names);
}

/* The trace's own, and what dperf cannot know. */
static dperf_strings notes_of(const dperf_question *question, const dperf_prediction *prediction)
{
    dperf_strings notes = {0};
    DPERF_EACH (note, dperf_trace_run(question->trace)->notes) {
        dperf_strings_add(&notes, *note);
    }
    if (prediction->is_other_design) {
        dperf_strings_add(&notes,
                          "this is the time of the recorded code on another design of core. dperf cannot know what "
                          "another compiler, other flags or other libraries would make of the program there");
    }
    return notes;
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
    if (prediction->limits.io > notable_share * prediction->mean.total) {
        print_share("  I/O, sleep", prediction->limits.io, prediction);
    }
    if (prediction->mean.measured > 0) {
        print_share("  as measured", prediction->mean.measured, prediction);
    }
    print_share("transfer", prediction->mean.transfer, prediction);
    print_share("waiting", prediction->mean.waiting, prediction);
    print_parts(question->trace, prediction);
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
    dperf_strings notes = notes_of(question, prediction);
    print_list("Note", &notes);
    dperf_strings_free(&notes);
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

static json_t *limits_json(const double shares[DPERF_LIMIT_COUNT])
{
    json_t *const limits = json_object();
    for (dperf_limit limit = 0; limit < DPERF_LIMIT_COUNT; limit++) {
        json_object_set_new(limits, dperf_limit_name(limit), json_real(shares[limit]));
    }
    return limits;
}

static json_t *parts_json(const dperf_trace *trace, const dperf_limits *limits)
{
    json_t *const parts = json_array();
    dperf_strings names = {0};
    name_parts(trace, limits, &names);
    for (size_t i = 0; i < names.count; i++) {
        const dperf_costly_part *const part = &limits->parts.items[i];
        double shares[DPERF_LIMIT_COUNT];
        part_shares(part, shares);
        json_array_append_new(parts,
                              json_pack("{s:o,s:f,s:o}", "name", dperf_json_text(names.items[i]), "seconds",
                                        dperf_price_total(part->price) + part->io, "limited_by", limits_json(shares)));
    }
    dperf_strings_free(&names);
    return parts;
}

json_t *dperf_prediction_json(const dperf_question *question, const dperf_prediction *prediction)
{
    dperf_strings notes = notes_of(question, prediction);
    const dperf_run_info *const run = dperf_trace_run(question->trace);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"predicted_seconds", json_real(prediction->seconds)},
        {"interval_seconds", json_pack("[f,f]", prediction->interval.low, prediction->interval.high)},
        {"ranks", json_integer(run->ranks)},
        {"nodes", json_integer(prediction->nodes)},
        {"threads", json_integer(prediction->threads)},
        {"limited_by", limits_json(prediction->limited_by)},
        {"blocks", parts_json(question->trace, &prediction->limits)},
        {"io_seconds", json_real(prediction->limits.io)},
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
        {"notes", dperf_json_texts(&notes)},
        {"hints", dperf_json_texts(&run->hints)},
        {"warnings", dperf_json_texts(&prediction->warnings)},
        {"by_rank", ranks_json(prediction)},
    };
    dperf_strings_free(&notes);
    json_t *const result = dperf_json_result();
    for (size_t i = 0; i < DPERF_COUNT(fields); i++) {
        json_object_set_new(result, fields[i].key, fields[i].value);
    }
    return result;
}
