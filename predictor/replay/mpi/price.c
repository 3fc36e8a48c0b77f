#include "predictor/replay/mpi/price.h"

#include "common/base/hash.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLED_MESSAGES = 1 << 14,
    LEAST_SAMPLED_ROUNDS = 16,
    COLLIDING_NODES = 4, /* up to which routes hardly meet */
    MOST_DOUBLINGS = 4   /* of those, beyond which it gets no worse */
};

/* Seconds, in the current round. */
typedef struct {
    double latency; /* of its receives, one batch after the other */
    double sending;
    double receiving;
    double overhead;
    double work;
} member_load;

typedef struct {
    double card;
    double memory;
    double work_memory;
} node_load;

typedef struct {
    const dperf_message_model *model;
    const dperf_team *team;
    double footprint;
    double weight; /* the rounds that each visited one stands for */
    double batch;  /* the rounds that a rank has in flight together, or 0 for a single round */
    double collisions;
    double first_latency; /* the longest of one message */
    double first_message; /* the same with its bytes */
    member_load *members;
    node_load *nodes;
    DPERF_ARRAY(dperf_shared_link *) links;
    dperf_collective_price price;
} pricer;

static double larger(double one, double other)
{
    return one > other ? one : other;
}

static void add_hop(void *context, uint32_t from, uint32_t to, double bytes, double work_bytes)
{
    pricer *const self = context;
    const dperf_team *const team = self->team;
    const uint32_t from_host = team->host_of[team->node_of[from]];
    const uint32_t to_host = team->host_of[team->node_of[to]];
    const dperf_route *const route = self->model->route(from_host, to_host);
    const dperf_message_cost cost = dperf_cost_of_message(
        self->model, route, dperf_reach_between(from, to, from_host == to_host), bytes, self->footprint);
    const double weight = self->weight;
    const double latency = cost.latency + cost.handshake;
    member_load *const sender = &self->members[from];
    member_load *const receiver = &self->members[to];
    self->first_latency = larger(self->first_latency, latency);
    self->first_message = larger(self->first_message, latency + cost.alone);
    if (self->batch == 0) {
        receiver->latency = larger(receiver->latency, latency);
    } else {
        receiver->latency += weight * (latency + (cost.is_serial ? 0 : cost.alone)) / self->batch;
    }
    if (cost.is_serial) {
        receiver->receiving += weight * cost.alone;
        sender->sending += from_host == to_host ? 0 : weight * cost.alone;
    }
    sender->overhead += weight * cost.overhead;
    receiver->overhead += weight * cost.overhead;
    self->nodes[team->node_of[from]].card += weight * cost.card * self->collisions;
    self->nodes[team->node_of[to]].memory += weight * cost.memory;
    if (work_bytes > 0) {
        receiver->work += weight * dperf_work_seconds(self->model, work_bytes);
        self->nodes[team->node_of[to]].work_memory +=
            weight * dperf_work_memory_seconds(self->model, work_bytes, self->footprint);
    }
    for (uint32_t i = 0; bytes > 0 && i < route->link_count; i++) {
        dperf_shared_link *const link = route->links[i];
        if (link->load == 0) {
            DPERF_PUSH(self->links, link);
        }
        link->load += weight * cost.link_bytes / link->bandwidth;
    }
}

static void close_round(pricer *self)
{
    double moving = self->first_message;
    double shared = 0;
    double working = 0;
    for (const member_load *member = self->members; member != self->members + self->team->size; member++) {
        const double own = larger(member->sending, member->receiving);
        moving = larger(moving, larger(member->latency + own, member->overhead + member->receiving));
        working = larger(working, member->work);
    }
    for (uint32_t node = 0; node < self->team->nodes; node++) {
        const node_load *const load = &self->nodes[node];
        shared = larger(shared, larger(load->card, load->memory));
        working = larger(working, load->work_memory);
        self->price.uses[node].card += load->card;
        self->price.uses[node].memory += load->memory + load->work_memory;
    }
    DPERF_EACH (link, self->links) {
        shared = larger(shared, (*link)->load);
        (*link)->load = 0;
    }
    self->price.seconds += larger(moving, self->first_latency + shared) + working;
    memset(self->members, 0, self->team->size * sizeof *self->members);
    memset(self->nodes, 0, self->team->nodes * sizeof *self->nodes);
    self->links.count = 0;
    self->first_latency = self->first_message = 0;
}

