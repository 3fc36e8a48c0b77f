#include "predictor/platform/sheets/sheet.h"

#include "common/base/paths.h"
#include "common/base/text_file.h"
#include "predictor/platform/designs.h"
#include "predictor/platform/networks.h"
#include "predictor/platform/sheets/benchmarks.h"
#include "predictor/platform/sheets/cpus.h"
#include "predictor/platform/sheets/sheet_keys.h"
#include "predictor/platform/values.h"

#include <ctype.h>
#include <libxml/parser.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    MAX_SNIFFED_BYTES = 1 << 20,
    FLOPS_PER_CYCLE = 4, /* of plain C, for traces that count flops */
    CHANNEL_BYTES = 8
};

static const double sustained_share = 0.8; /* of the memory's peak, in bytes that really move */
static const double counted_share = 0.75;  /* of those, in a Triad that reads each line before it overwrites it */
static const double usual_gigabytes_per_core = 3;

/* Relative standard errors that a key adds by being left out. */
static const double estimated_clock_error = 0.08;
static const double unknown_core_error = 0.3;
static const double estimated_bandwidth_error = 0.1;
static const double unknown_bandwidth_error = 0.45;
static const double typical_figure_error = 0.1;

/* The sheet's figures, with those of the catalogue and the defaults in the gaps. */
typedef struct {
    const dperf_sheet *sheet;
    const dperf_cpu *cpu;
    const dperf_core_design *design;
    double sockets;
    double cores;
    double clock;
    double peak;
    double bandwidth;
    double core_bandwidth;
    double oversubscription;
    double core_error;
    double memory_error;
} machine_figures;

static const char *text_of(const machine_figures *machine, dperf_sheet_key key)
{
    return machine->sheet->of[key].text;
}

static double number_of(const machine_figures *machine, dperf_sheet_key key, double otherwise)
{
    return text_of(machine, key) ? machine->sheet->of[key].number : otherwise;
}

static bool find_names(machine_figures *machine, dperf_error *error)
{
    const char *const cpu = text_of(machine, DPERF_SHEET_CPU);
    const char *const design = text_of(machine, DPERF_SHEET_DESIGN);
    machine->cpu = cpu ? dperf_find_cpu(cpu) : NULL;
    machine->design = dperf_find_design(design ? design : machine->cpu ? machine->cpu->design : NULL);
    dperf_strings names = {0};
    bool valid = true;
    if (cpu && !machine->cpu) {
        for (const dperf_cpu *known = dperf_cpus; known->name; known++) {
            dperf_strings_add(&names, known->name);
        }
        dperf_fail_unknown(error, "cpu", cpu, &names);
        dperf_fail(error, "%s. For another, leave cpu out and give design, cores and clock", error->message);
        valid = dperf_sheet_blame(machine->sheet, DPERF_SHEET_CPU, error);
    } else if (design && !machine->design) {
        dperf_list_designs(&names);
        dperf_fail_unknown(error, "design", design, &names);
        valid = dperf_sheet_blame(machine->sheet, DPERF_SHEET_DESIGN, error);
    }
    dperf_strings_free(&names);
    return valid;
}

static bool settle_cores(machine_figures *machine, dperf_error *error)
{
    const dperf_cpu *const cpu = machine->cpu;
    const double stated_sockets = cpu ? ceil(number_of(machine, DPERF_SHEET_CORES, 0) / cpu->cores) : 0;
    machine->sockets = number_of(machine, DPERF_SHEET_SOCKETS,
                                 stated_sockets > 0 ? stated_sockets
                                 : cpu              ? cpu->sockets
                                                    : 1);
    machine->cores = number_of(machine, DPERF_SHEET_CORES, cpu ? machine->sockets * cpu->cores : 1);
    machine->clock = number_of(machine, DPERF_SHEET_CLOCK, cpu ? dperf_loaded_clock(cpu) : 0);
    const bool boosts = cpu && cpu->boost_ghz > cpu->base_ghz && !text_of(machine, DPERF_SHEET_CLOCK);
    machine->core_error = !machine->design ? unknown_core_error : boosts ? estimated_clock_error : 0;
    if (machine->design && machine->clock == 0) {
        dperf_fail(error, "a design without a cpu needs its clock, such as 'clock: 2.4GHz'");
        return dperf_sheet_blame(machine->sheet, DPERF_SHEET_DESIGN, error);
    }
    static const dperf_sheet_key parts[] = {DPERF_SHEET_SOCKETS, DPERF_SHEET_NUMA_DOMAINS, DPERF_SHEET_CORES_PER_L3};
    for (size_t i = 0; i < DPERF_COUNT(parts); i++) {
        if (number_of(machine, parts[i], 1) > machine->cores) {
            dperf_fail(error, "%s is more than a node's cores, which 'cores' gives as %.0f", text_of(machine, parts[i]),
                       machine->cores);
            return dperf_sheet_blame(machine->sheet, parts[i], error);
        }
    }
    return true;
}

