#include "predictor/replay/replayer/streams.h"

#include "predictor/replay/replayer/links.h"
#include "predictor/replay/replayer/wires.h"

#include <math.h>

enum {
    WAKE_KEY = 4,
    MOST_BUSY_STREAMS = 8192 /* each has an actor, and the kernel limits the number of their stacks */
};

struct dperf_parcel {
    dperf_rank *from;
    dperf_rank *to;
    double rest_bytes;    /* after the head */
    double delay;         /* from the end of its flow to the end of its receive */
    double announced;     /* when its head arrived; negative until then */
    double head_delay;    /* from then until a wait could have met it: the overheads of a message of its own */
    double arrived;       /* the same for all of it */
    double cleared;       /* when its clearance was queued */
    double sender_looked; /* the sender's `looked` when it was sent */
    double sent;
    bool follows_rendezvous; /* in the sender's last wait */
    bool is_expected;
    bool is_released;
};

typedef void arrival_action(dperf_parcel *parcel);

typedef struct {
    dperf_parcel *parcel;
    arrival_action *then;
    double bytes;
    double ready; /* when it could have left on an idle stream */
} piece;

/* An actor that carries the pieces of one pair of ranks while there are any, and then waits for another pair. */
typedef struct {
    sg_sem_t alarm;
    const dperf_rank *from;
    const dperf_rank *to;
    DPERF_ARRAY(piece) queue;
    double overtaken; /* the `looked` of a receiver whose sends since then went before its clearance, or negative */
    double slipped;   /* the `looked` of a sender whose heads since then won a photo finish, or negative */
    size_t next;      /* in the queue */
    uint32_t index;
} stream;

static struct {
    DPERF_ARRAY(stream *) all;
    DPERF_ARRAY(stream *) idle;
    dperf_map busy;   /* from a pair to its index */
    dperf_map latest; /* from a rank to the partner that it last began to send a rendezvous's data to */
} streams;

/* Two directions that pass one token bucket also wait in one queue. */
static uint64_t pair_key(const dperf_rank *from, const dperf_rank *to)
{
    const bool is_turned = dperf_replay.job.link_effects.burst_is_shared && from->id > to->id;
    return (uint64_t)((is_turned ? to : from)->id + 1) << 32 | (is_turned ? from : to)->id;
}

static stream *busy_stream(const dperf_rank *from, const dperf_rank *to)
{
    const uint32_t *const index = dperf_map_find(&streams.busy, pair_key(from, to));
    return index ? streams.all.items[*index] : NULL;
}

/* Short pieces go together, so that a train of them loads the link as one long piece does. */
static size_t carry_from(const stream *self, size_t first)
{
    const double most_bytes = dperf_long_bytes(self->from, self->to);
    double bytes = self->queue.items[first].bytes;
    size_t end = first + 1;
    for (; end < self->queue.count && bytes + self->queue.items[end].bytes < most_bytes; end++) {
        bytes += self->queue.items[end].bytes;
    }
    dperf_carry(self->from, self->to, bytes, simgrid_get_clock() - self->queue.items[end - 1].ready);
    return end;
}

static void run_stream(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    stream *const self = sg_actor_self_get_data();
    for (;;) {
        sg_sem_acquire(self->alarm);
        while (self->next < self->queue.count) {
            for (const size_t end = carry_from(self, self->next); self->next < end; self->next++) {
                self->queue.items[self->next].then(self->queue.items[self->next].parcel);
            }
        }
        self->queue.count = self->next = 0;
        dperf_map_remove(&streams.busy, pair_key(self->from, self->to));
        DPERF_PUSH(streams.idle, self);
    }
}

static void enqueue(const dperf_rank *from, const dperf_rank *to, piece next)
{
    stream *chosen = busy_stream(from, to);
    if (chosen) {
        DPERF_PUSH(chosen->queue, next);
        return;
    }
    const bool is_new = streams.idle.count == 0;
    chosen = is_new ? dperf_alloc(1, sizeof *chosen) : streams.idle.items[--streams.idle.count];
    if (is_new) {
        chosen->index = (uint32_t)streams.all.count;
        DPERF_PUSH(streams.all, chosen);
    }
    chosen->from = from;
    chosen->to = to;
    chosen->overtaken = chosen->slipped = -1;
    DPERF_PUSH(chosen->queue, next);
    dperf_map_put(&streams.busy, pair_key(from, to), chosen->index);
    /* Other actors may run during any call to SimGrid, so the stream is whole before these. */
    if (is_new) {
        chosen->alarm = sg_sem_init(0);
        sg_actor_t actor = sg_actor_init("stream", from->host);
        sg_actor_set_data(actor, chosen);
        sg_actor_start(actor, run_stream, 0, NULL);
    }
    sg_sem_release(chosen->alarm);
}

