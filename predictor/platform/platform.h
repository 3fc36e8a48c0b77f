/* A platform: SimGrid XML from a preset, a user's file or a machine sheet, brought up to date and checked. */
#ifndef DPERF_PREDICTOR_PLATFORM_PLATFORM_H
#define DPERF_PREDICTOR_PLATFORM_PLATFORM_H

#include "predictor/platform/config.h"
#include "predictor/platform/xml.h"

#define DPERF_DEFAULT_PLATFORM "infiniband-hdr"

typedef struct {
    char *name; /* as the user gave it */
    char *path;
    xmlDoc *document;    /* without its <config> */
    dperf_config config; /* what that held */
    bool is_sheet;
} dperf_platform;

/* `name` is that of a preset or of a file. On failure there is nothing to free. */
bool dperf_platform_load(dperf_platform *platform, const char *name, dperf_error *error);
/* The same, where a sheet that does not say how many nodes it has gets that many. */
bool dperf_platform_load_for(dperf_platform *platform, const char *name, uint32_t nodes, dperf_error *error);
void dperf_platform_free(dperf_platform *platform);

/* Adds the names of the installed presets, in order. */
void dperf_list_presets(dperf_strings *names);

/* What dperf needs beyond SimGrid's own figures stands in properties of the outermost zone, which SimGrid ignores.
 * `name` is such as "dperf/description". Gives NULL when it is not there. */
const char *dperf_platform_property(const dperf_platform *platform, const char *name);
bool dperf_platform_says(const dperf_platform *platform, const char *name, const char *value);

/* Fails with a message that starts with the file and line of `element`. */
bool dperf_platform_fail(const dperf_platform *platform, const xmlNode *element, dperf_error *error, const char *format,
                         ...) DPERF_PRINTF(4);

#endif
