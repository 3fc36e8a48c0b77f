/* How far ahead the sender of a message can be. A rank that has left a barrier or an allreduce knows that all others
 * have reached it, so what it then sends cannot change what they did before. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_LEADS_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_LEADS_H

#include "instrumenter/safety/solver/moments.h"

/* What is sent up to the moment `sent` may be used from the moment `used` on. */
typedef struct {
    uint32_t used;
    uint32_t sent;
} dperf_lead;

/* Both moments rise. */
typedef DPERF_ARRAY(dperf_lead) dperf_leads;

dperf_leads dperf_find_leads(const dperf_graph *graph, const dperf_moment_span *moments);

/* The last moment at which a message can be sent that is used by the moment `used`. */
uint32_t dperf_latest_send(const dperf_leads *leads, uint32_t used);

#endif
