/* Times one call of a shortened loop on a scout: whole if it is short, and otherwise in chunks. */
#ifndef DPERF_RUNTIME_SMPI_TIMING_H
#define DPERF_RUNTIME_SMPI_TIMING_H

#include "runtime/smpi/prices.h"

/* What timing has shown of a loop, beside its cost. */
typedef struct {
    bool met_nans;
    bool met_denormals;
    bool is_weighed;
    double bytes_per_ns; /* to or from main memory */
} dperf_findings;

void dperf_timing_prepare(double epsilon, double share);

/* These give the way to run the next piece, or DPERF_WAY_PLAIN once the call's time has been noted. `flags` are the
 * loop's in the plan, and what the pointers lead to must stay in place. */
dperf_way dperf_timing_begin(struct dperf_loop *record, const dperf_priced_call *call, uint32_t flags,
                             dperf_findings *findings);
dperf_way dperf_timing_next(struct dperf_loop *record);

/* Whether the last call went by DPERF_WAY_CHUNK. */
bool dperf_timing_was_in_chunks(void);

#endif
