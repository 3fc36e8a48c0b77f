#include "predictor/compute/seats.h"

#include <math.h>
#include <string.h>

static const double same_clock = 0.02;
static const double sustained_share = 0.85; /* of a memory's peak, at most */
/* Of the probe of dperf_measure_core_speed, on a core whose `general` is 1. */
static const double probed_flops_per_cycle = 4.5;
static const double usual_clock = 3e9;

/* For traces from before designs were recorded: by the name of a server processor, the first row that fits. */
static const dperf_core_design *design_of_model(const char *model)
{
    static const char *const names[][2] = {{" v2", "ivybridge"},
                                           {" v3", "haswell"},
                                           {" v4", "broadwell"},
                                           {"Gold 61", "skylake-avx512"},
                                           {"Gold 62", "cascadelake"},
                                           {"Gold 63", "icelake-server"},
                                           {"Gold 6", "sapphirerapids"},
                                           {"Platinum 81", "skylake-avx512"},
                                           {"Platinum 82", "cascadelake"},
                                           {"Platinum 83", "icelake-server"},
                                           {"Platinum 8", "sapphirerapids"}};
    static const char *const generations[] = {"znver1", "znver2", "znver3", "znver4", "znver5"};
    const char *const epyc = model ? strstr(model, "EPYC ") : NULL;
    if (epyc && strlen(epyc) >= strlen("EPYC 7763")) {
        const size_t generation = (size_t)(epyc[strlen("EPYC 776")] - '1');
        return generation < DPERF_COUNT(generations) ? dperf_find_design(generations[generation]) : NULL;
    }
    for (size_t i = 0; model && strstr(model, "Xeon") && i < DPERF_COUNT(names); i++) {
        if (strstr(model, names[i][0])) {
            return dperf_find_design(names[i][1]);
        }
    }
    return NULL;
}

static const dperf_core_design *recording_design(const dperf_rank_info *info)
{
    const dperf_core_design *const design = dperf_find_design(info->recorded_on.design);
    return design ? design : design_of_model(info->cpu_model);
}

bool dperf_knows_recording_design(const dperf_rank_info *info)
{
    return recording_design(info);
}

static double or_else(double value, double otherwise)
{
    return value > 0 ? value : otherwise;
}

static double usable_cores(const dperf_rank_info *info)
{
    return or_else(info->recorded_on.usable_cores, or_else(info->host_cores, fmax(1, info->host_ranks)));
}

double dperf_recording_cores(const dperf_rank_info *info, uint32_t threads)
{
    return fmin(threads, fmax(1, usable_cores(info) / fmax(1, info->host_ranks)));
}

dperf_seat dperf_recording_seat(const dperf_rank_info *info, uint32_t threads)
{
    const dperf_recording_node *const node = &info->recorded_on;
    const dperf_core_design *const design =
        recording_design(info) ? recording_design(info) : dperf_find_design("znver3");
    const double ranks = fmax(1, info->host_ranks);
    const double cores = usable_cores(info);
    const double per_l3 = or_else(node->cores_per_l3, design->cores_per_l3);
    const double l3 = node->l2_bytes ? (double)node->l3_bytes : design->l3_mib * 0x1p20;
    const double all_l3 = l3 * ceil(fmin(cores, ranks * threads) / per_l3);
    const double bandwidth = or_else(info->memory_bandwidth, design->core_gigabytes * 1e9);
    const double probed_clock = info->core_flops / (probed_flops_per_cycle * design->general);
    return (dperf_seat){.design = design,
                        .clock = or_else(node->clock_mhz * 1e6, or_else(probed_clock, usual_clock)),
                        .vector_bits = or_else(node->vector_bits, design->pipe_bits),
                        .l2 = dperf_recording_cores(info, threads) *
                              or_else((double)node->l2_bytes, design->l2_kib * 0x1p10),
                        .l3 = all_l3 / fmin(ranks, cores),
                        .bandwidth = bandwidth,
                        .shared_bandwidth = bandwidth,
                        .most_traffic = INFINITY,
                        .latency = 1e-9 * or_else(node->memory_latency_ns, design->memory_latency_ns),
                        .fault_cycles = node->fault_ns * 1e-3 * node->clock_mhz,
                        .turn_seconds = ranks > cores ? info->turn_ns * 1e-9 : 0,
                        .turn_l3 = all_l3 / ranks};
}

static bool is_near(double clock, uint32_t megahertz)
{
    return fabs(clock - megahertz * 1e6) < same_clock * clock;
}

bool dperf_is_recording_cpu(const dperf_node_model *node, const dperf_rank_info *info)
{
    const dperf_recording_node *const recorded = &info->recorded_on;
    return node->design && node->design == recording_design(info) &&
           (is_near(node->clock, recorded->clock_mhz) ||
            is_near(or_else(node->base_clock, node->clock), recorded->nominal_mhz));
}

/* The cores of a rank: so many, evenly spaced from the first. */
typedef struct {
    double first;
    double count;
    double spacing;
} core_span;

