#include "predictor/replay/replayer/messages.h"

#include "predictor/replay/replayer/links.h"
#include "predictor/replay/replayer/streams.h"

#include <limits.h>
#include <math.h>
#include <xbt/config.h>

enum {
    SMPI_ENVELOPE_BYTES = 16,
    WIDE_BYTES = 1 << 16, /* the element of messages that an int cannot count in bytes */
    /* Every receive has room for any message. SMPI picks its queue by the low 32 bits of that size, which must look
     * large: only from that queue does it find both small and large messages. */
    ROOM_IN_WIDE = (1 << 30) + (1 << 15) - 1
};

typedef struct {
    dperf_arrival sent; /* each time is negative until that end is posted */
    dperf_arrival received;
    uint64_t bytes;
    double stalled;       /* see dperf_draw_stall */
    dperf_parcel *parcel; /* its payload, where SMPI carries only the envelope */
    uint32_t from;
    uint32_t to;
    int32_t tag;
    int smpi_tag;
    uint32_t pair;
    uint32_t next; /* in its channel's queue, or among the free ones */
    uint32_t last; /* of the queue, kept in its first */
    uint8_t open_ends;
    bool needs_receiver; /* the send cannot end before the receive is posted */
} message;

/* The SMPI tags between two ranks. They are used again because SMPI keeps a counter for each. */
typedef struct {
    int count;
    DPERF_ARRAY(int) unused;
} tag_pool;

static struct {
    DPERF_ARRAY(message) messages; /* [0] stands for none; it moves, so no pointer may outlive a call to SimGrid */
    uint32_t first_free;
    dperf_map queues; /* channel to the first message that lacks an end; all in a queue lack the same one */
    dperf_map pair_index;
    DPERF_ARRAY(tag_pool) pairs;
    dperf_transfers *abandoned; /* for each rank */
    MPI_Datatype wide;
    uint64_t eager_limit;   /* a smaller send returns without the receiver */
    uint64_t leaving_limit; /* a smaller message also travels without it */
} post;

void dperf_messages_init(void)
{
    DPERF_PUSH(post.messages, (message){0});
    post.abandoned = dperf_alloc(dperf_replay.job.ranks, sizeof *post.abandoned);
    MPI_Type_contiguous(WIDE_BYTES, MPI_BYTE, &post.wide);
    MPI_Type_commit(&post.wide);
    post.eager_limit = (uint64_t)fmax(0, sg_cfg_get_int("smpi/send-is-detached-thresh"));
    post.leaving_limit = (uint64_t)fmax(0, sg_cfg_get_int("smpi/async-small-thresh"));
}

void dperf_messages_join(void)
{
    MPI_Buffer_attach(dperf_replay.send_buffer, INT_MAX);
}

static uint64_t channel_key(uint64_t context, uint32_t from, uint32_t to, int32_t tag)
{
    return dperf_hash_mix(dperf_hash_mix(context, (uint64_t)from << 32 | to), (uint32_t)tag) | 1;
}

static uint32_t new_message(uint32_t from, uint32_t to, int32_t tag)
{
    const uint32_t pair = dperf_map_intern(&post.pair_index, (uint64_t)from << 32 | to, (uint32_t)post.pairs.count);
    if (pair == post.pairs.count) {
        DPERF_PUSH(post.pairs, (tag_pool){0});
    }
    tag_pool *const tags = &post.pairs.items[pair];
    if (!post.first_free) {
        post.first_free = (uint32_t)post.messages.count;
        DPERF_PUSH(post.messages, (message){0});
    }
    const uint32_t index = post.first_free;
    post.first_free = post.messages.items[index].next;
    post.messages.items[index] =
        (message){.sent.time = -1,
                  .received.time = -1,
                  .from = from,
                  .to = to,
                  .tag = tag,
                  .smpi_tag = tags->unused.count ? tags->unused.items[--tags->unused.count] : tags->count++,
                  .pair = pair,
                  .last = index,
                  .open_ends = 2};
    return index;
}

