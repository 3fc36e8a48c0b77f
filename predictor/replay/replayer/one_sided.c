#include "predictor/replay/replayer/one_sided.h"

#include "predictor/replay/replayer/collectives.h"
#include "predictor/replay/replayer/wires.h"

#include <math.h>

enum {
    /* Flows in a lane at one time. Further accesses gather into one, as they would queue in a network card. */
    MAX_FLOWS = 8,
    WAKE_KEY = 2
};

typedef struct {
    uint64_t accesses;
    double bytes_out;
    double bytes_back;
    bool returns;
} load;

/* From one origin to one target through one window. */
typedef struct dperf_lane {
    dperf_rank *origin;
    dperf_rank *target;
    uint64_t issued;
    uint64_t done;
    double arrival; /* of the last of those, which may lie ahead */
    uint32_t flows;
    load queued;
    bool in_epoch;       /* it is in its window's list */
    bool unacknowledged; /* a put has gone out since the origin last heard from the target */
    double locked;       /* when the origin last asked for the target's lock */
    bool is_exclusive;
} lane;

typedef struct {
    DPERF_ARRAY(lane *) used; /* since the last call that completed them all */
    dperf_event exposure;     /* the last Win_post */
    dperf_event access;       /* the last Win_start */
    dperf_transfers notices;  /* sent by Win_post */
} window;

/* When the epochs that are booked on a target's lock end. */
typedef struct {
    double exclusive;
    double any;
} lock;

/* A load on its way. */
typedef struct {
    lane *lane;
    load load;
    double delay; /* that its way out adds to its way back */
} trip;

static DPERF_ARRAY(void *) objects; /* lanes, windows and locks */
static dperf_map object_of_key;
static uint64_t *in_flight; /* for each origin */

void dperf_one_sided_prepare(void)
{
    in_flight = dperf_alloc(dperf_replay.job.ranks, sizeof *in_flight);
}

/* It starts as all zero. */
static void *object_with_key(uint64_t key, size_t size)
{
    const uint32_t index = dperf_map_intern(&object_of_key, key, (uint32_t)objects.count);
    if (index == objects.count) {
        DPERF_PUSH(objects, dperf_alloc(1, size));
    }
    return objects.items[index];
}

/* What the rank keeps for the current step's window and a target, or for the window itself. */
static void *find_object(const dperf_rank *rank, uint32_t target, size_t size)
{
    return object_with_key(dperf_hash_mix((uint64_t)rank->id << 32 | target, rank->step->event.comm), size);
}

static window *find_window(const dperf_rank *rank)
{
    return find_object(rank, UINT32_MAX, sizeof(window));
}

static lane *find_lane(dperf_rank *rank, int32_t target)
{
    const uint32_t partner = dperf_comm_address(rank, dperf_comm_find(rank, rank->step->event.comm), target, 0).partner;
    lane *const found = find_object(rank, partner, sizeof(lane));
    found->origin = rank;
    found->target = &dperf_replay.ranks[partner];
    return found;
}

static void dispatch(lane *route);

static void end_trip(void *context, double time)
{
    const trip ended = *(trip *)context;
    free(context);
    lane *const route = ended.lane;
    route->arrival = fmax(route->arrival, time + ended.delay);
    route->done += ended.load.accesses;
    route->flows--;
    in_flight[route->origin->id] -= ended.load.accesses;
    if (route->queued.accesses) {
        dispatch(route);
    }
    dperf_rank_wake(route->origin, WAKE_KEY);
}

static void turn_back(void *context, double time)
{
    trip *const own = context;
    const double bytes = fmax(1, own->load.bytes_back);
    own->delay = time - dperf_now();
    dperf_ship(&(dperf_shipment){own->lane->target, own->lane->origin, bytes, 2 * bytes, -1, end_trip, own});
}

static void dispatch(lane *route)
{
    trip *const own = dperf_alloc(1, sizeof *own);
    *own = (trip){route, route->queued, 0};
    route->queued = (load){0};
    route->flows++;
    const double bytes = fmax(1, own->load.bytes_out);
    dperf_ship(&(dperf_shipment){route->origin, route->target, bytes, 2 * bytes, -1,
                                 own->load.returns ? turn_back : end_trip, own});
}

dperf_accesses dperf_start_access(dperf_rank *rank)
{
    const dperf_event *const event = &rank->step->event;
    const dperf_call_kind kind = dperf_event_kind(event);
    const int32_t target = kind == DPERF_KIND_GET ? event->receive.rank : event->send.rank;
    if (target == DPERF_NO_RANK) {
        return (dperf_accesses){0};
    }
    lane *const route = find_lane(rank, target);
    if (!route->in_epoch) {
        window *const own = find_window(rank);
        DPERF_PUSH(own->used, route);
        route->in_epoch = true;
    }
    route->unacknowledged = kind == DPERF_KIND_PUT;
    route->queued.accesses++;
    route->queued.bytes_out += (double)event->send.bytes;
    route->queued.bytes_back += (double)event->receive.bytes;
    route->queued.returns = route->queued.returns || kind != DPERF_KIND_PUT;
    in_flight[rank->id]++;
    const dperf_accesses accesses = {route, ++route->issued};
    if (route->flows < MAX_FLOWS) {
        dispatch(route);
    }
    dperf_pause(dperf_overhead_of(&dperf_replay.model, dperf_reach_of(rank, route->target->id)));
    return accesses;
}

