#include "predictor/replay/replayer/wires.h"

#include <math.h>

enum {
    LONG_LATENCIES = 8,
    MOST_RANKS_WITH_FLOWS = 128,
    MOST_BUSY_COURIERS = 8192 /* each is an actor, and the kernel limits the number of their stacks */
};

static const double least_long_seconds = 1e-6;
static const double binding_share = 0.25; /* of a collective's time, from which a node's resource makes it long */

typedef struct {
    dperf_shipment shipment;
    double queued;
    double earliest; /* that its ranks could take it */
    double handshake;
} freight;

/* An actor that carries the flows of one pair of ranks in turn, and then waits for another pair. */
typedef struct {
    sg_sem_t alarm;
    DPERF_ARRAY(freight) queue;
    uint32_t index;
} courier;

static struct {
    dperf_shared_link *cards; /* of each host */
    dperf_shared_link *memories;
    DPERF_ARRAY(courier *) couriers;
    DPERF_ARRAY(courier *) idle;
    dperf_map busy; /* from a pair to its courier */
} wires;

void dperf_wires_prepare(void)
{
    wires.cards = dperf_alloc(dperf_replay.job.hosts, sizeof *wires.cards);
    wires.memories = dperf_alloc(dperf_replay.job.hosts, sizeof *wires.memories);
}

static double later(double one, double other)
{
    return one > other ? one : other;
}

static double queue_for(double *free_from, double now, double seconds)
{
    return *free_from = later(*free_from, now) + seconds;
}

static double book(dperf_shared_link *link, double now, double seconds, bool is_long)
{
    if (seconds == 0) {
        return now;
    }
    const double long_end = queue_for(&link->long_free, now, seconds);
    if (is_long) {
        return long_end;
    }
    link->short_seconds += seconds;
    return queue_for(&link->short_free, now, seconds);
}

double dperf_book_collective(const dperf_team *team, const dperf_collective_price *price)
{
    const double now = dperf_now();
    const double long_seconds = binding_share * price->seconds;
    double end = now + price->seconds;
    for (uint32_t node = 0; node < team->nodes; node++) {
        const dperf_node_use *const use = &price->uses[node];
        end = later(end, book(&wires.cards[team->host_of[node]], now, use->card, use->card > long_seconds));
        end = later(end, book(&wires.memories[team->host_of[node]], now, use->memory, use->memory > long_seconds));
    }
    return end;
}

double dperf_long_bytes(const dperf_rank *from, const dperf_rank *to)
{
    return LONG_LATENCIES * sg_host_get_route_latency(from->host, to->host) *
           sg_host_get_route_bandwidth(from->host, to->host);
}

/* A flow pays the latency before it moves a byte. One that queued has paid it meanwhile, so it carries less. */
void dperf_carry(const dperf_rank *from, const dperf_rank *to, double bytes, double waited)
{
    const double latency = sg_host_get_route_latency(from->host, to->host);
    const double rate = sg_host_get_route_bandwidth(from->host, to->host);
    const double paid = fmin(fmax(0, waited), latency);
    if (bytes >= paid * rate + 1) {
        sg_host_sendto(from->host, to->host, bytes - paid * rate);
    } else if (latency - paid + bytes / rate > 1e-12) {
        sg_actor_sleep_for(latency - paid + bytes / rate);
    }
}

static uint64_t pair_key(const dperf_shipment *shipment)
{
    return (uint64_t)shipment->from->id << 32 | shipment->to->id;
}

/* What short messages have taken so far from the links at a route's two ends. */
static void note_short_seconds(const dperf_shipment *shipment, double seconds[2])
{
    const dperf_route *const route = dperf_replay.model.route(shipment->from->node, shipment->to->node);
    for (uint32_t end = 0; end < 2 && route->link_count > 0; end++) {
        const dperf_shared_link *const link = route->links[end * (route->link_count - 1)];
        seconds[end] = link->short_seconds - later(0, link->short_free - dperf_now());
    }
}

