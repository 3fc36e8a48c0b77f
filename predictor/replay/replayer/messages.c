#include "predictor/replay/replayer/messages.h"

#include "predictor/replay/replayer/links.h"
#include "predictor/replay/replayer/smpi_carrier.h"
#include "predictor/replay/replayer/wires.h"

#include <limits.h>
#include <math.h>
#include <xbt/config.h>

enum {
    CHUNK_MESSAGES = 1024,
    MOST_ORDERED_WAITS = 64 /* SMPI's Waitall takes quadratic time */
};

static const uint64_t most_bytes = UINT64_C(1) << 46;

typedef struct dperf_replay_message {
    dperf_arrival sent; /* each time is negative until that end is posted */
    dperf_arrival received;
    uint64_t bytes;
    double stalled;           /* see dperf_draw_stall */
    double arrival;           /* without SMPI; negative until it is known */
    dperf_smpi_message *smpi; /* or NULL */
    uint32_t from;
    uint32_t to;
    int32_t tag;
    uint32_t index;
    uint32_t next; /* in its channel's queue, or among the free ones */
    uint32_t last; /* of the queue, kept in its first */
    uint8_t open_ends;
    bool needs_receiver; /* the send cannot end before the receive is posted */
    bool is_early;       /* it travels without that */
    bool is_expected;    /* its receive has taken effect */
} message;

static struct {
    DPERF_ARRAY(message *) chunks; /* the first message stands for none */
    uint32_t count;
    uint32_t first_free;
    dperf_map queues;           /* channel to the first message that lacks an end; all in a queue lack the same one */
    dperf_map cancelled;        /* the channels that have had such a send */
    dperf_transfers *abandoned; /* for each rank */
    double leaving_limit;       /* a message of this size does not travel without its receiver, even if eager */
} post;

void dperf_messages_prepare(void)
{
    post.count = 1;
    post.abandoned = dperf_alloc(dperf_replay.job.ranks, sizeof *post.abandoned);
    const int leaving_limit = sg_cfg_get_int("smpi/async-small-thresh");
    const bool is_lower = leaving_limit < sg_cfg_get_int("smpi/send-is-detached-thresh");
    post.leaving_limit = is_lower ? (double)leaving_limit : INFINITY;
}

static message *message_at(uint32_t index)
{
    return &post.chunks.items[index / CHUNK_MESSAGES][index % CHUNK_MESSAGES];
}

static uint64_t channel_key(uint64_t context, uint32_t from, uint32_t to, int32_t tag)
{
    return dperf_hash_mix(dperf_hash_mix(context, (uint64_t)from << 32 | to), (uint32_t)tag) | 1;
}

static bool share_node(uint32_t one, uint32_t other)
{
    return dperf_replay.job.host_of[one] == dperf_replay.job.host_of[other];
}

/* SimGrid lets any number of copies inside a node run at full speed. */
static bool goes_by_smpi(uint32_t from, uint32_t to)
{
    const uint32_t node = dperf_replay.job.host_of[from];
    return dperf_replay.uses_smpi && !(share_node(from, to) && dperf_replay.job.messaging.memory_bandwidth > 0 &&
                                       dperf_replay.ranks_on[node] > 2);
}

static message *new_message(uint32_t from, uint32_t to, int32_t tag)
{
    if (!post.first_free && post.count / CHUNK_MESSAGES == post.chunks.count) {
        DPERF_PUSH(post.chunks, dperf_alloc(CHUNK_MESSAGES, sizeof(message)));
    }
    const uint32_t index = post.first_free ? post.first_free : post.count++;
    message *const fresh = message_at(index);
    post.first_free = fresh->next;
    *fresh = (message){.sent.time = -1,
                       .received.time = -1,
                       .arrival = -1,
                       .smpi = goes_by_smpi(from, to) ? dperf_smpi_message_new(from, to) : NULL,
                       .from = from,
                       .to = to,
                       .tag = tag,
                       .index = index,
                       .last = index,
                       .open_ends = 2};
    return fresh;
}

/* The oldest message in the channel that lacks this end, or else a new one at the back of its queue. */
static message *match(uint64_t channel, uint32_t from, uint32_t to, int32_t tag, bool sends)
{
    uint32_t *const queue = dperf_map_find(&post.queues, channel);
    message *const first = queue ? message_at(*queue) : NULL;
    if (first && (first->sent.time < 0) == sends) {
        if (first->next) {
            message_at(first->next)->last = first->last;
            *queue = first->next;
        } else {
            dperf_map_remove(&post.queues, channel);
        }
        return first;
    }
    message *const fresh = new_message(from, to, tag);
    if (first) {
        message_at(first->last)->next = fresh->index;
        first->last = fresh->index;
    } else {
        dperf_map_put(&post.queues, channel, fresh->index);
    }
    return fresh;
}

