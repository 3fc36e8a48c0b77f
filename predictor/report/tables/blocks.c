/* Compute: by block, which is the stretch from one call site to the next, and by instrumented loop. */
#include "predictor/report/tables/tables.h"

#include "common/base/paths.h"
#include "common/trace/store/statistics.h"

char *dperf_block_name(const dperf_view *view, const dperf_entry *block)
{
    char *const from = dperf_site_name(view->profile.options.sites, block->key.other);
    char *const to = dperf_site_name(view->profile.options.sites, block->key.subject);
    char *const name = dperf_format("from %s to %s", from, to);
    free(from);
    free(to);
    return name;
}

static dperf_tally top_blocks(const dperf_view *view, size_t top)
{
    dperf_tally blocks = dperf_tally_over_ranks(&view->profile.blocks);
    dperf_tally_sort(&blocks, dperf_weigh_seconds);
    blocks.entries.count = blocks.entries.count < top ? blocks.entries.count : top;
    return blocks;
}

void dperf_add_top_blocks(dperf_document *document, const dperf_view *view, size_t top)
{
    dperf_table *const table = dperf_add_table(document, "blocks", "Top compute blocks (sums over the ranks)");
    const dperf_rank_profile sum = dperf_profile_sum(&view->profile);
    const bool is_estimate = sum.skipped_ns > 0;
    dperf_tally blocks = top_blocks(view, top);
    DPERF_EACH (block, blocks.entries) {
        dperf_cell_count(table, "block", "Block", (double)(block - blocks.entries.items + 1));
        dperf_cell_site(table, "from", "From", view, block->key.other);
        dperf_cell_site(table, "to", "To", view, block->key.subject);
        dperf_cell_count(table, "count", "Count", (double)block->seconds.count);
        dperf_cell_seconds(table, "seconds", "Time", block->times.total, is_estimate);
        dperf_cell_share(table, "wall_share", "Wall%", block->times.total, sum.times.total);
        dperf_cell_seconds(table, "least_rank_seconds", "Least rank", dperf_least_of_ranks(view, block), is_estimate);
        dperf_cell_seconds(table, "most_rank_seconds", "Most rank", block->parts.most, is_estimate);
        dperf_cell_count(table, "most_rank", "Which is", block->top_rank);
        dperf_end_row(table);
    }
    dperf_tally_free(&blocks);
}

void dperf_add_block_ranks(dperf_document *document, const dperf_view *view, size_t top)
{
    const dperf_profile *const profile = &view->profile;
    dperf_table *const table = dperf_add_table(document, "block_ranks", "Each of those blocks on each rank");
    dperf_tally blocks = top_blocks(view, top);
    DPERF_EACH (block, blocks.entries) {
        for (dperf_tally_key key = block->key; key.rank < profile->rank_count; key.rank++) {
            const dperf_entry *const own = dperf_tally_find(&profile->blocks, key);
            const dperf_rank_profile *const rank = &profile->ranks[key.rank];
            if (own) {
                dperf_cell_count(table, "block", "Block", (double)(block - blocks.entries.items + 1));
                dperf_cell_count(table, "rank", "Rank", key.rank);
                dperf_cells_of_steps(table, own, rank->skipped_ns > 0);
                dperf_cell_seconds(table, "seconds", "Time", own->times.total, rank->skipped_ns > 0);
                dperf_cell_share(table, "wall_share", "Wall%", own->times.total, rank->times.total);
                dperf_end_row(table);
            }
        }
    }
    dperf_tally_free(&blocks);
}

static const char *reason_of(const dperf_trace *trace, uint64_t loop_id)
{
    for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks; rank++) {
        DPERF_EACH (block, dperf_trace_rank(trace, rank)->block_table.blocks) {
            if (block->loop_id == loop_id) {
                return block->reason ? block->reason : "";
            }
        }
    }
    return "";
}

void dperf_add_loops(dperf_document *document, const dperf_view *view, size_t top)
{
    dperf_table *const table =
        dperf_add_table(document, "loops", "Top loops of the whole run, on the recording core (sums over the ranks)");
    dperf_statistics statistics = dperf_gather_statistics(view->profile.trace);
    for (size_t i = 0; i < statistics.blocks.count && i < top; i++) {
        const dperf_block_total *const loop = &statistics.blocks.items[i];
        char *const place = dperf_format("%s:%u", dperf_base_name(loop->file), loop->line);
        dperf_cell_text(table, "place", "Loop", place);
        free(place);
        dperf_cell_count(table, "calls", "Calls", (double)loop->calls);
        dperf_cell_seconds(table, "seconds", "Time", loop->ns * 1e-9, loop->ns > loop->run_ns);
        dperf_cell_share(table, "compute_share", "Compute%", loop->ns, statistics.compute_ns);
        dperf_cell_share(table, "run_share", "Really run", loop->run_ns, loop->ns);
        dperf_cell_text(table, "verdict", "Verdict",
                        !loop->shortened          ? "whole"
                        : loop->ns > loop->run_ns ? "shortened"
                                                  : "allowed, none skipped");
        dperf_cell_text(table, "reason", "Why", reason_of(view->profile.trace, loop->loop_id));
        dperf_end_row(table);
    }
    dperf_statistics_free(&statistics);
}
