#include "predictor/platform/dimemas.h"

#include "common/base/text_file.h"
#include "predictor/platform/hosts.h"

#include <ctype.h>
#include <libxml/parser.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_FILE_BYTES = 64 << 20
};

/* What stands for "no time at all": Dimemas writes it as 0. */
static const double instant_bandwidth = 1e18;
static const double instant_speed = 1e12;

typedef struct {
    double cores;
    double speed; /* over the traced machine's */
    double local_latency;
    double local_bandwidth;
    double latency;
} node_figures;

typedef struct {
    const char *path;
    const char *text;
    const char *at;
    const char *record;         /* where the current one starts */
    DPERF_ARRAY(double) fields; /* NAN for a text */
    double nodes;
    double bandwidth;
    node_figures node;
    bool has_node;
    bool is_simplified;
    dperf_bytes mapping;
} machine_file;

static bool fail(const machine_file *file, dperf_error *error, const char *cause)
{
    size_t line = 1;
    for (const char *at = file->text; at < file->record; at++) {
        line += *at == '\n';
    }
    return dperf_fail(error, "%s:%zu: %s", file->path, line, cause);
}

static const char *past(const char *text, const char *end_mark)
{
    const char *const found = strstr(text, end_mark);
    return found ? found + strlen(end_mark) : text + strlen(text);
}

static void skip_comments(machine_file *file)
{
    for (const char *before = NULL; before != file->at;) {
        before = file->at;
        file->at += strspn(file->at, " \t\n");
        if (strncmp(file->at, "/*", 2) == 0) {
            file->at = past(file->at + 2, "*/");
        } else if (*file->at == '#' || strncmp(file->at, "//", 2) == 0) {
            file->at = past(file->at, "\n");
        }
    }
}

/* Reads up to the ;; that ends a record. False for a declaration of its fields, as old files have, or a broken one. */
static bool read_fields(machine_file *file)
{
    bool has_values = true;
    file->fields.count = 0;
    for (skip_comments(file); *file->at && strncmp(file->at, ";;", 2) != 0; skip_comments(file)) {
        char *end = NULL;
        const double number = isalpha((unsigned char)*file->at) ? 0 : strtod(file->at, &end);
        if (*file->at == '"') {
            DPERF_PUSH(file->fields, NAN);
            file->at = past(file->at + 1, "\"");
        } else if (end && end != file->at) {
            DPERF_PUSH(file->fields, number);
            file->at = end;
        } else {
            has_values = has_values && strchr("{}[],", *file->at);
            file->at++;
        }
    }
    return has_values;
}

static bool is_figure(double number)
{
    return number >= 0 && number <= 1e12;
}

static bool is_count(double number)
{
    return number >= 1 && number <= (double)DPERF_MAX_HOSTS && number == floor(number);
}

static bool read_environment(machine_file *file, dperf_error *error)
{
    const double *const fields = file->fields.items;
    if (file->fields.count != 7 || !is_count(fields[3]) || !is_figure(fields[4])) {
        return fail(file, error,
                    "the environment has 7 fields, with the number of nodes fourth and the bandwidth fifth");
    }
    if (file->nodes > 0) {
        return fail(file, error, "dperf reads a file with one machine, and this is a second");
    }
    file->nodes = fields[3];
    file->bandwidth = fields[4];
    file->is_simplified |= fields[5] != 0 && fields[4] != 0;
    return true;
}

static bool read_node(machine_file *file, dperf_error *error)
{
    const size_t count = file->fields.count;
    if (count != 11 && count != 13 && count != 14) {
        return fail(file, error, "a node has 11, 13 or 14 fields");
    }
    const double *const f = file->fields.items + (count == 13 ? 2 : 3); /* from the number of cores on */
    const node_figures node =
        count == 11 ? (node_figures){f[0], f[5], f[3], f[6], f[4]} : (node_figures){f[0], f[1], f[2], f[3], f[7]};
    if (!is_count(node.cores) || !is_figure(node.speed) || !is_figure(node.local_latency) ||
        !is_figure(node.local_bandwidth) || !is_figure(node.latency)) {
        return fail(file, error,
                    "a node needs at least one processor, and speed, latencies and bandwidth of 0 or more");
    }
    const node_figures first = file->node = file->has_node ? file->node : node;
    file->has_node = true;
    file->is_simplified |= node.cores != first.cores || node.speed != first.speed || node.latency != first.latency;
    return true;
}