static void arrive(dperf_parcel *parcel)
{
    parcel->arrived = parcel->to->data_arrived = simgrid_get_clock();
    dperf_rank_wake(parcel->to, WAKE_KEY);
}

static void send_piece(dperf_parcel *parcel, double bytes, double ready, arrival_action *then)
{
    /* An empty head shares the last packet of the data before it, so the wait that takes that data meets it too. */
    if (bytes > 0 || then == arrive || !busy_stream(parcel->from, parcel->to)) {
        bytes = (double)dperf_bytes_after_burst(parcel->from, parcel->to->id, (uint64_t)bytes);
    }
    enqueue(parcel->from, parcel->to, (piece){parcel, then, bytes, ready});
}

static void release(dperf_parcel *parcel)
{
    parcel->is_released = true;
    dperf_rank_wake(parcel->from, WAKE_KEY);
}

static bool holds_data(const stream *self)
{
    bool found = false;
    for (size_t i = self->queue.count; i > self->next && !found; i--) {
        found = self->queue.items[i - 1].then == arrive;
    }
    return found;
}

/* The fitted latency of a large message includes its handshake, of which the head has paid a crossing. */
static void send_rest(dperf_parcel *parcel)
{
    const dperf_transport *const transport = &dperf_replay.job.link_effects.transport;
    const double buffered = fmin(parcel->rest_bytes, transport->buffer_bytes);
    const bool fits = buffered == parcel->rest_bytes;
    dperf_map_put(&streams.latest, parcel->from->id, parcel->to->id);
    if (!fits) {
        send_piece(parcel, parcel->rest_bytes - buffered, 0, release);
    }
    send_piece(parcel, buffered, 0, arrive);
    if (fits) {
        release(parcel);
    }
}

static arrival_action send_rest_after_queueing;

/* Heads that win a photo finish do so together, so all their data is ahead of the clearance. */
static bool is_behind_slipped_data(const dperf_parcel *parcel)
{
    const stream *const own = busy_stream(parcel->to, parcel->from);
    bool found = false;
    for (size_t i = own ? own->next : 0; own && i < own->queue.count && !found; i++) {
        const dperf_parcel *const other = own->queue.items[i].parcel;
        found = own->queue.items[i].then != send_rest_after_queueing && other->from == parcel->to &&
                other->sender_looked == own->slipped;
    }
    return found;
}

static void send_rest_after_queueing(dperf_parcel *parcel)
{
    if (is_behind_slipped_data(parcel)) {
        enqueue(parcel->to, parcel->from, (piece){.parcel = parcel, .then = send_rest_after_queueing});
        return;
    }
    parcel->to->queued_seconds += simgrid_get_clock() - parcel->cleared;
    dperf_replay.outcome.queued_seconds = fmax(dperf_replay.outcome.queued_seconds, parcel->to->queued_seconds);
    send_rest(parcel);
}

/* Whether the head left just as both directions of an exchange ended. */
static bool is_photo_finish(const dperf_parcel *parcel)
{
    const dperf_rank *const from = parcel->from;
    const dperf_rank *const to = parcel->to;
    const dperf_link_effects *const effects = &dperf_replay.job.link_effects;
    const double close =
        (effects->burst_bytes + dperf_long_bytes(from, to)) / sg_host_get_route_bandwidth(from->host, to->host) +
        dperf_call_costs_at(&effects->transport, parcel->rest_bytes).send;
    return parcel->follows_rendezvous && to->ended_rendezvous && fabs(from->data_arrived - to->data_arrived) < close &&
           fabs(parcel->sent - to->looked) < close;
}

/* No model can call a photo finish, so it is drawn: once for a whole exchange, and alike in every replay. */
static bool met_head_in_last_wait(const dperf_parcel *parcel)
{
    if (!is_photo_finish(parcel)) {
        return parcel->announced + parcel->head_delay <= parcel->to->looked;
    }
    const dperf_rank *const first = parcel->from->id < parcel->to->id ? parcel->from : parcel->to;
    return dperf_hash_fraction(first->id, first->looks) <
           dperf_slip_chance_at(&dperf_replay.job.link_effects.transport, parcel->rest_bytes);
}

/* A node's connections share one queue in front of its link. Gives another rank that the parcel's receiver is sending
 * data to, or NULL. */
