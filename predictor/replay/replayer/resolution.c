#include "predictor/replay/replayer/resolution.h"

#include <math.h>
#include <xbt/config.h>

enum {
    LEAST_RANKS = 512
};

/* The cost of a step grows with the ranks times the dates in it. */
static const double share_per_rank = 0.002 / 1024;
static const double most_share = 0.03;
static const double usual_resolution = 1e-10; /* as platform/config.c sets it */

static double coarse_resolution; /* or 0 */

typedef struct {
    double messages;
    double bytes;
} traffic;

/* A collective counts as small messages, which can only make the resolution finer. */
static void add_traffic(void *context, const dperf_event *event, uint64_t count)
{
    traffic *const sum = context;
    const dperf_call_kind kind = dperf_event_kind(event);
    if (dperf_kind_is_collective(kind)) {
        sum->messages += (double)count * log2(dperf_replay.job.ranks);
    } else if (event->send.rank >= 0 || kind == DPERF_KIND_START) {
        sum->messages += (double)count;
        sum->bytes += (double)count * (double)event->send.bytes;
    }
}

/* From rank 0 to the first rank on another host, or 0 if there is none. */
static double message_seconds(double bytes)
{
    sg_host_t first = dperf_replay.ranks[0].host;
    double seconds = INFINITY;
    for (uint32_t rank = 1; rank < dperf_replay.job.ranks; rank++) {
        sg_host_t other = dperf_replay.ranks[rank].host;
        if (other != first) {
            seconds = sg_host_get_route_latency(first, other) + bytes / sg_host_get_route_bandwidth(first, other);
            break;
        }
    }
    return isfinite(seconds) ? seconds : 0;
}

void dperf_choose_resolution(void)
{
    if (!dperf_replay.uses_smpi || dperf_replay.job.ranks < LEAST_RANKS ||
        sg_cfg_get_double("surf/precision") != usual_resolution) {
        return;
    }
    traffic sum = {0};
    for (uint32_t rank = 0; rank < dperf_replay.job.ranks; rank++) {
        dperf_trace_each_event(dperf_replay.trace, rank, add_traffic, &sum);
    }
    const double share = fmin(share_per_rank * dperf_replay.job.ranks, most_share);
    const double resolution = sum.bytes > 0 ? share * message_seconds(sum.bytes / sum.messages) : 0;
    if (resolution > usual_resolution) {
        coarse_resolution = resolution;
        sg_cfg_set_double("surf/precision", resolution);
    }
}

void dperf_pass_compute(dperf_rank *rank, double seconds)
{
    if (coarse_resolution == 0) {
        dperf_pause(seconds);
    } else if ((rank->unpassed_compute += seconds) >= coarse_resolution) {
        const double start = dperf_now();
        dperf_pause(rank->unpassed_compute);
        rank->unpassed_compute -= dperf_now() - start;
    }
}