/* Reads such as "24 x DDR5-4800", and gives the peak in bytes a second, or 0. */
static double parse_channels(const char *text)
{
    static const char *const signs[] = {"x", "X", "*", "\xc3\x97"};
    static const char *const kinds[] = {"DDR2", "DDR3", "DDR4", "DDR5", "DDR6", "MRDIMM"};
    char *at = NULL;
    const double channels = isdigit((unsigned char)*text) ? (double)strtoul(text, &at, 10) : 0;
    for (size_t i = 0; channels > 0 && i < DPERF_COUNT(signs) * DPERF_COUNT(kinds); i++) {
        const char *const sign = signs[i % DPERF_COUNT(signs)];
        const char *const kind = kinds[i / DPERF_COUNT(signs)];
        const char *rest = at + strspn(at, " ");
        if (strncmp(rest, sign, strlen(sign)) != 0) {
            continue;
        }
        rest += strlen(sign) + strspn(rest + strlen(sign), " ");
        double transfers = 0;
        if (strncasecmp(rest, kind, strlen(kind)) == 0 && strspn(rest + strlen(kind), "- ") == 1 &&
            dperf_parse_value(DPERF_VALUE_COUNT, rest + strlen(kind) + 1, &transfers)) {
            return channels <= 256 && transfers >= 400 && transfers <= 20000
                       ? channels * transfers * 1e6 * CHANNEL_BYTES
                       : 0;
        }
    }
    return 0;
}

/* A few threads can fill the memory, and vendors do run STREAM so; but one socket of two gives half the figure. */
static bool check_triad(const machine_figures *machine, double estimate, dperf_error *error)
{
    const double threads = machine->sheet->triad_threads;
    if (threads > 0 && machine->peak > 0 && machine->bandwidth > machine->peak) {
        dperf_fail(error, "this Triad is above the memory's peak of %.0f GB/s, so its arrays were in the caches",
                   machine->peak * 1e-9);
    } else if (threads > 0 && threads < machine->cores && !(estimate > 0 && machine->bandwidth > estimate)) {
        dperf_fail(error,
                   "STREAM ran on %.0f of the node's %.0f cores, and may not have filled the memory; ask for a run on "
                   "all, or give memory-bandwidth",
                   threads, machine->cores);
    } else {
        return true;
    }
    return dperf_sheet_blame(machine->sheet, DPERF_SHEET_MEMORY_BANDWIDTH, error);
}

static bool settle_memory(machine_figures *machine, dperf_error *error)
{
    const dperf_cpu *const cpu = machine->cpu;
    const char *const channels = text_of(machine, DPERF_SHEET_MEMORY);
    machine->peak = channels ? parse_channels(channels) : cpu ? machine->sockets * cpu->peak_gigabytes * 1e9 : 0;
    if (channels && machine->peak == 0) {
        dperf_fail(error,
                   "memory must be the channels of a node, such as '24 x DDR5-4800', not '%.200s'; for any other "
                   "kind, give memory-bandwidth instead",
                   channels);
        return dperf_sheet_blame(machine->sheet, DPERF_SHEET_MEMORY, error);
    }
    const bool skips = machine->design && machine->design->skips_allocation;
    const double estimate = cpu && !channels && cpu->triad_gigabytes > 0 ? machine->sockets * cpu->triad_gigabytes * 1e9
                            : machine->peak > 0 ? machine->peak * sustained_share * (skips ? 1 : counted_share)
                                                : 0;
    const double typical_core = machine->design ? machine->design->core_gigabytes * 1e9 : 0;
    const double core = number_of(machine, DPERF_SHEET_CORE_BANDWIDTH, typical_core);
    const double guess = machine->cores > 1 ? fmax(core, machine->cores * usual_gigabytes_per_core * 1e9) : core;
    machine->bandwidth = number_of(machine, DPERF_SHEET_MEMORY_BANDWIDTH, estimate > 0 ? estimate : guess);
    machine->core_bandwidth = number_of(machine, DPERF_SHEET_CORE_BANDWIDTH, 0);
    if (text_of(machine, DPERF_SHEET_MEMORY_BANDWIDTH) && machine->core_bandwidth > machine->bandwidth) {
        dperf_fail(error, "core-memory-bandwidth is more than the whole node's memory-bandwidth");
        return dperf_sheet_blame(machine->sheet, DPERF_SHEET_CORE_BANDWIDTH, error);
    }
    machine->bandwidth = fmax(machine->bandwidth, machine->core_bandwidth);
    const bool knows_caches = cpu || (text_of(machine, DPERF_SHEET_L2) && text_of(machine, DPERF_SHEET_L3));
    machine->memory_error = hypot(text_of(machine, DPERF_SHEET_MEMORY_BANDWIDTH) ? 0
                                  : estimate > 0                                 ? estimated_bandwidth_error
                                                                                 : unknown_bandwidth_error,
                                  knows_caches ? 0 : typical_figure_error);
    return check_triad(machine, estimate, error);
}

