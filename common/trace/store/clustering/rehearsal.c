#include "common/trace/store/clustering/rehearsal.h"

#include "common/base/hash.h"
#include "common/trace/store/ledger.h"

#include <math.h>

#define LATENCY_NS 1000.0

/* The messages from one rank to another with one tag, or the arrivals at the collectives of one set of ranks. */
typedef struct {
    DPERF_ARRAY(double) times;
    size_t taken;
    DPERF_ARRAY(uint32_t) waiting;
} channel;

typedef struct {
    dperf_cursor *cursor;
    double clock;
    DPERF_ARRAY(uint32_t) awaited; /* channels from which the last call still needs a message */
    dperf_ledger *ledger;
} player;

typedef struct {
    const dperf_trace *trace;
    uint32_t ranks;
    uint32_t finished;
    player *players;
    DPERF_ARRAY(uint32_t) ready;
    DPERF_ARRAY(channel) channels;
    dperf_map channel_by_key;
} stage;

static uint32_t channel_index(stage *play, uint64_t key)
{
    const uint32_t index = dperf_map_intern(&play->channel_by_key, key, (uint32_t)play->channels.count);
    if (index == play->channels.count) {
        DPERF_PUSH(play->channels, {.taken = 0});
    }
    return index;
}

static uint32_t message_channel(stage *play, uint32_t from, uint32_t to, int32_t tag)
{
    return channel_index(play, dperf_hash_mix((uint64_t)from << 32 | to, (uint32_t)tag));
}

static void wake(stage *play, channel *line)
{
    DPERF_EACH (rank, line->waiting) {
        DPERF_PUSH(play->ready, *rank);
    }
    line->waiting.count = 0;
}

static void send_message(stage *play, uint32_t rank, const dperf_comm_view *comm, dperf_side side)
{
    const int32_t peer = dperf_world_rank_of(comm, side.rank);
    if (peer >= 0) {
        const uint32_t index = message_channel(play, rank, (uint32_t)peer, side.tag);
        DPERF_PUSH(play->channels.items[index].times, play->players[rank].clock + LATENCY_NS);
        wake(play, &play->channels.items[index]);
    }
}

static void await_message(stage *play, uint32_t rank, const dperf_comm_view *comm, dperf_side side)
{
    const int32_t peer = dperf_world_rank_of(comm, side.rank);
    if (peer >= 0) {
        const uint32_t index = message_channel(play, (uint32_t)peer, rank, side.tag);
        DPERF_PUSH(play->players[rank].awaited, index);
    }
}

/* Returns whether all awaited messages were there. */
static bool take_messages(stage *play, uint32_t rank)
{
    player *const self = &play->players[rank];
    for (; self->awaited.count; self->awaited.count--) {
        channel *const line = &play->channels.items[self->awaited.items[self->awaited.count - 1]];
        if (line->taken == line->times.count) {
            DPERF_PUSH(line->waiting, rank);
            return false;
        }
        self->clock = fmax(self->clock, line->times.items[line->taken++]);
        if (line->taken == line->times.count) {
            line->taken = line->times.count = 0;
        }
    }
    return true;
}

/* The last to come wakes all members, itself included. */
static void join_collective(stage *play, uint32_t rank, const dperf_comm_view *comm)
{
    const uint32_t index = channel_index(play, comm->identity);
    channel *const line = &play->channels.items[index];
    DPERF_PUSH(line->waiting, rank);
    if (line->waiting.count < comm->members) {
        return;
    }
    double latest = 0;
    DPERF_EACH (member, line->waiting) {
        latest = fmax(latest, play->players[*member].clock);
    }
    DPERF_EACH (member, line->waiting) {
        play->players[*member].clock = latest + LATENCY_NS;
    }
    wake(play, line);
}

/* Returns whether the rank may go on. */
static bool make_call(stage *play, uint32_t rank, const dperf_event *event)
{
    player *const self = &play->players[rank];
    const dperf_call_kind kind = dperf_event_kind(event);
    const dperf_call_mode mode = dperf_calls[event->call].mode;
    dperf_ledger_enter(self->ledger, event);
    const dperf_comm_view *const comm = dperf_ledger_comm(self->ledger, event->comm);
    if (mode == DPERF_CALL_BLOCKING && dperf_kind_is_collective(kind) && kind != DPERF_KIND_NEIGHBOR) {
        join_collective(play, rank, comm);
        return false;
    }
    if ((kind == DPERF_KIND_SEND || kind == DPERF_KIND_SENDRECV) && mode != DPERF_CALL_PERSISTENT) {
        send_message(play, rank, comm, event->send);
    }
    if ((kind == DPERF_KIND_RECEIVE || kind == DPERF_KIND_SENDRECV) && mode == DPERF_CALL_BLOCKING) {
        await_message(play, rank, comm, event->receive);
    }
    for (uint32_t i = 0; i < event->request_count; i++) {
        const dperf_request_origin *const made = dperf_ledger_request(self->ledger, event->requests[i].id);
        if (kind == DPERF_KIND_START) {
            send_message(play, rank, &made->comm, made->event.send);
        } else if (kind == DPERF_KIND_WAIT) {
            await_message(play, rank, &made->comm, event->requests[i].matched);
        }
    }
    return true;
}

static void run_until_blocked(stage *play, uint32_t rank)
{
    player *const self = &play->players[rank];
    const dperf_rank_info *const info = dperf_trace_rank(play->trace, rank);
    while (take_messages(play, rank)) {
        const dperf_step *const step = dperf_cursor_next(self->cursor);
        if (!step) {
            play->finished++;
            return;
        }
        self->clock += (double)step->timing.compute_ns + dperf_skipped_ns(info, &step->timing);
        if (!make_call(play, rank, &step->event)) {
            return;
        }
    }
}

static void clear_stage(stage *play)
{
    for (player *self = play->players; self < play->players + play->ranks; self++) {
        dperf_cursor_close(self->cursor);
        free(self->awaited.items);
        dperf_ledger_free(self->ledger);
    }
    DPERF_EACH (line, play->channels) {
        free(line->times.items);
        free(line->waiting.items);
    }
    free(play->players);
    free(play->ready.items);
    free(play->channels.items);
    dperf_map_free(&play->channel_by_key);
}

double dperf_rehearse(const dperf_trace *trace)
{
    const uint32_t ranks = dperf_trace_run(trace)->ranks;
    stage play = {.trace = trace, .ranks = ranks, .players = dperf_alloc(ranks, sizeof(player))};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        play.players[rank].cursor = dperf_cursor_open(trace, rank);
        play.players[rank].ledger = dperf_ledger_new(rank, ranks);
        DPERF_PUSH(play.ready, rank);
    }
    while (play.ready.count) {
        run_until_blocked(&play, play.ready.items[--play.ready.count]);
    }
    double latest = 0;
    for (uint32_t rank = 0; play.finished == ranks && rank < ranks; rank++) {
        latest = fmax(latest, play.players[rank].clock);
    }
    clear_stage(&play);
    return latest;
}
