/* A rank's living requests, in the order of their making. A call names them by their positions among those that it
 * could name: unlike ids, positions are the same on ranks with more or fewer neighbours. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_REQUESTS_H
#define DPERF_PREDICTOR_EXTRAPOLATION_REQUESTS_H

#include "common/base/memory.h"
#include "common/trace/events/event.h"

typedef struct {
    uint32_t id;
    uint32_t origin; /* the step or the site that made it, as the user of the list likes */
    uint32_t comm;
    dperf_call_kind kind;
    bool is_persistent;
    bool is_active;
    bool is_over;
    bool is_cancelled;
    dperf_side posted;
    dperf_side matched;
} dperf_living_request;

typedef struct {
    DPERF_ARRAY(dperf_living_request) living;
    DPERF_ARRAY(dperf_living_request *) open; /* as dperf_requests_open last listed them */
} dperf_request_list;

void dperf_request_list_free(dperf_request_list *list);

static inline bool dperf_makes_request(dperf_call call)
{
    return dperf_calls[call].mode != DPERF_CALL_BLOCKING;
}

static inline bool dperf_names_requests(dperf_call call)
{
    return dperf_calls[call].kind >= DPERF_KIND_START && dperf_calls[call].kind <= DPERF_KIND_REQUEST_FREE;
}

/* Whether the call completes whichever requests happen to be ready. */
bool dperf_takes_any_request(dperf_call call);

/* For the event's own request. The pointer holds until the list next changes. */
dperf_living_request *dperf_requests_add(dperf_request_list *list, const dperf_event *event, uint32_t id,
                                         uint32_t origin);
/* Lists those that the call could name. */
void dperf_requests_open(dperf_request_list *list, dperf_call call);
/* Does to an open request what the call does. One that is over stays until the next listing. */
void dperf_request_apply(dperf_living_request *request, dperf_call call);

#endif
