#include "predictor/calibration/measurements.h"

#include "predictor/calibration/protocol.h"
#include "predictor/platform/platform.h"

#include <math.h>
#include <string.h>

enum {
    MOST_RECORDS = 650, /* the fit takes cubic time */
    MOST_CORES = 1 << 16
};

static const double largest_value = 1e15;
static const double smallest_value = 1e-12;

/* Where the numbers of a record go: one of the two, or neither for an unknown name. */
typedef struct {
    const char *name;
    dperf_readings *list;
    dperf_reading *single;
} slot;

static slot find_slot(dperf_measurements *measured, const char *scope, const char *name)
{
    dperf_link_readings *const link = strcmp(scope, "far") == 0 ? &measured->far : &measured->near;
    const slot of_link[] = {{"one-way", .list = &link->one_way},
                            {"send", .list = &link->send},
                            {"isend", .list = &link->isend},
                            {"receive", .list = &link->receive},
                            {"exchange", .list = &link->exchange},
                            {"eager", .single = &link->eager},
                            {"progress", .single = &link->progress},
                            {"burst", .single = &link->burst},
                            {"drained", .single = &link->drained},
                            {"lost", .single = &link->lost},
                            {"large-send", .single = &link->large_send},
                            {"large-receive", .single = &link->large_receive},
                            {"exchange-train", .single = &link->exchange_train},
                            {"slips", .list = &link->slips},
                            {0}};
    const slot of_node[] = {{"memory", .list = &measured->memory},
                            {"cores", .single = &measured->cores},
                            {"hidden-cores", .single = &measured->hidden_cores},
                            {"packages", .single = &measured->packages},
                            {"memory-nodes", .single = &measured->memory_nodes},
                            {"speed", .single = &measured->speed},
                            {"clock", .single = &measured->clock},
                            {"l2", .single = &measured->l2},
                            {"l3", .single = &measured->l3},
                            {"cores-per-l3", .single = &measured->cores_per_l3},
                            {"one-machine", .single = &measured->one_machine},
                            {0}};
    const bool is_link = strcmp(scope, "far") == 0 || strcmp(scope, "near") == 0;
    if (!is_link && strcmp(scope, "node") != 0) {
        return (slot){0};
    }
    const slot *found = is_link ? of_link : of_node;
    while (found->name && strcmp(found->name, name) != 0) {
        found++;
    }
    return *found;
}

static void insert(dperf_readings *list, dperf_reading reading)
{
    size_t at = 0;
    while (at < list->count && list->items[at].size < reading.size) {
        at++;
    }
    if (at == list->count || list->items[at].size != reading.size) {
        DPERF_PUSH(*list, reading);
        memmove(list->items + at + 1, list->items + at, (list->count - 1 - at) * sizeof reading);
    }
    list->items[at] = reading;
}

static bool parse_reading(const char *text, dperf_reading *reading)
{
    double *const fields[] = {&reading->size, &reading->value, &reading->spread};
    for (size_t i = 0; i < DPERF_COUNT(fields); i++) {
        char *end = NULL;
        *fields[i] = strtod(text, &end);
        if (end == text || !(*fields[i] >= 0 && *fields[i] < largest_value)) {
            return false;
        }
        text = end;
    }
    return true;
}

static bool add_record(dperf_measurements *measured, const char *record, dperf_error *error)
{
    char scope[16] = "";
    char name[32] = "";
    int taken = 0;
    if (sscanf(record, "%15s %31s %n", scope, name, &taken) != 2) {
        return !*scope || dperf_fail(error, "the measurement '%.80s' is cut short", record);
    }
    if (measured->records.count == MOST_RECORDS) {
        return dperf_fail(error, "there are more than %d measurements", MOST_RECORDS);
    }
    dperf_strings_add(&measured->records, record + strspn(record, " "));
    if (strcmp(name, "design") == 0) {
        measured->design = dperf_find_design(record + taken);
        return true;
    }
    if (strcmp(name, "cpu") == 0) {
        free(measured->cpu_model);
        measured->cpu_model = record[taken] ? dperf_copy_string(record + taken) : NULL;
        return true;
    }
    const slot place = find_slot(measured, scope, name);
    dperf_reading reading = {0};
    if (place.name && (!parse_reading(record + taken, &reading) || (place.list && reading.value < smallest_value))) {
        return dperf_fail(error, "the measurement '%.80s' needs a size, a positive value and a spread", record);
    }
    if (place.list) {
        insert(place.list, reading);
    } else if (place.single) {
        *place.single = reading;
    }
    return true;
}

