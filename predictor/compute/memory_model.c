#include "predictor/compute/memory_model.h"

#include "predictor/calibration/measurements.h"
#include "predictor/compute/operation_costs.h"

#include <math.h>
#include <string.h>

#define MEMORY_PROPERTY "dperf/memory-bandwidth"
#define MISS_COUNTER "PAPI_L3_TCM"

enum {
    LINE_BYTES = 64
};

static const double split_error = 0.1; /* of a rank's compute, that may be on the wrong side */
static const double notable_share = 0.1;

/* Reads CORES:BANDWIDTH, or a bandwidth that any number of cores share. */
static bool parse_step(const char *text, dperf_reading *step)
{
    const char *const colon = strchr(text, ':');
    char *end = NULL;
    step->size = colon ? (double)strtoul(text, &end, 10) : 1;
    return end == colon && dperf_parse_quantity(DPERF_BANDWIDTH, colon ? colon + 1 : text, &step->value) &&
           step->value > 0;
}

/* A node's bandwidth over the number of its busy cores; empty when the platform does not give it. */
static bool read_curve(const dperf_platform *platform, dperf_readings *curve, dperf_error *error)
{
    const char *const text = dperf_platform_property(platform, MEMORY_PROPERTY);
    char *const steps = dperf_copy_string(text ? text : "");
    bool valid = true;
    char *rest = NULL;
    for (char *word = strtok_r(steps, " ", &rest); valid && word; word = strtok_r(NULL, " ", &rest)) {
        dperf_reading step = {0};
        valid = parse_step(word, &step) && step.size > (curve->count ? curve->items[curve->count - 1].size : 0);
        DPERF_PUSH(*curve, step);
    }
    free(steps);
    return valid || dperf_fail(error,
                               "%s: " MEMORY_PROPERTY " gives a node's bandwidth with more and more cores busy, such "
                               "as \"1:12GBps 16:170GBps\", not \"%s\"",
                               platform->path, text);
}

