/* collectives FILE [cells|fit|leave-out CLUSTER]: dperf's prices of collectives against published timings.
 *
 * FILE has a line of titles, and then tab-separated rows: machine, MPI, operation, nodes, ranks, and microseconds at
 * the six sizes below. Alone, this gives the errors with dperf's constants, and `cells` lists each. `fit` finds the
 * constants that suit all clusters but the clouds. `leave-out` fits them without one cluster, and lists its cells. */
#include "common/base/files.h"
#include "predictor/platform/machine.h"
#include "predictor/platform/networks.h"
#include "predictor/platform/units.h"
#include "predictor/replay/mpi/price.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SIZES = 6,
    CONSTANTS = sizeof(dperf_fitted_costs) / sizeof(double),
    MOST_FITTED_RANKS = 1024 /* larger runs are judged, but would take most of the fit's time */
};

static const double sizes[SIZES] = {8, 256, 1024, 8192, 65536, 1048576};

/* What a sheet would say. STREAM is in GB/s, of one core and of a node, and the cache in MiB a core. Where none was
 * published, STREAM is that of a like processor, and the ping-pong that of the catalogue. */
typedef struct {
    const char *machine;
    const char *cluster;
    const char *network;
    double core_stream, node_stream, cache;
    double latency_us, gigabytes;
} sheet;

static const sheet sheets[] = {{"archer", "archer", "aries", 11.6, 72.9, 2.75, 0, 0},
                               {"archer2", "archer2", "slingshot-10-dual", 25, 230.3, 4.5, 0, 0},
                               {"athena", "athena", "infiniband-edr", 9.8, 92.5, 2.75, 0, 0},
                               {"cirrus", "cirrus", "infiniband-fdr", 10.8, 97.8, 2.75, 0, 0},
                               {"peta4", "peta4", "omni-path", 12, 144.3, 2.375, 0, 0},
                               {"isambard", "isambard", "aries", 15.5, 233.1, 1.25, 0, 0},
                               {"alaska-ib", "alaska", "infiniband-edr", 9.8, 92.5, 2.75, 0, 0},
                               {"alaska-roce", "alaska", "roce-25g", 9.8, 92.5, 2.75, 0, 0},
                               {"aws-hpc6a", "clouds", "efa", 29.4, 247.1, 4.5, 0, 0},
                               {"aws-hpc6a-eks", "clouds", "efa", 29.4, 247.1, 4.5, 0, 0},
                               {"azure-hbv3", "clouds", "infiniband-hdr", 29.4, 247.1, 4.5, 0, 0},
                               {"google-c2d", "clouds", "ethernet-100g", 29.4, 247.1, 4.5, 32.28, 1.43}};

typedef struct {
    const sheet *sheet;
    char *mpi;
    char *operation;
    dperf_team team;
    dperf_messaging messaging;
    dperf_route inside, between;
    double measured[SIZES]; /* 0 where there is none */
} row;

static DPERF_ARRAY(row) rows;
static const row *priced_row;

/* A switch that never blocks, so that the cards are all that messages share. */
static const dperf_route *flat_route(uint32_t from, uint32_t to)
{
    return from == to ? &priced_row->inside : &priced_row->between;
}

static double figure_of(const dperf_machine *machine, const char *attribute, dperf_quantity quantity)
{
    double value = 0;
    dperf_parse_quantity(quantity, dperf_xml_get(machine->hosts.items[0].element, attribute), &value);
    return value;
}

