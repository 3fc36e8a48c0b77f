#include "predictor/platform/platform.h"

#include "common/base/paths.h"
#include "predictor/platform/dimemas.h"
#include "predictor/platform/figures.h"
#include "predictor/platform/properties.h"
#include "predictor/platform/sheets/sheet.h"

#include <dirent.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#define PRESET_FOLDER "share/dperf/platforms"

enum {
    PROPERTY_FORMAT = 1
};

typedef struct {
    const char *old;
    const char *current;
} renaming;

static const renaming renamed_elements[] = {
    {"AS", "zone"}, {"ASroute", "zoneRoute"}, {"bypassASroute", "bypassZoneRoute"}, {"process", "actor"}};
static const renaming renamed_attributes[] = {{"power", "speed"}, {"availability_file", "speed_file"}};
static const renaming renamed_values[] = {{"FULLDUPLEX", "SPLITDUPLEX"}, {"POWER", "SPEED"}};

static const struct {
    const char *element;
    const char *attribute;
    const char *value;
} defaults[] = {
    /* The DTD makes these optional, but SimGrid's parser fails without them. */
    {"link", "latency", "0s"},
    {"peer", "lat", "0s"},
    /* Without a loopback link, ranks on one node of a cluster would talk through the network. */
    {"cluster", "loopback_bw", "10GBps"},
    {"cluster", "loopback_lat", "0.3us"},
};

bool dperf_platform_fail(const dperf_platform *platform, const xmlNode *element, dperf_error *error, const char *format,
                         ...)
{
    char cause[sizeof error->message];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return dperf_fail(error, "%s:%ld: %s", platform->path, xmlGetLineNo(element), cause);
}

const char *dperf_platform_property(const dperf_platform *platform, const char *name)
{
    for (xmlNode *zone = xmlFirstElementChild(xmlDocGetRootElement(platform->document)); zone;
         zone = xmlNextElementSibling(zone)) {
        for (xmlNode *child = xmlFirstElementChild(zone); child; child = xmlNextElementSibling(child)) {
            const char *const id = dperf_xml_is(child, "prop") ? dperf_xml_get(child, "id") : NULL;
            if (id && strcmp(id, name) == 0) {
                return dperf_xml_get(child, "value");
            }
        }
    }
    return NULL;
}

bool dperf_platform_says(const dperf_platform *platform, const char *name, const char *value)
{
    const char *const given = dperf_platform_property(platform, name);
    return given && strcmp(given, value) == 0;
}

static int is_xml_file(const struct dirent *entry)
{
    const char *const dot = strrchr(entry->d_name, '.');
    return dot && strcmp(dot, ".xml") == 0;
}

