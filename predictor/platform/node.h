/* What a platform says of the inside of its nodes. */
#ifndef DPERF_PREDICTOR_PLATFORM_NODE_H
#define DPERF_PREDICTOR_PLATFORM_NODE_H

#include "predictor/platform/designs.h"
#include "predictor/platform/platform.h"

typedef struct {
    double cores;
    double bandwidth; /* of the whole node with so many busy, as STREAM's Triad counts it */
} dperf_memory_step;

/* Figures are in hertz, bytes and seconds, and 0 where the platform does not say. With a design, its typical caches
 * stand in. */
typedef struct {
    const dperf_core_design *design;
    double clock;      /* under load */
    double base_clock; /* given where `clock` is only estimated from it */
    double l2;
    double l3;
    bool states_caches;
    uint32_t cores_per_l3;
    uint32_t numa_domains;
    DPERF_ARRAY(dperf_memory_step) memory; /* by rising cores; one step of 0 cores is a limit for any number */
    double memory_peak;
    double memory_change; /* the factor by which a scenario has changed those */
    double memory_latency;
    double storage_bandwidth; /* of the file system, for all nodes together */
} dperf_node_model;

/* Free the node also after a failure. */
bool dperf_read_node(const dperf_platform *platform, dperf_node_model *node, dperf_error *error);
void dperf_node_free(dperf_node_model *node);

/* On the steps' own line: straight between them, and level after the last. 0 without any. */
double dperf_stated_bandwidth(const dperf_node_model *node, double busy_cores);

/* What one core has of L2 and L3 when all are busy; 0 where the platform does not say. */
double dperf_cache_per_core(const dperf_node_model *node);

#endif
