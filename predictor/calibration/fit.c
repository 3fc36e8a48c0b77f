#include "predictor/calibration/fit.h"

#include "common/base/measuring.h"

#include <math.h>

enum {
    ENVELOPE_BYTES = 16, /* that SMPI adds to a message */
    SIZES_FOR_BANDWIDTH = 3
};

/* A piece's latency stays this near the link's, so that a what-if on the latency is not multiplied out of proportion.
 * A rendezvous crosses the link three times. */
static const double most_latency_factor = 4;
static const double most_bandwidth_factor = 8;
static const double most_overhead_share = 0.75;
static const double overhead_noise = 0.02;
static const double least_noise = 0.005;
static const double most_noise = 0.02;
static const double pattern_error = 0.03;    /* programs send in other patterns than the probe */
static const double lasting_noise = 1.0 / 3; /* of the scatter of short trials, that does not average out in a run */
static const double clearly_slower = 1.25;
static const double largest_headers = 200;
static const double tolerable_noise = 0.15;
static const double tolerable_loss = 0.1;
static const double tolerable_misfit = 0.1;
static const dperf_path_model assumed_near = {.latency = 0.3e-6, .bandwidth = 10e9};

typedef DPERF_ARRAY(double) values;

/* Releases the values. */
static double take_median(values *all)
{
    const double median = dperf_median(all->items, all->count);
    free(all->items);
    return median;
}

static double median_spread(const dperf_readings *readings)
{
    values spreads = {0};
    DPERF_EACH (reading, *readings) {
        DPERF_PUSH(spreads, reading->spread);
    }
    return take_median(&spreads);
}

/* The link as the fit sees it: with an empty bucket, which is how plain SimGrid runs it. */
typedef struct {
    const dperf_link_readings *readings;
    double bandwidth;
} link_view;

static link_view view_of(const dperf_link_readings *link)
{
    const dperf_readings *const times = &link->one_way;
    values rates = {0};
    for (size_t i = times->count - 1; i > 0 && rates.count < SIZES_FOR_BANDWIDTH; i--) {
        const dperf_reading *const large = &times->items[i];
        DPERF_PUSH(rates, fmax(large->size - link->burst.value, large->size / 2) /
                              fmax(large->value - times->items[0].value, large->value / 2));
    }
    return (link_view){link, take_median(&rates)};
}

static double time_saved(const link_view *link, double size)
{
    return fmin(size, link->readings->burst.value) / link->bandwidth;
}

static double one_way(const link_view *link, double size)
{
    return dperf_readings_at(&link->readings->one_way, size) + time_saved(link, size);
}

/* SMPI adds overheads to the transfer, where a real call may be feeding the link. So only time that the bandwidth does
 * not explain may count as overhead, and no more than a message inside a node takes in all. */
static double overhead_share(const link_view *link, const dperf_link_readings *near, double size)
{
    const dperf_link_readings *const own = link->readings;
    const double total = one_way(link, size);
    double room = fmin(total, fmax(total - size / link->bandwidth, one_way(link, 0)));
    if (near->one_way.count > 0) {
        room = fmin(room, dperf_readings_at(&near->one_way, size));
    }
    const double both = dperf_readings_at(&own->send, size) + dperf_readings_at(&own->receive, size);
    return both > 0 ? fmin(1, most_overhead_share * room / both) : 0;
}

static dperf_pieces fit_overhead(const link_view *link, const dperf_link_readings *near, const dperf_readings *calls)
{
    dperf_fit_points points = {0};
    DPERF_EACH (call, *calls) {
        DPERF_PUSH(points, (dperf_fit_point){call->size, call->value * overhead_share(link, near, call->size),
                                             one_way(link, call->size)});
    }
    dperf_pieces pieces = {0};
    const dperf_line_bounds bounds = {0, INFINITY, points.count ? points.items[0].seconds : 0, 0};
    dperf_fit_pieces(&points, &bounds, overhead_noise, 0, &pieces);
    free(points.items);
    /* Larger messages have their overheads in the transfer. */
    while (pieces.count > 0 && pieces.items[pieces.count - 1].above >= link->readings->eager.value - 1) {
        pieces.count--;
    }
    DPERF_PUSH(pieces, (dperf_piece){.above = fmax(0, link->readings->eager.value - 1)});
    return pieces;
}

static double overheads(const dperf_network_model *model, double size)
{
    return dperf_pieces_at(&model->send, size) + dperf_pieces_at(&model->receive, size);
}