void dperf_list_presets(dperf_strings *names)
{
    char *const folder = dperf_installed_path(PRESET_FOLDER);
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_xml_file, versionsort);
    for (int i = 0; i < count; i++) {
        dperf_strings_addf(names, "%.*s", (int)(strlen(entries[i]->d_name) - strlen(".xml")), entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    free(folder);
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static char *find_file(const char *name, dperf_error *error)
{
    char *const relative = dperf_format(PRESET_FOLDER "/%s.xml", name);
    char *const preset = dperf_installed_path(relative);
    free(relative);
    if (!strchr(name, '/') && is_file(preset)) {
        return preset;
    }
    free(preset);
    if (is_file(name)) {
        return dperf_copy_string(name);
    }
    dperf_strings presets = {0};
    dperf_list_presets(&presets);
    dperf_fail(error,
               "the platform '%s' is no file and no preset; give a machine sheet, a SimGrid XML file or one of:", name);
    DPERF_EACH (known, presets) {
        dperf_fail(error, "%s %s", error->message, *known);
    }
    dperf_strings_free(&presets);
    return NULL;
}

static const char *current_name(const renaming *table, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++) {
        if (strcmp(name, table[i].old) == 0) {
            return table[i].current;
        }
    }
    return NULL;
}

static void upgrade_element(xmlNode *element)
{
    const char *name = current_name(renamed_elements, DPERF_COUNT(renamed_elements), (const char *)element->name);
    if (name) {
        xmlNodeSetName(element, (const xmlChar *)name);
    }
    for (xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        const char *const old = (const char *)attribute->name;
        if ((name = current_name(renamed_attributes, DPERF_COUNT(renamed_attributes), old))) {
            xmlNodeSetName((xmlNode *)attribute, (const xmlChar *)name);
        } else if ((strcmp(old, "sharing_policy") == 0 || strcmp(old, "kind") == 0) &&
                   (name = current_name(renamed_values, DPERF_COUNT(renamed_values), dperf_xml_get(element, old)))) {
            dperf_xml_set(element, old, name);
        }
    }
    for (size_t i = 0; i < DPERF_COUNT(defaults); i++) {
        if (dperf_xml_is(element, defaults[i].element) && !dperf_xml_get(element, defaults[i].attribute)) {
            dperf_xml_set(element, defaults[i].attribute, defaults[i].value);
        }
    }
}

static bool upgrade(dperf_platform *platform, dperf_error *error)
{
    xmlNode *const root = xmlDocGetRootElement(platform->document);
    if (!dperf_xml_is(root, "platform")) {
        return dperf_platform_fail(platform, root, error, "a SimGrid platform starts with <platform>, not <%s>",
                                   root->name);
    }
    const char *const version = dperf_xml_get(root, "version");
    if (version && !(strtod(version, NULL) >= 3 && strtod(version, NULL) < 5)) {
        return dperf_platform_fail(platform, root, error,
                                   "dperf reads platforms of version 3 and 4, not '%s'; simgrid_update_xml converts "
                                   "older ones",
                                   version);
    }
    dperf_xml_set(root, "version", "4.1");
    for (xmlNode *element = root; element; element = dperf_xml_next(element)) {
        upgrade_element(element);
    }
    const char *const format = dperf_platform_property(platform, "dperf/format");
    if (format && strtol(format, NULL, 10) > PROPERTY_FORMAT) {
        return dperf_fail(error, "%s has dperf properties of format %s, which needs a newer dperf", platform->path,
                          format);
    }
    return dperf_check_properties(platform, error);
}

/* Moves the options out of the document, and drops the actors of another simulation's deployment. */
static bool take_config(dperf_platform *platform, dperf_error *error)
{
    xmlNode *next = xmlFirstElementChild(xmlDocGetRootElement(platform->document));
    for (xmlNode *element; (element = next);) {
        next = xmlNextElementSibling(element);
        const bool is_config = dperf_xml_is(element, "config");
        for (xmlNode *prop = xmlFirstElementChild(element); is_config && prop; prop = xmlNextElementSibling(prop)) {
            const char *const id = dperf_xml_get(prop, "id");
            const char *const value = dperf_xml_get(prop, "value");
            if (!id || !value) {
                return dperf_platform_fail(platform, prop, error,
                                           "<config> holds only <prop id=\"...\" value=\"...\"/>");
            }
            dperf_config_set(&platform->config, id, value, xmlGetLineNo(prop));
        }
        if (is_config || dperf_xml_is(element, "actor")) {
            dperf_xml_remove(element);
        }
    }
    return true;
}

static xmlDoc *read_document(dperf_platform *platform, uint32_t nodes, dperf_error *error)
{
    if (dperf_is_dimemas_file(platform->path)) {
        return dperf_dimemas_read(platform->path, error);
    }
    platform->is_sheet = dperf_is_sheet(platform->path);
    return platform->is_sheet ? dperf_sheet_read(platform->path, nodes, error) : dperf_xml_read(platform->path, error);
}

bool dperf_platform_load(dperf_platform *platform, const char *name, dperf_error *error)
{
    return dperf_platform_load_for(platform, name, 1, error);
}

bool dperf_platform_load_for(dperf_platform *platform, const char *name, uint32_t nodes, dperf_error *error)
{
    *platform = (dperf_platform){.name = dperf_copy_string(name), .path = find_file(name, error)};
    if (platform->path && (platform->document = read_document(platform, nodes, error)) && upgrade(platform, error) &&
        take_config(platform, error) && dperf_check_figures(platform, error)) {
        return true;
    }
    dperf_platform_free(platform);
    return false;
}

void dperf_platform_free(dperf_platform *platform)
{
    free(platform->name);
    free(platform->path);
    xmlFreeDoc(platform->document);
    dperf_config_free(&platform->config);
    *platform = (dperf_platform){0};
}
