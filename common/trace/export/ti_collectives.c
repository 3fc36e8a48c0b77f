/* A collective over all ranks is one action. SimGrid would run any other over all ranks too, so it becomes messages. */
#include "common/trace/export/ti_actions.h"

#include <inttypes.h>

enum {
    COLLECTIVE_TAG = -2
};

static uint64_t size_for(const dperf_event *event, bool is_send, uint32_t rank)
{
    const uint32_t count = is_send ? event->send_size_count : event->receive_size_count;
    if (count) {
        return rank < count ? (is_send ? event->send_sizes : event->receive_sizes)[rank] : 0;
    }
    return is_send ? event->send.bytes : event->receive.bytes;
}

static uint64_t block_size(const dperf_event *event)
{
    return event->send.bytes > event->receive.bytes ? event->send.bytes : event->receive.bytes;
}

static void put_count(dperf_ti_output *out, uint64_t bytes)
{
    if (bytes > INT32_MAX) {
        out->all->refusal = "it has a collective that moves 2 GiB or more on one rank";
    }
    fprintf(out->stream, " %" PRIu64, bytes);
}

static uint64_t total_size(const dperf_event *event, bool is_send, uint32_t ranks)
{
    uint64_t total = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        total += size_for(event, is_send, rank);
    }
    return total;
}

/* The arguments of an action, a letter each: b the block, s and r the bytes sent and received, S and R the same for
 * each rank, T and U their totals, @ the root, and 0 for no flops. */
static void put_action(dperf_ti_output *out, const char *name, const char *arguments, const dperf_event *event,
                       uint32_t ranks)
{
    fprintf(out->stream, "%d %s", out->rank, name);
    for (const char *letter = arguments; *letter; letter++) {
        if (*letter == 'S' || *letter == 'R') {
            for (uint32_t rank = 0; rank < ranks; rank++) {
                put_count(out, size_for(event, *letter == 'S', rank));
            }
        } else if (*letter == 'T' || *letter == 'U') {
            put_count(out, total_size(event, *letter == 'T', ranks));
        } else if (*letter == 's' || *letter == 'r') {
            put_count(out, *letter == 's' ? event->send.bytes : event->receive.bytes);
        } else if (*letter == 'b') {
            put_count(out, block_size(event));
        } else if (*letter == '@') {
            fprintf(out->stream, " %d", event->root);
        } else {
            fprintf(out->stream, " %c", *letter);
        }
    }
    fputc('\n', out->stream);
}

static void write_on_world(dperf_ti_output *out, const dperf_event *event, uint32_t ranks)
{
    /* The plain form, then the one with a size for each rank. */
    static const struct {
        const char *name;
        const char *arguments;
    } actions[][2] = {
        [DPERF_KIND_BARRIER] = {{"barrier", ""}},
        [DPERF_KIND_BCAST] = {{"bcast", "b@"}},
        [DPERF_KIND_REDUCE] = {{"reduce", "b0@"}},
        [DPERF_KIND_ALLREDUCE] = {{"allreduce", "b0"}},
        [DPERF_KIND_SCAN] = {{"scan", "b0"}},
        [DPERF_KIND_EXSCAN] = {{"exscan", "b0"}},
        [DPERF_KIND_GATHER] = {{"gather", "bb@"}, {"gatherv", "sR@"}},
        [DPERF_KIND_SCATTER] = {{"scatter", "bb@"}, {"scatterv", "Sr@"}},
        [DPERF_KIND_ALLGATHER] = {{"allgather", "bb"}, {"allgatherv", "sR"}},
        [DPERF_KIND_ALLTOALL] = {{"alltoall", "bb"}, {"alltoallv", "TSUR"}},
        [DPERF_KIND_REDUCE_SCATTER] = {{"reducescatter", "S0"}, {"reducescatter", "S0"}},
    };
    const dperf_call_info *const call = &dperf_calls[event->call];
    const bool vector = call->trait == DPERF_TRAIT_VECTOR;
    put_action(out, actions[call->kind][vector].name, actions[call->kind][vector].arguments, event, ranks);
}

static dperf_ti_message message_with(dperf_ti_output *out, const dperf_comm_view *comm, uint32_t partner,
                                     uint64_t bytes, bool is_send)
{
    return dperf_ti_address(out->all, comm, (dperf_side){(int32_t)partner, COLLECTIVE_TAG, bytes}, is_send);
}