static void close_end(message *closed)
{
    if (--closed->open_ends == 0) {
        if (closed->smpi) {
            dperf_smpi_message_free(closed->smpi);
        }
        closed->next = post.first_free;
        post.first_free = closed->index;
    }
}

/* The time for which a message keeps the core busy at each end. */
static dperf_call_costs busy_seconds(const dperf_rank *rank, uint32_t partner, uint64_t bytes)
{
    if (dperf_replay.uses_smpi && dperf_uses_transport(rank, partner)) {
        return dperf_costs_of_message(rank, partner, bytes);
    }
    const double overhead = dperf_overhead_of(&dperf_replay.model, dperf_reach_of(rank, partner));
    return (dperf_call_costs){.send = overhead, .receive = overhead};
}

static void note_arrival(void *context, double time)
{
    message *const moved = context;
    const bool wakes_sender = moved->needs_receiver;
    dperf_rank *const sender = &dperf_replay.ranks[moved->from];
    moved->arrival = time;
    /* Under actors the receiver may run, and end the message, before this returns. */
    dperf_rank_wake_at(&dperf_replay.ranks[moved->to], (uintptr_t)moved, time);
    if (wakes_sender) {
        dperf_rank_wake_at(sender, (uintptr_t)moved, time);
    }
}

static void launch(message *ready)
{
    dperf_rank *const from = &dperf_replay.ranks[ready->from];
    const double bytes = (double)ready->bytes;
    dperf_ship(&(dperf_shipment){from, &dperf_replay.ranks[ready->to], bytes,
                                 from->footprint > 0 ? from->footprint : 2 * bytes,
                                 ready->needs_receiver ? ready->sent.time : -1, note_arrival, ready});
}

static void expect(dperf_rank *rank, message *posted)
{
    posted->received = rank->call.arrival;
    posted->is_expected = true;
    if (posted->smpi) {
        dperf_smpi_start_receive(posted->smpi, posted->from);
    } else if (posted->sent.time >= 0 && !posted->is_early) {
        launch(posted);
    }
}

void dperf_make_progress(dperf_rank *rank)
{
    DPERF_EACH (posted, rank->unseen) {
        expect(rank, *posted);
    }
    rank->unseen.count = 0;
}

/* Returns when the call may end, which may lie ahead. */
static double complete(dperf_rank *rank, const dperf_transfer *transfer)
{
    message *const done = transfer->message;
    if (done->smpi) {
        dperf_smpi_finish(done->smpi, transfer->sends);
    }
    rank->ended_rendezvous = done->smpi && done->smpi->parcel && done->needs_receiver;
    if (transfer->sends && !done->needs_receiver) {
        return 0;
    }
    while (!done->smpi && done->arrival < 0) {
        dperf_rank_await(rank, (uintptr_t)done);
    }
    dperf_rank_needs(rank, &done->sent);
    if (!done->is_early) {
        dperf_rank_needs(rank, &done->received);
    }
    if (done->stalled == 0) {
        return done->arrival;
    }
    return fmax(done->arrival, fmax(done->sent.time, done->needs_receiver ? done->received.time : 0) + done->stalled);
}

static dperf_transfer post_send(dperf_rank *rank, dperf_address to, uint64_t bytes, dperf_call_trait mode,
                                bool blocking)
{
    if (bytes >= most_bytes) {
        dperf_rank_fail(rank, "sends %llu bytes, and the limit is 64 TiB", (unsigned long long)bytes);
    }
    if (mode == DPERF_TRAIT_BUFFERED && bytes > INT_MAX - MPI_BSEND_OVERHEAD) {
        mode = DPERF_TRAIT_NONE;
    }
    const bool is_eager = dperf_is_eager(&dperf_replay.model, share_node(rank->id, to.partner), (double)bytes);
    const bool needs_receiver = mode == DPERF_TRAIT_SYNCHRONOUS || (mode != DPERF_TRAIT_BUFFERED && !is_eager);
    if (blocking && needs_receiver) {
        dperf_make_progress(rank);
    }
    const double busy_until = dperf_now() + busy_seconds(rank, to.partner, bytes).send;
    const uint64_t channel = channel_key(to.context, rank->id, to.partner, to.tag);
    message *const sent = match(channel, rank->id, to.partner, to.tag, true);
    sent->sent = rank->call.arrival;
    sent->bytes = bytes;
    sent->stalled = dperf_draw_stall(rank, to.partner, bytes);
    sent->needs_receiver = needs_receiver;
    sent->is_early = !needs_receiver && is_eager && (double)bytes < post.leaving_limit;
    if (!sent->smpi && (sent->is_early || sent->is_expected)) {
        launch(sent);
    }
    if (sent->received.time < 0) { /* a probe may wait for it */
        dperf_rank_wake(&dperf_replay.ranks[to.partner], channel);
    }
    if (sent->smpi) {
        dperf_smpi_start_send(rank, sent->smpi, &(dperf_smpi_send){to.partner, bytes, mode, needs_receiver, blocking});
    }
    if (!blocking || !needs_receiver || sent->smpi) {
        dperf_pause_until(busy_until);
    }
    return (dperf_transfer){sent, true};
}

