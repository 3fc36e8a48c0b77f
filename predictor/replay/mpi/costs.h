/* What one message asks of the cores, the memory, the cards and the links on its way. */
#ifndef DPERF_PREDICTOR_REPLAY_MPI_COSTS_H
#define DPERF_PREDICTOR_REPLAY_MPI_COSTS_H

#include "predictor/platform/messaging.h"

enum {
    DPERF_NODE_EAGER_BYTES = 8192 /* between Open MPI's 4 KiB and MPICH's 16 */
};

/* A link that its messages share. */
typedef struct {
    double bandwidth;
    double short_free; /* for replayer/wires.c: when the messages booked so far have passed */
    double long_free;
    double short_seconds; /* in all */
    double load;          /* for price.c: seconds in the current round */
} dperf_shared_link;

typedef struct {
    double latency;
    double bandwidth;      /* of its slowest link */
    double card_bandwidth; /* of its first, or infinite if messages do not share that */
    uint32_t link_count;
    dperf_shared_link **links;
} dperf_route;

/* What no data sheet states. tests/bench/collectives.c fits them to published timings. */
typedef struct {
    double node_overhead;   /* seconds at each end of a message inside a node */
    double node_handshake;  /* more for a large one, which the kernel copies */
    double distance;        /* the share by which small messages are slower between cores that are not neighbours */
    double eager_copies;    /* of a small one, which goes through a shared buffer */
    double cache_share;     /* of a core's cache, that holds buffers */
    double cached_traffic;  /* bytes of the node's STREAM rate that a copied byte takes while they fit, between
                               neighbours */
    double distant_traffic; /* the same between other cores, or through ever new buffers */
    double memory_traffic;  /* and when they do not */
    double work_traffic;    /* bytes of a core's STREAM rate that a reduced byte takes */
    double card_load;       /* a card's time for a message to one of many peers, over that at its best rate */
    double collisions;      /* the rise in an all-to-all's time, on fixed routes, as its nodes double */
    double card_fetch;      /* seconds for a card to read a message that does not fit in its descriptor */
} dperf_fitted_costs;

extern const dperf_fitted_costs dperf_usual_costs;

typedef struct {
    dperf_messaging messaging;
    dperf_fitted_costs fitted;
    double eager_bytes; /* the least that waits for its receiver between nodes, and inside one */
    double node_eager_bytes;
    /* The result holds until the next call. */
    const dperf_route *(*route)(uint32_t from_host, uint32_t to_host);
    /* Or NULL: applies the platform's own network model to a route's latency and to a factor on the size. */
    void (*adjust)(double bytes, double *latency, double *stretch);
} dperf_message_model;

typedef enum {
    DPERF_NEIGHBOURING_CORES, /* which mostly share a cache */
    DPERF_DISTANT_CORES,
    DPERF_OTHER_NODE
} dperf_message_reach;

/* Ranks are taken to lie on a node's cores in their order. */
static inline dperf_message_reach dperf_reach_between(uint32_t from, uint32_t to, bool in_node)
{
    return !in_node                                  ? DPERF_OTHER_NODE
           : (from > to ? from - to : to - from) < 4 ? DPERF_NEIGHBOURING_CORES
                                                     : DPERF_DISTANT_CORES;
}

/* Seconds, but for `link_bytes`. */
typedef struct {
    double latency;
    double handshake;  /* two crossings before the data can leave */
    double overhead;   /* on the core at each end */
    double alone;      /* its bytes, with nothing else in the way */
    bool is_serial;    /* a rank's messages take that time one after the other */
    double memory;     /* of the node, for a copy inside it */
    double card;       /* of the sender's node */
    double link_bytes; /* on each of the route's links */
} dperf_message_cost;

/* `footprint` is the size of all buffers that a rank goes through with such messages. */
dperf_message_cost dperf_cost_of_message(const dperf_message_model *model, const dperf_route *route,
                                         dperf_message_reach reach, double bytes, double footprint);

static inline bool dperf_is_eager(const dperf_message_model *model, bool in_node, double bytes)
{
    return bytes < (in_node ? model->node_eager_bytes : model->eager_bytes);
}

/* The seconds for which a message keeps the core at each end busy. */
double dperf_overhead_of(const dperf_message_model *model, dperf_message_reach reach);

static inline double dperf_card_gap(const dperf_message_model *model)
{
    return model->messaging.message_gap * model->fitted.card_load;
}

/* The seconds of a core, and of its node's memory, that a reduction of so many bytes takes. */
double dperf_work_seconds(const dperf_message_model *model, double bytes);
double dperf_work_memory_seconds(const dperf_message_model *model, double bytes, double footprint);

#endif