static bool describe_machine(row *own, dperf_error *error)
{
    const sheet *const given = own->sheet;
    /* HPE's MPT is taken for a vendor's library like Intel's. */
    const char *const mpi = strstr(own->mpi, "Cray") ? "cray" : strstr(own->mpi, "Open") ? "openmpi4" : "intel";
    dperf_network_text network;
    if (!dperf_describe_network(&(dperf_network_choice){given->network, mpi, 2, 1, given->gigabytes * 1e9,
                                                        given->latency_us * 1e-6, given->core_stream * 1e9},
                                &network, error)) {
        return false;
    }
    const int file = memfd_create("platform", 0);
    dprintf(file,
            "<platform version='4.1'><zone id='z' routing='Full'>%s<prop id='dperf/memory-bandwidth' value='1:%gGBps "
            "2:%gGBps'/><cluster id='c' prefix='n' suffix='' radical='0-1' speed='9Gf' %s/></zone></platform>",
            network.properties.items, given->core_stream, given->node_stream, network.attributes.items);
    dperf_scenario scenario = dperf_scenario_new();
    char *const path = dperf_format("/proc/self/fd/%d", file);
    scenario.platform = path;
    dperf_machine machine;
    const bool done = dperf_machine_build(&machine, &scenario, 2, error);
    if (done) {
        own->messaging = machine.messaging;
        own->messaging.cache_bytes = given->cache * 0x1p20;
        const double bandwidth = figure_of(&machine, "bw", DPERF_BANDWIDTH);
        own->between = (dperf_route){2 * figure_of(&machine, "lat", DPERF_LATENCY), bandwidth, bandwidth, 0, NULL};
        own->inside = (dperf_route){figure_of(&machine, "loopback_lat", DPERF_LATENCY),
                                    figure_of(&machine, "loopback_bw", DPERF_BANDWIDTH), INFINITY, 0, NULL};
    }
    dperf_machine_free(&machine);
    close(file);
    free(path);
    free(network.properties.items);
    free(network.attributes.items);
    return done;
}

static char *next_field(char **line)
{
    static char none[1];
    return *line ? strsep(line, "\t") : none;
}

static bool add_row(char *line, dperf_error *error)
{
    const char *const machine = next_field(&line);
    row own = {.mpi = next_field(&line)};
    own.operation = next_field(&line);
    const uint32_t nodes = (uint32_t)strtoul(next_field(&line), NULL, 10);
    const uint32_t ranks = (uint32_t)strtoul(next_field(&line), NULL, 10);
    for (size_t i = 0; i < SIZES; i++) {
        own.measured[i] = strtod(next_field(&line), NULL) * 1e-6;
    }
    for (size_t i = 0; i < DPERF_COUNT(sheets); i++) {
        own.sheet = strcmp(machine, sheets[i].machine) == 0 ? &sheets[i] : own.sheet;
    }
    if (!own.sheet || nodes == 0 || ranks < nodes) {
        return dperf_fail(error, "there is no sheet for '%s', or its row has no ranks", machine);
    }
    uint32_t *const hosts = dperf_alloc(ranks, sizeof *hosts);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        hosts[rank] = (uint32_t)((uint64_t)rank * nodes / ranks);
    }
    own.team = dperf_team_new(hosts, ranks);
    free(hosts);
    DPERF_PUSH(rows, own);
    return describe_machine(&rows.items[rows.count - 1], error);
}

static double price(const row *own, const dperf_fitted_costs *fitted, double bytes)
{
    priced_row = own;
    const double eager_bytes = own->messaging.eager_bytes > 0 ? own->messaging.eager_bytes : DPERF_USUAL_EAGER_BYTES;
    const dperf_message_model model = {own->messaging, *fitted, eager_bytes, DPERF_NODE_EAGER_BYTES, flat_route, NULL};
    char *const name = dperf_format("MPI_%s", own->operation);
    dperf_call named = DPERF_MPI_Bcast;
    const bool is_collective = dperf_call_find(name, &named);
    free(name);
    const dperf_collective call = {.kind = dperf_calls[named].kind, .team = &own->team, .bytes = bytes};
    const bool is_ring = strcmp(own->operation, "sendrecv-ring") == 0;
    const dperf_schedule ring = {{{DPERF_RING, .bytes = bytes}}, 1};
    const dperf_schedule one_way = {{{DPERF_TREE, .width = 2, .bytes = bytes}}, 1};
    const dperf_schedule schedule = is_collective ? dperf_choose_schedule(model.messaging.library, &call)
                                    : is_ring     ? ring
                                                  : one_way;
    const dperf_collective_price result = dperf_price_collective(&model, &call, &schedule);
    free(result.uses);
    return result.seconds / (is_ring ? own->team.size - 1 : 1);
}

static bool is_of(const row *own, const char *cluster)
{
    return strcmp(own->sheet->cluster, cluster) == 0;
}