/* Along a binomial tree: up to the root, or down from it. */
static void write_tree(dperf_ti_output *out, const dperf_comm_view *comm, uint32_t root, uint64_t bytes, bool upwards)
{
    const uint32_t place = (comm->own + comm->size - root % comm->size) % comm->size;
    const uint32_t span = place ? place & -place : UINT32_C(1) << 31;
    const uint32_t parent = place ? (comm->own + comm->size - span) % comm->size : (uint32_t)DPERF_NO_RANK;
    if (!upwards) {
        dperf_ti_transfer(out, message_with(out, comm, parent, bytes, false), true);
    }
    for (uint32_t bit = 0; bit < 31; bit++) {
        const uint32_t distance = UINT32_C(1) << (upwards ? bit : 30 - bit);
        if (distance < span && distance < comm->size - place) {
            dperf_ti_transfer(out, message_with(out, comm, (comm->own + distance) % comm->size, bytes, !upwards), true);
        }
    }
    if (upwards) {
        dperf_ti_transfer(out, message_with(out, comm, parent, bytes, true), true);
    }
}

/* Whether one rank's data goes to another. */
static bool feeds(const dperf_event *event, uint32_t from, uint32_t to)
{
    switch (dperf_event_kind(event)) {
    case DPERF_KIND_GATHER:
        return from != to && to == (uint32_t)event->root;
    case DPERF_KIND_SCATTER:
        return from != to && from == (uint32_t)event->root;
    case DPERF_KIND_SCAN:
    case DPERF_KIND_EXSCAN:
        return from + 1 == to;
    default:
        return from != to;
    }
}

/* Each block goes straight to where it is needed. */
static void write_direct(dperf_ti_output *out, const dperf_comm_view *comm, const dperf_event *event)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    const bool in_turn = kind == DPERF_KIND_SCAN || kind == DPERF_KIND_EXSCAN;
    DPERF_ARRAY(dperf_ti_message) messages = {0};
    for (int is_send = 0; is_send < 2; is_send++) {
        const uint32_t neighbours = is_send ? event->send_size_count : event->receive_size_count;
        const uint32_t first = is_send ? event->receive_size_count : 0;
        for (uint32_t i = 0; kind == DPERF_KIND_NEIGHBOR && i < neighbours && first + i < event->member_count; i++) {
            /* On a grid, what is sent down a dimension arrives from above. */
            const uint32_t at = is_send && event->flags & DPERF_CARTESIAN && (i ^ 1) < neighbours ? i ^ 1 : i;
            const uint32_t partner = (uint32_t)event->members[first + at < event->member_count ? first + at : first];
            DPERF_PUSH(messages, message_with(out, comm, partner, size_for(event, is_send, at), is_send));
        }
        for (uint32_t other = 0; kind != DPERF_KIND_NEIGHBOR && other < comm->size; other++) {
            if (is_send ? feeds(event, comm->own, other) : feeds(event, other, comm->own)) {
                DPERF_PUSH(messages, message_with(out, comm, other, size_for(event, is_send, other), is_send));
            }
        }
    }
    DPERF_EACH (message, messages) {
        dperf_ti_transfer(out, *message, in_turn);
    }
    for (size_t i = 0; !in_turn && i < messages.count; i++) {
        dperf_ti_wait(out, messages.items[i]);
    }
    free(messages.items);
}

void dperf_ti_write_collective(dperf_ti_output *out, const dperf_comm_view *comm, const dperf_event *event)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    if (dperf_joins_groups(comm)) {
        out->all->losses[DPERF_TI_DROPPED]++;
        return;
    }
    out->all->losses[DPERF_TI_NONBLOCKING] += dperf_calls[event->call].mode != DPERF_CALL_BLOCKING;
    if (!comm->peers && kind != DPERF_KIND_NEIGHBOR) {
        write_on_world(out, event, comm->size);
        return;
    }
    out->all->losses[DPERF_TI_SUBGROUP]++;
    if (kind == DPERF_KIND_BCAST || kind == DPERF_KIND_REDUCE) {
        write_tree(out, comm, (uint32_t)event->root, block_size(event), kind == DPERF_KIND_REDUCE);
    } else if (kind == DPERF_KIND_BARRIER || kind == DPERF_KIND_ALLREDUCE) {
        write_tree(out, comm, 0, block_size(event), true);
        write_tree(out, comm, 0, block_size(event), false);
    } else {
        write_direct(out, comm, event);
    }
}
