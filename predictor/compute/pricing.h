/* The time of a signature's work on a core, with its share of a node's caches and memory. docs/nodes.md has the model.
 */
#ifndef DPERF_PREDICTOR_COMPUTE_PRICING_H
#define DPERF_PREDICTOR_COMPUTE_PRICING_H

#include "common/trace/events/signature.h"
#include "predictor/platform/designs.h"

/* What each busy thread of a rank has. Bandwidths are as STREAM's Triad counts them. */
typedef struct {
    const dperf_core_design *design;
    double clock;
    double vector_bits;      /* the widest that the design has, or that its compiler would use */
    double l2;               /* of all the rank's busy threads together */
    double l3;               /* likewise */
    double bandwidth;        /* from memory, while others leave it alone */
    double shared_bandwidth; /* its part of the memory, while all of them stream */
    double most_traffic;     /* that the memory can carry, over what Triad counts */
    double latency;
    double fault_cycles; /* for the kernel to provide a page and take it back */
    double turn_seconds; /* where ranks take turns on the core: the length of one; otherwise 0 */
    double turn_l3;      /* what it then keeps of the last cache from one turn to the next */
} dperf_seat;

/* Seconds, by what the thread waits for. */
typedef struct {
    double core;
    double cache;
    double memory;
} dperf_work_price;

static inline double dperf_price_total(dperf_work_price price)
{
    return price.core + price.cache + price.memory;
}

static inline dperf_work_price dperf_price_add(dperf_work_price sum, dperf_work_price part, double times)
{
    return (dperf_work_price){sum.core + times * part.core, sum.cache + times * part.cache,
                              sum.memory + times * part.memory};
}

/* A signature's work, and the seat on which it was timed. */
typedef struct {
    const dperf_signature *signature;
    const dperf_seat *seat;
    double data_bytes;
} dperf_timed_work;

/* What one second of that work takes on `seat`, in a problem with `size` times the memory. On the seat of the recording
 * and at size 1, that is exactly 1. */
dperf_work_price dperf_price_work(const dperf_timed_work *work, const dperf_seat *seat, double size);

/* The same for the core's work alone. */
double dperf_core_ratio(const dperf_signature *signature, const dperf_seat *recorded, const dperf_seat *seat);

/* Bytes that one second of the work takes from memory, past so much cache. */
double dperf_traffic_past(const dperf_timed_work *work, double cache_bytes, double size);

#endif
