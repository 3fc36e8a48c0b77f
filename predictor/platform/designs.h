/* Designs of cores, by LLVM's names: how much of each kind of work one does in a cycle. */
#ifndef DPERF_PREDICTOR_PLATFORM_DESIGNS_H
#define DPERF_PREDICTOR_PLATFORM_DESIGNS_H

#include "common/base/memory.h"

typedef struct {
    const char *name;
    double general;        /* ordinary code in a cycle, where Zen 3 has 1 */
    double pipes;          /* floating-point instructions in a cycle, in a mix of sums and products */
    double pipe_bits;      /* the width of each */
    double chain_cycles;   /* from one such instruction to the next that needs its result */
    double divide_cycles;  /* between two independent divisions of doubles */
    double lane_cycles;    /* the same for each double of a full vector */
    double l3_bytes;       /* that one core streams from the last cache in a cycle */
    double l3_cycles;      /* for one load from it */
    double overlap;        /* of work in the core with transfers: times add as a norm of this order, so 1 is none */
    bool skips_allocation; /* a simple loop overwrites a line without reading it first */
    /* Of a typical processor with this core, for a platform that does not say: */
    double l2_kib;
    double l3_mib;
    double cores_per_l3;
    double core_gigabytes; /* STREAM Triad of one core */
    double memory_latency_ns;
} dperf_core_design;

/* NULL for a name that is not known. */
const dperf_core_design *dperf_find_design(const char *name);
void dperf_list_designs(dperf_strings *names);

#endif