static core_span span_of(const dperf_machine *machine, double cores, uint32_t ranks, uint32_t index, uint32_t threads)
{
    const double slot = fmin(machine->threads, cores / ranks);
    const double spacing = machine->spreads ? cores / (ranks * slot) : 1;
    return (core_span){index * slot * spacing, fmin(threads, slot), spacing};
}

/* How many of them are in the group of `size` cores that holds `core`. */
static double cores_beside(core_span span, double core, double size)
{
    static const double rounding = 1e-6;
    const double start = floor(core / size + rounding) * size;
    const double from = fmax(0, (start - span.first) / span.spacing);
    const double to = fmin(span.count, (start + size - span.first) / span.spacing);
    return fmax(0, to - from);
}

static void meet_on_host(const dperf_machine *machine, const uint32_t *ranks, uint32_t count, uint32_t threads,
                         const double *traffic, dperf_neighbours *all)
{
    const double cores = dperf_machine_host(machine, ranks[0])->cores;
    const double domain_cores = fmax(1, cores / machine->node.numa_domains);
    const double l3_cores = fmin(cores, or_else(machine->node.cores_per_l3, cores));
    for (uint32_t i = 0; i < count; i++) {
        const core_span own = span_of(machine, cores, count, i, threads);
        dperf_neighbours *const found = &all[ranks[i]];
        *found = (dperf_neighbours){.threads = fmax(1, own.count), .domain_cores = domain_cores, .node_cores = cores};
        for (uint32_t j = 0; j < count; j++) {
            const core_span other = span_of(machine, cores, count, j, threads);
            const double weight = traffic[ranks[j]] < traffic[ranks[i]] ? traffic[ranks[j]] / traffic[ranks[i]] : 1;
            found->on_l3 += cores_beside(other, own.first, l3_cores);
            found->on_domain += weight * cores_beside(other, own.first, domain_cores);
            found->on_node += weight * other.count;
        }
        found->on_l3 = fmax(1, found->on_l3);
        found->on_domain = fmax(1, found->on_domain);
        found->on_node = fmax(1, found->on_node);
    }
}

dperf_neighbours *dperf_find_neighbours(const dperf_machine *machine, uint32_t threads, const double *traffic)
{
    const dperf_placement *const placement = &machine->placement;
    dperf_neighbours *const all = dperf_alloc(placement->ranks, sizeof *all);
    uint32_t *const by_host = dperf_alloc(placement->ranks, sizeof *by_host);
    uint32_t *const ends = dperf_alloc(machine->hosts.count, sizeof *ends);
    for (size_t host = 1; host < machine->hosts.count; host++) {
        ends[host] = ends[host - 1] + placement->ranks_on[host - 1];
    }
    for (uint32_t rank = 0; rank < placement->ranks; rank++) {
        by_host[ends[placement->host_of[rank]]++] = rank;
    }
    for (size_t host = 0; host < machine->hosts.count; host++) {
        const uint32_t count = placement->ranks_on[host];
        if (count > 0) {
            meet_on_host(machine, by_host + ends[host] - count, count, threads, traffic, all);
        }
    }
    free(ends);
    free(by_host);
    return all;
}

void dperf_share_caches(dperf_seat *seat, const dperf_node_model *node, const dperf_neighbours *neighbours)
{
    seat->l2 = or_else(node->l2 * neighbours->threads, seat->l2);
    seat->l3 = node->states_caches ? node->l3 * neighbours->threads / neighbours->on_l3 : seat->l3;
    seat->latency = or_else(node->memory_latency, seat->latency);
}

/* A domain's bandwidth bends from that of one core to its limit as a queue does: the squares of the times add. */
static double bent_bandwidth(double alone, double domain, double busy, double cores)
{
    const double first = 1 / (alone * alone);
    const double last = fmax(first, pow(cores / domain, 2));
    return cores > 1 ? 1 / sqrt(first + (last - first) * (busy * busy - 1) / (cores * cores - 1)) : alone;
}

void dperf_share_memory(dperf_seat *seat, const dperf_node_model *node, const dperf_neighbours *neighbours)
{
    if (node->memory.count == 0) {
        return;
    }
    const double whole = dperf_stated_bandwidth(node, INFINITY);
    seat->bandwidth = node->memory.items[0].cores == 1 ? node->memory.items[0].bandwidth : fmin(seat->bandwidth, whole);
    seat->most_traffic = node->memory_peak > 0 ? fmax(1, sustained_share * node->memory_peak / whole) : INFINITY;
    if (node->design && node->memory.count <= 2) {
        const double domain = whole * neighbours->domain_cores / neighbours->node_cores;
        seat->shared_bandwidth =
            bent_bandwidth(seat->bandwidth, domain, neighbours->on_domain, neighbours->domain_cores);
    } else {
        seat->shared_bandwidth = dperf_stated_bandwidth(node, neighbours->on_node) / neighbours->on_node;
    }
    seat->bandwidth = fmax(seat->bandwidth, seat->shared_bandwidth);
}