static double misfit(const dperf_fitted_costs *fitted, const char *left_out)
{
    double total = 0;
    DPERF_EACH (own, rows) {
        const bool counts = !is_of(own, left_out) && !is_of(own, "clouds") && own->team.size <= MOST_FITTED_RANKS;
        for (size_t i = 0; counts && i < SIZES; i++) {
            total += own->measured[i] > 0 ? fabs(log(price(own, fitted, sizes[i]) / own->measured[i])) : 0;
        }
    }
    return total;
}

/* One constant at a time, in shrinking steps. It starts from round guesses, and not from dperf's own constants, which
 * know of every cluster. */
static dperf_fitted_costs fit(const char *left_out)
{
    union {
        dperf_fitted_costs costs;
        double list[CONSTANTS];
    } best = {{0.2e-6, 1e-6, 1, 2, 0.5, 0.5, 2, 3, 2, 4, 0.3, 0.5e-6}}, tried;
    double least = misfit(&best.costs, left_out);
    for (int pass = 0; pass < 6; pass++) {
        const double step = pow(2, pow(0.7, pass));
        for (size_t move = 0; move < 2 * CONSTANTS; move++) {
            tried = best;
            tried.list[move / 2] *= move % 2 ? 1 / step : step;
            const double total = misfit(&tried.costs, left_out);
            if (total < least) {
                least = total;
                best = tried;
                move |= 1;
            }
        }
    }
    return best.costs;
}

static int ascending(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

/* `cluster` is NULL for all but the clouds. */
static void judge(const dperf_fitted_costs *fitted, const char *cluster, bool lists_cells)
{
    DPERF_ARRAY(double) factors = {0};
    double within_two = 0;
    double squares = 0;
    DPERF_EACH (own, rows) {
        for (size_t i = 0; (cluster ? is_of(own, cluster) : !is_of(own, "clouds")) && i < SIZES; i++) {
            const double ratio = own->measured[i] > 0 ? price(own, fitted, sizes[i]) / own->measured[i] : 0;
            if (ratio > 0) {
                DPERF_PUSH(factors, fmax(ratio, 1 / ratio));
                within_two += ratio >= 0.5 && ratio <= 2;
                squares += pow(log(ratio), 2);
            }
            if (ratio > 0 && lists_cells) {
                printf("%s\t%s\t%s\t%u\t%.0f\t%.3f\n", own->sheet->machine, own->mpi, own->operation, own->team.nodes,
                       sizes[i], ratio);
            }
        }
    }
    if (factors.count > 0 && !lists_cells) {
        qsort(factors.items, factors.count, sizeof(double), ascending);
        printf("%-10s %4zu cells: median factor %.2f, %.0f%% within 2, worst %.1f, standard error of the log %.2f\n",
               cluster ? cluster : "no clouds", factors.count, factors.items[factors.count / 2],
               100 * within_two / (double)factors.count, factors.items[factors.count - 1],
               sqrt(squares / (double)factors.count));
    }
    free(factors.items);
}

int main(int argc, char **argv)
{
    dperf_error error = {"usage: collectives FILE [cells|fit|leave-out CLUSTER]"};
    dperf_bytes text = {0};
    bool valid = argc > 1 && dperf_read_file(argv[1], SIZE_MAX, &text, &error);
    dperf_bytes_add(&text, "", 0);
    char *rest = text.items;
    for (strsep(&rest, "\n"); valid && rest && *rest;) {
        valid = add_row(strsep(&rest, "\n"), &error);
    }
    if (!valid) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    const char *const task = argc > 2 ? argv[2] : "";
    const bool leaves_out = argc > 3 && strcmp(task, "leave-out") == 0;
    const bool fits = strcmp(task, "fit") == 0;
    const dperf_fitted_costs fitted = fits || leaves_out ? fit(leaves_out ? argv[3] : "") : dperf_usual_costs;
    double list[CONSTANTS];
    memcpy(list, &fitted, sizeof list);
    for (size_t i = 0; fits && i < CONSTANTS; i++) {
        printf("%.3g%c", list[i], i + 1 < CONSTANTS ? ' ' : '\n');
    }
    const bool lists_cells = leaves_out || strcmp(task, "cells") == 0;
    judge(&fitted, leaves_out ? argv[3] : NULL, lists_cells);
    if (!leaves_out) {
        judge(&fitted, "clouds", lists_cells);
    }
    free(text.items);
    return 0;
}