/* The mean of the ranks' probes, so that noise in them cannot unbalance the ranks; 0 without any. */
static double probed_bandwidth(const dperf_trace *trace)
{
    double sum = 0;
    double count = 0;
    for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks; rank++) {
        const double probed = dperf_trace_rank(trace, rank)->memory_bandwidth;
        if (probed > 0 && isfinite(probed)) {
            sum += probed;
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

static double calibrated_bandwidth(const dperf_readings *curve, const dperf_rank_info *info)
{
    const double most = fmin(curve->items[curve->count - 1].size, info->host_cores ? info->host_cores : UINT32_MAX);
    const double busy = fmin(fmax(1, info->host_ranks), most);
    return dperf_readings_at(curve, busy) / busy;
}

/* That of a core by itself, at which the cost model priced memory, in the terms of the platform's curve. */
static double priced_bandwidth(const dperf_readings *curve, const dperf_costs *costs, bool is_same_processor,
                               double line_ns)
{
    return curve->count && (costs || is_same_processor)
               ? dperf_readings_at(curve, 1) * (costs ? costs->of[DPERF_COST_MEMORY_LINE] / line_ns : 1)
               : LINE_BYTES / line_ns * 1e9;
}

static size_t miss_counter(const dperf_rank_info *info)
{
    size_t index = 0;
    while (index < info->counters.count && strcmp(info->counters.items[index], MISS_COUNTER) != 0) {
        index++;
    }
    return index;
}

static double share_by_counter(const dperf_trace *trace, uint32_t rank, size_t counter, double bandwidth)
{
    double misses = 0;
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    for (const dperf_step *step; (step = dperf_cursor_next(cursor));) {
        misses += counter < step->timing.counter_count ? (double)step->timing.counters[counter] : 0;
    }
    dperf_cursor_close(cursor);
    return misses * LINE_BYTES / bandwidth * 1e9 / fmax(1, (double)dperf_trace_totals(trace, rank).compute_ns);
}

/* A block follows the memory for as long as its bytes take at the recording's bandwidth. Negative when
 * every loop was too brief to be weighed. */
static double share_by_blocks(const dperf_block_table *table, double total_ns, double bandwidth)
{
    double ns = 0;
    bool is_known = false;
    DPERF_EACH (block, table->blocks) {
        is_known |= block->weighed || block->bytes > 0;
        const double whole = fmax(1, (double)block->iterations / fmax(1, (double)block->iterations_run));
        /* Under SMPI a block has a price and no run of its own, and its bytes are no more than its time allows. */
        const double most_ns = block->iterations_run > 0 ? (double)block->run_ns * whole : INFINITY;
        ns += fmin(most_ns, block->bytes / bandwidth * 1e9);
    }
    return is_known ? ns / fmax(1, total_ns) : -1;
}

/* Of the rank's compute; negative when the trace does not tell. Counters see only the work that was run. */
static double memory_share(const dperf_trace *trace, uint32_t rank, double bandwidth)
{
    const dperf_rank_info *const info = dperf_trace_rank(trace, rank);
    const dperf_totals totals = dperf_trace_totals(trace, rank);
    const size_t counter = miss_counter(info);
    const dperf_priced priced = dperf_priced_work(info);
    if (priced.ns > ((double)totals.compute_ns + totals.skipped_ns) / 2) {
        return fmin(1, priced.memory_ns / priced.ns);
    }
    if (bandwidth > 0 && counter < info->counters.count && totals.skipped_ns == 0) {
        return fmin(1, share_by_counter(trace, rank, counter, bandwidth));
    }
    if (bandwidth > 0 && info->block_table.blocks.count > 0) {
        return fmin(1, share_by_blocks(&info->block_table, (double)totals.compute_ns + totals.skipped_ns, bandwidth));
    }
    return -1;
}

static double busy_cores(const dperf_machine *machine, uint32_t rank)
{
    return fmin(machine->placement.ranks_on[machine->placement.host_of[rank]],
                dperf_machine_host(machine, rank)->cores);
}

/* A rank's part of its node's bandwidth; 0 when neither the platform nor the scenario gives one. A value is that of a
 * full node, and the platform's curve keeps its shape. */
static double target_bandwidth(const dperf_readings *curve, dperf_change change, double busy)
{
    double node = dperf_readings_at(curve, busy);
    if (change.value > 0) {
        node = curve->count ? change.value * (node / dperf_readings_at(curve, INFINITY)) : change.value;
    }
    return node / busy * change.factor;
}

/* Without a figure, memory keeps pace with the core that the platform names, but not with a what-if on that core. */
static double unstated_slowdown(const dperf_scenario *scenario, double core_slowdown)
{
    const dperf_change speed = scenario->changes[DPERF_SPEED];
    return (speed.value < 0 ? core_slowdown * speed.factor : 1) / scenario->memory_bandwidth.factor;
}

bool dperf_scale_memory(dperf_scaling *scaling, const dperf_trace *trace, const dperf_machine *machine,
                        const dperf_scenario *scenario, bool is_same_processor, dperf_strings *warnings,
                        dperf_error *error)
{
    dperf_readings curve = {0};
    const bool valid = read_curve(&machine->platform, &curve, error);
    const dperf_change change = scenario->memory_bandwidth;
    const double probed = probed_bandwidth(trace);
    dperf_costs costs;
    const bool has_costs = dperf_platform_costs(&machine->platform, &costs);
    bool is_split = false;
    bool hides_contention = false;
    double worst_error = 0;
    for (uint32_t rank = 0; valid && rank < machine->placement.ranks; rank++) {
        const dperf_rank_info *const info = dperf_trace_rank(trace, rank);
        const double line_ns = dperf_priced_work(info).line_ns;
        const double recorded = line_ns > 0
                                    ? priced_bandwidth(&curve, has_costs ? &costs : NULL, is_same_processor, line_ns)
                                : is_same_processor && curve.count ? calibrated_bandwidth(&curve, info)
                                                                   : probed;
        const double share = memory_share(trace, rank, recorded);
        is_split = is_split || share >= 0;
        if (share > 0) {
            const double busy = busy_cores(machine, rank);
            const double target = target_bandwidth(&curve, change, busy);
            double *const slowdown = &scaling->cores[rank].slowdown;
            const double gap = (target > 0 ? recorded / target : unstated_slowdown(scenario, *slowdown)) - *slowdown;
            *slowdown += share * gap;
            worst_error = fmax(worst_error, fmin(share, split_error) * fabs(gap) / *slowdown);
            hides_contention = hides_contention || (target == 0 && share > notable_share && busy > info->host_ranks);
        }
    }
    scaling->error = hypot(scaling->error, worst_error);
    if (!is_split && (change.value > 0 || change.factor != 1)) {
        dperf_strings_add(warnings,
                          "memory-bandwidth has no effect, because the trace does not tell what compute waits "
                          "for memory; build the program with dperf-cc, or record it with --counters cache");
    }
    if (hides_contention) {
        dperf_strings_add(warnings, "nodes have more ranks than in the recording, and the platform does not give the "
                                    "memory bandwidth that they share; --set memory-bandwidth=100GBps gives one");
    }
    free(curve.items);
    return valid;
}
