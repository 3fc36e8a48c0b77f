#include "predictor/platform/machine.h"

#include "predictor/platform/mapping.h"
#include <math.h>
#include <string.h>

const dperf_host *dperf_machine_host(const dperf_machine *machine, uint32_t rank)
{
    return &machine->hosts.items[machine->placement.host_of[rank]];
}

bool dperf_machine_is_crowded(const dperf_machine *machine, uint32_t rank)
{
    return machine->placement.ranks_on[machine->placement.host_of[rank]] > dperf_machine_host(machine, rank)->cores;
}

static bool place(dperf_machine *machine, const char *hostfile, uint32_t ranks, uint32_t per_node, dperf_error *error)
{
    dperf_hosts_free(&machine->hosts);
    dperf_placement_free(&machine->placement);
    dperf_grow_platform(&machine->platform, ranks, per_node);
    return dperf_list_hosts(&machine->platform, &machine->hosts, error) &&
           dperf_place_ranks(&machine->placement, &machine->hosts, ranks, hostfile, per_node, error);
}

static bool place_as_asked(dperf_machine *machine, const dperf_scenario *scenario, uint32_t ranks, dperf_error *error)
{
    if (dperf_map_ranks(machine, scenario, ranks)) {
        return true;
    }
    const dperf_change change = scenario->ranks_per_node;
    double per_node = change.value;
    if (per_node < 0) {
        /* A factor applies to what the first host would get without it. */
        const bool placed = place(machine, scenario->hostfile, ranks, 0, error);
        if (change.factor == 1 || machine->placement.nodes == 0) {
            return placed;
        }
        per_node = machine->placement.ranks_on[machine->placement.host_of[0]];
    }
    return place(machine, scenario->hostfile, ranks, (uint32_t)fmin(ranks, fmax(1, round(per_node * change.factor))),
                 error);
}

static bool varies_over_time(const dperf_platform *platform)
{
    static const char *const profiles[] = {"speed_file", "state_file", "bandwidth_file", "latency_file"};
    bool varies = dperf_config_get(&platform->config, "plugin");
    for (xmlNode *element = xmlDocGetRootElement(platform->document); element; element = dperf_xml_next(element)) {
        varies = varies || dperf_xml_is(element, "trace_connect");
        for (size_t i = 0; i < DPERF_COUNT(profiles); i++) {
            varies = varies || dperf_xml_get(element, profiles[i]);
        }
    }
    return varies;
}

static void warn_of_crowding(dperf_machine *machine)
{
    for (uint32_t rank = 0; rank < machine->placement.ranks; rank++) {
        if (dperf_machine_is_crowded(machine, rank)) {
            const dperf_host *const host = dperf_machine_host(machine, rank);
            dperf_strings_addf(&machine->warnings, "%s has %u ranks on %u core%s, so they share its time", host->name,
                               machine->placement.ranks_on[machine->placement.host_of[rank]], host->cores,
                               host->cores == 1 ? "" : "s");
            return;
        }
    }
}

static bool read_link_effects(dperf_machine *machine, const dperf_scenario *scenario, dperf_error *error)
{
    const dperf_platform *const platform = &machine->platform;
    const char *const burst = dperf_platform_property(platform, "dperf/burst");
    machine->link_effects =
        (dperf_link_effects){.burst_bytes = burst ? strtod(burst, NULL) : 0,
                             .burst_is_shared = dperf_platform_says(platform, "dperf/burst-shared", "yes"),
                             .stalls = scenario->stalls};
    if (burst && burst[strspn(burst, "0123456789")]) {
        return dperf_fail(error, "%s: dperf/burst is a whole number of bytes, not '%s'", platform->path, burst);
    }
    return scenario->ideal_network || dperf_transport_read(&machine->link_effects.transport, platform, error);
}

/* What the options state of eager limits wins. A change of latency carries the times that are a part of it. */
static bool read_messaging(dperf_machine *machine, const dperf_scenario *scenario, dperf_error *error)
{
    dperf_messaging *const messaging = &machine->messaging;
    if (!dperf_messaging_read(messaging, &machine->platform, error)) {
        return false;
    }
    if (dperf_config_get(&machine->platform.config, "smpi/send-is-detached-thresh")) {
        messaging->eager_bytes = 0;
    }
    const dperf_change latency = scenario->changes[DPERF_LATENCY];
    messaging->hop_latency = latency.value < 0 ? messaging->hop_latency * latency.factor : 0;
    messaging->overhead = latency.value < 0 ? messaging->overhead * fmin(1, latency.factor)
                                            : fmin(messaging->overhead, latency.value * latency.factor / 2);
    const dperf_change memory = scenario->memory_bandwidth;
    messaging->memory_bandwidth = (memory.value < 0 ? messaging->memory_bandwidth : memory.value) * memory.factor;
    if (scenario->ideal_network) {
        *messaging =
            (dperf_messaging){.library = messaging->library, .eager_bytes = messaging->eager_bytes, .progresses = true};
    }
    return true;
}

bool dperf_machine_build(dperf_machine *machine, const dperf_scenario *scenario, uint32_t ranks, dperf_error *error)
{
    *machine = (dperf_machine){0};
    dperf_platform *const platform = &machine->platform;
    if (!dperf_platform_load(platform, scenario->platform, error) || !place_as_asked(machine, scenario, ranks, error)) {
        return false;
    }
    machine->written_speed = dperf_host_speed(dperf_machine_host(machine, 0)->element);
    for (size_t quantity = 0; quantity < DPERF_QUANTITY_COUNT; quantity++) {
        dperf_change_figures(platform, (dperf_quantity)quantity, scenario->changes[quantity]);
    }
    DPERF_EACH (entry, scenario->config) {
        dperf_config_set(&platform->config, entry->key, entry->value, 0);
    }
    machine->tuned_network = dperf_config_tunes_network(&platform->config);
    machine->picked_collectives = dperf_config_picks_collectives(&platform->config);
    machine->states_early_messages = dperf_config_get(&platform->config, "smpi/async-small-thresh");
    machine->varies = varies_over_time(platform);
    if (!read_messaging(machine, scenario, error)) {
        return false;
    }
    dperf_config_complete(&platform->config, machine->messaging.eager_bytes, &machine->warnings);
    if (scenario->ideal_network) {
        dperf_idealise_network(platform);
    }
    const char *const caveat = dperf_platform_property(platform, "dperf/warning");
    if (caveat) {
        dperf_strings_add(&machine->warnings, caveat);
    }
    warn_of_crowding(machine);
    return read_link_effects(machine, scenario, error) && dperf_check_figures(platform, error);
}

char *dperf_scenario_nodes(const dperf_scenario *scenario, uint32_t ranks)
{
    dperf_machine machine;
    dperf_error ignored;
    dperf_bytes text = {0};
    const bool is_placed = dperf_machine_build(&machine, scenario, ranks, &ignored);
    for (uint32_t first = 0, end = 0; is_placed && first < ranks; first = end) {
        const uint32_t *const host_of = machine.placement.host_of;
        while (end < ranks && host_of[end] == host_of[first]) {
            end++;
        }
        dperf_bytes_printf(&text, "%s%u*%u", first ? "," : "", host_of[first], end - first);
    }
    dperf_machine_free(&machine);
    return text.items;
}

void dperf_machine_free(dperf_machine *machine)
{
    dperf_platform_free(&machine->platform);
    dperf_hosts_free(&machine->hosts);
    dperf_placement_free(&machine->placement);
    dperf_strings_free(&machine->warnings);
}
