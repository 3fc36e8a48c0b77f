/* Runs the calls of rewritten loops: whole, in chunks, through the loops inside, or not at all. */
#ifndef DPERF_RUNTIME_NATIVE_SAMPLER_CALLS_H
#define DPERF_RUNTIME_NATIVE_SAMPLER_CALLS_H

#include "common/protocol/hooks.h"
#include "runtime/native/sampler_costs.h"

typedef struct {
    dperf_ledger ledger;
    dperf_windows windows;
    uint32_t ranks_on_node;
    double own_ns;      /* that the sampler has taken */
    char *skipped_path; /* made when this rank first skips */
} dperf_sampling;

extern dperf_sampling dperf_sampling_state;

/* The calling thread becomes the one whose loops are sampled. The ledger and the windows must be ready. */
void dperf_sampling_begin(void);
void dperf_attach_loop(struct dperf_loop *record, dperf_loop_cost *loop);

/* Called at each MPI call. A loop that is running then holds MPI calls, and its time is not its own. */
void dperf_sampling_interrupt(void);

/* What the work that was left out so far would have taken. */
double dperf_skipped_seconds(void);

#endif
