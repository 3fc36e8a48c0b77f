#include "predictor/replay/mpi/costs.h"

#include <math.h>

const dperf_fitted_costs dperf_usual_costs = {.node_overhead = 2e-07,
                                              .node_handshake = 1.3e-06,
                                              .distance = 1,
                                              .eager_copies = 2.9,
                                              .cache_share = 0.7,
                                              .cached_traffic = 1,
                                              .distant_traffic = 2.4,
                                              .memory_traffic = 3,
                                              .work_traffic = 0.51,
                                              .card_load = 4.7,
                                              .collisions = 0.46,
                                              .card_fetch = 9.5e-07};

enum {
    INLINE_BYTES = 128
};

/* fmin and fmax are calls into libm, and this runs for every message. */
static double share_of(double part, double whole)
{
    return part >= whole ? 1 : part > 0 ? part / whole : 0;
}

static double memory_seconds(const dperf_message_model *model, dperf_message_reach reach, double bytes,
                             double footprint)
{
    const dperf_fitted_costs *const fitted = &model->fitted;
    if (model->messaging.memory_bandwidth == 0) {
        return 0;
    }
    const double cached = share_of(model->messaging.cache_bytes * fitted->cache_share, footprint);
    const bool stays_near = reach == DPERF_NEIGHBOURING_CORES && footprint <= 2 * bytes;
    const double cached_traffic = stays_near ? fitted->cached_traffic : fitted->distant_traffic;
    return bytes * (cached * cached_traffic + (1 - cached) * fitted->memory_traffic) /
           model->messaging.memory_bandwidth;
}

static double slowdown_at(const dperf_message_model *model, dperf_message_reach reach)
{
    return reach == DPERF_DISTANT_CORES ? 1 + model->fitted.distance : 1;
}

double dperf_overhead_of(const dperf_message_model *model, dperf_message_reach reach)
{
    const double overhead = model->messaging.overhead;
    return reach != DPERF_OTHER_NODE && overhead > 0 ? model->fitted.node_overhead * slowdown_at(model, reach)
                                                     : overhead;
}

dperf_message_cost dperf_cost_of_message(const dperf_message_model *model, const dperf_route *route,
                                         dperf_message_reach reach, double bytes, double footprint)
{
    const dperf_messaging *const messaging = &model->messaging;
    const bool in_node = reach != DPERF_OTHER_NODE;
    const bool is_eager = dperf_is_eager(model, in_node, bytes);
    dperf_message_cost cost = {.latency = route->latency, .overhead = dperf_overhead_of(model, reach)};
    double stretch = 1;
    if (model->adjust) {
        model->adjust(bytes, &cost.latency, &stretch);
    }
    cost.link_bytes = bytes * stretch;
    cost.alone = cost.link_bytes / route->bandwidth;
    if (!in_node) {
        cost.handshake = is_eager || messaging->eager_bytes == 0 ? 0 : 2 * cost.latency;
        cost.latency += messaging->message_gap > 0 && bytes > INLINE_BYTES ? model->fitted.card_fetch : 0;
        cost.is_serial = messaging->pair_share > 0;
        cost.alone /= cost.is_serial ? messaging->pair_share : 1;
        cost.card = dperf_card_gap(model) + cost.link_bytes / route->card_bandwidth;
        return cost;
    }
    cost.memory = memory_seconds(model, reach, bytes, footprint);
    cost.is_serial = messaging->overhead > 0 || messaging->memory_bandwidth > 0;
    if (messaging->overhead > 0) {
        const double slowdown = slowdown_at(model, reach);
        cost.latency *= slowdown;
        cost.handshake = is_eager ? 0 : model->fitted.node_handshake * slowdown;
        cost.alone *= is_eager ? model->fitted.eager_copies * slowdown : 1;
    }
    return cost;
}

double dperf_work_seconds(const dperf_message_model *model, double bytes)
{
    const double bandwidth = model->messaging.core_bandwidth;
    return bandwidth > 0 ? bytes * model->fitted.work_traffic / bandwidth : 0;
}

double dperf_work_memory_seconds(const dperf_message_model *model, double bytes, double footprint)
{
    return memory_seconds(model, DPERF_NEIGHBOURING_CORES, bytes, footprint);
}
