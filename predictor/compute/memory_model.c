#include "predictor/compute/memory_model.h"

#include "predictor/compute/operation_costs.h"

#include <math.h>
#include <string.h>

#define MISS_COUNTER "PAPI_L3_TCM"

enum {
    LINE_BYTES = 64
};

double dperf_probed_bandwidth(const dperf_trace *trace)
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

/* The platform's steps, as they were before any change. */
static double calibrated_bandwidth(const dperf_node_model *node, double busy)
{
    busy = fmax(1, fmin(busy, node->memory.items[node->memory.count - 1].cores));
    return dperf_stated_bandwidth(node, busy) / node->memory_change / busy;
}

/* Work that the cost model priced had the bandwidth of a core by itself. */
double dperf_recorded_bandwidth(const dperf_rank_info *info, const dperf_machine *machine, bool is_calibrated,
                                double probed)
{
    const dperf_node_model *const node = &machine->node;
    const bool has_steps = dperf_platform_property(&machine->platform, "dperf/memory-bandwidth");
    const double line_ns = dperf_priced_work(info).line_ns;
    dperf_costs costs;
    if (line_ns > 0 && has_steps && dperf_platform_costs(&machine->platform, &costs)) {
        return calibrated_bandwidth(node, 1) * costs.of[DPERF_COST_MEMORY_LINE] / line_ns;
    }
    if (has_steps && is_calibrated) {
        return calibrated_bandwidth(
            node, line_ns > 0 ? 1 : fmin(info->host_ranks, info->host_cores ? info->host_cores : UINT32_MAX));
    }
    return line_ns > 0 ? LINE_BYTES / line_ns * 1e9 : probed;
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

/* Counters see only the work that was run. */
double dperf_memory_share(const dperf_trace *trace, uint32_t rank, double bandwidth)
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
