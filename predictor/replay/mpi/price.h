/* The time of a collective whose members start together, without simulating its messages.
 *
 * A round takes as long as its busiest core, memory, card or link. Where there are about as many rounds as ranks, ranks
 * do not wait for each other in each, so a sample of them is summed into one. */
#ifndef DPERF_PREDICTOR_REPLAY_MPI_PRICE_H
#define DPERF_PREDICTOR_REPLAY_MPI_PRICE_H

#include "predictor/replay/mpi/costs.h"
#include "predictor/replay/mpi/schedule.h"

/* What a node gives to the call, and so cannot give to another at the same time. */
typedef struct {
    double card;
    double memory;
} dperf_node_use;

typedef struct {
    double seconds;
    dperf_node_use *uses; /* for each node of the team; the caller frees it */
} dperf_collective_price;

dperf_collective_price dperf_price_collective(const dperf_message_model *model, const dperf_collective *call,
                                              const dperf_schedule *schedule);

/* The size of the buffers that a member goes through. */
double dperf_collective_footprint(const dperf_collective *call);

/* How many times as long the cards take in a stage because routes collide: 1 or more. */
double dperf_collision_factor(const dperf_message_model *model, const dperf_team *team, const dperf_stage *stage);

#endif
