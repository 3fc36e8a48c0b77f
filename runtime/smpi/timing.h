/* Times one call of a shortened loop on a scout: whole if it is short, and otherwise in chunks. */
#ifndef DPERF_RUNTIME_SMPI_TIMING_H
#define DPERF_RUNTIME_SMPI_TIMING_H

#include "runtime/smpi/prices.h"

typedef struct {
    bool nans;
    bool denormals;
} dperf_odd_values;

void dperf_timing_prepare(double epsilon, double share);

/* These give the way to run the next piece, or DPERF_WAY_PLAIN once the call's time has been noted. `flags` are the
 * loop's in the plan, and `call` must stay in place. */
dperf_way dperf_timing_begin(struct dperf_loop *record, const dperf_priced_call *call, uint32_t flags);
dperf_way dperf_timing_next(struct dperf_loop *record, dperf_odd_values *met);

/* Whether the last call went by DPERF_WAY_CHUNK. */
bool dperf_timing_was_in_chunks(void);

#endif
