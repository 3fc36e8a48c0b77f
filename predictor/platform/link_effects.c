#include "predictor/platform/link_effects.h"

#include "predictor/platform/units.h"

#include <ctype.h>
#include <string.h>

static const dperf_stalls usual_stalls = {.timeout = 0.2, .seed = 1}; /* the least that Linux waits */

static bool parse_probability(const char *text, double *probability)
{
    char *end = NULL;
    *probability = strtod(text, &end) / (*end == '%' ? 100 : 1);
    return end != text && strcmp(end, *end == '%' ? "%" : "") == 0 && *probability >= 0 && *probability <= 1;
}

static bool parse_timeout(const char *text, double *timeout)
{
    return dperf_parse_quantity(DPERF_LATENCY, text, timeout) && *timeout > 0 &&
           isalpha((unsigned char)text[strlen(text) - 1]);
}

static bool parse_seed(const char *text, uint64_t *seed)
{
    *seed = strtoull(text, NULL, 10);
    return *text && !text[strspn(text, "0123456789")];
}

bool dperf_parse_stalls(const char *text, dperf_stalls *stalls, dperf_error *error)
{
    char *const copy = dperf_copy_string(text);
    char *rest = copy;
    *stalls = usual_stalls;
    const bool valid = parse_probability(strsep(&rest, ":"), &stalls->probability) &&
                       (!rest || parse_timeout(strsep(&rest, ":"), &stalls->timeout)) &&
                       (!rest || parse_seed(rest, &stalls->seed));
    free(copy);
    return valid || dperf_fail(error,
                               "stall=%s: give PROBABILITY[:TIMEOUT[:SEED]], such as 0.001:200ms, with a probability "
                               "from 0 to 1 and a time-out in %s",
                               text, dperf_quantity_units(DPERF_LATENCY));
}

/* The replayer is of the same build, and on the same machine. */
void dperf_link_effects_encode(const dperf_link_effects *effects, dperf_bytes *bytes)
{
    dperf_bytes_add(bytes, effects, sizeof *effects);
}

dperf_link_effects dperf_link_effects_decode(dperf_input *input)
{
    dperf_link_effects effects = {0};
    const void *const stored = dperf_get_bytes(input, sizeof effects);
    if (stored) {
        memcpy(&effects, stored, sizeof effects);
    }
    return effects;
}
