#include "predictor/platform/networks.h"

#include "predictor/platform/messaging.h"

#include <math.h>
#include <string.h>

/* How MPI drives a kind of network. Eager limits are the libraries' defaults; the times are assumed. */
typedef struct {
    double overhead; /* of a message, on the core at each end */
    double eager_bytes;
    double hop_latency; /* of each link beyond the two that a ping-pong between neighbours crosses */
    bool progresses;    /* the card matches messages and answers a rendezvous by itself */
    bool adapts;        /* packets go round a busy link */
} transport;

static const transport verbs = {0.2e-6, 8192, 0.13e-6, false, false};
static const transport psm = {0.25e-6, 65536, 0.11e-6, false, false};
static const transport aries = {0.3e-6, 8192, 0.1e-6, false, false};
static const transport slingshot_verbs = {0.25e-6, 8192, 0.3e-6, false, true};
static const transport cassini = {0.25e-6, 16384, 0.3e-6, true, true};
static const transport roce = {0.2e-6, 8192, 0.4e-6, false, false};
static const transport efa = {0.7e-6, 65536, 0, false, true};
static const transport tcp = {2.5e-6, 0, 1e-6, false, false}; /* 64 KiB, which cover the handshake of a larger one */

typedef struct {
    const char *name;
    const transport *transport;
    double node_gigabytes; /* a second and each way, that all of a node's ranks reach together */
    double pair_gigabytes; /* that a ping-pong reaches */
    double latency_us;
    double million_messages; /* a second, from one card */
    uint32_t ports;          /* of a switch */
    bool is_measured;        /* the ping-pong; docs/networks.md credits each */
} network;

static const network networks[] = {
    {"infiniband-fdr", &verbs, 6.25, 6.25, 1.69, 35, 36, true},
    {"infiniband-edr", &verbs, 11.5, 11.5, 1.02, 75, 36, true},
    {"infiniband-hdr100", &verbs, 11.9, 10.9, 1.87, 100, 80, true},
    {"infiniband-hdr", &verbs, 23.8, 21.9, 1.58, 100, 40, true},
    {"infiniband-ndr200", &verbs, 23.8, 23.8, 1.6, 165, 128, false},
    {"infiniband-ndr", &verbs, 47.5, 47.5, 1.6, 165, 64, false},
    {"omni-path", &psm, 11.9, 11.9, 1.1, 80, 48, false},
    {"aries", &aries, 8.28, 8.28, 1.25, 60, 48, true},
    {"slingshot-10", &slingshot_verbs, 11.4, 11.4, 2.61, 75, 64, true},
    {"slingshot-10-dual", &slingshot_verbs, 22.8, 11.4, 2.61, 150, 64, true},
    {"slingshot-11", &cassini, 23.8, 23.8, 2.3, 100, 64, false},
    {"roce-25g", &roce, 3.01, 3.01, 1.38, 35, 64, true},
    {"roce-100g", &roce, 11.5, 11.5, 1.6, 75, 32, false},
    {"roce-200g", &roce, 23, 23, 1.8, 100, 64, false},
    {"roce-400g", &roce, 46, 46, 1.8, 165, 64, false},
    {"efa", &efa, 11.9, 4.43, 15.7, 10, 0, true},
    {"ethernet-1g", &tcp, 0.1177, 0.1177, 50, 0.8, 48, false},
    {"ethernet-10g", &tcp, 1.177, 1.177, 20, 3, 48, false},
    {"ethernet-25g", &tcp, 2.94, 2.94, 18, 5, 48, false},
    {"ethernet-100g", &tcp, 11.77, 4, 16, 8, 32, false},
};

static const char usual_network[] = "infiniband-hdr";

/* In the published ping-pongs inside a node, a copy reaches this much of one core's STREAM Triad. */
static const double copy_share_of_triad = 0.85;
static const double node_latency = 0.45e-6;

/* Relative standard errors of transfer time. The first is that of the published collectives (docs/results.md). */
static const double measured_error = 0.5;
static const double assumed_error = 0.55;
static const double unnamed_error = 0.7;

static const network *find_network(const char *name, dperf_error *error)
{
    for (size_t i = 0; i < DPERF_COUNT(networks); i++) {
        if (strcmp(name, networks[i].name) == 0) {
            return &networks[i];
        }
    }
    dperf_fail(error, "there is no network '%.80s'; the catalogue has", name);
    for (size_t i = 0; i < DPERF_COUNT(networks); i++) {
        dperf_fail(error, "%s%s %s", error->message, i ? "," : "", networks[i].name);
    }
    return NULL;
}

/* Two levels: switches of nodes, and one director switch for each of their links upward. */
static void describe_tree(const network *kind, const dperf_network_choice *choice, dperf_network_text *text)
{
    const double ratio = fmax(1, choice->oversubscription);
    const double ports = kind->ports ? kind->ports : 64;
    const uint32_t up = (uint32_t)fmax(1, round(ports / (1 + ratio)));
    const uint32_t down = (uint32_t)fmin(round(up * ratio), UINT32_MAX);
    text->hosts = choice->nodes;
    text->is_flat = choice->nodes <= down || (ratio == 1 && (kind->transport->adapts || choice->nodes <= ports));
    if (!text->is_flat) {
        const uint32_t switches = (choice->nodes - 1) / down + 1;
        text->hosts = switches * down;
        dperf_bytes_printf(&text->attributes, " topology=\"FAT_TREE\" topo_parameters=\"2;%u,%u;1,%u;1,1\"", down,
                           switches, up);
    }
}

bool dperf_describe_network(const dperf_network_choice *choice, dperf_network_text *text, dperf_error *error)
{
    *text = (dperf_network_text){0};
    const network *const kind = find_network(choice->network ? choice->network : usual_network, error);
    dperf_messaging messaging = {0};
    if (!kind || (choice->mpi && !dperf_parse_library(choice->mpi, &messaging.library, error))) {
        return false;
    }
    const double pair = choice->bandwidth > 0 ? choice->bandwidth : kind->pair_gigabytes * 1e9;
    const double node = choice->network ? fmax(pair, kind->node_gigabytes * 1e9) : pair;
    const double latency = choice->latency > 0 ? choice->latency : kind->latency_us * 1e-6;
    const double core = choice->core_memory_bandwidth > 0 ? choice->core_memory_bandwidth : DPERF_USUAL_CORE_BANDWIDTH;
    dperf_bytes_printf(&text->attributes,
                       "bw=\"%.0fBps\" lat=\"%.0fps\" sharing_policy=\"SPLITDUPLEX\" loopback_bw=\"%.0fBps\" "
                       "loopback_lat=\"%.0fps\"",
                       node, latency / 2 * 1e12, core * copy_share_of_triad, node_latency * 1e12);
    describe_tree(kind, choice, text);

    messaging.overhead = fmin(kind->transport->overhead, latency / 4);
    messaging.message_gap = 1e-6 / kind->million_messages;
    messaging.pair_share = pair / node;
    messaging.hop_latency = kind->transport->hop_latency;
    messaging.eager_bytes = kind->transport->eager_bytes;
    messaging.progresses = kind->transport->progresses;
    messaging.routes_collide = !kind->transport->adapts;
    dperf_messaging_write(&messaging, &text->properties);
    const bool is_stated = choice->bandwidth > 0 && choice->latency > 0;
    const bool is_measured = is_stated || (choice->network && kind->is_measured);
    dperf_bytes_printf(&text->properties, "    <prop id=\"dperf/network-error\" value=\"%g\"/>\n",
                       is_measured       ? measured_error
                       : choice->network ? assumed_error
                                         : unnamed_error);
    return true;
}
