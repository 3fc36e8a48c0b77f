/* Numbers with SimGrid's units. */
#ifndef DPERF_PREDICTOR_PLATFORM_UNITS_H
#define DPERF_PREDICTOR_PLATFORM_UNITS_H

#include <stdbool.h>

typedef enum {
    DPERF_BANDWIDTH, /* bytes per second */
    DPERF_LATENCY,   /* seconds */
    DPERF_SPEED,     /* flop per second */
    DPERF_QUANTITY_COUNT
} dperf_quantity;

/* Reads a finite number and its unit, such as "10Gbps". A bare number is in the base unit. */
bool dperf_parse_quantity(dperf_quantity quantity, const char *text, double *value);

/* Text that SimGrid reads back as exactly this value. The caller frees it. */
char *dperf_format_quantity(dperf_quantity quantity, double value);

/* The usual units, for a message. */
const char *dperf_quantity_units(dperf_quantity quantity);

#endif