bool dperf_measurements_add_output(dperf_measurements *measured, const char *output, dperf_strings *others,
                                   dperf_error *error)
{
    char *const lines = dperf_copy_string(output);
    bool valid = true;
    char *rest = NULL;
    for (char *line = strtok_r(lines, "\r\n", &rest); valid && line; line = strtok_r(NULL, "\r\n", &rest)) {
        /* A launcher may put the rank in front. */
        const char *const mark = strstr(line, DPERF_PROBE_MARK);
        if (mark) {
            valid = add_record(measured, mark + strlen(DPERF_PROBE_MARK), error);
        } else {
            dperf_strings_add(others, line);
        }
    }
    free(lines);
    return valid;
}

bool dperf_measurements_add_platform(dperf_measurements *measured, const char *path, dperf_error *error)
{
    dperf_platform platform;
    if (!dperf_platform_load(&platform, path, error)) {
        return false;
    }
    const char *const kept = dperf_platform_property(&platform, DPERF_MEASUREMENTS_PROPERTY);
    bool valid = kept || dperf_fail(error, "it holds no measurements, so `dperf calibrate` did not write it");
    char *const records = dperf_copy_string(kept ? kept : "");
    char *rest = NULL;
    for (char *record = strtok_r(records, ";", &rest); valid && record; record = strtok_r(NULL, ";", &rest)) {
        valid = add_record(measured, record, error);
    }
    free(records);
    dperf_platform_free(&platform);
    return (valid && dperf_measurements_check(measured, error)) || dperf_fail(error, "%s: %s", path, error->message);
}

/* The probe prints the exchanges after the other series. */
static bool is_whole(const dperf_link_readings *link)
{
    return link->one_way.count == 0 || (link->one_way.count >= 3 && link->eager.value <= INT32_MAX &&
                                        link->exchange.count > 0 && link->one_way.items[0].size == 0);
}

bool dperf_measurements_check(const dperf_measurements *measured, dperf_error *error)
{
    if (measured->far.one_way.count + measured->near.one_way.count == 0 || !is_whole(&measured->far) ||
        !is_whole(&measured->near)) {
        return dperf_fail(error, "the measurements of the link are missing or incomplete");
    }
    return (measured->cores.value >= 1 && measured->cores.value <= MOST_CORES && measured->speed.value > 0 &&
            measured->memory.count > 0 && measured->memory.items[0].size >= 1) ||
           dperf_fail(error, "the measurements of the node are missing or incomplete");
}

static void free_link(dperf_link_readings *link)
{
    free(link->one_way.items);
    free(link->send.items);
    free(link->isend.items);
    free(link->receive.items);
    free(link->exchange.items);
    free(link->slips.items);
}

void dperf_measurements_free(dperf_measurements *measured)
{
    free_link(&measured->far);
    free_link(&measured->near);
    free(measured->memory.items);
    free(measured->cpu_model);
    dperf_strings_free(&measured->records);
    *measured = (dperf_measurements){0};
}

double dperf_readings_at(const dperf_readings *readings, double size)
{
    const dperf_reading *below = NULL;
    DPERF_EACH (above, *readings) {
        if (above->size >= size) {
            const double share = below ? (above->size - size) / (above->size - below->size) : 0;
            return below ? share * below->value + (1 - share) * above->value : above->value;
        }
        below = above;
    }
    return below ? below->value : 0;
}
