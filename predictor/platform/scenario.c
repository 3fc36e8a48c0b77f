#include "predictor/platform/scenario.h"

#include "common/trace/store/writer.h"

#include <math.h>
#include <string.h>

static const char *const quantity_keys[DPERF_QUANTITY_COUNT] = {
    [DPERF_BANDWIDTH] = "bandwidth", [DPERF_LATENCY] = "latency", [DPERF_SPEED] = "speed"};

dperf_scenario dperf_scenario_new(void)
{
    dperf_scenario scenario = {.platform = DPERF_DEFAULT_PLATFORM,
                               .memory_bandwidth = {-1, 1},
                               .storage_bandwidth = {-1, 1},
                               .ranks_per_node = {-1, 1}};
    for (size_t i = 0; i < DPERF_QUANTITY_COUNT; i++) {
        scenario.changes[i] = (dperf_change){-1, 1};
    }
    return scenario;
}

dperf_scenario dperf_scenario_copy(const dperf_scenario *scenario)
{
    dperf_scenario copy = *scenario;
    copy.config = (dperf_config){0};
    copy.settings = (dperf_strings){0};
    DPERF_EACH (entry, scenario->config) {
        dperf_config_set(&copy.config, entry->key, entry->value, entry->line);
    }
    DPERF_EACH (setting, scenario->settings) {
        dperf_strings_add(&copy.settings, *setting);
    }
    return copy;
}

void dperf_scenario_free(dperf_scenario *scenario)
{
    dperf_config_free(&scenario->config);
    dperf_strings_free(&scenario->settings);
}

/* Whether `text` is a finite number followed by exactly `suffix`. */
static bool parse_number(const char *text, const char *suffix, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && strcmp(end, suffix) == 0 && isfinite(*number) && strcspn(text, "xX") >= (size_t)(end - text);
}

static bool set_quantity(dperf_change *change, dperf_quantity quantity, const char *key, const char *text,
                         dperf_error *error)
{
    const bool may_be_zero = quantity == DPERF_LATENCY;
    double number = 0;
    if (parse_number(text, "x", &number) && (number > 0 || (number == 0 && may_be_zero))) {
        change->factor *= number;
        return true;
    }
    /* A bare number is refused: 100 could be meant as bits, bytes or a factor. */
    const bool is_bare = parse_number(text, "", &number) && number != 0;
    if (!is_bare && dperf_parse_quantity(quantity, text, &number) && (number > 0 || (number == 0 && may_be_zero))) {
        *change = (dperf_change){number, 1};
        return true;
    }
    return dperf_fail(error, "%s=%s: give a factor such as 2x, or a positive number with a unit: %s", key, text,
                      dperf_quantity_units(quantity));
}

static bool set_ranks_per_node(dperf_change *change, const char *text, dperf_error *error)
{
    double number = 0;
    if (parse_number(text, "x", &number) && number > 0) {
        change->factor *= number;
        return true;
    }
    if (parse_number(text, "", &number) && number >= 1 && number <= (double)DPERF_MAX_RANKS &&
        number == floor(number)) {
        *change = (dperf_change){number, 1};
        return true;
    }
    return dperf_fail(error, "ranks-per-node=%s: give a whole number from 1 to %d, or a factor such as 2x", text,
                      DPERF_MAX_RANKS);
}

static bool set_mapping(dperf_scenario *scenario, const char *text, dperf_error *error)
{
    static const char *const mappings[] = {"trace", "fill", "interleave"};
    for (size_t i = 0; i < DPERF_COUNT(mappings); i++) {
        if (strcmp(text, mappings[i]) == 0) {
            scenario->mapping = mappings[i];
            return true;
        }
    }
    return dperf_fail(error, "mapping=%s: give trace, fill or interleave", text);
}

/* SimGrid would split a value at any of these, and read the rest as another option. */
static bool is_one_word(const char *text)
{
    return *text && !strpbrk(text, " \t\n,");
}

static bool set_key(dperf_scenario *scenario, const char *key, const char *value, dperf_error *error)
{
    for (size_t i = 0; i < DPERF_QUANTITY_COUNT; i++) {
        if (strcmp(key, quantity_keys[i]) == 0) {
            return set_quantity(&scenario->changes[i], (dperf_quantity)i, key, value, error);
        }
    }
    if (strcmp(key, "memory-bandwidth") == 0) {
        return set_quantity(&scenario->memory_bandwidth, DPERF_BANDWIDTH, key, value, error);
    }
    if (strcmp(key, "storage-bandwidth") == 0) {
        return set_quantity(&scenario->storage_bandwidth, DPERF_BANDWIDTH, key, value, error);
    }
    if (strcmp(key, "binding") == 0) {
        scenario->spreads = strcmp(value, "spread") == 0;
        return scenario->spreads || strcmp(value, "close") == 0 ||
               dperf_fail(error, "binding=%s: give close or spread", value);
    }
    if (strcmp(key, "stall") == 0) {
        return dperf_parse_stalls(value, &scenario->stalls, error);
    }
    if (strcmp(key, "mapping") == 0) {
        return set_mapping(scenario, value, error);
    }
    if (strcmp(key, "ranks-per-node") == 0) {
        return set_ranks_per_node(&scenario->ranks_per_node, value, error);
    }
    dperf_fail(error,
               "unknown key '%s'; the keys are bandwidth, latency, speed, memory-bandwidth, storage-bandwidth, "
               "ranks-per-node, mapping, binding, stall",
               key);
    for (const dperf_collective_choice *choice = dperf_collective_choices; choice->name; choice++) {
        if (strcmp(key, choice->name) == 0) {
            char *const option = dperf_format("smpi/%s", key);
            dperf_config_set(&scenario->config, option, value, 0);
            free(option);
            return is_one_word(value) ||
                   dperf_fail(error, "%s takes the name of an algorithm, such as %s", key, choice->algorithm);
        }
        dperf_fail(error, "%s, %s", error->message, choice->name);
    }
    return false;
}

bool dperf_scenario_set(dperf_scenario *scenario, const char *setting, dperf_error *error)
{
    const char *const equals = strchr(setting, '=');
    if (!equals) {
        return dperf_fail(error, "a setting is KEY=VALUE, such as bandwidth=10Gbps, not '%s'", setting);
    }
    char *const key = dperf_format("%.*s", (int)(equals - setting), setting);
    const bool valid = set_key(scenario, key, equals + 1, error);
    if (!valid && strchr(equals, ',')) {
        dperf_fail(error, "%s; a number takes a decimal point, and no comma", error->message);
    }
    free(key);
    dperf_strings_add(&scenario->settings, setting);
    return valid;
}

bool dperf_scenario_configure(dperf_scenario *scenario, const char *option, dperf_error *error)
{
    const char *const colon = strchr(option, ':');
    if (!colon || colon == option || !colon[1] || !is_one_word(option)) {
        return dperf_fail(error, "a SimGrid option is KEY:VALUE, such as network/model:SMPI, not '%s'", option);
    }
    char *const key = dperf_format("%.*s", (int)(colon - option), option);
    dperf_config_set(&scenario->config, key, colon + 1, 0);
    free(key);
    dperf_strings_add(&scenario->settings, option);
    return true;
}
