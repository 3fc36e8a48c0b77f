#include "common/trace/store/statistics.h"

#include "common/base/hash.h"
#include "common/trace/store/decoded.h"

#include <math.h>

/* Each map leads from a hash to an index in the list of that name. */
typedef struct {
    dperf_statistics totals;
    dperf_map hosts;
    dperf_map blocks;
    dperf_map counters;
    dperf_map warnings;
} gatherer;

static void add_to(uint64_t *total, uint64_t each, uint64_t count)
{
    uint64_t added;
    if (__builtin_mul_overflow(each, count, &added) || __builtin_add_overflow(*total, added, total)) {
        *total = UINT64_MAX;
    }
}

static uint32_t index_of(dperf_map *map, uint64_t key)
{
    return dperf_map_intern(map, key, (uint32_t)map->count);
}

static void add_event(void *calls, const dperf_event *event, uint64_t count)
{
    dperf_call_total *const total = (dperf_call_total *)calls + event->call;
    add_to(&total->count, 1, count);
    add_to(&total->bytes, dperf_event_bytes_sent(event), count);
}

static dperf_block_total *total_of_block(gatherer *all, const dperf_block *block)
{
    const uint32_t index = index_of(&all->blocks, block->loop_id);
    if (index == all->totals.blocks.count) {
        DPERF_PUSH(all->totals.blocks, {.loop_id = block->loop_id, .file = block->file, .line = block->line});
    }
    return &all->totals.blocks.items[index];
}

static void add_blocks(gatherer *all, const dperf_decoded_rank *rank)
{
    const dperf_block_table *const table = &rank->info.block_table;
    DPERF_EACH (block, table->blocks) {
        dperf_block_total *const total = total_of_block(all, block);
        total->shortened |= block->shortened != 0;
        add_to(&total->calls, block->calls, 1);
        add_to(&total->iterations, block->iterations, 1);
        add_to(&total->iterations_run, block->iterations_run, 1);
        total->ns += (double)block->run_ns;
        total->run_ns += (double)block->run_ns;
    }
    for (uint32_t i = 0; i < rank->place_grammar.terminal_count; i++) {
        const dperf_visit *const visit = &rank->visits[i];
        for (const dperf_skip *skip = visit->skips; skip < visit->skips + visit->skip_count; skip++) {
            if (skip->estimate < table->estimates.count) {
                const dperf_estimate *const estimate = &table->estimates.items[skip->estimate];
                total_of_block(all, &table->blocks.items[estimate->block])->ns +=
                    estimate->ns_per_unit * (double)skip->units * (double)rank->place_grammar.occurrences[i];
            }
        }
    }
}

static void add_counters(gatherer *all, const dperf_decoded_rank *rank)
{
    for (uint32_t i = 0; i < rank->counter_count && i < rank->info.counters.count; i++) {
        const char *const name = rank->info.counters.items[i];
        const uint32_t index = index_of(&all->counters, dperf_hash_string(name));
        if (index == all->totals.counters.count) {
            DPERF_PUSH(all->totals.counters, {.name = name});
        }
        for (uint32_t place = 0; place < rank->place_count; place++) {
            add_to(&all->totals.counters.items[index].total,
                   dperf_place_series(rank, place)[DPERF_FIRST_COUNTER + i].total, 1);
        }
    }
}

static void add_warnings(gatherer *all, const dperf_strings *warnings)
{
    DPERF_EACH (warning, *warnings) {
        if (index_of(&all->warnings, dperf_hash_string(*warning)) == all->totals.warnings.count) {
            dperf_strings_add(&all->totals.warnings, *warning);
        }
    }
}

static void add_times(dperf_statistics *statistics, dperf_totals rank)
{
    const double compute_ns = (double)rank.compute_ns + rank.skipped_ns;
    add_to(&statistics->steps, rank.steps, 1);
    statistics->compute_ns += compute_ns;
    statistics->skipped_ns += rank.skipped_ns;
    statistics->call_ns += (double)rank.call_ns;
    statistics->least_compute_ns = fmin(statistics->least_compute_ns, compute_ns);
    statistics->most_compute_ns = fmax(statistics->most_compute_ns, compute_ns);
}

static int by_cost(const void *one, const void *other)
{
    const dperf_block_total *const a = one;
    const dperf_block_total *const b = other;
    return a->ns != b->ns ? (a->ns < b->ns) - (a->ns > b->ns) : (a->loop_id > b->loop_id) - (a->loop_id < b->loop_id);
}

dperf_statistics dperf_gather_statistics(const dperf_trace *trace)
{
    gatherer all = {.totals.least_compute_ns = INFINITY};
    add_warnings(&all, &trace->run.warnings);
    for (uint32_t rank = 0; rank < trace->run.ranks; rank++) {
        const dperf_decoded_rank *const decoded = &trace->ranks[rank];
        if (decoded->info.host) {
            index_of(&all.hosts, dperf_hash_string(decoded->info.host));
        }
        add_times(&all.totals, dperf_trace_totals(trace, rank));
        dperf_trace_each_event(trace, rank, add_event, all.totals.calls);
        add_blocks(&all, decoded);
        add_counters(&all, decoded);
        add_warnings(&all, &decoded->info.warnings);
    }
    all.totals.hosts = (uint32_t)all.hosts.count;
    if (all.totals.blocks.count) {
        qsort(all.totals.blocks.items, all.totals.blocks.count, sizeof *all.totals.blocks.items, by_cost);
    }
    dperf_map_free(&all.hosts);
    dperf_map_free(&all.blocks);
    dperf_map_free(&all.counters);
    dperf_map_free(&all.warnings);
    return all.totals;
}

void dperf_statistics_free(dperf_statistics *statistics)
{
    free(statistics->blocks.items);
    free(statistics->counters.items);
    dperf_strings_free(&statistics->warnings);
}