static void end_look(dperf_rank *rank)
{
    rank->looked = dperf_now();
    rank->looks++;
}

void dperf_send(dperf_rank *rank, dperf_address to, uint64_t bytes, dperf_call_trait mode)
{
    const dperf_transfer transfer = post_send(rank, to, bytes, mode, true);
    const bool has_waited = transfer.message->needs_receiver;
    const double end = complete(rank, &transfer);
    close_end(transfer.message);
    dperf_pause_until(end);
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
    message *const posted = match(channel, from.partner, rank->id, from.tag, false);
    posted->received = rank->call.arrival;
    DPERF_PUSH(*started, {posted, false});
    if (rank->progresses || dperf_call_blocks(&rank->step->event)) {
        expect(rank, posted);
    } else {
        DPERF_PUSH(rank->unseen, posted);
    }
}

/* Takes SMPI's transfers as they end, so that its overhead of one receive can pass while another is on its way. */
static void wait_in_order_of_ends(const dperf_transfers *transfers)
{
    MPI_Request requests[MOST_ORDERED_WAITS];
    int count = 0;
    DPERF_EACH (transfer, *transfers) {
        dperf_smpi_message *const carried = transfer->message->smpi;
        MPI_Request *const request = !carried ? NULL : transfer->sends ? &carried->send : &carried->receive;
        if (request) {
            requests[count++] = *request;
            *request = MPI_REQUEST_NULL;
        }
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

void dperf_finish_transfers(dperf_rank *rank, dperf_transfers *transfers)
{
    if (transfers->count == 0) {
        return;
    }
    dperf_make_progress(rank);
    double busy_until = dperf_now();
    double end = 0;
    if (dperf_replay.job.tuned_network && transfers->count > 1 && transfers->count <= MOST_ORDERED_WAITS) {
        wait_in_order_of_ends(transfers);
    }
    DPERF_EACH (transfer, *transfers) {
        const double own_end = complete(rank, transfer);
        end = own_end > end ? own_end : end;
        busy_until +=
            transfer->sends ? 0 : busy_seconds(rank, transfer->message->from, transfer->message->bytes).receive;
        close_end(transfer->message);
    }
    dperf_pause_until(busy_until > end ? busy_until : end);
    end_look(rank);
    transfers->count = 0;
}

/* SMPI's own Request_free deadlocks the receiver, so its sends are kept until waiting for them takes no time. */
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
        message *const sent = transfer->message;
        if (sent->smpi && sent->needs_receiver && sent->open_ends == 2) {
            kept->items[count++] = *transfer;
            continue;
        }
        if (sent->smpi) {
            MPI_Wait(&sent->smpi->send, MPI_STATUS_IGNORE);
        }
        close_end(sent);
    }
    kept->count = count;
}

void dperf_start_cancelled_send(dperf_rank *rank, dperf_address to)
{
    const uint64_t channel = channel_key(to.context, rank->id, to.partner, to.tag);
    dperf_map_put(&post.cancelled, channel, 0);
    dperf_rank_wake(&dperf_replay.ranks[to.partner], channel);
}

void dperf_probe(dperf_rank *rank, dperf_address from)
{
    const uint64_t channel = channel_key(from.context, from.partner, rank->id, from.tag);
    const uint32_t *first;
    while (!(first = dperf_map_find(&post.queues, channel)) || message_at(*first)->sent.time < 0) {
        if (dperf_map_find(&post.cancelled, channel)) {
            return;
        }
        dperf_rank_await(rank, channel);
    }
    const dperf_arrival sent = message_at(*first)->sent;
    dperf_rank_hears_of(rank, &sent);
}

double dperf_oldest_transfer(const dperf_transfers *transfers, double otherwise)
{
    DPERF_EACH (transfer, *transfers) {
        const message *const open = transfer->message;
        otherwise = open->sent.time >= 0 ? fmin(otherwise, open->sent.time) : otherwise;
    }
    return otherwise;
}

void dperf_each_loose_end(dperf_loose_end_visitor *visit, void *context)
{
    for (uint32_t index = 1; index < post.count; index++) {
        const message *const open = message_at(index);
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
