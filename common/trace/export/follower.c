#include "common/trace/export/follower.h"

#include "common/trace/events/roles.h"
#include "common/trace/export/extrae.h"
#include "common/trace/export/pairing.h"
#include "common/trace/store/ending.h"
#include "common/trace/store/ledger.h"

typedef DPERF_ARRAY(uint32_t) index_list;

typedef struct {
    dperf_cursor *cursor;
    dperf_cursor *scout;
    const dperf_step *step;
    uint64_t time; /* of its last entry or exit */
    bool cancels;
    dperf_ledger *ledger; /* a request's `message` is 1 + index of the one that it awaits */
    index_list sending;   /* messages, of the current call */
    index_list posting;
    index_list awaited;
    uint32_t meeting; /* 1 + index, or 0 */
} rank_state;

/* A collective that no member leaves before all have entered. */
typedef struct {
    uint64_t key;
    uint64_t last_entry;
    uint32_t absent;
    uint32_t inside;
} meeting;

struct dperf_follower {
    dperf_canvas *canvas;
    rank_state *ranks;
    dperf_pairing pairing;
    dperf_map number_of_context;
    dperf_map meeting_of_key;
    DPERF_ARRAY(meeting) meetings;
    index_list unused_meetings;
};

static void find_cancels(void *rank, const dperf_event *event, uint64_t count)
{
    ((rank_state *)rank)->cancels |= count && event->call == DPERF_MPI_Cancel;
}

dperf_follower *dperf_follower_new(const dperf_trace *trace, dperf_canvas *canvas)
{
    dperf_follower *const follower = dperf_alloc(1, sizeof *follower);
    *follower = (dperf_follower){
        .canvas = canvas, .ranks = dperf_alloc(canvas->ranks, sizeof(rank_state)), .pairing.canvas = canvas};
    dperf_map_put(&follower->number_of_context, 0, 1);
    for (uint32_t number = 0; number < canvas->ranks; number++) {
        rank_state *const rank = &follower->ranks[number];
        rank->cursor = dperf_cursor_open(trace, number);
        rank->scout = dperf_cursor_open(trace, number);
        rank->step = dperf_cursor_next(rank->cursor);
        dperf_trace_each_event(trace, number, find_cancels, rank);
        rank->ledger = dperf_ledger_new(number, canvas->ranks);
    }
    return follower;
}

uint64_t dperf_follower_finish(dperf_follower *follower)
{
    for (rank_state *rank = follower->ranks; rank < follower->ranks + follower->canvas->ranks; rank++) {
        dperf_cursor_close(rank->cursor);
        dperf_cursor_close(rank->scout);
        dperf_ledger_free(rank->ledger);
        free(rank->sending.items);
        free(rank->posting.items);
        free(rank->awaited.items);
    }
    const uint64_t unpaired = dperf_pairing_finish(&follower->pairing);
    dperf_map_free(&follower->number_of_context);
    dperf_map_free(&follower->meeting_of_key);
    free(follower->meetings.items);
    free(follower->unused_meetings.items);
    free(follower->ranks);
    free(follower);
    return unpaired;
}

const dperf_step *dperf_follower_step(const dperf_follower *follower, uint32_t rank)
{
    return follower->ranks[rank].step;
}

/* Gives 1 + the message's index, or 0 if there is no such partner. */
static uint32_t add_end(dperf_follower *follower, uint32_t number, const dperf_comm_view *comm, dperf_side side,
                        bool is_send)
{
    if (dperf_world_rank_of(comm, side.rank) < 0) {
        return 0;
    }
    rank_state *const rank = &follower->ranks[number];
    const uint32_t peer = (uint32_t)dperf_world_rank_of(comm, side.rank);
    const dperf_message address = {.from = is_send ? number : peer, .to = is_send ? peer : number, .tag = side.tag};
    const uint32_t index = dperf_pair_end(&follower->pairing, comm->identity, address, is_send);
    if (is_send) {
        follower->pairing.messages.items[index].bytes = side.bytes;
        follower->pairing.messages.items[index].sent = rank->time;
        DPERF_PUSH(rank->sending, index);
    } else {
        DPERF_PUSH(rank->posting, index);
    }
    return index + 1;
}

