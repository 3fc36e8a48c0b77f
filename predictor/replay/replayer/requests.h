/* A rank's requests: what each has in progress, and the calls that start, complete and free them. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_REQUESTS_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_REQUESTS_H

#include "predictor/replay/replayer/collectives.h"
#include "predictor/replay/replayer/one_sided.h"

typedef struct {
    dperf_event event; /* that made it */
    dperf_replay_comm
        comm; /* of a send or receive, as it was then: its id may be freed while a persistent one lives on */
    dperf_transfers transfers;
    dperf_collective_part collective;
    dperf_accesses accesses;
} dperf_request;

void dperf_requests_prepare(void);

/* A request for the current step, with nothing in progress yet. With DPERF_NO_ID it is that of a blocking
 * call, which then completes it. */
dperf_request *dperf_request_open(dperf_rank *rank, uint32_t id);
void dperf_request_complete(dperf_rank *rank, dperf_request *request);

/* Makes the request of a nonblocking or persistent send or receive, and starts the first kind. */
void dperf_request_message(dperf_rank *rank);

/* Each acts on the requests of the current step. The second tells whether one of them has no model. */
void dperf_requests_start(dperf_rank *rank);
bool dperf_requests_wait(dperf_rank *rank);
void dperf_requests_free(dperf_rank *rank);

/* When the oldest of the rank's transfers in progress began, or now. */
double dperf_requests_oldest_transfer(const dperf_rank *rank);

#endif