/* Such as 2, or 2:1. */
static bool settle_oversubscription(machine_figures *machine, dperf_error *error)
{
    const char *const text = text_of(machine, DPERF_SHEET_OVERSUBSCRIPTION);
    if (!text) {
        return true;
    }
    const char *const colon = strchr(text, ':');
    char *const down = dperf_format("%.*s", (int)strcspn(text, ":"), text);
    double up = 1;
    const bool is_ratio = dperf_parse_value(DPERF_VALUE_NUMBER, down, &machine->oversubscription) &&
                          (!colon || dperf_parse_value(DPERF_VALUE_COUNT, colon + 1, &up));
    free(down);
    machine->oversubscription /= up;
    return (is_ratio && machine->oversubscription >= 1) ||
           dperf_fail(error, "oversubscription must be a number from 1 up, such as 2 or 3:2, not '%.200s'", text) ||
           dperf_sheet_blame(machine->sheet, DPERF_SHEET_OVERSUBSCRIPTION, error);
}

/* Leaves out a figure that is negative. */
static void write_figure(dperf_bytes *text, const char *name, double value, const char *unit)
{
    if (value >= 0) {
        dperf_bytes_printf(text, "    <prop id=\"dperf/%s\" value=\"%.15g%s\"/>\n", name, value, unit);
    }
}

static void write_text(dperf_bytes *text, const char *name, const char *value)
{
    dperf_bytes_printf(text, "    <prop id=\"dperf/%s\" value=\"", name);
    dperf_xml_write_escaped(text, value);
    dperf_bytes_printf(text, "\"/>\n");
}

static void write_node(const machine_figures *machine, dperf_bytes *text)
{
    const dperf_cpu *const cpu = machine->cpu;
    write_text(text, machine->design ? "design" : "cores", machine->design ? machine->design->name : "recording");
    write_figure(text, "clock", machine->clock > 0 ? machine->clock : -1, "Hz");
    write_figure(text, "base-clock", cpu && !text_of(machine, DPERF_SHEET_CLOCK) ? cpu->base_ghz * 1e9 : -1, "Hz");
    write_figure(text, "l2", number_of(machine, DPERF_SHEET_L2, cpu ? cpu->l2_kib * 0x1p10 : -1), "B");
    write_figure(text, "l3", number_of(machine, DPERF_SHEET_L3, cpu ? cpu->l3_mib * 0x1p20 : -1), "B");
    /* Where a design's own L3 is one for a socket, so is this one. */
    const bool is_for_socket =
        text_of(machine, DPERF_SHEET_L3) && (!machine->design || machine->design->cores_per_l3 > 12);
    const double sharers = cpu ? cpu->cores_per_l3 : is_for_socket ? ceil(machine->cores / machine->sockets) : -1;
    write_figure(text, "cores-per-l3", number_of(machine, DPERF_SHEET_CORES_PER_L3, sharers), "");
    const double domains = fmin(machine->cores, machine->sockets * (cpu ? cpu->numa_domains : 1));
    write_figure(text, "numa-domains", number_of(machine, DPERF_SHEET_NUMA_DOMAINS, domains), "");
    if (machine->bandwidth > 0) {
        dperf_bytes_printf(text, "    <prop id=\"dperf/memory-bandwidth\" value=\"");
        if (machine->core_bandwidth > 0) {
            dperf_bytes_printf(text, "1:%.15gBps ", machine->core_bandwidth);
        }
        if (machine->cores > 1 || machine->core_bandwidth == 0) {
            dperf_bytes_printf(text, "%.0f:%.15gBps", machine->cores, machine->bandwidth);
        }
        dperf_bytes_printf(text, "\"/>\n");
    }
    write_figure(text, "memory-peak", machine->peak >= machine->bandwidth && machine->peak > 0 ? machine->peak : -1,
                 "Bps");
    write_figure(text, "memory-latency", number_of(machine, DPERF_SHEET_MEMORY_LATENCY, -1), "s");
    write_figure(text, "core-error", machine->core_error, "");
    write_figure(text, "memory-error", machine->memory_error, "");
}

