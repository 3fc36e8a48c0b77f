/* The values of dperf's own properties and of a machine sheet's keys, as people write them. */
#ifndef DPERF_PREDICTOR_PLATFORM_VALUES_H
#define DPERF_PREDICTOR_PLATFORM_VALUES_H

#include "common/base/memory.h"

typedef enum {
    DPERF_VALUE_TEXT, /* any; or one that its reader checks */
    DPERF_VALUE_YES_NO,
    DPERF_VALUE_COUNT,    /* a whole number from 1 */
    DPERF_VALUE_NUMBER,   /* from 0 */
    DPERF_VALUE_FRACTION, /* from 0 to 1 */
    DPERF_VALUE_CLOCK,    /* hertz */
    DPERF_VALUE_SIZE,     /* bytes; a cache's MB is 2^20 of them */
    DPERF_VALUE_RATE,     /* bytes a second */
    DPERF_VALUE_TIME
} dperf_value_kind;

/* False unless all of `text` is such a value, with a unit where it needs one. */
bool dperf_parse_value(dperf_value_kind kind, const char *text, double *value);

/* Fails with "NAME must be ..., not 'TEXT'", and says so if a comma or a foreign character is the cause. */
bool dperf_fail_value(dperf_error *error, const char *name, dperf_value_kind kind, const char *text);

/* Fails with "unknown WHAT 'NAME'", and the known name that is nearly the same, or else all of them. */
bool dperf_fail_unknown(dperf_error *error, const char *what, const char *name, const dperf_strings *known);

#endif