static void deliver(const freight *load)
{
    const dperf_shipment *const shipment = &load->shipment;
    double before[2] = {0};
    double after[2] = {0};
    note_short_seconds(shipment, before);
    dperf_carry(shipment->from, shipment->to, shipment->bytes, dperf_now() - load->queued);
    dperf_side_work_goes_on();
    note_short_seconds(shipment, after);
    const double end = dperf_now() + later(after[0] - before[0], after[1] - before[1]);
    shipment->arrives(shipment->context, later(end, load->earliest) + load->handshake);
}

static void run_courier(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    courier *const self = sg_actor_self_get_data();
    for (;;) {
        sg_sem_acquire(self->alarm);
        for (size_t next = 0; next < self->queue.count; next++) {
            const freight load = self->queue.items[next];
            deliver(&load);
        }
        dperf_map_remove(&wires.busy, pair_key(&self->queue.items[0].shipment));
        self->queue.count = 0;
        DPERF_PUSH(wires.idle, self);
        dperf_side_work_ends();
    }
}

static void start_flow(const freight *load)
{
    const uint32_t *const busy = dperf_map_find(&wires.busy, pair_key(&load->shipment));
    if (busy) {
        DPERF_PUSH(wires.couriers.items[*busy]->queue, *load);
        return;
    }
    const bool is_new = wires.idle.count == 0;
    courier *const chosen = is_new ? dperf_alloc(1, sizeof *chosen) : wires.idle.items[--wires.idle.count];
    if (is_new) {
        chosen->index = (uint32_t)wires.couriers.count;
        DPERF_PUSH(wires.couriers, chosen);
    }
    DPERF_PUSH(chosen->queue, *load);
    dperf_map_put(&wires.busy, pair_key(&load->shipment), chosen->index);
    dperf_side_work_begins();
    /* Other actors may run during any call to SimGrid, so the courier is whole before these. */
    if (is_new) {
        chosen->alarm = sg_sem_init(0);
        sg_actor_t actor = sg_actor_init("courier", load->shipment.from->host);
        sg_actor_set_data(actor, chosen);
        sg_actor_start(actor, run_courier, 0, NULL);
    }
    sg_sem_release(chosen->alarm);
}

static bool goes_by_flow(const dperf_route *route, bool is_copy, bool is_long)
{
    return !is_copy && wires.busy.count < MOST_BUSY_COURIERS &&
           (dperf_replay.uses_smpi ||
            (is_long && route->link_count > 0 && dperf_replay.job.ranks <= MOST_RANKS_WITH_FLOWS));
}

void dperf_ship(const dperf_shipment *shipment)
{
    dperf_rank *const from = shipment->from;
    dperf_rank *const to = shipment->to;
    const dperf_route *const route = dperf_replay.model.route(from->node, to->node);
    const dperf_message_cost cost = dperf_cost_of_message(&dperf_replay.model, route, dperf_reach_of(from, to->id),
                                                          shipment->bytes, shipment->footprint);
    const double now = dperf_now();
    const bool in_node = from->node == to->node;
    const bool is_long = cost.alone >= later(LONG_LATENCIES * cost.latency, least_long_seconds);
    /* The first crossing is made while the receiver is still away. */
    const double handshake =
        shipment->offered < 0 ? 0 : later(cost.handshake / 2, cost.handshake - (now - shipment->offered));
    double end = now + cost.alone;
    if (cost.is_serial) {
        end = book(&to->inlet, now, cost.alone, is_long);
        end = in_node ? end : later(end, book(&from->outlet, now, cost.alone, is_long));
    }
    if (goes_by_flow(route, in_node && cost.is_serial, is_long)) {
        start_flow(&(freight){*shipment, now, cost.is_serial ? end + cost.latency : 0, handshake});
        return;
    }
    const double card_end = book(&wires.cards[from->node], now, cost.card, is_long);
    end = later(end, card_end - dperf_card_gap(&dperf_replay.model)); /* the gap follows the message */
    end = later(end, book(&wires.memories[to->node], now, cost.memory, is_long));
    for (uint32_t i = 0; i < route->link_count; i++) {
        end = later(end, book(route->links[i], now, cost.link_bytes / route->links[i]->bandwidth, is_long));
    }
    shipment->arrives(shipment->context, end + cost.latency + handshake);
}
