/* What a prediction is asked for: a platform and the changes to it. A sweep makes one for each of its points. */
#ifndef DPERF_PREDICTOR_PLATFORM_SCENARIO_H
#define DPERF_PREDICTOR_PLATFORM_SCENARIO_H

#include "common/trace/store/reader.h"
#include "predictor/platform/figures.h"
#include "predictor/platform/link_effects.h"

enum {
    DPERF_MAX_THREADS = 2048
};

typedef struct {
    const char *platform; /* a preset or a file; not owned, like the hostfile */
    const char *hostfile; /* or NULL */
    dperf_change changes[DPERF_QUANTITY_COUNT];
    dperf_change memory_bandwidth; /* of a node */
    dperf_change storage_bandwidth;
    dperf_change ranks_per_node;
    uint32_t nodes;           /* that share the ranks evenly, or 0 */
    uint32_t threads;         /* of each rank, or 0 for as many as were recorded */
    bool spreads;             /* ranks lie evenly over a node's cores, and not side by side from the first */
    const char *mapping;      /* "trace", "fill", "interleave", or NULL */
    const dperf_trace *trace; /* whose own placement is the default; dperf_predict sets it */
    dperf_stalls stalls;
    dperf_config config;    /* over the platform's own */
    dperf_strings settings; /* each KEY=VALUE or KEY:VALUE as it was given */
    bool simulate_all;      /* never jump over repeats */
    bool ideal_network;     /* messages take no time, within a node or between nodes */
} dperf_scenario;

/* The default platform, unchanged. */
dperf_scenario dperf_scenario_new(void);
dperf_scenario dperf_scenario_copy(const dperf_scenario *scenario);
void dperf_scenario_free(dperf_scenario *scenario);

/* Applies KEY=VALUE, as --set has it. A value replaces what came before it, and a factor multiplies that. */
bool dperf_scenario_set(dperf_scenario *scenario, const char *setting, dperf_error *error);
/* Applies SimGrid's KEY:VALUE, as --cfg has it. */
bool dperf_scenario_configure(dperf_scenario *scenario, const char *option, dperf_error *error);

#endif
