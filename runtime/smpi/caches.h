/* Puts the caches in about the state that a rank would find on a node of its peers.
 *
 * Here a rank's small arrays are cold, since all other ranks have run since its last turn, and shared arrays may be
 * warm that a node's ranks would have pushed out of the cache. */
#ifndef DPERF_RUNTIME_SMPI_CACHES_H
#define DPERF_RUNTIME_SMPI_CACHES_H

#include <stdbool.h>

/* `stack_top` is above all that the current rank will put on its stack. */
void dperf_caches_begin_rank(const void *stack_top);

/* Learns how long ranks compute after the MPI call at `caller`, and restores the caches there if that is worth it. */
void dperf_caches_begin_stretch(const void *caller);
void dperf_caches_end_stretch(const void *caller, double ns);

/* Before a block is timed, which may take `expected_ns`. Once in a stretch is enough, unless `again` is set. */
void dperf_caches_prepare(double expected_ns, bool again);

/* Whether all of the rank's memory fits in its share of the caches. */
bool dperf_caches_hold_rank(void);

#endif
