#include "predictor/replay/replayer/links.h"

#include <math.h>

typedef struct {
    double used; /* more than the depth while a backlog drains */
    double time;
} bucket;

static struct {
    dperf_map bucket_of_host;
    DPERF_ARRAY(bucket) buckets;
    uint64_t *draws; /* so far, of each rank: its stalls are the same whatever the timing */
} links;

static bucket *refilled_bucket(sg_host_t host, double rate)
{
    const uint32_t index = dperf_map_intern(&links.bucket_of_host, (uintptr_t)host, (uint32_t)links.buckets.count);
    if (index == links.buckets.count) {
        DPERF_PUSH(links.buckets, (bucket){0});
    }
    bucket *const found = &links.buckets.items[index];
    const double now = simgrid_get_clock();
    *found = (bucket){fmax(0, found->used - (now - found->time) * rate), now};
    return found;
}

/* Returns the tokens that the bucket had. */
static double take_tokens(sg_host_t host, double rate, double bytes)
{
    bucket *const source = refilled_bucket(host, rate);
    const dperf_link_effects *const effects = &dperf_replay.job.link_effects;
    const double tokens = fmax(0, effects->burst_bytes + effects->transport.packet_bytes - source->used);
    source->used += bytes;
    return tokens;
}

uint64_t dperf_bytes_after_burst(const dperf_rank *from, uint32_t to, uint64_t bytes)
{
    sg_host_t target = dperf_replay.ranks[to].host;
    if (dperf_replay.job.link_effects.burst_bytes == 0 || from->host == target) {
        return bytes;
    }
    bytes += (uint64_t)dperf_replay.job.link_effects.transport.packet_bytes;
    const double rate = sg_host_get_route_bandwidth(from->host, target);
    double tokens = take_tokens(from->host, rate, (double)bytes);
    if (dperf_replay.job.link_effects.burst_is_shared) {
        tokens = fmin(tokens, take_tokens(target, rate, (double)bytes));
    }
    return bytes - (uint64_t)fmin(tokens, (double)bytes);
}

static bool any_stalls(const dperf_rank *rank, double messages)
{
    const dperf_stalls *const stalls = &dperf_replay.job.link_effects.stalls;
    if (!links.draws) {
        links.draws = dperf_alloc(dperf_replay.job.ranks, sizeof *links.draws);
    }
    const double draw = dperf_hash_fraction(dperf_hash_mix(stalls->seed, rank->id), links.draws[rank->id]++);
    return draw < 1 - pow(1 - stalls->probability, messages);
}

double dperf_draw_stall(const dperf_rank *from, uint32_t to, uint64_t bytes)
{
    const dperf_stalls *const stalls = &dperf_replay.job.link_effects.stalls;
    if (stalls->probability == 0 || from->node == dperf_replay.job.host_of[to] || !any_stalls(from, 1)) {
        return 0;
    }
    sg_host_t target = dperf_replay.ranks[to].host;
    return stalls->timeout + sg_host_get_route_latency(from->host, target) +
           (double)bytes / sg_host_get_route_bandwidth(from->host, target);
}

/* The host of a member on another node, or NULL. */
static sg_host_t other_node(const dperf_rank *rank, const dperf_replay_comm *comm)
{
    for (uint32_t i = 0; i < comm->size; i++) {
        sg_host_t host = dperf_replay.ranks[comm->members[i]].host;
        if (host != rank->host) {
            return host;
        }
    }
    return NULL;
}

static double usual_messages(const dperf_replay_comm *comm, dperf_call_kind kind, int root)
{
    switch (kind) {
    case DPERF_KIND_BCAST:
    case DPERF_KIND_SCATTER:
    case DPERF_KIND_REDUCE:
    case DPERF_KIND_GATHER:
        return root == (int)comm->self ? 0 : 1; /* the one that joins it to the tree */
    case DPERF_KIND_ALLTOALL:
        return comm->size - 1;
    default:
        return ceil(log2(comm->size));
    }
}

void dperf_links_before_collective(const dperf_rank *rank, const dperf_replay_comm *comm, dperf_call_kind kind,
                                   int root)
{
    const dperf_stalls *const stalls = &dperf_replay.job.link_effects.stalls;
    if (stalls->probability > 0 && other_node(rank, comm) && any_stalls(rank, usual_messages(comm, kind, root))) {
        dperf_pause(stalls->timeout);
    }
}

void dperf_links_after_collective(const dperf_rank *rank, const dperf_replay_comm *comm, uint64_t block)
{
    const double depth = dperf_replay.job.link_effects.burst_bytes;
    sg_host_t other = depth > 0 ? other_node(rank, comm) : NULL;
    if (other) {
        bucket *const own = refilled_bucket(rank->host, sg_host_get_route_bandwidth(rank->host, other));
        own->used = fmax(own->used, fmin(depth, (double)block));
    }
}
