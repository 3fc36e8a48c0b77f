/* The work that the current rank has skipped, at prices that all ranks share and that are final only at the end. */
#ifndef DPERF_RUNTIME_SMPI_LEDGER_H
#define DPERF_RUNTIME_SMPI_LEDGER_H

#include "common/trace/events/blocks.h"
#include "common/trace/events/event.h"

typedef struct {
    double ns_per_unit;
    double relative_error;
} dperf_price;

/* The rank's own counts for the block that `model` describes. The pointer holds until the next call of these. */
dperf_block *dperf_ledger_block(const dperf_block *model);

/* Names a block's work at a price, which must stay in place. */
uint32_t dperf_ledger_estimate(const dperf_block *model, const dperf_price *price);
/* Counts a call of so many units. */
void dperf_ledger_skip(uint32_t estimate, uint64_t units);

/* Lists the work skipped since the last time. The list holds until more is skipped. */
void dperf_ledger_end_stretch(dperf_timing *timing);
/* How many stretches have ended. */
uint64_t dperf_ledger_stretch(void);

/* Sets a block's memory traffic from its time, if the rank has that block. The prices must be final. */
void dperf_ledger_weigh(const dperf_block *model, double bytes_per_ns);

/* Forgets all that was counted. */
void dperf_ledger_restart(void);
/* Adds the blocks that were called, and the estimates at their present prices. */
void dperf_ledger_close(dperf_block_table *table);

#endif
