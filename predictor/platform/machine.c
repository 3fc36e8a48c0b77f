#include "predictor/platform/machine.h"

#include "predictor/platform/mapping.h"
#include "predictor/platform/properties.h"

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
    dperf_grow_platform(&machine->platform, ranks, (per_node ? per_node : 1) * machine->threads);
    return dperf_list_hosts(&machine->platform, &machine->hosts, error) &&
           dperf_place_ranks(&machine->placement, &machine->hosts, ranks, hostfile, per_node, machine->threads, error);
}

static bool place_on_nodes(dperf_machine *machine, const dperf_scenario *scenario, uint32_t ranks, dperf_error *error)
{
    const uint32_t nodes = scenario->nodes;
    if (scenario->hostfile || scenario->ranks_per_node.value >= 0 || scenario->ranks_per_node.factor != 1 ||
        scenario->mapping) {
        return dperf_fail(error,
                          "--nodes places the ranks, and so do --hostfile, ranks-per-node and mapping; give one");
    }
    if (nodes > ranks) {
        return dperf_fail(error, "%u rank%s cannot use %u nodes; record more ranks, or ask for fewer nodes", ranks,
                          ranks == 1 ? "" : "s", nodes);
    }
    dperf_grow_platform(&machine->platform, ranks, (ranks + nodes - 1) / nodes * machine->threads);
    if (!dperf_list_hosts(&machine->platform, &machine->hosts, error)) {
        return false;
    }
    if (nodes > machine->hosts.count) {
        return dperf_fail(error, "%u nodes were asked for, and %s has %zu", nodes, scenario->platform,
                          machine->hosts.count);
    }
    dperf_deal_ranks(&machine->placement, &machine->hosts, ranks, nodes);
    return true;
}

static bool place_as_asked(dperf_machine *machine, const dperf_scenario *scenario, uint32_t ranks, dperf_error *error)
{
    if (scenario->nodes) {
        return place_on_nodes(machine, scenario, ranks, error);
    }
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
        const dperf_host *const host = dperf_machine_host(machine, rank);
        const uint64_t busy =
            (uint64_t)machine->placement.ranks_on[machine->placement.host_of[rank]] * machine->threads;
        if (busy > host->cores) {
            dperf_strings_addf(&machine->warnings, "%s has %llu %s on %u core%s, so they share its time", host->name,
                               (unsigned long long)busy, machine->threads > 1 ? "threads" : "ranks", host->cores,
                               host->cores == 1 ? "" : "s");
            return;
        }
    }
}

/* As many as most ranks had. */
static uint32_t recorded_threads(const dperf_trace *trace)
{
    uint32_t usual = 1;
    uint32_t lead = 0;
    for (uint32_t rank = 0; trace && rank < dperf_trace_run(trace)->ranks; rank++) {
        const uint32_t team = (uint32_t)fmin(DPERF_MAX_THREADS, fmax(1, dperf_trace_rank(trace, rank)->team));
        usual = lead == 0 ? team : usual;
        lead = team == usual ? lead + 1 : lead - 1;
    }
    return usual;
}

/* A sheet's tree of switches cannot grow, so it is made anew with the nodes that the ranks will take. */
static bool load(dperf_machine *machine, const dperf_scenario *scenario, uint32_t ranks, dperf_error *error)
{
    dperf_platform *const platform = &machine->platform;
    if (!dperf_platform_load(platform, scenario->platform, error)) {
        return false;
    }
    if (!platform->is_sheet || dperf_platform_property(platform, "dperf/nodes")) {
        return true;
    }
    dperf_hosts hosts = {0};
    const double seats =
        dperf_list_hosts(platform, &hosts, error) ? floor((double)hosts.items[0].cores / machine->threads) : 1;
    dperf_hosts_free(&hosts);
    const dperf_change change = scenario->ranks_per_node;
    const double per_node = fmax(1, round((change.value > 0 ? change.value : fmin(seats, ranks)) * change.factor));
    const uint32_t nodes = scenario->hostfile || scenario->mapping ? ranks
                           : scenario->nodes                       ? scenario->nodes
                                                                   : (uint32_t)ceil(ranks / per_node);
    dperf_platform_free(platform);
    return dperf_platform_load_for(platform, scenario->platform, nodes, error);
}

/* A value is that of a full node, and the platform's steps keep their shape. */
static void change_node(dperf_node_model *node, const dperf_scenario *scenario)
{
    const dperf_change memory = scenario->memory_bandwidth;
    if (node->memory.count == 0 && memory.value > 0) {
        DPERF_PUSH(node->memory, {0, memory.value});
    }
    const double factor =
        memory.factor * (memory.value > 0 ? memory.value / dperf_stated_bandwidth(node, INFINITY) : 1);
    DPERF_EACH (step, node->memory) {
        step->bandwidth *= factor;
    }
    node->memory_peak *= factor;
    node->memory_change = factor;
    const dperf_change storage = scenario->storage_bandwidth;
    node->storage_bandwidth = (storage.value > 0 ? storage.value : node->storage_bandwidth) * storage.factor;
}

bool dperf_read_offer(const char *platform, dperf_offer *offer, dperf_error *error)
{
    dperf_platform loaded;
    dperf_hosts hosts = {0};
    if (!dperf_platform_load(&loaded, platform, error)) {
        return false;
    }
    const bool valid = dperf_list_hosts(&loaded, &hosts, error);
    if (valid) {
        const char *const name = dperf_platform_property(&loaded, "dperf/name");
        *offer = (dperf_offer){.name = dperf_copy_string(name ? name : platform),
                               .nodes = dperf_platform_says(&loaded, "dperf/grow", "yes") ? 0 : (uint32_t)hosts.count,
                               .cores = hosts.items[0].cores,
                               .has_any_cores = dperf_has_any_cores(&loaded),
                               .price = dperf_platform_number(&loaded, "dperf/price", 0),
                               .watts = dperf_platform_number(&loaded, "dperf/watts", 0)};
    }
    dperf_hosts_free(&hosts);
    dperf_platform_free(&loaded);
    return valid;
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
    dperf_messaging_take_node(messaging, &machine->node);
    if (scenario->ideal_network) {
        *messaging =
            (dperf_messaging){.library = messaging->library, .eager_bytes = messaging->eager_bytes, .progresses = true};
    }
    return true;
}

bool dperf_machine_build(dperf_machine *machine, const dperf_scenario *scenario, uint32_t ranks, dperf_error *error)
{
    *machine = (dperf_machine){.threads = scenario->threads ? scenario->threads : recorded_threads(scenario->trace),
                               .spreads = scenario->spreads};
    dperf_platform *const platform = &machine->platform;
    if (!load(machine, scenario, ranks, error) || !dperf_read_node(platform, &machine->node, error) ||
        !place_as_asked(machine, scenario, ranks, error)) {
        return false;
    }
    change_node(&machine->node, scenario);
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
    dperf_node_free(&machine->node);
    dperf_hosts_free(&machine->hosts);
    dperf_placement_free(&machine->placement);
    dperf_strings_free(&machine->warnings);
}
