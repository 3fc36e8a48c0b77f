/* SimGrid's options: the platform's <config>, the user's --cfg over it, and dperf's choices where both are silent. */
#ifndef DPERF_PREDICTOR_PLATFORM_CONFIG_H
#define DPERF_PREDICTOR_PLATFORM_CONFIG_H

#include "common/base/memory.h"

#include <stdint.h>

enum {
    DPERF_USUAL_EAGER_BYTES = 65536
};

typedef struct {
    char *key;
    char *value;
    long line; /* in the platform, or 0 */
} dperf_config_entry;

typedef DPERF_ARRAY(dperf_config_entry) dperf_config;

/* Takes a key under any name that SimGrid has had for it, and drops one that has no bearing on a replay. */
void dperf_config_set(dperf_config *config, const char *key, const char *value, long line);
const char *dperf_config_get(const dperf_config *config, const char *key);
void dperf_config_free(dperf_config *config);

/* Whether the options shape the cost of a message, beyond latency + size / bandwidth. */
bool dperf_config_tunes_network(const dperf_config *config);
/* The collectives whose algorithm they choose: a bit for each of dperf_collective_choices. */
uint32_t dperf_config_picks_collectives(const dperf_config *config);

/* Adds all that was left unsaid, and warns of options that the chosen model ignores. `eager_bytes` is the network's
 * own limit, or 0. */
void dperf_config_complete(dperf_config *config, double eager_bytes, dperf_strings *warnings);

typedef enum {
    DPERF_LATENCY_FACTORS,
    DPERF_BANDWIDTH_FACTORS,
    DPERF_SEND_OVERHEADS,
    DPERF_RECEIVE_OVERHEADS,
    DPERF_SIZE_OPTION_COUNT
} dperf_size_option;

/* What SimGrid applies to a message under a complete config, in its own syntax; "" for nothing. */
const char *dperf_config_size_option(const dperf_config *config, dperf_size_option which);

/* The collectives whose algorithm is the option smpi/NAME, and what SMPI uses inside a chosen one for each that is not.
 * A NULL name ends the table. */
typedef struct {
    const char *name;
    const char *algorithm;
} dperf_collective_choice;

extern const dperf_collective_choice dperf_collective_choices[];

#endif
