#include "predictor/replay/mpi/patterns.h"

#include "common/base/hash.h"
#include "common/base/memory.h"

#include <math.h>

enum {
    MOST_SEGMENTS = 1 << 24,
    BLOCK_COPY_BYTES = 64 /* that take as long as starting to pack and to unpack a block */
};

/* The ranks that run a pattern together, numbered from 0 at its root. */
typedef struct {
    const dperf_stage *stage;
    const dperf_collective *call;
    uint32_t size;
    uint32_t turn;
    const uint32_t *members; /* of a node */
    dperf_hop_visitor *visit;
    void *context;
} circle;

dperf_team dperf_team_new(const uint32_t *host_of_member, uint32_t size)
{
    dperf_team team = {.size = size, .node_of = dperf_alloc(4 * (size_t)size + 2, sizeof(uint32_t))};
    team.host_of = team.node_of + size;
    team.by_node = team.host_of + size;
    team.first = team.by_node + size;
    dperf_map node_of_host = {0};
    for (uint32_t member = 0; member < size; member++) {
        const uint32_t node = dperf_map_intern(&node_of_host, host_of_member[member], team.nodes);
        team.nodes += node == team.nodes;
        team.node_of[member] = node;
        team.host_of[node] = host_of_member[member];
        team.fullest = ++team.first[node + 2] > team.fullest ? team.first[node + 2] : team.fullest;
    }
    dperf_map_free(&node_of_host);
    for (uint32_t node = 2; node <= team.nodes; node++) {
        team.first[node] += team.first[node - 1];
    }
    for (uint32_t member = 0; member < size; member++) {
        team.by_node[team.first[team.node_of[member] + 1]++] = member;
    }
    return team;
}

void dperf_team_free(dperf_team *team)
{
    free(team->node_of);
}

uint32_t dperf_scope_size(const dperf_team *team, dperf_stage_scope scope)
{
    return scope == DPERF_AMONG_ALL ? team->size : scope == DPERF_IN_EACH_NODE ? team->fullest : team->nodes;
}

/* The least power of `radix` that reaches `size`. */
static uint32_t levels(uint32_t size, uint32_t radix)
{
    uint32_t count = 0;
    for (uint64_t reach = 1; reach < size; reach *= radix) {
        count++;
    }
    return count;
}

static uint32_t floor_log2(uint32_t size)
{
    return 31 - (uint32_t)__builtin_clz(size);
}

static uint32_t depth_of(uint32_t rank, uint32_t children)
{
    return children == 1 ? rank : floor_log2(rank + 1);
}

static uint32_t segments_of(const dperf_stage *stage)
{
    return stage->segment > 0 ? (uint32_t)fmax(1, fmin(ceil(stage->bytes / stage->segment), MOST_SEGMENTS)) : 1;
}

static uint32_t rounds_among(const dperf_stage *stage, uint32_t size)
{
    if (size < 2) {
        return 0;
    }
    switch (stage->pattern) {
    case DPERF_BUTTERFLY:
        return floor_log2(size) + (size & (size - 1) ? (uint32_t)stage->folds + stage->unfolds : 0);
    case DPERF_RING:
    case DPERF_SHIFTS:
        return size - 1;
    case DPERF_NEIGHBOURS:
        return size / 2;
    case DPERF_TREE:
        return levels(size, stage->width);
    case DPERF_PIPELINE:
        return depth_of(size - 1, stage->width) + segments_of(stage) - 1;
    default:
        return levels(size, 2);
    }
}

/* A node that is not full can have more rounds than the fullest, if that holds a power of two. */
uint32_t dperf_stage_rounds(const dperf_stage *stage, const dperf_team *team)
{
    uint32_t most = rounds_among(stage, dperf_scope_size(team, stage->scope));
    for (uint32_t node = 0; stage->scope == DPERF_IN_EACH_NODE && node < team->nodes; node++) {
        const uint32_t rounds = rounds_among(stage, team->first[node + 1] - team->first[node]);
        most = rounds > most ? rounds : most;
    }
    return most;
}

static uint32_t wrap(const circle *ranks, uint32_t rank)
{
    return rank >= ranks->size ? rank - ranks->size : rank;
}

static uint32_t member_at(const circle *ranks, uint32_t rank)
{
    const dperf_team *const team = ranks->call->team;
    const uint32_t place = wrap(ranks, rank + ranks->turn);
    if (ranks->stage->scope == DPERF_AMONG_LEADERS) {
        return rank == 0 ? ranks->call->root : team->by_node[team->first[place]];
    }
    return ranks->members ? ranks->members[place] : place;
}

static void hop(const circle *ranks, uint32_t from, uint32_t to, double bytes, bool is_worked_on)
{
    ranks->visit(ranks->context, member_at(ranks, from), member_at(ranks, to), bytes, is_worked_on ? bytes : 0);
}

/* Of `count` blocks in a row, which may go round the end. */
static double blocks_from(const circle *ranks, uint32_t first, uint32_t count)
{
    const double *const ends = ranks->call->ends;
    if (!ends) {
        return ranks->stage->bytes * count;
    }
    const uint32_t end = first + count;
    return (end <= ranks->size ? ends[end] : ends[ranks->size] + ends[end - ranks->size]) - ends[first];
}

