#include "predictor/platform/placement.h"

#include "predictor/platform/hostfile.h"

static void place(dperf_placement *placement, uint32_t *placed, uint32_t host, uint32_t count)
{
    for (; count > 0 && *placed < placement->ranks; count--) {
        placement->host_of[(*placed)++] = host;
        placement->nodes += placement->ranks_on[host]++ == 0;
    }
}

/* How many ranks have a core for each thread; at least one. */
static uint32_t seats_of(const dperf_hosts *hosts, uint32_t host, uint32_t threads)
{
    return hosts->items[host].cores > threads ? hosts->items[host].cores / threads : 1;
}

/* Returns how many ranks found a place. */
static uint32_t fill(dperf_placement *placement, const dperf_hosts *hosts, const dperf_hostfile *lines,
                     uint32_t ranks_per_node, uint32_t threads)
{
    uint32_t placed = 0;
    DPERF_EACH (line, *lines) {
        const uint32_t listed = line->slots ? line->slots : 1;
        place(placement, &placed, line->host,
              ranks_per_node ? ranks_per_node - placement->ranks_on[line->host] : listed);
    }
    /* Like smpirun, go round the bare names again, but only while they have idle cores. */
    for (uint32_t before = 0; !ranks_per_node && before < placed && placed < placement->ranks;) {
        before = placed;
        DPERF_EACH (line, *lines) {
            if (!line->slots && placement->ranks_on[line->host] < seats_of(hosts, line->host, threads)) {
                place(placement, &placed, line->host, 1);
            }
        }
    }
    return placed;
}

bool dperf_place_ranks(dperf_placement *placement, const dperf_hosts *hosts, uint32_t ranks, const char *hostfile,
                       uint32_t ranks_per_node, uint32_t threads, dperf_error *error)
{
    *placement = (dperf_placement){.ranks = ranks,
                                   .host_of = dperf_alloc(ranks, sizeof(uint32_t)),
                                   .ranks_on = dperf_alloc(hosts->count, sizeof(uint32_t))};
    dperf_hostfile lines = {0};
    for (uint32_t host = 0; !hostfile && host < hosts->count; host++) {
        DPERF_PUSH(lines, (dperf_hostfile_line){host, seats_of(hosts, host, threads)});
    }
    const bool listed = !hostfile || dperf_read_hostfile(hostfile, hosts, &lines, error);
    const uint32_t placed = listed ? fill(placement, hosts, &lines, ranks_per_node, threads) : 0;
    free(lines.items);
    if (listed && placed < ranks) {
        dperf_fail(
            error,
            "too few hosts: there are %u ranks, and %s has room for %u on %u host%s; add hosts, or put more ranks "
            "on each with --set ranks-per-node=%u",
            ranks, hostfile ? hostfile : "the platform", placed, placement->nodes, placement->nodes == 1 ? "" : "s",
            placement->nodes ? (ranks + placement->nodes - 1) / placement->nodes : ranks);
    }
    return placed == ranks;
}

void dperf_deal_ranks(dperf_placement *placement, const dperf_hosts *hosts, uint32_t ranks, uint32_t nodes)
{
    *placement = (dperf_placement){.ranks = ranks,
                                   .host_of = dperf_alloc(ranks, sizeof(uint32_t)),
                                   .ranks_on = dperf_alloc(hosts->count, sizeof(uint32_t))};
    for (uint32_t host = 0, placed = 0; host < nodes; host++) {
        place(placement, &placed, host, ranks / nodes + (host < ranks % nodes));
    }
}

void dperf_placement_free(dperf_placement *placement)
{
    free(placement->host_of);
    free(placement->ranks_on);
    *placement = (dperf_placement){0};
}
