/* What the calls of shortened loops cost, for all ranks together.
 *
 * Calls of a loop with the same bounds form a kind. The first few ranks to reach a kind are its scouts, and time some
 * of their calls. All calls are priced from those timings, the timed ones too: a rank that kept its own noise would
 * hold up all the others in the replay.
 *
 * A price holds for an epoch of a rank's calls: the first, the second, the next two, the next four and so on. So it
 * follows drift, and is yet the same for all ranks in the same step. */
#ifndef DPERF_RUNTIME_SMPI_PRICES_H
#define DPERF_RUNTIME_SMPI_PRICES_H

#include "runtime/sampler/plan_reader.h"
#include "runtime/smpi/ledger.h"

typedef struct dperf_kind dperf_kind;

/* One rank's call of a loop. */
typedef struct {
    dperf_kind *kind;
    uint32_t epoch;
    uint64_t trips;
    double expected_ns; /* 0 while no call like it has been timed */
    double period_ns;   /* of the rank's compute, since the last stretch that had such a call; 0 for the first */
    bool is_due;        /* to be timed */
} dperf_priced_call;

/* `share` is of the skipped time, that timing may take. */
void dperf_prices_prepare(const dperf_plan *plan, double share);

/* Counts a call by the current rank, of the plan's loop number `loop`. */
dperf_priced_call dperf_price_call(uint32_t loop, uint64_t trips, uint64_t key);

/* Notes what a call took, how well that is known, and how long it took to find out. */
void dperf_note_timing(const dperf_priced_call *call, double ns, double relative_error, double spent_ns);

/* Enters the call in the ledger. Returns its time as now known. */
double dperf_charge_call(const dperf_priced_call *call);

/* Whether calls like this one are so short that they had better run. */
bool dperf_call_is_tiny(const dperf_priced_call *call);

/* Makes the prices final. */
void dperf_prices_settle(void);

#endif
