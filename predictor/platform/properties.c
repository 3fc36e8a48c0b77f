#include "predictor/platform/properties.h"

#include "predictor/platform/designs.h"
#include "predictor/platform/values.h"

#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    dperf_value_kind kind;
} property;

static const property properties[] = {
    {"dperf/format", DPERF_VALUE_COUNT},
    {"dperf/name", DPERF_VALUE_TEXT},
    {"dperf/description", DPERF_VALUE_TEXT},
    {"dperf/warning", DPERF_VALUE_TEXT},
    {"dperf/measurements", DPERF_VALUE_TEXT},
    {"dperf/grow", DPERF_VALUE_YES_NO},
    {"dperf/nodes", DPERF_VALUE_COUNT},
    {"dperf/mapping", DPERF_VALUE_TEXT},
    {"dperf/price", DPERF_VALUE_NUMBER},
    {"dperf/watts", DPERF_VALUE_NUMBER},
    {"dperf/spread", DPERF_VALUE_FRACTION},
    {"dperf/compute-spread", DPERF_VALUE_FRACTION},
    {"dperf/network-error", DPERF_VALUE_FRACTION},
    {"dperf/measured-error", DPERF_VALUE_FRACTION},
    {"dperf/queueing-error", DPERF_VALUE_FRACTION},
    {"dperf/contention-error", DPERF_VALUE_FRACTION},
    {"dperf/contention-spread", DPERF_VALUE_FRACTION},
    {"dperf/core-error", DPERF_VALUE_FRACTION},
    {"dperf/memory-error", DPERF_VALUE_FRACTION},
    /* node.c */
    {"dperf/cores", DPERF_VALUE_TEXT},
    {"dperf/cpu-model", DPERF_VALUE_TEXT},
    {"dperf/design", DPERF_VALUE_TEXT},
    {"dperf/clock", DPERF_VALUE_CLOCK},
    {"dperf/base-clock", DPERF_VALUE_CLOCK},
    {"dperf/l2", DPERF_VALUE_SIZE},
    {"dperf/l3", DPERF_VALUE_SIZE},
    {"dperf/cores-per-l3", DPERF_VALUE_COUNT},
    {"dperf/numa-domains", DPERF_VALUE_COUNT},
    {"dperf/memory-bandwidth", DPERF_VALUE_TEXT},
    {"dperf/memory-peak", DPERF_VALUE_RATE},
    {"dperf/memory-latency", DPERF_VALUE_TIME},
    {"dperf/storage-bandwidth", DPERF_VALUE_RATE},
    /* link_effects.c, transport.c and messaging.c */
    {"dperf/burst", DPERF_VALUE_TEXT},
    {"dperf/burst-shared", DPERF_VALUE_YES_NO},
    {"dperf/calls", DPERF_VALUE_TEXT},
    {"dperf/packet", DPERF_VALUE_TEXT},
    {"dperf/head", DPERF_VALUE_TEXT},
    {"dperf/send-buffer", DPERF_VALUE_TEXT},
    {"dperf/clearance-queues", DPERF_VALUE_YES_NO},
    {"dperf/slips", DPERF_VALUE_TEXT},
    {"dperf/mpi", DPERF_VALUE_TEXT},
    {"dperf/overhead", DPERF_VALUE_TEXT},
    {"dperf/message-rate", DPERF_VALUE_TEXT},
    {"dperf/pair-share", DPERF_VALUE_TEXT},
    {"dperf/hop-latency", DPERF_VALUE_TEXT},
    {"dperf/eager-limit", DPERF_VALUE_TEXT},
    {"dperf/progress", DPERF_VALUE_TEXT},
    {"dperf/routes-collide", DPERF_VALUE_TEXT},
};

static const property *find_property(const char *name)
{
    for (size_t i = 0; i < DPERF_COUNT(properties); i++) {
        if (strcmp(name, properties[i].name) == 0) {
            return &properties[i];
        }
    }
    return NULL;
}

/* Also with a slip in the prefix, such as dpref/ or dperf-. */
static bool is_meant_for_dperf(const char *id)
{
    static const char prefix[] = "dperf";
    const size_t length = strlen(prefix);
    id += strspn(id, " ");
    return strncasecmp(id, prefix, length) == 0 || (strspn(id, prefix) >= length - 1 && id[strspn(id, prefix)] == '/');
}

static bool is_mapping(const char *text)
{
    const char *const rest = text + strspn(text, "0123456789 \t\r\n");
    return strcmp(text, "trace") == 0 || strcmp(text, "fill") == 0 || strcmp(text, "interleave") == 0 ||
           (rest != text && (!*rest || strcmp(rest, "per node") == 0));
}

static bool check_value(const char *id, const char *text, dperf_error *error)
{
    const property *const known = find_property(id);
    dperf_strings names = {0};
    double value = 0;
    bool valid = true;
    if (!known) {
        for (size_t i = 0; i < DPERF_COUNT(properties); i++) {
            dperf_strings_add(&names, properties[i].name);
        }
        valid = dperf_fail_unknown(error, "property", id, &names);
    } else if (!dperf_parse_value(known->kind, text, &value)) {
        valid = dperf_fail_value(error, id, known->kind, text);
    } else if (strcmp(id, "dperf/design") == 0 && !dperf_find_design(text)) {
        dperf_list_designs(&names);
        valid = dperf_fail_unknown(error, id, text, &names);
    } else if (strcmp(id, "dperf/cores") == 0 && strcmp(text, "recording") != 0) {
        valid =
            dperf_fail(error, "%s can only be 'recording', not '%s'; a host's number of cores is its core=", id, text);
    } else if (strcmp(id, "dperf/mapping") == 0 && !is_mapping(text)) {
        valid = dperf_fail(error, "%s must be trace, fill, interleave, 'N per node' or each rank's node, not '%.200s'",
                           id, text);
    }
    dperf_strings_free(&names);
    return valid;
}

bool dperf_check_properties(const dperf_platform *platform, dperf_error *error)
{
    xmlNode *const root = xmlDocGetRootElement(platform->document);
    for (xmlNode *element = root; element; element = dperf_xml_next(element)) {
        const char *const id = dperf_xml_is(element, "prop") ? dperf_xml_get(element, "id") : NULL;
        if (!id || !is_meant_for_dperf(id)) {
            continue;
        }
        const char *const text = dperf_xml_get(element, "value");
        if (!text) {
            return dperf_platform_fail(platform, element, error, "%s has no value", id);
        }
        if (!check_value(id, text, error)) {
            return dperf_platform_fail(platform, element, error, "%s", error->message);
        }
        if (element->parent->parent != root || dperf_xml_is(element->parent, "config")) {
            return dperf_platform_fail(platform, element, error, "%s belongs in the outermost <zone>, not in <%s>", id,
                                       element->parent->name);
        }
        if (!dperf_platform_says(platform, id, text)) {
            return dperf_platform_fail(platform, element, error, "%s is given twice, with different values", id);
        }
    }
    return true;
}

double dperf_platform_number(const dperf_platform *platform, const char *name, double otherwise)
{
    const char *const text = dperf_platform_property(platform, name);
    double value = 0;
    return text && dperf_parse_value(find_property(name)->kind, text, &value) ? value : otherwise;
}
