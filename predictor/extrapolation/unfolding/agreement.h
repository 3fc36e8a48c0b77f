/* Checking that the members of each communicator make the same collective calls, with blocks that fit. The ranks come
 * one after another, so each leaves hashes. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_UNFOLDING_AGREEMENT_H
#define DPERF_PREDICTOR_EXTRAPOLATION_UNFOLDING_AGREEMENT_H

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/trace/events/event.h"

/* A communicator or window, as one member sees it. */
typedef struct {
    uint64_t identity; /* the same on all members */
    int32_t own;
    uint32_t size; /* 0 when its id is free */
    uint64_t collectives;
} dperf_membership;

typedef struct {
    uint64_t total; /* comes to 0 when all is well */
    uint32_t site;
} dperf_balance;

/* All zero is empty. */
typedef struct {
    DPERF_ARRAY(dperf_balance) balances; /* for each kind of call */
} dperf_agreement;

/* For a collective call. `list_hash` stands for the sizes that all members must give alike. */
void dperf_agreement_note(dperf_agreement *agreement, dperf_membership *comm, const dperf_event *event,
                          uint64_t list_hash, uint32_t site);
/* For the call that made the communicator. */
void dperf_agreement_join(dperf_agreement *agreement, const dperf_membership *comm, uint32_t site);

/* After the last rank. If they disagree, gives the site of a call of the kind that they disagree on. */
bool dperf_agreement_holds(const dperf_agreement *agreement, uint32_t *site);

#endif
