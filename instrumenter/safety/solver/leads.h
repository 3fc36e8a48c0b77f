/* How far ahead the sender of a message can be. A rank that has left a barrier or an allreduce knows that all others
 * have reached it, so what it then sends cannot change what they did before. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_LEADS_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_LEADS_H

#include "instrumenter/safety/solver/moments.h"

/* Starts the span of all that is sent at the first moment at which another rank can use it. */
void dperf_apply_leads(const dperf_graph *graph, dperf_moment_span *moments);

#endif
