#include "cli/scenario_options.h"

#include "common/base/lines.h"
#include "predictor/platform/hosts.h"

#include <string.h>

const dperf_option dperf_scenario_options[] = {
    {"platform", 'p', "NAME|FILE",
     "one of `dperf platforms`, a machine sheet, or SimGrid XML (default: " DPERF_DEFAULT_PLATFORM ")"},
    {"nodes", 0, "N", "share the ranks evenly among N nodes"},
    {"threads", 0, "T", "give each rank T threads (default: as recorded)"},
    {"hostfile", 0, "FILE", "the platform's hosts to use, in the order of the ranks"},
    {"set", 0, "KEY=VALUE", "change bandwidth, latency, speed, memory-bandwidth, ranks-per-node, stall or a collective",
     DPERF_ONCE_PER_KEY},
    {"cfg", 0, "KEY:VALUE", "set an option of SimGrid, over the platform's own", DPERF_ONCE_PER_KEY},
    {"no-jump", 0, NULL, "simulate every round of long loops, however steady"},
    {0}};

static bool read_count(const dperf_arguments *arguments, const char *name, uint32_t most, uint32_t *count)
{
    const char *const text = dperf_option_value(arguments, name);
    uint64_t value = 0;
    if (text && !(dperf_parse_count(text, most, &value) && value > 0)) {
        dperf_usage_error(arguments, "--%s takes a whole number from 1 to %u, not '%s'", name, most, text);
        return false;
    }
    *count = (uint32_t)value;
    return true;
}

bool dperf_read_scenario(const dperf_arguments *arguments, dperf_scenario *scenario)
{
    return dperf_read_scenario_without_layout(arguments, scenario) &&
           read_count(arguments, "nodes", DPERF_MAX_HOSTS, &scenario->nodes) &&
           read_count(arguments, "threads", DPERF_MAX_THREADS, &scenario->threads);
}

bool dperf_read_scenario_without_layout(const dperf_arguments *arguments, dperf_scenario *scenario)
{
    *scenario = dperf_scenario_new();
    const char *const platform = dperf_option_value(arguments, "platform");
    scenario->platform = platform ? platform : scenario->platform;
    scenario->hostfile = dperf_option_value(arguments, "hostfile");
    scenario->simulate_all = dperf_option_value(arguments, "no-jump");
    DPERF_EACH (option, arguments->options) {
        dperf_error error;
        if ((strcmp(option->name, "set") == 0 && !dperf_scenario_set(scenario, option->value, &error)) ||
            (strcmp(option->name, "cfg") == 0 && !dperf_scenario_configure(scenario, option->value, &error))) {
            dperf_usage_error(arguments, "--%s: %s", option->name, error.message);
            return false;
        }
    }
    return true;
}
