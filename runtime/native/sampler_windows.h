/* Windows: stretches of a run in which short loops run in full and are timed, between which their calls are skipped.
 *
 * A node's ranks share its caches and memory, so they must be timed together. Whichever rank is due first announces a
 * window in shared memory, as a number of calls of one loop from a call that is still ahead; each rank opens it on
 * reaching that call. Nobody waits for anybody. */
#ifndef DPERF_RUNTIME_NATIVE_SAMPLER_WINDOWS_H
#define DPERF_RUNTIME_NATIVE_SAMPLER_WINDOWS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* In memory that a node's ranks share. */
typedef struct {
    _Atomic uint64_t announcement;
    volatile int has_skipped;
} dperf_node_board;

/* How often a loop has been called. */
typedef struct {
    uint32_t index; /* the same on every rank */
    uint64_t calls;
    uint64_t calls_at_mark;
    double time_at_mark;
} dperf_window_progress;

/* Times are of loops alone, as a full run would spend them. */
typedef struct {
    dperf_node_board *board;
    double share; /* of the time that windows should take */
    uint64_t seed;
    double now;
    double due;
    double gap;
    uint64_t seen; /* the last announcement */
    bool is_pending;
    bool is_open;
    uint32_t loop;
    uint64_t calls_left;
    double spent; /* really, in this window */
} dperf_windows;

void dperf_windows_start(dperf_windows *windows, dperf_node_board *board, double share, uint64_t seed);

/* The slow part of dperf_window_is_open. */
void dperf_windows_update(dperf_windows *windows, dperf_window_progress *loop);

/* Counts a call of a loop, and tells whether it falls in a window. */
static inline bool dperf_window_is_open(dperf_windows *windows, dperf_window_progress *loop)
{
    loop->calls++;
    if (windows->now >= windows->due || windows->is_pending || windows->is_open ||
        atomic_load_explicit(&windows->board->announcement, memory_order_relaxed) != windows->seen) {
        dperf_windows_update(windows, loop);
    }
    return windows->is_open;
}

/* Counts a call that was timed: what it stands for, and what it really took. `is_settled` says that the loop's cost is
 * known within epsilon, after which windows come ever more rarely. */
void dperf_windows_charge(dperf_windows *windows, double ns, double real_ns, bool is_settled);

/* Whether the caches may still hold what skipping left in them. */
bool dperf_window_is_cold(const dperf_windows *windows);

#endif
