/* Model mode: prices one call of a rewritten loop inside the running program, from the values that it starts with. */
#ifndef DPERF_COMMON_COST_BLOCKS_H
#define DPERF_COMMON_COST_BLOCKS_H

#include "common/probes/operations.h"
#include "common/trace/events/blocks.h"

typedef struct dperf_pricer dperf_pricer;

/* Reads what dperf-lower wrote. `meet` is called with the id of each other rewritten loop that a priced one reaches.
 * The pricer lasts until the process ends. */
dperf_pricer *dperf_pricer_open(const char *path, const dperf_costs *costs,
                                void (*meet)(void *context, uint64_t loop_id), void *context, dperf_error *error);

typedef struct {
    double ns[DPERF_OPERATION_COUNT];
    double bytes;   /* to and from main memory */
    uint64_t steps; /* that pricing took */
} dperf_block_price;

/* Fails, and says why, for a loop whose work cannot be counted. */
bool dperf_price_block(dperf_pricer *pricer, uint64_t loop_id, const long *inputs, uint64_t trips,
                       dperf_block_price *price, dperf_error *error);
/* Forgets what the last call did to the caches and pages, because its price is not used. */
void dperf_take_back_block(dperf_pricer *pricer);

/* Adds to a rank's table how much of its time each operation accounts for. */
void dperf_list_charges(const dperf_costs *costs, const double *ns, dperf_block_table *table);

#endif
