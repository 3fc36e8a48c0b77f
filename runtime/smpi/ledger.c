#include "runtime/smpi/ledger.h"

#include "common/base/hash.h"
#include "runtime/recorder/inside.h"

typedef struct {
    uint32_t block;
    const dperf_price *price;
    uint64_t units;
    uint64_t stretch; /* 1 + that in which it was last skipped, and its place in that stretch's list */
    size_t place;
} estimate_account;

static DPERF_RANK_LOCAL struct {
    DPERF_ARRAY(dperf_block) blocks;
    dperf_map block_by_id;
    DPERF_ARRAY(estimate_account) estimates;
    dperf_map estimate_by_price;
    DPERF_ARRAY(dperf_skip) skips;
    uint64_t stretch;
} ledger;

dperf_block *dperf_ledger_block(const dperf_block *model)
{
    const uint32_t index = dperf_map_intern(&ledger.block_by_id, model->loop_id, (uint32_t)ledger.blocks.count);
    if (index == ledger.blocks.count) {
        DPERF_PUSH(ledger.blocks, *model);
    }
    return &ledger.blocks.items[index];
}

uint32_t dperf_ledger_estimate(const dperf_block *model, const dperf_price *price)
{
    const uint32_t index =
        dperf_map_intern(&ledger.estimate_by_price, (uintptr_t)price, (uint32_t)ledger.estimates.count);
    if (index == ledger.estimates.count) {
        const dperf_block *const block = dperf_ledger_block(model);
        DPERF_PUSH(ledger.estimates,
                   (estimate_account){.block = (uint32_t)(block - ledger.blocks.items), .price = price});
    }
    return index;
}

void dperf_ledger_skip(uint32_t estimate, uint64_t units)
{
    estimate_account *const account = &ledger.estimates.items[estimate];
    if (account->stretch != ledger.stretch + 1) {
        account->stretch = ledger.stretch + 1;
        account->place = ledger.skips.count;
        DPERF_PUSH(ledger.skips, (dperf_skip){estimate, 0});
    }
    ledger.skips.items[account->place].units += units;
    account->units += units;
    ledger.blocks.items[account->block].calls++;
    ledger.blocks.items[account->block].iterations += units;
}

void dperf_ledger_end_stretch(dperf_timing *timing)
{
    timing->skip_count = (uint32_t)ledger.skips.count;
    timing->skips = ledger.skips.items;
    ledger.skips.count = 0;
    ledger.stretch++;
}

uint64_t dperf_ledger_stretch(void)
{
    return ledger.stretch;
}

void dperf_ledger_weigh(const dperf_block *model, double bytes_per_ns)
{
    const uint32_t *const index = dperf_map_find(&ledger.block_by_id, model->loop_id);
    DPERF_EACH (account, ledger.estimates) {
        if (index && account->block == *index) {
            ledger.blocks.items[*index].bytes += (double)account->units * account->price->ns_per_unit * bytes_per_ns;
            ledger.blocks.items[*index].weighed = true;
        }
    }
}

void dperf_ledger_restart(void)
{
    DPERF_EACH (block, ledger.blocks) {
        block->calls = block->iterations = block->iterations_run = block->run_ns = 0;
    }
    DPERF_EACH (account, ledger.estimates) {
        account->units = 0;
    }
    dperf_ledger_end_stretch(&(dperf_timing){0});
}

/* A block's prices come from the same few ranks, so their errors are taken to add up rather than cancel. */
void dperf_ledger_close(dperf_block_table *table)
{
    struct {
        double ns;
        double error_ns;
        uint32_t place;
        bool has_estimates;
    } *const sums = dperf_alloc(ledger.blocks.count, sizeof *sums);
    DPERF_EACH (account, ledger.estimates) {
        const double ns = (double)account->units * account->price->ns_per_unit;
        sums[account->block].ns += ns;
        sums[account->block].error_ns += ns * account->price->relative_error;
        sums[account->block].has_estimates = true;
    }
    for (size_t i = 0; i < ledger.blocks.count; i++) {
        dperf_block block = ledger.blocks.items[i];
        block.reason = block.shortened ? NULL : block.reason;
        block.relative_error = sums[i].ns > 0 ? sums[i].error_ns / sums[i].ns : 0;
        sums[i].place = (uint32_t)table->blocks.count;
        if (block.calls > 0 || sums[i].has_estimates) {
            DPERF_PUSH(table->blocks, block);
        }
    }
    DPERF_EACH (account, ledger.estimates) {
        DPERF_PUSH(table->estimates, (dperf_estimate){sums[account->block].place, account->price->ns_per_unit});
    }
    free(sums);
}
