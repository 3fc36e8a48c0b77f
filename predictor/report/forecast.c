#include "predictor/report/forecast.h"

#include "common/base/files.h"
#include "predictor/report/profile/regions.h"

#include <inttypes.h>
#include <math.h>

/* Simulated steps are held in memory, in 3.6 GB at this limit. */
static const uint64_t most_simulated_steps = 50000000;

static bool check_step_count(uint64_t steps, dperf_error *error)
{
    return steps <= most_simulated_steps ||
           dperf_fail(error,
                      "the replay simulates %" PRIu64 " steps, and a report can follow %" PRIu64
                      "; record a shorter run, or leave out --no-jump",
                      steps, most_simulated_steps);
}

static bool check_question(const dperf_question *question, dperf_error *error)
{
    uint64_t steps = 0;
    for (uint32_t rank = 0; rank < dperf_trace_run(question->trace)->ranks; rank++) {
        steps += dperf_trace_step_count(question->trace, rank);
    }
    return !question->scenario->simulate_all || check_step_count(steps, error);
}

/* `question` has a timeline unless the profile is an outline. */
static bool replay_and_profile(const dperf_question *question, const dperf_profile_options *options,
                               dperf_prediction *prediction, dperf_profile *profile, dperf_error *error)
{
    if (!dperf_predict(question, prediction, error)) {
        return false;
    }
    dperf_replayed replayed = dperf_replayed_new(&prediction->outcome);
    const bool read =
        !question->timeline || (check_step_count(prediction->outcome.simulated_steps, error) &&
                                dperf_timeline_read(question->timeline, dperf_replayed_add, &replayed, error));
    if (read) {
        dperf_replayed_close(&replayed, &prediction->outcome);
        *profile = dperf_profile_run(question->trace, &replayed, options);
    } else {
        dperf_prediction_free(prediction);
    }
    dperf_replayed_free(&replayed);
    return read;
}

static void narrow_to_region(dperf_prediction *prediction, const dperf_profile *profile)
{
    const double seconds = dperf_profile_seconds(profile);
    const double share = prediction->seconds > 0 ? seconds / prediction->seconds : 0;
    prediction->seconds = seconds;
    prediction->interval.low *= share;
    prediction->interval.high *= share;
    for (size_t source = 0; source < DPERF_ERROR_COUNT; source++) {
        prediction->interval.errors[source] *= share;
    }
    const double ranks = profile->rank_count;
    const dperf_rank_profile sum = dperf_profile_sum(profile);
    prediction->mean = (dperf_times){sum.times.total / ranks, sum.times.compute / ranks, sum.times.transfer / ranks,
                                     sum.times.waiting / ranks, sum.times.measured / ranks};
    prediction->estimated_fraction =
        dperf_estimated_fraction(dperf_trace_run(profile->trace), sum.run_ns, sum.skipped_ns);
    for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
        prediction->outcome.ranks.items[rank] = profile->ranks[rank].times;
    }
}

static bool predict_and_profile(const dperf_question *question, const dperf_profile_options *options,
                                dperf_prediction *prediction, dperf_profile *profile, dperf_error *error)
{
    if (!options->sites) {
        return replay_and_profile(question, options, prediction, profile, error);
    }
    char *const scratch = check_question(question, error) ? dperf_make_scratch(NULL, error) : NULL;
    if (!scratch) {
        return false;
    }
    char *const timeline = dperf_format("%s/timeline", scratch);
    dperf_question followed = *question;
    followed.timeline = timeline;
    followed.timeline_may_jump = true;
    const bool done = replay_and_profile(&followed, options, prediction, profile, error);
    if (done && options->region) {
        narrow_to_region(prediction, profile);
    }
    free(timeline);
    dperf_remove_scratch(scratch);
    return done;
}

bool dperf_predict_region(const dperf_question *question, const char *region, dperf_prediction *prediction,
                          dperf_error *error)
{
    if (!region) {
        return dperf_predict(question, prediction, error);
    }
    dperf_sites sites = dperf_sites_new(0);
    const dperf_profile_options options = {.sites = &sites, .region = region};
    dperf_profile profile;
    const bool done = dperf_check_region(question->trace, region, error) &&
                      predict_and_profile(question, &options, prediction, &profile, error);
    if (done) {
        dperf_profile_warn(&profile, &prediction->warnings);
        dperf_profile_free(&profile);
    }
    dperf_sites_free(&sites);
    return done;
}