static void fit_transfer(dperf_network_model *model, const link_view *link)
{
    const double empty = one_way(link, 0);
    const double latency = fmax(empty - overheads(model, 0) - ENVELOPE_BYTES / link->bandwidth, empty / 10);
    model->far = (dperf_path_model){.latency = latency, .bandwidth = link->bandwidth};
    const dperf_line_bounds bounds = {latency / most_latency_factor, latency * most_latency_factor, latency,
                                      1 / (most_bandwidth_factor * link->bandwidth)};
    const double noise = fmin(fmax(median_spread(&link->readings->one_way) / 3, least_noise), most_noise);
    dperf_fit_points protocols[2] = {0}; /* eager, and rendezvous */
    DPERF_EACH (reading, link->readings->one_way) {
        const double total = one_way(link, reading->size);
        dperf_fit_points *const points = &protocols[reading->size >= model->eager_limit];
        DPERF_PUSH(*points,
                   (dperf_fit_point){reading->size + ENVELOPE_BYTES, total - overheads(model, reading->size), total});
    }
    for (size_t i = 0; i < DPERF_COUNT(protocols); i++) {
        const double above = model->transfer.count ? model->eager_limit - 1 + ENVELOPE_BYTES : 0;
        dperf_fit_pieces(&protocols[i], &bounds, noise, above, &model->transfer);
        free(protocols[i].items);
    }
}

static double latency_factor(const dperf_network_model *model, double size)
{
    return dperf_piece_for(&model->transfer, size + ENVELOPE_BYTES).intercept / model->far.latency;
}

/* The size that would take as long at a link's full bandwidth. */
static double weighted_size(const dperf_network_model *model, double size)
{
    const double slope = dperf_piece_for(&model->transfer, size + ENVELOPE_BYTES).slope;
    return (size + ENVELOPE_BYTES) * slope * model->far.bandwidth;
}

static dperf_path_model fit_near(const dperf_network_model *model, const link_view *link)
{
    dperf_fit_points points = {0};
    DPERF_EACH (reading, link->readings->one_way) {
        const double factor = latency_factor(model, reading->size);
        const double total = one_way(link, reading->size);
        DPERF_PUSH(points, (dperf_fit_point){weighted_size(model, reading->size) / factor,
                                             (total - overheads(model, reading->size)) / factor, total / factor});
    }
    const double empty = one_way(link, 0);
    const dperf_line_bounds bounds = {empty / 100, INFINITY, empty, 1 / (most_bandwidth_factor * link->bandwidth)};
    const dperf_piece line = dperf_fit_line(points.items, points.count, &bounds);
    free(points.items);
    return (dperf_path_model){.latency = line.intercept, .bandwidth = 1 / line.slope};
}

static void judge(const dperf_network_model *model, const link_view *link, dperf_path_model *path)
{
    const dperf_readings *const times = &link->readings->one_way;
    dperf_fit_quality quality = {.noise = median_spread(times)};
    DPERF_EACH (reading, *times) {
        const double size = reading->size;
        const double modelled = overheads(model, size) + latency_factor(model, size) * path->latency +
                                weighted_size(model, size) / path->bandwidth;
        const double error = fabs(modelled / one_way(link, size) - 1);
        quality.typical = hypot(quality.typical, error / sqrt((double)times->count));
        if (error > quality.worst) {
            quality.worst = error;
            quality.worst_size = size;
        }
    }
    path->quality = quality;
}

static void fit_calls(dperf_network_model *model, const dperf_link_readings *link)
{
    dperf_transport *const transport = &model->transport;
    DPERF_EACH (send, link->send) {
        if (transport->size_count < DPERF_MOST_CALL_SIZES) {
            transport->calls[transport->size_count++] = (dperf_call_costs){
                send->size, send->value, dperf_readings_at(&link->receive, send->size), overheads(model, send->size)};
        }
    }
}

/* The size of headers can be told only where the bucket set the pace, and not the latency. */
static double fit_packet(const dperf_network_model *model, const link_view *link)
{
    const dperf_reading *const drained = &link->readings->drained;
    const double bytes = (drained->value * link->bandwidth - drained->size) / (dperf_directions_share(model) ? 2 : 1);
    return drained->value > clearly_slower * 2 * one_way(link, 0) && bytes <= largest_headers ? fmax(0, bytes) : 0;
}

/* Each trait shows as a time that is shorter or longer than a whole transfer by much, or not at all. */
static void fit_rendezvous(dperf_transport *transport, const link_view *link)
{
    const dperf_link_readings *const own = link->readings;
    if (own->exchange_train.value == 0) {
        return;
    }
    const double on_the_wire = own->large_receive.size / link->bandwidth;
    transport->head_bytes = own->large_receive.value < on_the_wire / 2 ? own->large_receive.size : 0;
    const double unsent = (one_way(link, own->large_send.size) - own->large_send.value) * link->bandwidth;
    transport->buffer_bytes = unsent > own->large_send.size / 10 ? fmin(unsent, own->large_send.size) : 0;
    transport->clearance_queues =
        own->exchange_train.value > clearly_slower * dperf_readings_at(&own->exchange, own->exchange_train.size);
    for (size_t i = 0; transport->clearance_queues && own->slips.count > 0 && i < DPERF_COUNT(transport->slips); i++) {
        const dperf_reading *const reading = &own->slips.items[i * (own->slips.count - 1)];
        transport->slips[i] = (dperf_slips){fmax(1, reading->size), fmin(reading->value, 1)};
    }
}

static double duplex_at(const link_view *link, const dperf_reading *both)
{
    return 2 * one_way(link, both->size) / (both->value + time_saved(link, both->size));
}

