/* Model mode: a loop's calls get their time from the cost model, and not from a clock. */
#ifndef DPERF_RUNTIME_NATIVE_SAMPLER_MODEL_H
#define DPERF_RUNTIME_NATIVE_SAMPLER_MODEL_H

#include "common/protocol/hooks.h"
#include "runtime/native/sampler_costs.h"
#include "runtime/sampler/plan_reader.h"

/* Does nothing unless the run folder holds the program's code. It borrows the plan. */
void dperf_model_start(const char *run_folder, const dperf_plan *plan);
/* Asks a loop for its inputs, if it may be priced. */
void dperf_model_attach(struct dperf_loop *record, uint32_t index);

/* Enters the call's price in the ledger, and returns it. A negative result says that the loop must be timed; its record
 * then asks no more. */
double dperf_model_price(dperf_ledger *ledger, struct dperf_loop *record, uint64_t trips, uint64_t key);

/* Adds the operations' charges to the table, and tells which of its blocks were timed after all. */
void dperf_model_finish(dperf_block_table *table, dperf_strings *warnings);

#endif
