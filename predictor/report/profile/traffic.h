/* What each call of a rank moves, and to whom. */
#ifndef DPERF_PREDICTOR_REPORT_PROFILE_TRAFFIC_H
#define DPERF_PREDICTOR_REPORT_PROFILE_TRAFFIC_H

#include "common/base/memory.h"
#include "common/trace/store/ledger.h"

/* A point-to-point or one-sided message, between world ranks. */
typedef struct {
    uint32_t from;
    uint32_t to;
    uint64_t bytes;
} dperf_hop;

typedef struct {
    uint64_t sent;
    uint64_t received;  /* by a nonblocking receive, it counts in the wait */
    uint64_t size;      /* the count that the call names times its type's size, which is what mpiP and IPM sum */
    bool names_message; /* `size` is that of something to send */
    int32_t partner;    /* world rank of the one partner or of the root, or DPERF_NO_RANK */
    DPERF_ARRAY(dperf_hop) hops; /* that the call started */
} dperf_traffic;

typedef struct {
    int32_t rank;
    dperf_ledger *ledger;
    dperf_traffic last;
} dperf_traffic_meter;

dperf_traffic_meter dperf_traffic_meter_new(uint32_t rank, uint32_t ranks);
void dperf_traffic_meter_free(dperf_traffic_meter *meter);

/* Takes the rank's events in order. The result holds until the next. */
const dperf_traffic *dperf_traffic_of(dperf_traffic_meter *meter, const dperf_event *event);

#endif
