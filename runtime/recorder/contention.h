/* Notices other work on the same physical core: another hardware thread, which in a cloud is another customer's.
 *
 * No clock shows it, yet it slows compute by up to a half for seconds on end. The probe times a stream of independent
 * additions, which needs the whole core, against a chain of multiplications, which does not. The core's frequency
 * cancels out, so their ratio is a constant of the processor for as long as the core is the rank's own. */
#ifndef DPERF_RUNTIME_RECORDER_CONTENTION_H
#define DPERF_RUNTIME_RECORDER_CONTENTION_H

#include "common/trace/store/metadata.h"

extern uint64_t dperf_contention_due_ns;

void dperf_contention_probe(void);

/* Takes about 4 us, in at most one of every 1 to 20 ms. Only one thread at a time may call it. */
static inline void dperf_contention_look(uint64_t wall_ns)
{
    if (wall_ns >= dperf_contention_due_ns) {
        dperf_contention_probe();
    }
}

/* Sets the rank's `probe_alone` and `probe_mean`. */
void dperf_contention_describe(dperf_rank_info *info);

#endif