/* The oldest message in the channel that lacks this end, or else a new one at the back of its queue. */
static uint32_t match(uint64_t channel, uint32_t from, uint32_t to, int32_t tag, bool sends)
{
    uint32_t *const queue = dperf_map_find(&post.queues, channel);
    const uint32_t first = queue ? *queue : 0;
    if (queue && (post.messages.items[first].sent.time < 0) == sends) {
        const message *const found = &post.messages.items[first];
        if (found->next) {
            post.messages.items[found->next].last = found->last;
            *queue = found->next;
        } else {
            dperf_map_remove(&post.queues, channel);
        }
        return first;
    }
    const uint32_t index = new_message(from, to, tag);
    if (first) {
        post.messages.items[post.messages.items[first].last].next = index;
        post.messages.items[first].last = index;
    } else {
        dperf_map_put(&post.queues, channel, index);
    }
    return index;
}

static void close_end(uint32_t index)
{
    message *const closed = &post.messages.items[index];
    if (--closed->open_ends == 0) {
        free(closed->parcel);
        DPERF_PUSH(post.pairs.items[closed->pair].unused, closed->smpi_tag);
        closed->next = post.first_free;
        post.first_free = index;
    }
}

/* Returns the seconds for which the message keeps the core busy. */
static double complete(dperf_rank *rank, const dperf_transfer *transfer)
{
    const dperf_parcel *const parcel = post.messages.items[transfer->message].parcel;
    if (parcel) {
        (transfer->sends ? dperf_parcel_await_release : dperf_parcel_await_arrival)(parcel);
    }
    const message *const done = &post.messages.items[transfer->message];
    rank->ended_rendezvous = parcel && done->needs_receiver;
    const double busy = transfer->sends ? 0 : dperf_costs_of_message(rank, done->from, done->bytes).receive;
    if (!transfer->sends || done->needs_receiver) {
        dperf_rank_needs(rank, &done->sent);
    }
    if (done->needs_receiver || (!transfer->sends && done->bytes >= post.leaving_limit)) {
        dperf_rank_needs(rank, &done->received);
    }
    if (done->stalled > 0 && (!transfer->sends || done->needs_receiver)) {
        const double start = fmax(done->sent.time, done->needs_receiver ? done->received.time : 0);
        dperf_pause(start + done->stalled - simgrid_get_clock());
    }
    close_end(transfer->message);
    return busy;
}

static void send_by_smpi(dperf_transfer *transfer, uint64_t bytes, dperf_call_trait mode, bool blocking)
{
    const message sent = post.messages.items[transfer->message];
    /* On a plain platform a message costs latency + size / bandwidth, without the envelope that SMPI adds. */
    if (!dperf_replay.job.tuned_network) {
        bytes -= bytes < SMPI_ENVELOPE_BYTES ? bytes : SMPI_ENVELOPE_BYTES;
    }
    const bool wide = bytes > INT_MAX;
    const int count = (int)(wide ? (bytes + WIDE_BYTES / 2) / WIDE_BYTES : bytes);
    MPI_Datatype type = wide ? post.wide : MPI_BYTE;
    const bool buffered = mode == DPERF_TRAIT_BUFFERED;
    /* SMPI would take these for eager: it sees the size without the envelope, and cut to 32 bits. */
    const bool synchronous =
        mode == DPERF_TRAIT_SYNCHRONOUS || (sent.needs_receiver && (wide || bytes < post.eager_limit));
    if (blocking) {
        (synchronous ? MPI_Ssend
         : buffered  ? MPI_Bsend
                    : MPI_Send)(dperf_replay.send_buffer, count, type, (int)sent.to, sent.smpi_tag, dperf_replay.world);
    } else {
        (synchronous ? MPI_Issend
         : buffered  ? MPI_Ibsend
                    : MPI_Isend)(dperf_replay.send_buffer, count, type, (int)sent.to, sent.smpi_tag, dperf_replay.world,
                                 &transfer->request);
    }
}

