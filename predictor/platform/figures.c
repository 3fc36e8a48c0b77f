#include "predictor/platform/figures.h"

#include "common/base/hash.h"

#include <ctype.h>
#include <string.h>

typedef enum {
    ORDINARY,
    LOOPBACK,
    LIMITER /* caps the sum of a host's two directions, so it keeps its ratio to `bw` */
} figure_role;

typedef struct {
    const char *element;
    const char *attribute;
    dperf_quantity quantity;
    figure_role role;
} figure;

static const figure figures[] = {
    {"host", "speed", DPERF_SPEED, ORDINARY},
    {"link", "bandwidth", DPERF_BANDWIDTH, ORDINARY},
    {"link", "latency", DPERF_LATENCY, ORDINARY},
    {"backbone", "bandwidth", DPERF_BANDWIDTH, ORDINARY},
    {"backbone", "latency", DPERF_LATENCY, ORDINARY},
    {"cluster", "speed", DPERF_SPEED, ORDINARY},
    {"cluster", "limiter_link", DPERF_BANDWIDTH, LIMITER}, /* before bw, whose old value it needs */
    {"cluster", "bw", DPERF_BANDWIDTH, ORDINARY},
    {"cluster", "lat", DPERF_LATENCY, ORDINARY},
    {"cluster", "bb_bw", DPERF_BANDWIDTH, ORDINARY},
    {"cluster", "bb_lat", DPERF_LATENCY, ORDINARY},
    {"cluster", "loopback_bw", DPERF_BANDWIDTH, LOOPBACK},
    {"cluster", "loopback_lat", DPERF_LATENCY, LOOPBACK},
    {"cabinet", "speed", DPERF_SPEED, ORDINARY},
    {"cabinet", "bw", DPERF_BANDWIDTH, ORDINARY},
    {"cabinet", "lat", DPERF_LATENCY, ORDINARY},
    {"peer", "speed", DPERF_SPEED, ORDINARY},
    {"peer", "bw_in", DPERF_BANDWIDTH, ORDINARY},
    {"peer", "bw_out", DPERF_BANDWIDTH, ORDINARY},
};

static const dperf_change no_change = {-1, 1};

/* The item at `index` of a list such as a host's speeds in each power state, or NULL. The caller frees it. */
static char *list_item(const char *list, size_t index)
{
    for (; list && index > 0; index--) {
        list = strchr(list, ',');
        list = list ? list + 1 : NULL;
    }
    return list ? dperf_format("%.*s", (int)strcspn(list, ","), list) : NULL;
}

static double list_value(const char *list, size_t index, dperf_quantity quantity)
{
    char *const item = list_item(list, index);
    double value = 0;
    const bool valid = item && dperf_parse_quantity(quantity, item, &value);
    free(item);
    return valid ? value : -1;
}

double dperf_host_speed(const xmlNode *element)
{
    const char *const state = dperf_xml_get(element, "pstate");
    return list_value(dperf_xml_get(element, "speed"), state ? strtoul(state, NULL, 10) : 0, DPERF_SPEED);
}

/* False when the figure is invalid, and then it stays as it is. */
static bool rewrite(xmlNode *element, const figure *which, dperf_change change)
{
    const char *const list = dperf_xml_get(element, which->attribute);
    if (!list || !*list) {
        return true;
    }
    dperf_bytes text = {0};
    bool valid = true;
    size_t index = 0;
    for (const char *comma = list; valid && comma; comma = strchr(comma + 1, ','), index++) {
        const double old = list_value(list, index, which->quantity);
        const bool may_be_zero = which->quantity == DPERF_LATENCY || (which->quantity == DPERF_SPEED && index > 0);
        const bool may_be_list = which->quantity == DPERF_SPEED || dperf_xml_is(element, "link");
        valid = (old > 0 || (old == 0 && may_be_zero)) && (index == 0 || may_be_list);
        char *const item =
            dperf_format_quantity(which->quantity, (change.value < 0 ? old : change.value) * change.factor);
        dperf_bytes_printf(&text, "%s%s", index ? "," : "", item);
        free(item);
    }
    if (valid) {
        dperf_xml_set(element, which->attribute, text.items);
    }
    free(text.items);
    return valid;
}

