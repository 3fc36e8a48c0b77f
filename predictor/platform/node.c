#include "predictor/platform/node.h"

#include "predictor/platform/properties.h"
#include "predictor/platform/units.h"

#include <math.h>
#include <string.h>

#define MEMORY_PROPERTY "dperf/memory-bandwidth"

/* Reads CORES:BANDWIDTH, or a bandwidth that any number of cores share. */
static bool parse_step(const char *text, dperf_memory_step *step)
{
    static const double least_bandwidth = 1e6; /* below which its unit must have been forgotten */
    const char *const colon = strchr(text, ':');
    char *end = NULL;
    step->cores = colon ? (double)strtoul(text, &end, 10) : 0;
    return end == colon && (!colon || (step->cores > 0 && *text != '-')) &&
           dperf_parse_quantity(DPERF_BANDWIDTH, colon ? colon + 1 : text, &step->bandwidth) &&
           step->bandwidth >= least_bandwidth;
}

static bool read_memory(const dperf_platform *platform, dperf_node_model *node, dperf_error *error)
{
    const char *const text = dperf_platform_property(platform, MEMORY_PROPERTY);
    char *const steps = dperf_copy_string(text ? text : "");
    bool valid = true;
    char *rest = NULL;
    double before = -1;
    for (char *word = strtok_r(steps, " ", &rest); valid && word; word = strtok_r(NULL, " ", &rest)) {
        dperf_memory_step step = {0};
        valid = parse_step(word, &step) && step.cores > before;
        before = step.cores;
        DPERF_PUSH(node->memory, step);
    }
    free(steps);
    return (valid && (!text || node->memory.count > 0)) ||
           dperf_fail(error,
                      "%s: " MEMORY_PROPERTY " gives a node's bandwidth with more and more cores busy, such as "
                      "\"1:12GBps 16:170GBps\", not \"%s\"",
                      platform->path, text);
}

bool dperf_read_node(const dperf_platform *platform, dperf_node_model *node, dperf_error *error)
{
    const dperf_core_design *const design = dperf_find_design(dperf_platform_property(platform, "dperf/design"));
    const dperf_core_design typical = design ? *design : (dperf_core_design){0};
    *node = (dperf_node_model){
        .design = design,
        .memory_change = 1,
        .clock = dperf_platform_number(platform, "dperf/clock", 0),
        .base_clock = dperf_platform_number(platform, "dperf/base-clock", 0),
        .l2 = dperf_platform_number(platform, "dperf/l2", typical.l2_kib * 0x1p10),
        .l3 = dperf_platform_number(platform, "dperf/l3", typical.l3_mib * 0x1p20),
        .states_caches = design || dperf_platform_property(platform, "dperf/l3"),
        .cores_per_l3 = (uint32_t)dperf_platform_number(platform, "dperf/cores-per-l3", typical.cores_per_l3),
        .numa_domains = (uint32_t)dperf_platform_number(platform, "dperf/numa-domains", 1),
        .memory_peak = dperf_platform_number(platform, "dperf/memory-peak", 0),
        .memory_latency = dperf_platform_number(platform, "dperf/memory-latency", 0),
        .storage_bandwidth = dperf_platform_number(platform, "dperf/storage-bandwidth", 0)};
    node->clock = node->clock > 0 ? node->clock : node->base_clock;
    if (design && node->clock == 0) {
        return dperf_fail(error, "%s: dperf/design needs dperf/clock, such as 2.4GHz", platform->path);
    }
    return read_memory(platform, node, error);
}

void dperf_node_free(dperf_node_model *node)
{
    free(node->memory.items);
    *node = (dperf_node_model){0};
}

double dperf_stated_bandwidth(const dperf_node_model *node, double busy_cores)
{
    const dperf_memory_step *before = NULL;
    DPERF_EACH (step, node->memory) {
        if (step->cores >= busy_cores) {
            return before ? before->bandwidth + (step->bandwidth - before->bandwidth) * (busy_cores - before->cores) /
                                                    (step->cores - before->cores)
                          : step->bandwidth;
        }
        before = step;
    }
    return before ? before->bandwidth : 0;
}

double dperf_cache_per_core(const dperf_node_model *node)
{
    return node->l2 + node->l3 / fmax(1, node->cores_per_l3);
}