static void start_request(dperf_follower *follower, uint32_t number, uint32_t id)
{
    rank_state *const rank = &follower->ranks[number];
    dperf_request_origin *const started = dperf_ledger_request(rank->ledger, id);
    const dperf_call_kind kind = dperf_event_kind(&started->event);
    if (kind != DPERF_KIND_SEND && kind != DPERF_KIND_RECEIVE) {
        return;
    }
    dperf_side side = kind == DPERF_KIND_SEND ? started->event.send : started->event.receive;
    const bool is_wild = side.rank == DPERF_ANY_RANK || side.tag == DPERF_ANY_TAG;
    if (is_wild || rank->cancels) {
        const dperf_request_ref ending = dperf_find_ending(rank->scout, rank->cursor, id);
        side = ending.cancelled ? (dperf_side){.rank = DPERF_NO_RANK} : is_wild ? ending.matched : side;
    }
    const uint32_t message = add_end(follower, number, &started->comm, side, kind == DPERF_KIND_SEND);
    started->message = kind == DPERF_KIND_RECEIVE ? message : 0;
}

static void await(rank_state *rank, uint32_t *message)
{
    if (*message) {
        DPERF_PUSH(rank->awaited, *message - 1);
    }
    *message = 0;
}

static void enter_meeting(dperf_follower *follower, rank_state *rank, dperf_comm_view *comm)
{
    const uint64_t key = dperf_hash_mix(comm->identity, comm->meetings++);
    if (!dperf_map_find(&follower->meeting_of_key, key)) {
        if (!follower->unused_meetings.count) {
            DPERF_PUSH(follower->unused_meetings, (uint32_t)follower->meetings.count);
            DPERF_PUSH(follower->meetings, {0});
        }
        const uint32_t index = follower->unused_meetings.items[--follower->unused_meetings.count];
        follower->meetings.items[index] = (meeting){.key = key, .absent = comm->size};
        dperf_map_put(&follower->meeting_of_key, key, index);
    }
    rank->meeting = 1 + *dperf_map_find(&follower->meeting_of_key, key);
    meeting *const entered = &follower->meetings.items[rank->meeting - 1];
    entered->last_entry = rank->time > entered->last_entry ? rank->time : entered->last_entry;
    entered->absent -= entered->absent > 0;
    entered->inside++;
}

static void leave_meeting(dperf_follower *follower, rank_state *rank)
{
    meeting *const left = &follower->meetings.items[rank->meeting - 1];
    if (--left->inside == 0 && left->absent == 0) {
        dperf_map_remove(&follower->meeting_of_key, left->key);
        DPERF_PUSH(follower->unused_meetings, rank->meeting - 1);
    }
    rank->meeting = 0;
}

static void enter_blocking(dperf_follower *follower, uint32_t number, const dperf_event *event)
{
    rank_state *const rank = &follower->ranks[number];
    const dperf_call_kind kind = dperf_event_kind(event);
    dperf_comm_view *const comm = dperf_ledger_comm(rank->ledger, event->comm);
    if (kind >= DPERF_KIND_SEND && kind <= DPERF_KIND_SENDRECV) {
        add_end(follower, number, comm, event->send, true);
        uint32_t message = add_end(follower, number, comm, event->receive, false);
        await(rank, &message);
    } else if (!dperf_joins_groups(comm) && (kind == DPERF_KIND_BARRIER || kind == DPERF_KIND_ALLREDUCE ||
                                             kind == DPERF_KIND_ALLGATHER || kind == DPERF_KIND_ALLTOALL)) {
        enter_meeting(follower, rank, comm);
    }
    for (uint32_t i = 0; i < event->request_count; i++) {
        if (kind == DPERF_KIND_START) {
            start_request(follower, number, event->requests[i].id);
        } else if (kind == DPERF_KIND_WAIT) {
            await(rank, &dperf_ledger_request(rank->ledger, event->requests[i].id)->message);
        }
    }
}

uint64_t dperf_follower_enter(dperf_follower *follower, uint32_t number, uint64_t time)
{
    rank_state *const rank = &follower->ranks[number];
    const dperf_event *const event = &rank->step->event;
    const bool is_init = dperf_event_kind(event) == DPERF_KIND_INIT && rank->time == 0;
    time = is_init || time > rank->time ? time : rank->time + 1;
    const uint64_t before_init = rank->step->timing.compute_ns < time ? rank->step->timing.compute_ns : time;
    dperf_draw_state(follower->canvas, (dperf_drawn_stretch){number, is_init ? time - before_init : rank->time, time},
                     DPERF_STATE_RUNNING);
    rank->time = time;
    dperf_ledger_enter(rank->ledger, event);
    if (dperf_calls[event->call].mode == DPERF_CALL_BLOCKING) {
        enter_blocking(follower, number, event);
    } else if (dperf_calls[event->call].mode == DPERF_CALL_NONBLOCKING &&
               dperf_event_kind(event) != DPERF_KIND_COMM_CREATE) {
        start_request(follower, number, event->created);
    }
    return time;
}