/* The envelope waits for no receiver. The payload follows it, and the receive that it ends finds the parcel. */
static void send_by_stream(dperf_rank *rank, dperf_transfer *transfer)
{
    const message sent = post.messages.items[transfer->message];
    dperf_parcel *const parcel = dperf_parcel_send(rank, sent.to, sent.bytes, sent.needs_receiver);
    post.messages.items[transfer->message].parcel = parcel;
    if (post.messages.items[transfer->message].received.time >= 0) {
        dperf_parcel_expect(parcel);
    }
    MPI_Ibsend(dperf_replay.send_buffer, 0, MPI_BYTE, (int)sent.to, sent.smpi_tag, dperf_replay.world,
               &transfer->request);
}

static dperf_transfer post_send(dperf_rank *rank, dperf_address to, uint64_t bytes, dperf_call_trait mode,
                                bool blocking)
{
    if (bytes / WIDE_BYTES >= ROOM_IN_WIDE) {
        dperf_rank_fail(rank, "sends %llu bytes, and the limit is 64 TiB", (unsigned long long)bytes);
    }
    const double busy_until = simgrid_get_clock() + dperf_costs_of_message(rank, to.partner, bytes).send;
    const uint64_t channel = channel_key(to.context, rank->id, to.partner, to.tag);
    dperf_transfer transfer = {MPI_REQUEST_NULL, match(channel, rank->id, to.partner, to.tag, true), true};
    if (mode == DPERF_TRAIT_BUFFERED && bytes > INT_MAX - MPI_BSEND_OVERHEAD) {
        mode = DPERF_TRAIT_NONE;
    }
    message *const sent = &post.messages.items[transfer.message];
    sent->sent = rank->call.arrival;
    sent->bytes = bytes;
    sent->stalled = dperf_draw_stall(rank, to.partner, bytes);
    sent->needs_receiver =
        mode == DPERF_TRAIT_SYNCHRONOUS || (mode != DPERF_TRAIT_BUFFERED && bytes >= post.eager_limit);
    dperf_rank_wake(&dperf_replay.ranks[to.partner], channel);
    if (dperf_needs_stream(rank, to.partner, bytes)) {
        send_by_stream(rank, &transfer);
    } else {
        send_by_smpi(&transfer, dperf_bytes_after_burst(rank, to.partner, bytes), mode, blocking);
    }
    dperf_pause(busy_until - simgrid_get_clock());
    return transfer;
}

static void end_look(dperf_rank *rank)
{
    rank->looked = simgrid_get_clock();
    rank->looks++;
}

void dperf_send(dperf_rank *rank, dperf_address to, uint64_t bytes, dperf_call_trait mode)
{
    dperf_transfer transfer = post_send(rank, to, bytes, mode, true);
    if (transfer.request != MPI_REQUEST_NULL) {
        MPI_Wait(&transfer.request, MPI_STATUS_IGNORE);
    }
    const bool has_waited = post.messages.items[transfer.message].needs_receiver;
    complete(rank, &transfer);
    if (has_waited) {
        end_look(rank);
    }
}

void dperf_start_send(dperf_rank *rank, dperf_address to, uint64_t bytes, dperf_call_trait mode,
                      dperf_transfers *started)
{
    DPERF_PUSH(*started, post_send(rank, to, bytes, mode, false));
}

void dperf_start_receive(dperf_rank *rank, dperf_address from, dperf_transfers *started)
{
    const uint64_t channel = channel_key(from.context, from.partner, rank->id, from.tag);
    dperf_transfer transfer = {MPI_REQUEST_NULL, match(channel, from.partner, rank->id, from.tag, false), false};
    post.messages.items[transfer.message].received = rank->call.arrival;
    if (post.messages.items[transfer.message].parcel) {
        dperf_parcel_expect(post.messages.items[transfer.message].parcel);
    }
    MPI_Irecv(dperf_replay.receive_buffer, ROOM_IN_WIDE, post.wide, (int)from.partner,
              post.messages.items[transfer.message].smpi_tag, dperf_replay.world, &transfer.request);
    DPERF_PUSH(*started, transfer);
}

