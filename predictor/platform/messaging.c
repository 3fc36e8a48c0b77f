#include "predictor/platform/messaging.h"

#include "predictor/platform/units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const char *const library_names[DPERF_LIBRARY_COUNT] = {[DPERF_LIBRARY_OPEN_MPI] = "openmpi",
                                                               [DPERF_LIBRARY_OPEN_MPI_4] = "openmpi4",
                                                               [DPERF_LIBRARY_MPICH] = "mpich",
                                                               [DPERF_LIBRARY_INTEL] = "intel",
                                                               [DPERF_LIBRARY_CRAY] = "cray"};

bool dperf_parse_library(const char *name, dperf_library *library, dperf_error *error)
{
    for (size_t i = DPERF_LIBRARY_OPEN_MPI; i < DPERF_LIBRARY_COUNT; i++) {
        if (strcmp(name, library_names[i]) == 0) {
            *library = (dperf_library)i;
            return true;
        }
    }
    return dperf_fail(error, "the MPI is openmpi, openmpi4, mpich, intel or cray, not '%.80s'", name);
}

dperf_library dperf_library_of_version(const char *version)
{
    static const char open_mpi[] = "Open MPI v";
    if (!version) {
        return DPERF_LIBRARY_MPICH;
    }
    if (strncmp(version, open_mpi, strlen(open_mpi)) == 0) {
        return strtol(version + strlen(open_mpi), NULL, 10) < 5 ? DPERF_LIBRARY_OPEN_MPI_4 : DPERF_LIBRARY_OPEN_MPI;
    }
    return strstr(version, "Intel")      ? DPERF_LIBRARY_INTEL
           : strcasestr(version, "cray") ? DPERF_LIBRARY_CRAY
                                         : DPERF_LIBRARY_MPICH;
}

static void write_figure(dperf_bytes *text, const char *name, double value, const char *unit)
{
    if (value > 0) {
        dperf_bytes_printf(text, "    <prop id=\"dperf/%s\" value=\"%.9g%s\"/>\n", name, value, unit);
    }
}

static void write_word(dperf_bytes *text, const char *name, const char *word)
{
    if (word) {
        dperf_bytes_printf(text, "    <prop id=\"dperf/%s\" value=\"%s\"/>\n", name, word);
    }
}

void dperf_messaging_write(const dperf_messaging *messaging, dperf_bytes *text)
{
    write_word(text, "mpi", library_names[messaging->library]);
    write_figure(text, "overhead", messaging->overhead * 1e6, "us");
    write_figure(text, "message-rate", messaging->message_gap > 0 ? 1 / messaging->message_gap : 0, "");
    write_figure(text, "pair-share", messaging->pair_share < 1 ? messaging->pair_share : 0, "");
    write_figure(text, "hop-latency", messaging->hop_latency * 1e6, "us");
    write_figure(text, "eager-limit", messaging->eager_bytes, "");
    write_word(text, "progress", messaging->progresses ? "yes" : NULL);
    write_word(text, "routes-collide", messaging->routes_collide ? "yes" : NULL);
}

static bool read_time(const dperf_platform *platform, const char *name, double *seconds, dperf_error *error)
{
    const char *const text = dperf_platform_property(platform, name);
    return !text ||
           (dperf_parse_quantity(DPERF_LATENCY, text, seconds) && *seconds >= 0 &&
            (*seconds == 0 || isalpha((unsigned char)text[strlen(text) - 1]))) ||
           dperf_fail(error, "%s: %s is a time in %s, not '%.80s'", platform->path, name,
                      dperf_quantity_units(DPERF_LATENCY), text);
}

static bool read_number(const dperf_platform *platform, const char *name, double most, double *number,
                        dperf_error *error)
{
    const char *const text = dperf_platform_property(platform, name);
    char *end = NULL;
    *number = text ? strtod(text, &end) : 0;
    return !text || (end != text && !*end && *number > 0 && *number <= most) ||
           dperf_fail(error, "%s: %s is a number above 0 and up to %g, without a unit, not '%.80s'", platform->path,
                      name, most, text);
}

static bool read_switch(const dperf_platform *platform, const char *name, bool *is_on, dperf_error *error)
{
    const char *const text = dperf_platform_property(platform, name);
    *is_on = dperf_platform_says(platform, name, "yes");
    return !text || *is_on || strcmp(text, "no") == 0 ||
           dperf_fail(error, "%s: %s is yes or no, not '%.80s'", platform->path, name, text);
}

void dperf_messaging_take_node(dperf_messaging *messaging, const dperf_node_model *node)
{
    static const double usual_cache_bytes = 3 << 20;
    const bool states_core = node->memory.count > 0 && node->memory.items[0].cores == 1;
    messaging->memory_bandwidth = dperf_stated_bandwidth(node, INFINITY);
    messaging->core_bandwidth = states_core ? node->memory.items[0].bandwidth : DPERF_USUAL_CORE_BANDWIDTH;
    messaging->cache_bytes = dperf_cache_per_core(node) > 0 ? dperf_cache_per_core(node) : usual_cache_bytes;
}

bool dperf_messaging_read(dperf_messaging *messaging, const dperf_platform *platform, dperf_error *error)
{
    *messaging = (dperf_messaging){0};
    const char *const library = dperf_platform_property(platform, "dperf/mpi");
    if (library && !dperf_parse_library(library, &messaging->library, error)) {
        return dperf_fail(error, "%s: dperf/mpi: %s", platform->path, error->message);
    }
    double rate = 0;
    const bool is_valid = read_time(platform, "dperf/overhead", &messaging->overhead, error) &&
                          read_time(platform, "dperf/hop-latency", &messaging->hop_latency, error) &&
                          read_number(platform, "dperf/message-rate", 1e12, &rate, error) &&
                          read_number(platform, "dperf/pair-share", 1, &messaging->pair_share, error) &&
                          read_number(platform, "dperf/eager-limit", 1e9, &messaging->eager_bytes, error) &&
                          read_switch(platform, "dperf/progress", &messaging->progresses, error) &&
                          read_switch(platform, "dperf/routes-collide", &messaging->routes_collide, error);
    messaging->message_gap = rate > 0 ? 1 / rate : 0;
    return is_valid;
}