/* Whether a list has an item that is the whole part of a number, such as the 2 of "2,5Gf". */
static bool has_decimal_comma(const char *list)
{
    enum {
        MOST_GROUP_DIGITS = 3
    };
    const bool has_unit = list && list[strspn(list, "0123456789.eE+-, ")];
    for (const char *item = list; item && strchr(item, ','); item = strchr(item, ',') + 1) {
        const char *const digits = item + strspn(item, " ");
        const size_t count = strspn(digits, "0123456789.");
        if (digits[count] == ',' && isdigit((unsigned char)digits[count + 1]) &&
            (has_unit || count <= MOST_GROUP_DIGITS)) {
            return true;
        }
    }
    return false;
}

bool dperf_check_figures(dperf_platform *platform, dperf_error *error)
{
    for (xmlNode *element = xmlDocGetRootElement(platform->document); element; element = dperf_xml_next(element)) {
        for (const figure *which = figures; which != figures + DPERF_COUNT(figures); which++) {
            if (dperf_xml_is(element, which->element) && has_decimal_comma(dperf_xml_get(element, which->attribute))) {
                return dperf_platform_fail(platform, element, error,
                                           "%s=\"%s\" has a comma inside a number, where SimGrid would begin the next "
                                           "of a list; write it with a decimal point",
                                           which->attribute, dperf_xml_get(element, which->attribute));
            }
            if (dperf_xml_is(element, which->element) && !rewrite(element, which, no_change)) {
                return dperf_platform_fail(platform, element, error, "%s=\"%s\" must be a number %s, in %s",
                                           which->attribute, dperf_xml_get(element, which->attribute),
                                           which->quantity == DPERF_LATENCY ? "from 0 up" : "above 0",
                                           dperf_quantity_units(which->quantity));
            }
        }
    }
    return true;
}

static uint64_t link_key(const xmlNode *element)
{
    const char *const id = dperf_xml_get(element, "id");
    return dperf_hash_string(id ? id : "");
}

/* Maps each link that a route uses to whether all those routes lead from a host to itself. */
static dperf_map find_loopbacks(const dperf_platform *platform)
{
    dperf_map loopbacks = {0};
    for (xmlNode *element = xmlDocGetRootElement(platform->document); element; element = dperf_xml_next(element)) {
        if (dperf_xml_is(element, "link_ctn")) {
            const char *const from = dperf_xml_get(element->parent, "src");
            const char *const to = dperf_xml_get(element->parent, "dst");
            const bool so_far = dperf_map_intern(&loopbacks, link_key(element), true);
            dperf_map_put(&loopbacks, link_key(element), so_far && from && to && strcmp(from, to) == 0);
        }
    }
    return loopbacks;
}

static dperf_change limiter_change(const xmlNode *cluster, dperf_change change)
{
    const double old = list_value(dperf_xml_get(cluster, "bw"), 0, DPERF_BANDWIDTH);
    return (dperf_change){-1, change.factor * (change.value < 0 || old <= 0 ? 1 : change.value / old)};
}

void dperf_change_figures(dperf_platform *platform, dperf_quantity quantity, dperf_change change)
{
    dperf_map loopbacks = find_loopbacks(platform);
    for (xmlNode *element = xmlDocGetRootElement(platform->document); element; element = dperf_xml_next(element)) {
        if (dperf_xml_is(element, "link") && dperf_map_intern(&loopbacks, link_key(element), false)) {
            continue;
        }
        for (const figure *which = figures; which != figures + DPERF_COUNT(figures); which++) {
            if (which->quantity == quantity && which->role != LOOPBACK && dperf_xml_is(element, which->element)) {
                rewrite(element, which, which->role == LIMITER ? limiter_change(element, change) : change);
            }
        }
    }
    dperf_map_free(&loopbacks);
}

void dperf_idealise_network(dperf_platform *platform)
{
    static const char *const options[][2] = {{"smpi/os", "0:0:0"},
                                             {"smpi/ois", "0:0:0"},
                                             {"smpi/or", "0:0:0"},
                                             {"network/loopback-lat", "0"},
                                             {"network/loopback-bw", "1e17"}};
    for (size_t i = 0; i < DPERF_COUNT(options); i++) {
        dperf_config_set(&platform->config, options[i][0], options[i][1], 0);
    }
    for (xmlNode *element = xmlDocGetRootElement(platform->document); element; element = dperf_xml_next(element)) {
        for (const figure *which = figures; which != figures + DPERF_COUNT(figures); which++) {
            if (which->quantity != DPERF_SPEED && dperf_xml_is(element, which->element)) {
                rewrite(element, which, (dperf_change){which->quantity == DPERF_LATENCY ? 0 : 1e17, 1});
            }
        }
    }
}
