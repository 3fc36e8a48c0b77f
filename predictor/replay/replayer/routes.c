#include "predictor/replay/replayer/routes.h"

#include "predictor/replay/replayer/replay.h"

#include <math.h>
#include <simgrid/link.h>
#include <string.h>
#include <xbt/config.h>
#include <xbt/dynar.h>

enum {
    MOST_KEPT_ROUTES = 1 << 19,
    MOST_PIECES = 64
};

/* One of SimGrid's options that depend on a message's size. The last piece that starts below the size applies. */
typedef struct {
    struct {
        double bytes;
        double value;
        double per_byte;
    } pieces[MOST_PIECES];
    uint32_t count;
} size_table;

static struct {
    sg_host_t *hosts;
    bool *has_card;       /* one link carries all that the host sends */
    dperf_route **inside; /* each host */
    dperf_map index;
    DPERF_ARRAY(dperf_route *) kept;
    xbt_dynar_t links;
    size_table tables[DPERF_SIZE_OPTION_COUNT];
} routes;

static unsigned long list_links(uint32_t from, uint32_t to)
{
    xbt_dynar_reset(routes.links);
    sg_host_get_route(routes.hosts[from], routes.hosts[to], routes.links);
    return xbt_dynar_length(routes.links);
}

static sg_link_t link_at(unsigned long index)
{
    return *(sg_link_t *)xbt_dynar_get_ptr(routes.links, index);
}

static dperf_route *make_route(uint32_t from, uint32_t to)
{
    const unsigned long count = list_links(from, to);
    dperf_route *const route = dperf_alloc(1, sizeof *route + count * sizeof(dperf_shared_link *));
    *route =
        (dperf_route){.latency = sg_host_get_route_latency(routes.hosts[from], routes.hosts[to]),
                      .bandwidth = INFINITY,
                      .card_bandwidth = count && routes.has_card[from] ? sg_link_get_bandwidth(link_at(0)) : INFINITY,
                      .links = (dperf_shared_link **)(route + 1)};
    if (count == 0 && route->latency == 0 && from != to) {
        dperf_replay_fail("the platform has no route from %s to %s", dperf_replay.job.host_names[from],
                          dperf_replay.job.host_names[to]);
    }
    const double hop_latency = dperf_replay.job.messaging.hop_latency;
    for (unsigned long i = 0; i < count; i++) {
        sg_link_t link = link_at(i);
        route->bandwidth = fmin(route->bandwidth, sg_link_get_bandwidth(link));
        route->latency += hop_latency > 0 && i > 0 && i + 1 < count ? hop_latency - sg_link_get_latency(link) : 0;
        if (!sg_link_is_shared(link)) {
            continue;
        }
        if (!sg_link_get_data(link)) {
            dperf_shared_link *const fresh = dperf_alloc(1, sizeof *fresh);
            fresh->bandwidth = sg_link_get_bandwidth(link);
            sg_link_set_data(link, fresh);
        }
        route->links[route->link_count++] = sg_link_get_data(link);
    }
    return route;
}

static const dperf_route *find_route(uint32_t from, uint32_t to)
{
    if (from == to) {
        return routes.inside[from] ? routes.inside[from] : (routes.inside[from] = make_route(from, to));
    }
    if (routes.kept.count == MOST_KEPT_ROUTES) {
        while (routes.kept.count > 0) {
            free(routes.kept.items[--routes.kept.count]);
        }
        dperf_map_free(&routes.index);
    }
    const uint32_t index = dperf_map_intern(&routes.index, (uint64_t)from << 32 | to, (uint32_t)routes.kept.count);
    if (index == routes.kept.count) {
        DPERF_PUSH(routes.kept, make_route(from, to));
    }
    return routes.kept.items[index];
}

/* A host of a torus, for one, has another link to each side. Routes that the trace never takes need not exist, so only
 * a <cluster> is asked. */
static bool sends_by_one_link(uint32_t host)
{
    const uint32_t hosts = dperf_replay.job.hosts;
    const bool is_asked = dperf_replay.job.is_one_cluster && hosts > 1;
    sg_link_t first = is_asked && list_links(host, (host + 1) % hosts) ? link_at(0) : NULL;
    return first && sg_link_is_shared(first) && list_links(host, (host + hosts - 1) % hosts) && link_at(0) == first;
}

