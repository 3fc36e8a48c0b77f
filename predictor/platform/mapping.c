#include "predictor/platform/mapping.h"

#include "common/base/hash.h"

#include <string.h>

/* Nodes are numbered in the order of their first ranks. */
static bool nodes_of_trace(const dperf_trace *trace, dperf_placement *wanted)
{
    dperf_map numbers = {0};
    bool known = trace;
    for (uint32_t rank = 0; known && rank < wanted->ranks; rank++) {
        const uint32_t node = dperf_trace_rank(trace, rank)->node;
        wanted->host_of[rank] = dperf_map_intern(&numbers, node, (uint32_t)numbers.count);
        known = node != 0;
    }
    dperf_map_free(&numbers);
    return known;
}

/* A mapping is "interleave", "N per node", or a node for each rank, from 0. */
static bool nodes_of_mapping(const char *mapping, size_t hosts, dperf_placement *wanted)
{
    const unsigned long per_node = strstr(mapping, "per node") ? strtoul(mapping, NULL, 10) : 0;
    const bool interleaves = strcmp(mapping, "interleave") == 0;
    for (uint32_t rank = 0; rank < wanted->ranks; rank++) {
        char *end = NULL;
        const unsigned long node = interleaves ? rank % hosts : per_node ? rank / per_node : strtoul(mapping, &end, 10);
        if (end == mapping || node >= DPERF_MAX_HOSTS) {
            return false;
        }
        mapping = end ? end : mapping;
        wanted->host_of[rank] = (uint32_t)node;
    }
    return true;
}

static bool list_hosts(dperf_machine *machine, uint32_t ranks, uint32_t per_node)
{
    dperf_error ignored; /* the ordinary placement meets it again */
    dperf_hosts_free(&machine->hosts);
    dperf_grow_platform(&machine->platform, ranks, (per_node ? per_node : 1) * machine->threads);
    return dperf_list_hosts(&machine->platform, &machine->hosts, &ignored);
}

/* Counts the ranks on each host, and gives the most. */
static uint32_t count_ranks(dperf_placement *wanted)
{
    uint32_t most = 0;
    for (uint32_t rank = 0; rank < wanted->ranks; rank++) {
        const uint32_t count = ++wanted->ranks_on[wanted->host_of[rank]];
        wanted->nodes += count == 1;
        most = count > most ? count : most;
    }
    return most;
}

static bool fits(const dperf_placement *wanted, const dperf_hosts *hosts)
{
    for (uint32_t rank = 0; rank < wanted->ranks; rank++) {
        const uint32_t host = wanted->host_of[rank];
        if (host >= hosts->count || wanted->ranks_on[host] > hosts->items[host].cores) {
            return false;
        }
    }
    return true;
}

bool dperf_map_ranks(dperf_machine *machine, const dperf_scenario *scenario, uint32_t ranks)
{
    const char *const stated = dperf_platform_property(&machine->platform, "dperf/mapping");
    const char *const mapping = scenario->mapping ? scenario->mapping : stated ? stated : "trace";
    if (scenario->hostfile || scenario->nodes || scenario->ranks_per_node.value >= 0 ||
        scenario->ranks_per_node.factor != 1 || strcmp(mapping, "fill") == 0) {
        return false;
    }
    const bool by_trace = strcmp(mapping, "trace") == 0;
    dperf_placement wanted = {.ranks = ranks, .host_of = dperf_alloc(ranks, sizeof(uint32_t))};
    bool placed = by_trace ? nodes_of_trace(scenario->trace, &wanted)
                           : list_hosts(machine, ranks, 0) && nodes_of_mapping(mapping, machine->hosts.count, &wanted);
    const bool applies = placed || !by_trace;
    if (placed) {
        wanted.ranks_on = dperf_alloc(DPERF_MAX_HOSTS, sizeof(uint32_t));
        placed = list_hosts(machine, ranks, count_ranks(&wanted)) && fits(&wanted, &machine->hosts);
    }
    if (placed) {
        machine->placement = wanted;
        return true;
    }
    if (applies) {
        dperf_strings_addf(&machine->warnings,
                           "the placement that %s does not fit the platform's nodes and cores, so the ranks fill them "
                           "in turn; --hostfile or --set ranks-per-node=N gives another",
                           by_trace ? "the trace has" : "was asked for");
    }
    dperf_placement_free(&wanted);
    return false;
}
