#include "predictor/platform/hosts.h"

#include "predictor/platform/figures.h"
#include "predictor/platform/properties.h"

#include <string.h>

enum {
    MAX_CORES = 1 << 20
};

static const char *text_of(const xmlNode *element, const char *attribute, const char *otherwise)
{
    const char *const text = dperf_xml_get(element, attribute);
    return text ? text : otherwise;
}

/* Reads a whole number and the blanks round it. */
static bool take_number(const char **text, uint64_t *number)
{
    const char *const start = *text + strspn(*text, " ");
    const size_t digits = strspn(start, "0123456789");
    *number = strtoull(start, NULL, 10);
    *text = start + digits + strspn(start + digits, " ");
    return digits > 0 && digits < 10;
}

/* Adds the hosts of a cluster or a cabinet, whose radical is such as "1-29,58". */
static bool add_numbered(const dperf_platform *platform, dperf_host host, dperf_hosts *hosts, dperf_error *error)
{
    const char *const radical = text_of(host.element, "radical", "");
    const char *at = radical;
    do {
        uint64_t first = 0;
        bool valid = take_number(&at, &first);
        uint64_t last = first;
        if (valid && *at == '-') {
            at++;
            valid = take_number(&at, &last);
        }
        if (!valid || last < first || (*at && *at != ',')) {
            return dperf_platform_fail(platform, host.element, error, "radical=\"%s\" must be such as \"0-15,20\"",
                                       radical);
        }
        if (hosts->count + (last - first) >= DPERF_MAX_HOSTS) {
            return dperf_platform_fail(platform, host.element, error, "more than %d hosts", DPERF_MAX_HOSTS);
        }
        for (uint64_t number = first; number <= last; number++) {
            host.name = dperf_format("%s%u%s", text_of(host.element, "prefix", ""), (unsigned)number,
                                     text_of(host.element, "suffix", ""));
            DPERF_PUSH(*hosts, host);
        }
    } while (*at++);
    return true;
}

static bool add_hosts(const dperf_platform *platform, const xmlNode *element, dperf_hosts *hosts, dperf_error *error)
{
    const bool is_single = dperf_xml_is(element, "host") || dperf_xml_is(element, "peer");
    if (!is_single && !dperf_xml_is(element, "cluster") && !dperf_xml_is(element, "cabinet")) {
        return true;
    }
    const char *at = text_of(element, "core", "1");
    uint64_t cores = 0;
    if (!take_number(&at, &cores) || *at || cores < 1 || cores > MAX_CORES) {
        return dperf_platform_fail(platform, element, error, "core=\"%s\" must be a whole number from 1 to %d",
                                   text_of(element, "core", ""), MAX_CORES);
    }
    if (dperf_host_speed(element) <= 0) {
        return dperf_platform_fail(platform, element, error, "<%s> needs a speed above 0, such as speed=\"10Gf\"",
                                   element->name);
    }
    dperf_host host = {.cores = (uint32_t)cores, .element = element};
    if (!is_single) {
        return add_numbered(platform, host, hosts, error);
    }
    host.name = dperf_copy_string(text_of(element, "id", ""));
    DPERF_PUSH(*hosts, host);
    return true;
}

bool dperf_list_hosts(const dperf_platform *platform, dperf_hosts *hosts, dperf_error *error)
{
    for (xmlNode *element = xmlDocGetRootElement(platform->document); element; element = dperf_xml_next(element)) {
        if (!add_hosts(platform, element, hosts, error)) {
            return false;
        }
    }
    for (const double most = dperf_platform_number(platform, "dperf/nodes", DPERF_MAX_HOSTS);
         (double)hosts->count > most;) {
        free(hosts->items[--hosts->count].name);
    }
    return hosts->count > 0 || dperf_fail(error, "%s has no <host>, <cluster>, <cabinet> or <peer>", platform->path);
}

void dperf_hosts_free(dperf_hosts *hosts)
{
    DPERF_EACH (host, *hosts) {
        free(host->name);
    }
    free(hosts->items);
    *hosts = (dperf_hosts){0};
}

bool dperf_has_any_cores(const dperf_platform *platform)
{
    return dperf_platform_says(platform, "dperf/grow", "yes") &&
           dperf_platform_says(platform, "dperf/cores", "recording") && !platform->is_sheet;
}

void dperf_grow_platform(dperf_platform *platform, uint32_t ranks, uint32_t cores)
{
    xmlNode *cluster = xmlDocGetRootElement(platform->document);
    while (cluster && !dperf_xml_is(cluster, "cluster")) {
        cluster = dperf_xml_next(cluster);
    }
    if (!cluster || !dperf_platform_says(platform, "dperf/grow", "yes") ||
        strcmp(text_of(cluster, "topology", "FLAT"), "FLAT") != 0) {
        return;
    }
    char text[32];
    snprintf(text, sizeof text, "0-%u", ranks - 1);
    dperf_xml_set(cluster, "radical", text);
    if (dperf_has_any_cores(platform) && cores > strtoul(text_of(cluster, "core", "1"), NULL, 10)) {
        snprintf(text, sizeof text, "%u", cores);
        dperf_xml_set(cluster, "core", text);
    }
}
