/* The machine of a scenario: its platform with all changes made, and the ranks placed on it. */
#ifndef DPERF_PREDICTOR_PLATFORM_MACHINE_H
#define DPERF_PREDICTOR_PLATFORM_MACHINE_H

#include "predictor/platform/messaging.h"
#include "predictor/platform/node.h"
#include "predictor/platform/placement.h"
#include "predictor/platform/scenario.h"

typedef struct {
    dperf_platform platform; /* its config is complete */
    dperf_hosts hosts;
    dperf_placement placement;
    dperf_node_model node; /* with the scenario's changes to figures that the platform has */
    uint32_t threads;      /* of each rank */
    bool spreads;          /* as in the scenario */
    double written_speed;  /* of the first rank's host, before any change */
    bool tuned_network;
    uint32_t picked_collectives;
    bool states_early_messages; /* the options say which messages leave before their receive is posted */
    bool varies;                /* speeds or links change over time, or a plugin watches them */
    dperf_link_effects link_effects;
    dperf_messaging messaging;
    dperf_strings warnings;
} dperf_machine;

/* Free the machine also after a failure. */
bool dperf_machine_build(dperf_machine *machine, const dperf_scenario *scenario, uint32_t ranks, dperf_error *error);
void dperf_machine_free(dperf_machine *machine);

/* Which ranks share a node, as DPERF_ENV_NODES has it, or NULL if they cannot be placed. The caller frees it. */
char *dperf_scenario_nodes(const dperf_scenario *scenario, uint32_t ranks);

/* What a platform offers. */
typedef struct {
    char *name;         /* a sheet's own, or else as the user gave it; the caller frees it */
    uint32_t nodes;     /* 0 for any number */
    uint32_t cores;     /* of its first node */
    bool has_any_cores; /* a node gets as many as it is asked for */
    double price;       /* of a node; these two are 0 where it does not say */
    double watts;
} dperf_offer;

bool dperf_read_offer(const char *platform, dperf_offer *offer, dperf_error *error);

const dperf_host *dperf_machine_host(const dperf_machine *machine, uint32_t rank);
/* Whether the rank's host has more ranks than cores. */
bool dperf_machine_is_crowded(const dperf_machine *machine, uint32_t rank);

#endif
