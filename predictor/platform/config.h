/* SimGrid's options: the platform's <config>, the user's --cfg over it, and dperf's choices where both are silent. */
#ifndef DPERF_PREDICTOR_PLATFORM_CONFIG_H
#define DPERF_PREDICTOR_PLATFORM_CONFIG_H

#include "common/base/memory.h"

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
/* Whether they choose the algorithm of any collective. */
bool dperf_config_picks_collectives(const dperf_config *config);

/* Adds all that was left unsaid, and warns of options that the chosen model ignores. */
void dperf_config_complete(dperf_config *config, dperf_strings *warnings);

/* The collectives whose algorithm is the option smpi/NAME, and dperf's choice for each. A NULL name ends the table. */
typedef struct {
    const char *name;
    const char *algorithm;
} dperf_collective_choice;

extern const dperf_collective_choice dperf_collective_choices[];

#endif