static double fit_duplex(const link_view *link)
{
    values ratios = {0};
    DPERF_EACH (both, link->readings->exchange) {
        DPERF_PUSH(ratios, duplex_at(link, both));
    }
    return fmin(fmax(take_median(&ratios), 1), 2);
}

/* The model has one figure for all sizes. Over TCP, a large message holds up the other direction's replies. */
static void warn_of_exchanges(dperf_network_model *model, const link_view *link)
{
    const dperf_readings *const all = &link->readings->exchange;
    const dperf_reading *const largest = &all->items[all->count - 1];
    const double excess = model->duplex / duplex_at(link, largest) - 1;
    if (excess > tolerable_misfit) {
        dperf_strings_addf(&model->warnings,
                           "an exchange of %.0f bytes each way took %.0f%% longer than the model says, so programs "
                           "with such large messages are predicted too fast",
                           largest->size, 100 * excess);
    }
}

bool dperf_directions_share(const dperf_network_model *model)
{
    return model->duplex < 1.05;
}

static void warn_of_link(dperf_network_model *model, const char *name, const dperf_link_readings *link,
                         const dperf_fit_quality *quality)
{
    if (quality->noise > tolerable_noise || link->lost.value > tolerable_loss) {
        dperf_strings_addf(&model->warnings,
                           "the machine was too noisy: trials %s scattered by %.0f%%, and stalls took %.0f%% of their "
                           "time; calibrate again on idle nodes, or with more --seconds",
                           name, 100 * quality->noise, 100 * link->lost.value);
    }
    if (quality->typical > tolerable_misfit) {
        dperf_strings_addf(&model->warnings, "the model fits messages %s poorly: it is off by %.0f%% as a rule", name,
                           100 * quality->typical);
    }
}

static void add_warnings(dperf_network_model *model, const dperf_measurements *measured)
{
    const bool has_far = measured->far.one_way.count > 0;
    if (has_far) {
        warn_of_link(model, "between nodes", &measured->far, &model->far.quality);
    } else {
        dperf_strings_add(&model->warnings, "only one node was measured, so messages between nodes are taken to be as "
                                            "fast as those inside one; a launcher that puts the two ranks on two "
                                            "nodes measures the network");
    }
    if (measured->near.one_way.count > 0) {
        warn_of_link(model, "inside a node", &measured->near, &model->near.quality);
    } else if (measured->cores.value > 1 && measured->one_machine.value == 0) {
        dperf_strings_add(&model->warnings, "messages inside a node were not measured, and are assumed to take 0.3 us "
                                            "at 10 GB/s; give -n so that a second rank runs on the first node");
    }
    if (median_spread(&measured->memory) > tolerable_noise) {
        dperf_strings_addf(&model->warnings, "the machine was too noisy: memory bandwidth scattered by %.0f%%",
                           100 * median_spread(&measured->memory));
    }
    if (measured->hidden_cores.value > 0) {
        dperf_strings_addf(&model->warnings,
                           "the probe could use only %.0f of the node's %.0f cores; have the launcher give it whole "
                           "nodes, as `srun --exclusive` does",
                           measured->cores.value, measured->cores.value + measured->hidden_cores.value);
    }
}

dperf_network_model dperf_fit_network(const dperf_measurements *measured)
{
    const bool has_far = measured->far.one_way.count > 0;
    const link_view link = view_of(has_far ? &measured->far : &measured->near);
    const dperf_link_readings *const readings = link.readings;
    dperf_network_model model = {.send = fit_overhead(&link, &measured->near, &readings->send),
                                 .isend = fit_overhead(&link, &measured->near, &readings->isend),
                                 .receive = fit_overhead(&link, &measured->near, &readings->receive),
                                 .eager_limit = readings->eager.value,
                                 .burst = has_far ? readings->burst.value : 0,
                                 .duplex = fit_duplex(&link)};
    fit_transfer(&model, &link);
    if (has_far) {
        fit_calls(&model, readings);
        model.transport.packet_bytes = fit_packet(&model, &link);
        fit_rendezvous(&model.transport, &link);
    }
    judge(&model, &link, &model.far);
    model.near = has_far ? assumed_near : model.far;
    if (has_far && measured->near.one_way.count > 0) {
        const link_view near = view_of(&measured->near);
        model.near = fit_near(&model, &near);
        judge(&model, &near, &model.near);
    }
    const dperf_fit_quality *const quality = &model.far.quality;
    model.error = fmin(
        1, hypot(hypot(quality->typical, pattern_error), lasting_noise * hypot(quality->noise, readings->lost.value)));
    model.compute_spread = fmin(1, lasting_noise * fmax(measured->speed.spread, median_spread(&measured->memory)));
    add_warnings(&model, measured);
    if (has_far) {
        warn_of_exchanges(&model, &link);
    }
    return model;
}

void dperf_network_model_free(dperf_network_model *model)
{
    free(model->transfer.items);
    free(model->send.items);
    free(model->isend.items);
    free(model->receive.items);
    dperf_strings_free(&model->warnings);
}