static const dperf_rank *third_receiver(const dperf_parcel *parcel)
{
    const uint32_t *const latest = dperf_map_find(&streams.latest, parcel->to->id);
    const dperf_rank *const third = latest && *latest != parcel->from->id ? &dperf_replay.ranks[*latest] : NULL;
    const stream *const own = third ? busy_stream(parcel->to, third) : NULL;
    return own && holds_data(own) ? third : NULL;
}

/* A library answers a head at once only if it has seen it, in an earlier wait. Otherwise it finds it in the next wait,
 * so the heads of the rank's sends until then go first, and are cleared before the partner's data can be in the way. */
static void clear_if_ready(dperf_parcel *parcel)
{
    if (!parcel->is_expected || parcel->announced < 0) {
        return;
    }
    if (!dperf_replay.job.link_effects.transport.clearance_queues) {
        send_rest(parcel);
        return;
    }
    const stream *const opposite = busy_stream(parcel->to, parcel->from);
    if (opposite && holds_data(opposite) && opposite->overtaken != parcel->sender_looked) {
        parcel->cleared = simgrid_get_clock();
        enqueue(parcel->to, parcel->from, (piece){.parcel = parcel, .then = send_rest_after_queueing});
        return;
    }
    const dperf_rank *const from = parcel->from;
    const dperf_rank *const to = parcel->to;
    const dperf_rank *const third = third_receiver(parcel);
    if (third) {
        parcel->cleared = simgrid_get_clock();
        enqueue(to, third, (piece){.parcel = parcel, .then = send_rest_after_queueing});
        return;
    }
    const bool was_met = met_head_in_last_wait(parcel);
    const double overtaken = was_met ? -1 : to->looked;
    const double slipped = was_met && is_photo_finish(parcel) ? parcel->sender_looked : -1;
    send_rest(parcel);
    stream *const own = busy_stream(from, to);
    if (own) {
        own->overtaken = overtaken;
        own->slipped = fmax(own->slipped, slipped);
    }
}

static void announce(dperf_parcel *parcel)
{
    parcel->announced = simgrid_get_clock();
    clear_if_ready(parcel);
}

bool dperf_uses_transport(const dperf_rank *rank, uint32_t partner)
{
    return dperf_replay.job.link_effects.transport.size_count > 0 && rank->host != dperf_replay.ranks[partner].host;
}

dperf_call_costs dperf_costs_of_message(const dperf_rank *rank, uint32_t partner, uint64_t bytes)
{
    return dperf_uses_transport(rank, partner)
               ? dperf_call_costs_at(&dperf_replay.job.link_effects.transport, (double)bytes)
               : (dperf_call_costs){0};
}

bool dperf_needs_stream(const dperf_rank *from, uint32_t to, uint64_t bytes)
{
    const dperf_rank *const target = &dperf_replay.ranks[to];
    return dperf_uses_transport(from, to) &&
           (busy_stream(from, target) ||
            ((double)bytes >= dperf_long_bytes(from, target) && streams.busy.count < MOST_BUSY_STREAMS));
}

dperf_parcel *dperf_parcel_send(dperf_rank *from, uint32_t to, uint64_t bytes, bool needs_receiver)
{
    const dperf_transport *const transport = &dperf_replay.job.link_effects.transport;
    const double head = needs_receiver ? fmin((double)bytes, transport->head_bytes) : (double)bytes;
    dperf_parcel *const parcel = dperf_alloc(1, sizeof *parcel);
    *parcel = (dperf_parcel){
        .from = from,
        .to = &dperf_replay.ranks[to],
        .rest_bytes = (double)bytes - head,
        .delay = needs_receiver ? 0 : dperf_call_costs_at(transport, head).fitted,
        .announced = -1,
        .head_delay = busy_stream(from, &dperf_replay.ranks[to]) ? 0 : dperf_call_costs_at(transport, 0).fitted,
        .arrived = -1,
        .sender_looked = from->looked,
        .sent = simgrid_get_clock(),
        .follows_rendezvous = from->ended_rendezvous,
        .is_released = !needs_receiver};
    send_piece(parcel, head, simgrid_get_clock(), needs_receiver ? announce : arrive);
    return parcel;
}

void dperf_parcel_expect(dperf_parcel *parcel)
{
    parcel->is_expected = true;
    clear_if_ready(parcel);
}

void dperf_parcel_await_release(const dperf_parcel *parcel)
{
    while (!parcel->is_released) {
        dperf_rank_await(parcel->from, WAKE_KEY);
    }
}

void dperf_parcel_await_arrival(const dperf_parcel *parcel)
{
    while (parcel->arrived < 0) {
        dperf_rank_await(parcel->to, WAKE_KEY);
    }
    dperf_pause(parcel->arrived + parcel->delay - simgrid_get_clock());
}