/* Takes the transfers as they end, so that the overhead of one receive can pass while another is on its way. */
static void wait_in_order_of_ends(const dperf_transfers *transfers)
{
    MPI_Request *const requests = dperf_alloc(transfers->count, sizeof(MPI_Request));
    for (size_t i = 0; i < transfers->count; i++) {
        requests[i] = transfers->items[i].request;
    }
    MPI_Waitall((int)transfers->count, requests, MPI_STATUSES_IGNORE);
    free(requests);
}

void dperf_finish_transfers(dperf_rank *rank, dperf_transfers *transfers)
{
    double busy_until = simgrid_get_clock();
    /* Without overheads the order makes no difference, and SMPI's Waitall takes quadratic time. */
    const bool order_matters = dperf_replay.job.tuned_network && transfers->count > 1;
    if (order_matters) {
        wait_in_order_of_ends(transfers);
    }
    DPERF_EACH (transfer, *transfers) {
        if (!order_matters) {
            MPI_Wait(&transfer->request, MPI_STATUS_IGNORE);
        }
        busy_until += complete(rank, transfer);
    }
    dperf_pause(busy_until - simgrid_get_clock());
    if (transfers->count > 0) {
        end_look(rank);
    }
    transfers->count = 0;
}

/* SMPI's own Request_free deadlocks the receiver, so a send is kept until waiting for it takes no time. */
void dperf_abandon_transfers(dperf_rank *rank, dperf_transfers *transfers)
{
    dperf_transfers *const kept = &post.abandoned[rank->id];
    DPERF_EACH (transfer, *transfers) {
        if (transfer->sends) {
            DPERF_PUSH(*kept, *transfer);
        }
    }
    transfers->count = 0;
    size_t count = 0;
    DPERF_EACH (transfer, *kept) {
        const message *const sent = &post.messages.items[transfer->message];
        if (sent->needs_receiver && sent->open_ends == 2) {
            kept->items[count++] = *transfer;
        } else {
            MPI_Wait(&transfer->request, MPI_STATUS_IGNORE);
            close_end(transfer->message);
        }
    }
    kept->count = count;
}

void dperf_probe(dperf_rank *rank, dperf_address from)
{
    const uint64_t channel = channel_key(from.context, from.partner, rank->id, from.tag);
    const uint32_t *first;
    while (!(first = dperf_map_find(&post.queues, channel)) || post.messages.items[*first].sent.time < 0) {
        dperf_rank_await(rank, channel);
    }
    const dperf_arrival sent = post.messages.items[*first].sent;
    dperf_rank_hears_of(rank, &sent);
}

double dperf_oldest_transfer(const dperf_transfers *transfers, double otherwise)
{
    DPERF_EACH (transfer, *transfers) {
        const message *const open = &post.messages.items[transfer->message];
        otherwise = open->sent.time >= 0 ? fmin(otherwise, open->sent.time) : otherwise;
    }
    return otherwise;
}

void dperf_each_loose_end(dperf_loose_end_visitor *visit, void *context)
{
    DPERF_EACH (open, post.messages) {
        const bool sends = open->received.time < 0;
        if (open->open_ends && (sends || open->sent.time < 0)) {
            visit(context, &(dperf_loose_end){.posted = sends ? open->sent : open->received,
                                              .address = {.partner = sends ? open->to : open->from, .tag = open->tag},
                                              .bytes = open->bytes,
                                              .sends = sends,
                                              .blocks = !sends || open->needs_receiver});
        }
    }
}
