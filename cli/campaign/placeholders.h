/* Formulas in braces, in a program's arguments and templates, as in --size={1000*sqrt(ranks)} or run {steps}. */
#ifndef DPERF_CLI_CAMPAIGN_PLACEHOLDERS_H
#define DPERF_CLI_CAMPAIGN_PLACEHOLDERS_H

#include "common/base/bytes.h"
#include "common/base/hash.h"

#include <stdint.h>

enum {
    DPERF_MOST_NAMES = 5 /* with `ranks` */
};

/* The first is `ranks`. */
typedef struct {
    size_t count;
    const char *names[DPERF_MOST_NAMES];
    double values[DPERF_MOST_NAMES];
    bool is_real[DPERF_MOST_NAMES]; /* it need not be a whole number */
} dperf_bindings;

typedef struct {
    uint32_t used;            /* a bit for each name */
    dperf_strings parameters; /* NAME=VALUE for each distinct formula of the ranks alone */
    dperf_map formulas;
} dperf_placeholders_seen;

/* Appends the text, which a NUL follows, with each formula replaced by its value, which is rounded unless the formula
 * has a real name, or a name other than `ranks` and a number with a point. Other braces stay as they are, and so does
 * ${...}. */
bool dperf_fill_placeholders(const char *text, size_t size, const dperf_bindings *bindings, dperf_bytes *filled,
                             dperf_placeholders_seen *seen, dperf_error *error);

void dperf_placeholders_seen_free(dperf_placeholders_seen *seen);

/* The length of the name with which the text starts, or 0. */
size_t dperf_name_length(const char *text);

#endif