bool dperf_follower_may_leave(const dperf_follower *follower, uint32_t number, uint64_t *time)
{
    const rank_state *const rank = &follower->ranks[number];
    const meeting *const joined = rank->meeting ? &follower->meetings.items[rank->meeting - 1] : NULL;
    bool may = !joined || joined->absent == 0;
    *time = joined && joined->last_entry > *time ? joined->last_entry : *time;
    DPERF_EACH (index, rank->awaited) {
        const uint64_t sent = follower->pairing.messages.items[*index].sent;
        may = may && sent;
        *time = sent > *time ? sent : *time;
    }
    return may;
}

static uint64_t sum(const uint64_t *sizes, uint32_t count)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        total += sizes[i];
    }
    return total;
}

static const dperf_comm_view *describe_comm(dperf_follower *follower, rank_state *rank, dperf_drawn_call *drawn)
{
    const dperf_event *const event = &rank->step->event;
    const bool members_only = dperf_calls[event->call].trait == DPERF_TRAIT_MEMBERS_ONLY;
    const dperf_comm_view *const comm = dperf_ledger_comm(rank->ledger, members_only ? event->created : event->comm);
    if (comm->size && !dperf_joins_groups(comm)) {
        const uint32_t *const known = dperf_map_find(&follower->number_of_context, comm->identity);
        const int32_t *const members = comm->peers ? comm->peers : follower->canvas->comms.items[0].items;
        drawn->comm = known ? *known : dperf_declare_comm(follower->canvas, members, comm->size);
        dperf_map_put(&follower->number_of_context, comm->identity, drawn->comm);
    }
    drawn->rank_in_comm = comm->own;
    return comm;
}

static void describe_collective(dperf_follower *follower, rank_state *rank, dperf_drawn_call *drawn)
{
    const dperf_event *const event = &rank->step->event;
    const dperf_call_kind kind = dperf_event_kind(event);
    const dperf_comm_view *const comm = describe_comm(follower, rank, drawn);
    const dperf_roles roles = dperf_roles_of(kind);
    drawn->is_collective = true;
    drawn->is_root = kind != DPERF_KIND_COMM_CREATE && event->root == (int32_t)comm->own;
    drawn->sent = event->send.bytes * (roles.to_each && kind != DPERF_KIND_ALLTOALL ? comm->size : 1) +
                  sum(event->send_sizes, event->send_size_count);
    drawn->received = event->receive.bytes * (roles.from_each ? comm->size : 1) +
                      sum(event->receive_sizes, event->receive_size_count);
    drawn->sent = kind == DPERF_KIND_REDUCE && drawn->is_root ? 0 : drawn->sent;
}

static void end_messages(dperf_follower *follower, rank_state *rank, uint64_t time)
{
    const bool posts_on_entry = dperf_event_kind(&rank->step->event) != DPERF_KIND_START &&
                                dperf_calls[rank->step->event.call].mode == DPERF_CALL_BLOCKING;
    dperf_pairing *const pairing = &follower->pairing;
    DPERF_EACH (index, rank->posting) {
        pairing->messages.items[*index].posted = posts_on_entry ? rank->time : time;
    }
    DPERF_EACH (index, rank->sending) {
        pairing->messages.items[*index].left = time;
        dperf_pairing_update(pairing, *index);
    }
    DPERF_EACH (index, rank->awaited) {
        pairing->messages.items[*index].received = time;
        dperf_pairing_update(pairing, *index);
    }
    rank->posting.count = rank->sending.count = rank->awaited.count = 0;
}

uint64_t dperf_follower_leave(dperf_follower *follower, uint32_t number, uint64_t time)
{
    rank_state *const rank = &follower->ranks[number];
    const dperf_call_kind kind = dperf_event_kind(&rank->step->event);
    time = time > rank->time ? time : rank->time + 1;
    dperf_drawn_call drawn = {{number, rank->time, time}, .call = rank->step->event.call, .step = rank->step};
    if (dperf_kind_is_collective(kind) || kind == DPERF_KIND_COMM_CREATE) {
        describe_collective(follower, rank, &drawn);
    } else if (follower->canvas->pen->needs_every_comm && kind >= DPERF_KIND_SEND && kind <= DPERF_KIND_SENDRECV) {
        describe_comm(follower, rank, &drawn);
    }
    /* One that keeps its measured time must not be read back as a collective of the world. */
    drawn.is_collective |= dperf_kind_is_collective(dperf_calls[drawn.call].kind);
    dperf_draw_call(follower->canvas, &drawn);
    end_messages(follower, rank, time);
    if (rank->meeting) {
        leave_meeting(follower, rank);
    }
    rank->time = time;
    rank->step = dperf_cursor_next(rank->cursor);
    return time;
}
