#include "predictor/studies/sensitivity.h"

#include "common/base/progress.h"

#include <math.h>
#include <string.h>

enum {
    MOST_REFINEMENTS = 16
};

static const double worst_link = 1e6;
static const double least_gain = 0.01;
static const double precision = 0.005; /* of a cost, relative to itself */

typedef struct {
    const dperf_question *question;
    dperf_sensitivity *study;
    dperf_progress progress;
    dperf_error *error;
} inquiry;

static void add_once(dperf_strings *list, const char *text)
{
    DPERF_EACH (listed, *list) {
        if (strcmp(*listed, text) == 0) {
            return;
        }
    }
    dperf_strings_add(list, text);
}

/* `setting` may be NULL. */
static bool predict_with(inquiry *self, const char *setting, bool keeps_warnings, double *seconds)
{
    dperf_progress_update(&self->progress, "trying %s", setting ? setting : "the platform as it is");
    dperf_scenario scenario = dperf_scenario_copy(self->question->scenario);
    dperf_question question = *self->question;
    question.scenario = &scenario;
    dperf_prediction prediction;
    const bool done = (!setting || dperf_scenario_set(&scenario, setting, self->error)) &&
                      dperf_predict(&question, &prediction, self->error);
    if (done) {
        *seconds = prediction.seconds;
        for (size_t i = 0; keeps_warnings && i < prediction.warnings.count; i++) {
            add_once(&self->study->warnings, prediction.warnings.items[i]);
        }
        dperf_prediction_free(&prediction);
    }
    dperf_scenario_free(&scenario);
    return done;
}

static bool weigh_resources(inquiry *self)
{
    static const dperf_resource resources[DPERF_RESOURCE_COUNT] = {
        {.key = "speed", .setting = "speed=2x"},
        {.key = "memory-bandwidth", .setting = "memory-bandwidth=2x"},
        {.key = "bandwidth", .setting = "bandwidth=2x"},
        {.key = "latency", .setting = "latency=0.5x"}};
    dperf_sensitivity *const study = self->study;
    for (size_t i = 0; i < DPERF_RESOURCE_COUNT; i++) {
        dperf_resource *const resource = &study->resources[i];
        *resource = resources[i];
        /* Another speed would repeat the warning of the cores' scale, with other figures. */
        if (!predict_with(self, resource->setting, strcmp(resource->key, "speed") != 0, &resource->seconds)) {
            return false;
        }
        resource->gain = study->seconds > 0 ? 1 - resource->seconds / study->seconds : 0;
        if (resource->gain > (study->limit ? study->limit->gain : least_gain)) {
            study->limit = resource;
        }
    }
    return true;
}

/* A link that is `worse` times as slow makes the run longer by the share `cost`. That is close to linear. */
typedef struct {
    double worse;
    double cost;
} sample;

static bool try_link(inquiry *self, dperf_quantity quantity, double worse, sample *result)
{
    char *const setting =
        quantity == DPERF_LATENCY ? dperf_format("latency=%.9gx", worse) : dperf_format("bandwidth=%.9gx", 1 / worse);
    double seconds = 0;
    const bool done = predict_with(self, setting, false, &seconds);
    free(setting);
    *result = (sample){worse, self->study->seconds > 0 ? seconds / self->study->seconds - 1 : 0};
    return done;
}

static double interpolate(sample below, sample above, double cost)
{
    return below.worse + (above.worse - below.worse) * (cost - below.cost) / (above.cost - below.cost);
}

/* Narrows the bracket by the secant, and halves it whenever the secant has crept up from one side. */
static bool refine(inquiry *self, dperf_quantity quantity, sample below, sample above, double cost, double *worse)
{
    for (int round = 0; round < MOST_REFINEMENTS; round++) {
        *worse = round % 3 == 2 ? (below.worse + above.worse) / 2 : interpolate(below, above, cost);
        sample tried;
        if (!try_link(self, quantity, *worse, &tried)) {
            return false;
        }
        if (fabs(tried.cost - cost) <= precision * cost) {
            break;
        }
        *(tried.cost < cost ? &below : &above) = tried;
    }
    return true;
}

static bool find_tolerances(inquiry *self, dperf_quantity quantity)
{
    sample below = {1, 0};
    sample above = below;
    for (size_t i = 0; i < DPERF_TOLERANCE_COUNT; i++) {
        dperf_tolerance *const tolerance = &self->study->tolerances[i];
        while (above.cost < tolerance->cost && above.worse < worst_link) {
            below = above;
            if (!try_link(self, quantity, 10 * below.worse, &above)) {
                return false;
            }
        }
        double worse = INFINITY;
        if (above.cost >= tolerance->cost && !refine(self, quantity, below, above, tolerance->cost, &worse)) {
            return false;
        }
        if (quantity == DPERF_LATENCY) {
            tolerance->latency_factor = worse;
        } else {
            tolerance->bandwidth_factor = isfinite(worse) ? 1 / worse : worse;
        }
    }
    return true;
}

bool dperf_study_sensitivity(const dperf_question *question, dperf_sensitivity *study, dperf_error *error)
{
    *study = (dperf_sensitivity){.tolerances = {{.cost = 0.01}, {.cost = 0.05}, {.cost = 0.1}}};
    inquiry self = {question, study, dperf_progress_start(), error};
    const bool done = predict_with(&self, NULL, true, &study->seconds) && weigh_resources(&self) &&
                      find_tolerances(&self, DPERF_LATENCY) && find_tolerances(&self, DPERF_BANDWIDTH);
    dperf_progress_clear(&self.progress);
    return done;
}