/* SIZE:VALUE[:PER_BYTE];... or one number, which SimGrid has checked. */
static size_table read_table(const char *text)
{
    size_table table = {.count = 0};
    for (char *at = (char *)text; *at && table.count < MOST_PIECES; table.count++) {
        const double first = strtod(at, &at);
        const bool has_size = *at == ':';
        table.pieces[table.count].bytes = has_size ? first : 0;
        table.pieces[table.count].value = has_size ? strtod(at + 1, &at) : first;
        table.pieces[table.count].per_byte = *at == ':' ? strtod(at + 1, &at) : 0;
        at += strcspn(at, ";");
        at += *at == ';';
    }
    return table;
}

static double value_at(const size_table *table, double bytes, double otherwise)
{
    double start = -1;
    for (uint32_t i = 0; i < table->count; i++) {
        if (table->pieces[i].bytes <= bytes && table->pieces[i].bytes > start) {
            start = table->pieces[i].bytes;
            otherwise = table->pieces[i].value + table->pieces[i].per_byte * bytes;
        }
    }
    return otherwise;
}

static void apply_tables(double bytes, double *latency, double *stretch)
{
    *latency *= value_at(&routes.tables[DPERF_LATENCY_FACTORS], bytes, 1);
    *stretch /= value_at(&routes.tables[DPERF_BANDWIDTH_FACTORS], bytes, 1);
    if (bytes < dperf_replay.model.eager_bytes) {
        *latency += value_at(&routes.tables[DPERF_SEND_OVERHEADS], bytes, 0) +
                    value_at(&routes.tables[DPERF_RECEIVE_OVERHEADS], bytes, 0);
    }
}

static void describe_messages(void)
{
    const dperf_replay_job *const job = &dperf_replay.job;
    const double eager_bytes = fmax(0, sg_cfg_get_int("smpi/send-is-detached-thresh"));
    const bool has_own_limits = job->messaging.eager_bytes > 0 && !dperf_replay.uses_smpi;
    dperf_replay.model =
        (dperf_message_model){.messaging = job->messaging,
                              .fitted = dperf_usual_costs,
                              .eager_bytes = eager_bytes,
                              .node_eager_bytes = has_own_limits ? DPERF_NODE_EAGER_BYTES : eager_bytes,

                              .route = find_route,
                              .adjust = job->tuned_network ? apply_tables : NULL};
    dperf_replay.model.eager_bytes = fmax(dperf_replay.model.eager_bytes, job->least_eager_bytes);
    dperf_replay.model.node_eager_bytes = fmax(dperf_replay.model.node_eager_bytes, job->least_eager_bytes);
    if (job->messaging.library == DPERF_LIBRARY_RECORDED) {
        dperf_replay.model.messaging.library =
            dperf_library_of_version(dperf_trace_run(dperf_replay.trace)->mpi_library);
    }
    for (size_t i = 0; i < DPERF_SIZE_OPTION_COUNT; i++) {
        routes.tables[i] = read_table(job->size_options[i]);
    }
}

void dperf_routes_prepare(void)
{
    const dperf_replay_job *const job = &dperf_replay.job;
    routes.hosts = dperf_alloc(job->hosts, sizeof(sg_host_t));
    routes.has_card = dperf_alloc(job->hosts, sizeof *routes.has_card);
    routes.inside = dperf_alloc(job->hosts, sizeof(dperf_route *));
    routes.links = xbt_dynar_new(sizeof(sg_link_t), NULL);
    for (uint32_t host = 0; host < job->hosts; host++) {
        if (!(routes.hosts[host] = sg_host_by_name(job->host_names[host]))) {
            dperf_replay_fail("SimGrid finds no host '%s' in the platform", job->host_names[host]);
        }
    }
    for (uint32_t host = 0; host < job->hosts; host++) {
        routes.has_card[host] = sends_by_one_link(host);
    }
    dperf_replay.ranks_on = dperf_alloc(job->hosts, sizeof *dperf_replay.ranks_on);
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        dperf_replay.ranks[rank].node = job->host_of[rank];
        dperf_replay.ranks[rank].host = routes.hosts[job->host_of[rank]];
        dperf_replay.ranks_on[job->host_of[rank]]++;
    }
    describe_messages();
}