static void write_platform(const machine_figures *machine, const dperf_network_text *network, dperf_bytes *text)
{
    const char *const file = dperf_base_name(machine->sheet->path);
    const char *const dot = strrchr(file, '.');
    char *const stem = dperf_format("%.*s", (int)(dot && dot != file ? (size_t)(dot - file) : strlen(file)), file);
    dperf_bytes_printf(text, "<platform version=\"4.1\">\n  <zone id=\"sheet\" routing=\"Full\">\n");
    write_text(text, "name", text_of(machine, DPERF_SHEET_NAME) ? text_of(machine, DPERF_SHEET_NAME) : stem);
    free(stem);
    write_figure(text, "nodes", number_of(machine, DPERF_SHEET_NODES, -1), "");
    write_figure(text, "price", number_of(machine, DPERF_SHEET_PRICE, -1), "");
    write_figure(text, "watts", number_of(machine, DPERF_SHEET_WATTS, -1), "");
    write_figure(text, "storage-bandwidth", number_of(machine, DPERF_SHEET_STORAGE_BANDWIDTH, -1), "Bps");
    if (!text_of(machine, DPERF_SHEET_NODES)) {
        write_text(text, "grow", "yes");
    }
    if (!machine->design) {
        write_text(text, "warning",
                   "the sheet names no cpu and no design, so its cores are taken to be of the recording's kind");
    }
    write_node(machine, text);
    dperf_bytes_printf(text,
                       "%s    <cluster id=\"nodes\" prefix=\"node-\" suffix=\"\" radical=\"0-%u\" speed=\"%.15gf\" "
                       "core=\"%.0f\" %s/>\n  </zone>\n</platform>\n",
                       network->properties.items, network->hosts - 1,
                       machine->clock > 0 ? FLOPS_PER_CYCLE * machine->clock : 1e10, machine->cores,
                       network->attributes.items);
}

static xmlDoc *make_platform(const machine_figures *machine, uint32_t nodes, dperf_error *error)
{
    const double typical_core = machine->design ? machine->design->core_gigabytes * 1e9 : 0;
    const dperf_network_choice choice = {.network = text_of(machine, DPERF_SHEET_NETWORK),
                                         .mpi = text_of(machine, DPERF_SHEET_MPI),
                                         .nodes = (uint32_t)number_of(machine, DPERF_SHEET_NODES, nodes),
                                         .oversubscription = machine->oversubscription,
                                         .bandwidth = number_of(machine, DPERF_SHEET_BANDWIDTH, 0),
                                         .latency = number_of(machine, DPERF_SHEET_LATENCY, 0),
                                         .core_memory_bandwidth =
                                             number_of(machine, DPERF_SHEET_CORE_BANDWIDTH, typical_core)};
    dperf_network_text network = {0};
    xmlDoc *document = NULL;
    if (dperf_describe_network(&choice, &network, error)) {
        dperf_bytes text = {0};
        write_platform(machine, &network, &text);
        document = xmlReadMemory(text.items, (int)text.count, NULL, "UTF-8", XML_PARSE_NONET | XML_PARSE_NOERROR);
        dperf_fail(error, "%s has a name with a character that a platform cannot hold", machine->sheet->path);
        free(text.items);
    } else {
        dperf_fail(error, "%s: %s", machine->sheet->path, error->message);
    }
    free(network.properties.items);
    free(network.attributes.items);
    return document;
}

/* Free the sheet also after a failure. */
static xmlDoc *read_sheet(const char *path, uint32_t nodes, dperf_sheet *sheet, dperf_error *error)
{
    machine_figures machine = {.sheet = sheet};
    const bool valid = dperf_sheet_parse(path, sheet, error) && dperf_fill_from_benchmarks(sheet, error) &&
                       find_names(&machine, error) && settle_cores(&machine, error) && settle_memory(&machine, error) &&
                       settle_oversubscription(&machine, error);
    return valid ? make_platform(&machine, nodes, error) : NULL;
}

xmlDoc *dperf_sheet_read(const char *path, uint32_t nodes, dperf_error *error)
{
    dperf_sheet sheet;
    xmlDoc *const document = read_sheet(path, nodes, &sheet, error);
    dperf_sheet_free(&sheet);
    return document;
}

bool dperf_sheet_show(const char *path, dperf_bytes *text, dperf_error *error)
{
    dperf_sheet sheet;
    xmlDoc *const document = read_sheet(path, 1, &sheet, error);
    const bool valid = document;
    dperf_sheet_write(&sheet, text);
    xmlFreeDoc(document);
    dperf_sheet_free(&sheet);
    return valid;
}

bool dperf_is_sheet(const char *path)
{
    const char *const dot = strrchr(dperf_base_name(path), '.');
    if (dot && (strcasecmp(dot, ".yaml") == 0 || strcasecmp(dot, ".yml") == 0)) {
        return true;
    }
    struct stat status;
    dperf_bytes text = {0};
    dperf_error ignored;
    const bool is = !(dot && strcasecmp(dot, ".xml") == 0) && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                    dperf_read_text(path, MAX_SNIFFED_BYTES, &text, &ignored) && text.count > 0 &&
                    text.items[strspn(text.items, " \t\n")] != '<';
    free(text.items);
    return is;
}
