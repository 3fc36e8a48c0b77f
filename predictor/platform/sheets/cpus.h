/* The catalogue of server processors that a machine sheet can name. */
#ifndef DPERF_PREDICTOR_PLATFORM_SHEETS_CPUS_H
#define DPERF_PREDICTOR_PLATFORM_SHEETS_CPUS_H

#include "common/base/memory.h"

#include <stdint.h>

/* Of one socket. */
typedef struct {
    const char *name;
    const char *design;
    uint32_t sockets; /* of a usual node */
    uint32_t cores;
    double base_ghz;
    double boost_ghz;
    double l2_kib;
    double l3_mib; /* of one, which so many cores share: */
    uint32_t cores_per_l3;
    uint32_t numa_domains;
    double peak_gigabytes;  /* a second, of its memory with all channels filled */
    double triad_gigabytes; /* where that is not the usual share of the peak, as with HBM; otherwise 0 */
    const char *source;
} dperf_cpu;

/* Ended by a NULL name. */
extern const dperf_cpu dperf_cpus[];

/* Takes the name in either case, and with spaces for hyphens. NULL if there is none. */
const dperf_cpu *dperf_find_cpu(const char *name);

/* With all cores busy, a processor runs between its base and its boost clock. In hertz. */
double dperf_loaded_clock(const dperf_cpu *cpu);

#endif