static char *read_description(const char *name)
{
    dperf_platform platform;
    dperf_error ignored;
    if (!dperf_platform_load(&platform, name, &ignored)) {
        return NULL;
    }
    const char *const text = dperf_platform_property(&platform, "dperf/description");
    char *const description = text ? dperf_copy_string(text) : NULL;
    dperf_platform_free(&platform);
    return description;
}

static char *name_with_settings(const dperf_scenario *scenario)
{
    dperf_bytes text = {0};
    dperf_bytes_printf(&text, "%s", scenario->platform);
    DPERF_EACH (setting, scenario->settings) {
        dperf_bytes_printf(&text, ", %s", *setting);
    }
    return text.items;
}

static const char *main_error(const dperf_interval *interval)
{
    static const char *const phrases[DPERF_ERROR_COUNT] = {
        [DPERF_ERROR_SPREAD] = "the usual spread between runs",
        [DPERF_ERROR_SAMPLING] = "the sampling of shortened loops",
        [DPERF_ERROR_CORE_SPEED] = "the scale between the two kinds of core",
        [DPERF_ERROR_NETWORK] = "the model of the network",
        [DPERF_ERROR_MEASURED] = "calls that keep their recorded time",
        [DPERF_ERROR_JUMPS] = "the repeats that were not simulated",
        [DPERF_ERROR_CLUSTERING] = "the clustering of times in the trace"};
    dperf_error_source largest = 0;
    for (dperf_error_source source = 0; source < DPERF_ERROR_COUNT; source++) {
        largest = interval->errors[source] > interval->errors[largest] ? source : largest;
    }
    return phrases[largest] ? phrases[largest] : dperf_error_source_name(largest);
}

bool dperf_view_prediction(const dperf_question *question, const dperf_profile_options *options, dperf_view *view,
                           dperf_error *error)
{
    dperf_prediction prediction;
    dperf_profile profile;
    if (!predict_and_profile(question, options, &prediction, &profile, error)) {
        return false;
    }
    *view = (dperf_view){.profile = profile,
                         .hosts = prediction.hosts,
                         .warnings = prediction.warnings,
                         .platform = name_with_settings(question->scenario),
                         .description = read_description(question->scenario->platform),
                         .low = prediction.interval.low,
                         .high = prediction.interval.high,
                         .main_error = main_error(&prediction.interval),
                         .slowdown = prediction.slowdown,
                         .ideal_seconds = NAN};
    prediction.hosts = prediction.warnings = (dperf_strings){0};
    dperf_prediction_free(&prediction);
    return true;
}

/* The time on a changed scenario, or NAN. */
static double replay_changed(dperf_view *view, const dperf_question *question, const dperf_scenario *scenario,
                             const char *change)
{
    dperf_question changed = *question;
    changed.scenario = scenario;
    dperf_prediction prediction;
    dperf_error error;
    if (!dperf_predict_region(&changed, view->profile.options.region, &prediction, &error)) {
        dperf_strings_addf(&view->warnings, "the replay with a changed %s failed: %s", change, error.message);
        return NAN;
    }
    const double seconds = prediction.seconds;
    dperf_prediction_free(&prediction);
    return seconds;
}

void dperf_view_add_ideal(dperf_view *view, const dperf_question *question)
{
    dperf_scenario ideal = *question->scenario;
    ideal.ideal_network = true;
    view->ideal_seconds = replay_changed(view, question, &ideal, "network");
}

void dperf_view_add_sensitivities(dperf_view *view, const dperf_question *question)
{
    static const struct {
        const char *key;
        dperf_quantity quantity;
    } figures[] = {{"latency", DPERF_LATENCY}, {"bandwidth", DPERF_BANDWIDTH}, {"speed", DPERF_SPEED}};
    for (size_t i = 0; i < DPERF_COUNT(figures); i++) {
        dperf_scenario halved = *question->scenario;
        dperf_scenario doubled = *question->scenario;
        halved.changes[figures[i].quantity].factor /= 2;
        doubled.changes[figures[i].quantity].factor *= 2;
        DPERF_PUSH(view->sensitivities, {figures[i].key, replay_changed(view, question, &halved, figures[i].key),
                                         replay_changed(view, question, &doubled, figures[i].key)});
    }
}
