/* Moving bytes between two ranks without SMPI.
 *
 * A long transfer is a flow of SimGrid's, which shares links fairly with the others. But SimGrid shares all links anew
 * whenever a flow starts or ends, at a cost that grows with their number. So a short message, and in a run of many
 * ranks any, books its time on each link, card and memory that it needs, and arrives when the last has served it. Short
 * ones go ahead of long ones, and hold those up. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_WIRES_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_WIRES_H

#include "predictor/replay/mpi/price.h"
#include "predictor/replay/replayer/tasks.h"

typedef struct {
    dperf_rank *from;
    dperf_rank *to;
    double bytes;
    double footprint; /* see dperf_cost_of_message */
    double offered;   /* when a rendezvous was first offered, or negative without a handshake */
    /* Called as soon as the time of arrival is known, which may be at once. That time may lie ahead. */
    void (*arrives)(void *context, double time);
    void *context;
} dperf_shipment;

void dperf_wires_prepare(void);
void dperf_ship(const dperf_shipment *shipment);

/* Books what a priced collective takes from its nodes, from now on. Returns when it ends. */
double dperf_book_collective(const dperf_team *team, const dperf_collective_price *price);

/* The bytes that take a route several times as long as its latency. */
double dperf_long_bytes(const dperf_rank *from, const dperf_rank *to);
/* Blocks a SimGrid actor while a flow carries the bytes, which have already waited so long behind another. */
void dperf_carry(const dperf_rank *from, const dperf_rank *to, double bytes, double waited);

#endif