static void read_mapping(machine_file *file, bool is_predefined)
{
    char *const record = dperf_format("%.*s", (int)(file->at - file->record), file->record);
    const char *per_node = strstr(record, "TASKS_PER_NODE");
    file->mapping.count = 0;
    if (!is_predefined) {
        for (size_t i = 3; i < file->fields.count; i++) {
            dperf_bytes_printf(&file->mapping, "%.7g ", file->fields.items[i]);
        }
    } else if (per_node) {
        while (per_node[-1] != '"') {
            per_node--;
        }
        dperf_bytes_printf(&file->mapping, "%lu per node", strtoul(per_node, NULL, 10));
    } else {
        dperf_bytes_printf(&file->mapping, strstr(record, "INTERLEAVED") ? "interleave" : "fill");
    }
    free(record);
}

static bool is_named(const machine_file *file, const char *name)
{
    return strncmp(file->record + 1, name, strlen(name)) == 0;
}

static bool read_records(machine_file *file, dperf_error *error)
{
    bool sound = true;
    for (skip_comments(file); sound && *file->at; skip_comments(file)) {
        if (*file->at != '"') {
            file->at++;
            continue;
        }
        file->record = file->at;
        file->at = past(file->at + 1, "\"");
        if (!read_fields(file)) {
            continue;
        }
        if (is_named(file, "environment information")) {
            sound = read_environment(file, error);
        } else if (is_named(file, "node information") || is_named(file, "multi node information")) {
            sound = read_node(file, error);
        } else if (is_named(file, "mapping information") || is_named(file, "predefined mapping information")) {
            read_mapping(file, is_named(file, "predefined"));
        } else {
            file->is_simplified |= is_named(file, "modules information");
        }
    }
    file->record = file->at;
    return sound &&
           ((file->nodes > 0 && file->has_node) ||
            fail(file, error, "there is no \"environment information\" or no \"node information\" with values"));
}

/* Dimemas counts 2^20 bytes to the megabyte. */
static double bytes_per_second(double bandwidth)
{
    return bandwidth > 0 ? bandwidth * (1 << 20) : instant_bandwidth;
}

/* A message crosses two links, each with half of the latency. wxparaver runs Dimemas with an eager limit of 32 KiB. */
static void write_platform(const machine_file *file, dperf_bytes *xml)
{
    const node_figures *const node = &file->node;
    dperf_bytes_printf(xml, "<platform version='4.1'><config><prop id='smpi/host-speed' value='1Gf'/>"
                            "<prop id='smpi/send-is-detached-thresh' value='32768'/></config>"
                            "<zone id='dimemas' routing='Full'>");
    if (file->mapping.count) {
        dperf_bytes_printf(xml, "<prop id='dperf/mapping' value='%s'/>", file->mapping.items);
    }
    if (file->is_simplified) {
        dperf_bytes_printf(xml, "<prop id='dperf/warning' value='the Dimemas file has a limit on buses, speeds of "
                                "modules or nodes that differ from its first, which are not modelled'/>");
    }
    dperf_bytes_printf(xml,
                       "<cluster id='nodes' prefix='node-' suffix='' radical='0-%.0f' speed='%.17gGf' core='%.0f' "
                       "bw='%.17gBps' lat='%.17gs' sharing_policy='SPLITDUPLEX' loopback_bw='%.17gBps' "
                       "loopback_lat='%.17gs'/></zone></platform>",
                       file->nodes - 1, node->speed > 0 ? node->speed : instant_speed, node->cores,
                       bytes_per_second(file->bandwidth), node->latency / 2, bytes_per_second(node->local_bandwidth),
                       node->local_latency);
}

bool dperf_is_dimemas_file(const char *path)
{
    struct stat status;
    dperf_bytes text = {0};
    dperf_error error;
    const bool is = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                    dperf_read_text(path, MAX_FILE_BYTES, &text, &error) && !strstr(text.items, "<platform") &&
                    (strstr(text.items, " information\"") || strstr(text.items, "#DIMEMAS_CONFIGURATION"));
    free(text.items);
    return is;
}

xmlDoc *dperf_dimemas_read(const char *path, dperf_error *error)
{
    dperf_bytes text = {0};
    dperf_bytes xml = {0};
    xmlDoc *document = NULL;
    if (dperf_read_text(path, MAX_FILE_BYTES, &text, error)) {
        machine_file file = {.path = path, .text = text.items, .at = text.items};
        if (read_records(&file, error)) {
            write_platform(&file, &xml);
            document = xmlReadMemory(xml.items, (int)xml.count, NULL, NULL, XML_PARSE_NONET | XML_PARSE_HUGE);
            dperf_fail(error, "%s cannot be made into a platform", path);
        }
        free(file.fields.items);
        free(file.mapping.items);
    }
    free(text.items);
    free(xml.items);
    return document;
}
