/* What is known of the cost of a loop's calls, and the estimates that stand for those that are skipped.
 *
 * Calls with the same bounds form a kind. A kind is timed until its mean is known within epsilon, and again in each
 * window. The calls skipped between two timings are priced at the mean of both, which follows drift. */
#ifndef DPERF_RUNTIME_NATIVE_SAMPLER_COSTS_H
#define DPERF_RUNTIME_NATIVE_SAMPLER_COSTS_H

#include "common/base/hash.h"
#include "common/trace/events/blocks.h"
#include "common/trace/events/event.h"
#include "runtime/native/sampler_windows.h"

/* Running sums for a mean and its error. */
typedef struct {
    double count;
    double sum;
    double squares;
} dperf_moments;

typedef struct {
    double rate;        /* ns for an iteration, as last seen; 0 before the first call */
    bool is_known;      /* well enough to skip calls */
    bool drifts;        /* it stands for calls whose bounds never repeat */
    uint64_t trips;     /* of the last call that was timed */
    double timed_at;    /* on the windows' clock */
    double sampling_ns; /* that the last call which ran, whole or in chunks, really took */

    /* The calls timed since the last one that was skipped. */
    double fresh_ns;
    uint64_t fresh_iterations;
    dperf_moments fresh_rates;
    dperf_moments settled_rates; /* one for each such series */

    /* The calls skipped since the last one that was timed. */
    uint32_t estimate; /* 1 + its index, or 0 */
    uint64_t skipped_iterations;
    uint64_t stretch; /* in which it was last skipped, and its place in that stretch's list */
    size_t slot;
} dperf_kind_cost;

typedef struct {
    dperf_block block;
    dperf_window_progress progress;
    uint32_t flags;
    double skipped_ns;
    double variance;      /* of skipped_ns */
    double weighed_bytes; /* that one piece touched, in that time */
    double weighed_ns;
    bool is_weighed;
    bool fills_last_cache; /* each iteration sweeps about as much as that holds */
    bool holds_mpi;
    double squared_stretches; /* the sum over timings of the square of the skipped time that each stands for */
    bool met_denormals;
    bool met_nans;

    DPERF_ARRAY(dperf_kind_cost) kinds;
    dperf_map kind_by_key;
    dperf_kind_cost *last_kind;
    uint64_t last_key;
    uint64_t last_trips;
    double last_rate; /* of the last call that was timed */
    uint64_t last_timed_trips;
    bool last_was_new;
    uint32_t smooth_novelties; /* calls in a row that were of a new kind, yet cost about as the one before */
    uint32_t tiny_calls;       /* in a row */
} dperf_loop_cost;

/* A rank's estimates, and the work skipped in the current stretch of compute. */
typedef struct {
    double epsilon;
    DPERF_ARRAY(dperf_estimate) estimates;
    DPERF_ARRAY(dperf_skip) skips;
    uint64_t stretch;
} dperf_ledger;

/* The pointer holds until the next call for that loop. */
dperf_kind_cost *dperf_kind_of_call(dperf_ledger *ledger, dperf_loop_cost *loop, uint64_t trips, uint64_t key);

/* Whether a call may be priced from the kind's earlier ones. */
bool dperf_kind_covers(const dperf_kind_cost *kind, uint64_t trips);
bool dperf_kind_is_settled(const dperf_ledger *ledger, const dperf_kind_cost *kind);

/* Notes what a call took. One that `is_typical` counts toward the price of others. */
void dperf_note_call(const dperf_ledger *ledger, dperf_loop_cost *loop, dperf_kind_cost *kind, uint64_t trips,
                     double ns, bool is_typical);

/* Returns the time that it skipped. */
double dperf_skip_call(dperf_ledger *ledger, dperf_loop_cost *loop, dperf_kind_cost *kind, uint64_t trips);
void dperf_skip_iterations(dperf_ledger *ledger, dperf_loop_cost *loop, uint64_t iterations, double ns, double variance,
                           uint32_t samples);

/* Prices all that was skipped with what is known now, and sets the block's error. */
void dperf_settle_loop(dperf_ledger *ledger, dperf_loop_cost *loop);

#endif
