/* What single operations cost on a core, and the sizes that decide which of them some code meets. */
#ifndef DPERF_COMMON_PROBES_OPERATIONS_H
#define DPERF_COMMON_PROBES_OPERATIONS_H

#include "common/base/bytes.h"

typedef enum {
#define OPERATION(constant, name) DPERF_COST_##constant,
#include "common/probes/operations.def"
#undef OPERATION
    DPERF_OPERATION_COUNT,
    DPERF_CORE_L1_BYTES = DPERF_OPERATION_COUNT,
    DPERF_CORE_L2_BYTES,
    DPERF_CORE_L3_BYTES,
    DPERF_CORE_L3_SHARERS, /* cores */
    DPERF_CORE_VECTOR_BYTES,
    DPERF_CORE_FLOPS, /* as dperf_measure_core_speed found it */
    DPERF_FIGURE_COUNT
} dperf_operation;

enum {
    DPERF_CACHE_LEVELS = 3,
    DPERF_LINE_BYTES = 64,
    DPERF_PAGE_BYTES = 4096
};

/* The figures up to DPERF_OPERATION_COUNT are in nanoseconds. */
typedef struct {
    double of[DPERF_FIGURE_COUNT];
} dperf_costs;

extern const char *const dperf_operation_names[DPERF_FIGURE_COUNT];

/* Takes about so long, and memory of four times the last cache. */
void dperf_measure_operations(double seconds, dperf_costs *costs);

/* Those of this machine. They are measured once and kept in the user's cache folder, so that estimates repeat. */
void dperf_local_costs(dperf_costs *costs);

/* As records of a calibration, "operation NAME 0 VALUE 0", each on a line after `prefix`. */
void dperf_costs_write(const dperf_costs *costs, const char *prefix, dperf_bytes *text);
/* Takes those records from text that may hold others. Returns how many of the figures it gave a valid value. */
uint32_t dperf_costs_read(const char *text, dperf_costs *costs);

#endif