double dperf_collision_factor(const dperf_message_model *model, const dperf_team *team, const dperf_stage *stage)
{
    const bool spreads = stage->pattern == DPERF_SHIFTS || stage->pattern == DPERF_BRUCK_EXCHANGE;
    if (!model->messaging.routes_collide || !spreads || team->nodes <= COLLIDING_NODES) {
        return 1;
    }
    return 1 + model->fitted.collisions * fmin(log2((double)team->nodes / COLLIDING_NODES), MOST_DOUBLINGS);
}

/* Uneven sizes may hide in any round, so none is left out. */
static void price_stage(pricer *self, const dperf_collective *call, const dperf_stage *stage)
{
    const uint32_t rounds = dperf_stage_rounds(stage, call->team);
    const bool is_loose = stage->pattern == DPERF_SHIFTS || stage->pattern == DPERF_NEIGHBOURS ||
                          (stage->pattern == DPERF_RING && !call->ends);
    const bool may_sample =
        !call->sizes && (is_loose || stage->pattern == DPERF_RING || stage->pattern == DPERF_PIPELINE);
    const uint32_t affordable = (uint32_t)fmax(LEAST_SAMPLED_ROUNDS, (double)SAMPLED_MESSAGES / call->team->size);
    const uint32_t samples = may_sample && rounds > affordable ? affordable : rounds;
    const double weight = (double)rounds / samples;
    self->weight = is_loose ? weight : 1;
    self->batch = !is_loose ? 0 : stage->pattern == DPERF_SHIFTS ? fmin(stage->width, rounds) : 1;
    self->collisions = dperf_collision_factor(self->model, call->team, stage);
    const dperf_collective_price before = {self->price.seconds, self->price.uses};
    self->price = (dperf_collective_price){.uses = dperf_alloc(call->team->nodes, sizeof(dperf_node_use))};
    for (uint32_t sample = 0; sample < samples; sample++) {
        const double place = samples == rounds ? sample : (sample + dperf_hash_fraction(0, sample)) * weight;
        dperf_each_hop(stage, call, (uint32_t)place, add_hop, self);
        if (!is_loose || sample + 1 == samples) {
            close_round(self);
        }
    }
    const double scale = is_loose || samples == 0 ? 1 : weight;
    for (uint32_t node = 0; node < call->team->nodes; node++) {
        before.uses[node].card += scale * self->price.uses[node].card;
        before.uses[node].memory += scale * self->price.uses[node].memory;
    }
    free(self->price.uses);
    self->price = (dperf_collective_price){before.seconds + scale * self->price.seconds, before.uses};
}

double dperf_collective_footprint(const dperf_collective *call)
{
    const bool has_all_blocks = call->kind == DPERF_KIND_ALLGATHER || call->kind == DPERF_KIND_REDUCE_SCATTER;
    const bool reduces = call->kind >= DPERF_KIND_REDUCE && call->kind <= DPERF_KIND_EXSCAN; /* in temporary buffers */
    return call->bytes * (call->kind == DPERF_KIND_ALLTOALL ? 2.0 * call->team->size
                          : has_all_blocks                  ? call->team->size + 1.0
                          : reduces                         ? 4
                                                            : 2);
}

dperf_collective_price dperf_price_collective(const dperf_message_model *model, const dperf_collective *call,
                                              const dperf_schedule *schedule)
{
    const dperf_team *const team = call->team;
    pricer self = {.model = model,
                   .team = team,
                   .footprint = dperf_collective_footprint(call),
                   .members = dperf_alloc(team->size, sizeof(member_load)),
                   .nodes = dperf_alloc(team->nodes, sizeof(node_load)),
                   .price.uses = dperf_alloc(team->nodes, sizeof(dperf_node_use))};
    for (uint32_t i = 0; i < schedule->count; i++) {
        price_stage(&self, call, &schedule->stages[i]);
    }
    free(self.members);
    free(self.nodes);
    free(self.links.items);
    return self.price;
}