static void butterfly(const circle *ranks, uint32_t round)
{
    const dperf_stage *const stage = ranks->stage;
    const uint32_t steps = floor_log2(ranks->size);
    const uint32_t extra = ranks->size - (1U << steps);
    const bool is_fold = extra && stage->folds && round == 0;
    const uint32_t step = round - (extra && stage->folds);
    if (is_fold || step == steps) {
        for (uint32_t pair = 0; pair < extra; pair++) {
            hop(ranks, 2 * pair + is_fold, 2 * pair + !is_fold, stage->bytes, is_fold && stage->reduces);
        }
        return;
    }
    const uint32_t distance = 1U << (stage->far_first ? steps - 1 - step : step);
    const uint32_t halvings = stage->sizes == DPERF_HALVING    ? step + 1
                              : stage->sizes == DPERF_DOUBLING ? steps - step
                                                               : 0;
    const double bytes = ldexp(stage->bytes, -(int)halvings);
    for (uint32_t own = 0; own < 1U << steps; own++) {
        const uint32_t other = own ^ distance;
        hop(ranks, own < extra ? 2 * own : own + extra, other < extra ? 2 * other : other + extra, bytes,
            stage->reduces);
    }
}

static void tree(const circle *ranks, uint32_t round)
{
    const dperf_stage *const stage = ranks->stage;
    uint64_t stride = 1;
    for (uint32_t level = stage->is_upward ? round : levels(ranks->size, stage->width) - 1 - round; level > 0;
         level--) {
        stride *= stage->width;
    }
    for (uint64_t child = stride; child < ranks->size; child += stride) {
        const uint32_t parent = (uint32_t)(child - child % (stride * stage->width));
        const double blocks =
            stage->sizes == DPERF_BY_SUBTREE ? fmin((double)stride, (double)(ranks->size - child)) : 1;
        if (parent != child) {
            hop(ranks, stage->is_upward ? (uint32_t)child : parent, stage->is_upward ? parent : (uint32_t)child,
                stage->bytes * blocks, stage->reduces);
        }
    }
}

static void pipeline(const circle *ranks, uint32_t round)
{
    const dperf_stage *const stage = ranks->stage;
    const uint32_t segments = segments_of(stage);
    const uint32_t deepest = depth_of(ranks->size - 1, stage->width);
    for (uint32_t child = 1; child < ranks->size; child++) {
        const uint32_t parent = (child - 1) / stage->width;
        const uint32_t depth = depth_of(child, stage->width);
        const uint32_t first_round = stage->is_upward ? deepest - depth : depth - 1;
        if (round >= first_round && round - first_round < segments) {
            hop(ranks, stage->is_upward ? child : parent, stage->is_upward ? parent : child, stage->bytes / segments,
                stage->reduces);
        }
    }
}

static void send_from(const circle *ranks, uint32_t own, uint32_t round)
{
    const dperf_stage *const stage = ranks->stage;
    const uint32_t size = ranks->size;
    const uint32_t power = 1U << (round & 31);
    switch (stage->pattern) {
    case DPERF_BRUCK_GATHER:
        hop(ranks, own, wrap(ranks, own + size - power),
            blocks_from(ranks, own, power < size - power ? power : size - power), false);
        break;
    case DPERF_BRUCK_EXCHANGE: {
        const uint32_t rest = size % (2 * power);
        const uint32_t blocks = (size - rest) / 2 + (rest > power ? rest - power : 0);
        ranks->visit(ranks->context, member_at(ranks, own), member_at(ranks, wrap(ranks, own + power)),
                     stage->bytes * blocks, (stage->bytes + BLOCK_COPY_BYTES) * blocks);
        break;
    }
    case DPERF_RING:
        hop(ranks, own, wrap(ranks, own + 1), blocks_from(ranks, wrap(ranks, own + size - round), 1), stage->reduces);
        break;
    case DPERF_NEIGHBOURS:
        hop(ranks, own, wrap(ranks, (own + round) % 2 ? own + size - 1 : own + 1), stage->bytes * (round ? 2 : 1),
            false);
        break;
    case DPERF_SHIFTS: {
        const uint32_t other = wrap(ranks, own + round + 1);
        const uint64_t *const *const sizes = ranks->call->sizes;
        if (!sizes || sizes[own][other] > 0) {
            hop(ranks, own, other, sizes ? (double)sizes[own][other] : stage->bytes, stage->reduces);
        }
        break;
    }
    default:
        if (own + power < size) {
            hop(ranks, own, own + power, stage->bytes, stage->reduces);
        }
    }
}

static void play_round(const circle *ranks, uint32_t round)
{
    if (round >= rounds_among(ranks->stage, ranks->size)) {
        return;
    }
    switch (ranks->stage->pattern) {
    case DPERF_BUTTERFLY:
        butterfly(ranks, round);
        break;
    case DPERF_TREE:
        tree(ranks, round);
        break;
    case DPERF_PIPELINE:
        pipeline(ranks, round);
        break;
    default:
        for (uint32_t own = 0; own < ranks->size; own++) {
            send_from(ranks, own, round);
        }
    }
}

void dperf_each_hop(const dperf_stage *stage, const dperf_collective *call, uint32_t round, dperf_hop_visitor *visit,
                    void *context)
{
    const dperf_team *const team = call->team;
    const uint32_t root_node = team->node_of[call->root];
    circle ranks = {stage, call, dperf_scope_size(team, stage->scope), .visit = visit, .context = context};
    if (stage->scope != DPERF_IN_EACH_NODE) {
        ranks.turn = stage->scope == DPERF_AMONG_ALL ? call->root : root_node;
        play_round(&ranks, round);
        return;
    }
    for (uint32_t node = 0; node < team->nodes; node++) {
        ranks.members = &team->by_node[team->first[node]];
        ranks.size = team->first[node + 1] - team->first[node];
        for (ranks.turn = 0; node == root_node && ranks.members[ranks.turn] != call->root;) {
            ranks.turn++;
        }
        play_round(&ranks, round);
    }
}