void dperf_finish_accesses(dperf_rank *rank, dperf_accesses accesses)
{
    while (accesses.lane && accesses.lane->done < accesses.count) {
        dperf_rank_await(rank, WAKE_KEY);
    }
    dperf_pause_until(accesses.lane ? accesses.lane->arrival : 0);
}

bool dperf_has_accesses_in_flight(const dperf_rank *rank)
{
    return in_flight[rank->id] > 0;
}

/* Returns how much longer it takes to hear that the target has the data. */
static double drain_lane(dperf_rank *rank, lane *route)
{
    const bool was_in_flight = route->done < route->issued || route->arrival > dperf_now();
    dperf_finish_accesses(rank, (dperf_accesses){route, route->issued});
    const bool must_hear = was_in_flight && route->unacknowledged && route->target != rank;
    return must_hear ? dperf_replay.model.route(route->target->node, rank->node)->latency : 0;
}

static double drain(dperf_rank *rank, int32_t target)
{
    if (target != DPERF_ANY_RANK) {
        return target == DPERF_NO_RANK ? 0 : drain_lane(rank, find_lane(rank, target));
    }
    window *const own = find_window(rank);
    double acknowledged = 0;
    DPERF_EACH (route, own->used) {
        const double latency = drain_lane(rank, *route);
        acknowledged = fmax(acknowledged, dperf_now() + latency);
        (*route)->in_epoch = false;
    }
    own->used.count = 0;
    return acknowledged - dperf_now();
}

/* An epoch that met another's lock is moved to after it. No rank blocks for a lock, since MPI need not either. */
static void take_turn_at_lock(dperf_rank *rank, const lane *route)
{
    const uint64_t context = dperf_comm_find(rank, rank->step->event.comm)->context;
    lock *const turns = object_with_key(dperf_hash_mix(~context, route->target->id), sizeof(lock));
    const double end = dperf_now() + fmax(0, (route->is_exclusive ? turns->any : turns->exclusive) - route->locked);
    turns->exclusive = route->is_exclusive ? end : turns->exclusive;
    turns->any = fmax(turns->any, end);
    dperf_pause_until(end);
}

/* Starts an empty message to or from each rank that a Win_post or Win_start named. */
static void notify(dperf_rank *rank, const dperf_event *named, int32_t tag, bool sends, dperf_transfers *started)
{
    const dperf_replay_comm *const comm = dperf_comm_find(rank, rank->step->event.comm);
    for (uint32_t i = 0; i < named->member_count; i++) {
        const dperf_address address = dperf_comm_address(rank, comm, named->members[i], tag);
        if (sends) {
            dperf_start_send(rank, address, 0, DPERF_TRAIT_NONE, started);
        } else {
            dperf_start_receive(rank, address, started);
        }
    }
}

void dperf_synchronise_window(dperf_rank *rank)
{
    const dperf_event *const event = &rank->step->event;
    window *const own = find_window(rank);
    dperf_transfers transfers = {0};
    switch (dperf_event_kind(event)) {
    case DPERF_KIND_WIN_FENCE:
    case DPERF_KIND_WIN_FREE:
        drain(rank, DPERF_ANY_RANK);
        dperf_synchronise(rank, dperf_comm_find(rank, event->comm));
        break;
    case DPERF_KIND_WIN_POST:
        own->exposure = *event;
        notify(rank, event, DPERF_TAG_WINDOW_POST, true, &own->notices);
        break;
    case DPERF_KIND_WIN_START:
        own->access = *event;
        notify(rank, event, DPERF_TAG_WINDOW_POST, false, &transfers);
        break;
    case DPERF_KIND_WIN_COMPLETE:
        drain(rank, DPERF_ANY_RANK);
        notify(rank, &own->access, DPERF_TAG_WINDOW_COMPLETE, true, &transfers);
        dperf_abandon_transfers(rank, &transfers);
        break;
    case DPERF_KIND_WIN_WAIT:
        notify(rank, &own->exposure, DPERF_TAG_WINDOW_COMPLETE, false, &own->notices);
        dperf_finish_transfers(rank, &own->notices);
        break;
    case DPERF_KIND_WIN_LOCK: /* it travels with the first access */
        if (event->send.rank >= 0) {
            lane *const route = find_lane(rank, event->send.rank);
            route->locked = dperf_now();
            route->is_exclusive = event->flags & DPERF_EXCLUSIVE;
        }
        break;
    case DPERF_KIND_WIN_UNLOCK:
    case DPERF_KIND_WIN_FLUSH: {
        const double acknowledgement = drain(rank, event->send.rank);
        dperf_pause(dperf_calls[event->call].trait == DPERF_TRAIT_LOCAL ? 0 : acknowledgement);
        if (dperf_event_kind(event) == DPERF_KIND_WIN_UNLOCK && event->send.rank >= 0) {
            take_turn_at_lock(rank, find_lane(rank, event->send.rank));
        }
        break;
    }
    default:
        break;
    }
    dperf_finish_transfers(rank, &transfers);
    free(transfers.items);
}
