/* What a rank had of the recording node, and what it gets of the platform's. */
#ifndef DPERF_PREDICTOR_COMPUTE_SEATS_H
#define DPERF_PREDICTOR_COMPUTE_SEATS_H

#include "common/trace/store/metadata.h"
#include "predictor/compute/pricing.h"
#include "predictor/platform/machine.h"

/* With `threads` of the rank busy. Typical figures stand in for those that the trace lacks. */
dperf_seat dperf_recording_seat(const dperf_rank_info *info, uint32_t threads);

/* The cores that so many of the rank's threads had at a time; at least 1. */
double dperf_recording_cores(const dperf_rank_info *info, uint32_t threads);

/* Whether the trace tells the design of its cores, or failing that, their CPU model does. */
bool dperf_knows_recording_design(const dperf_rank_info *info);

/* Whether the platform's processor is the recording's: the same design, at its measured or its nominal clock. */
bool dperf_is_recording_cpu(const dperf_node_model *node, const dperf_rank_info *info);

/* Who shares what with a rank's busy threads. The counts include those threads. */
typedef struct {
    double threads;      /* that have a core */
    double on_l3;        /* busy cores at one of its last caches */
    double on_domain;    /* busy cores of one of its NUMA domains, each counted by its traffic beside this rank's */
    double on_node;      /* likewise */
    double domain_cores; /* all of one domain */
    double node_cores;
} dperf_neighbours;

/* For each rank, while each has `threads` busy. `traffic` is what each takes from memory, in any one unit. The caller
 * frees the result. */
dperf_neighbours *dperf_find_neighbours(const dperf_machine *machine, uint32_t threads, const double *traffic);

/* Puts the platform's caches and memory in a seat. What the platform does not say stays as it is. */
void dperf_share_caches(dperf_seat *seat, const dperf_node_model *node, const dperf_neighbours *neighbours);
void dperf_share_memory(dperf_seat *seat, const dperf_node_model *node, const dperf_neighbours *neighbours);

#endif
