#include "predictor/replay/replayer/collectives.h"

#include "common/trace/events/roles.h"
#include "predictor/replay/replayer/exchanges.h"
#include "predictor/replay/replayer/links.h"
#include "predictor/replay/replayer/scripts.h"
#include "predictor/replay/replayer/smpi_collectives.h"
#include "predictor/replay/replayer/wires.h"

#include <math.h>

enum {
    MOST_SIMULATED_RANKS = 16,
    MOST_SIMULATED_MESSAGES = 1 << 16,
    MOST_SMPI_MESSAGES = 1 << 18, /* where the platform's own model must see each */
    MOST_PRICED_NODES = 1 << 22   /* over all prices that are kept */
};

static const double most_bytes = 0x1p46;

/* How a meeting goes. Its first member decides. */
typedef struct dperf_course {
    dperf_collective call;
    dperf_schedule schedule;
    dperf_script *script; /* NULL if it is priced */
    bool is_small;        /* it has a root, and its senders do not wait for their receivers */
    uint64_t sizes_hash;
    dperf_arrival cause; /* that set a priced one going */
    double end;          /* negative until then */
    double lists[];      /* room for the call's */
} course;

static struct {
    dperf_map index;
    DPERF_ARRAY(dperf_collective_price) kept;
    size_t nodes;
} prices;

static bool is_vector(const dperf_event *event)
{
    return dperf_calls[event->call].trait == DPERF_TRAIT_VECTOR;
}

static bool may_simulate(uint32_t ranks, double messages)
{
    return dperf_replay.uses_smpi ? messages <= MOST_SMPI_MESSAGES
                                  : ranks <= MOST_SIMULATED_RANKS && messages <= MOST_SIMULATED_MESSAGES;
}

/* Libraries make these of direct messages too. */
static bool is_direct(const dperf_event *event, const dperf_replay_comm *comm, dperf_call_kind kind)
{
    if (kind == DPERF_KIND_BARRIER) {
        return false;
    }
    if (kind == DPERF_KIND_ALLTOALL && is_vector(event) && may_simulate(comm->size, (double)comm->size * comm->size)) {
        return true;
    }
    return kind == DPERF_KIND_NEIGHBOR || dperf_comm_is_inter(comm) ||
           ((kind == DPERF_KIND_GATHER || kind == DPERF_KIND_SCATTER) && is_vector(event));
}

static void describe_sizes(const dperf_rank *rank, const dperf_replay_comm *comm, course *own)
{
    const dperf_event *const event = &rank->step->event;
    dperf_collective *const call = &own->call;
    if (!is_vector(event)) {
        call->bytes = call->kind == DPERF_KIND_BARRIER ? 0 : (double)dperf_block_bytes(event);
    } else if (call->kind == DPERF_KIND_ALLTOALL) {
        call->sizes = (const uint64_t *const *)own->lists;
    } else {
        const uint64_t *const sizes = dperf_size_list(rank, comm, call->kind == DPERF_KIND_ALLGATHER);
        for (uint32_t i = 0; i < comm->size; i++) {
            own->lists[i + 1] = own->lists[i] + (double)sizes[i];
        }
        call->bytes = own->lists[comm->size] / comm->size;
        call->ends = call->kind == DPERF_KIND_ALLGATHER ? own->lists : NULL;
        own->sizes_hash = dperf_hash_bytes(1, sizes, comm->size * sizeof *sizes);
    }
    if (dperf_collective_footprint(call) >= 2 * most_bytes) {
        dperf_rank_fail(rank, "moves %.3g bytes, and the limit is 64 TiB", dperf_collective_footprint(call) / 2);
    }
}

static bool is_worth_simulating(const course *own)
{
    const dperf_team *const team = own->call.team;
    double messages = 0;
    for (uint32_t i = 0; i < own->schedule.count; i++) {
        const dperf_stage *const stage = &own->schedule.stages[i];
        messages += (double)dperf_stage_rounds(stage, team) * team->size;
        if (dperf_collision_factor(&dperf_replay.model, team, stage) > 1) {
            return false;
        }
    }
    return !own->call.is_nonblocking && !own->call.sizes && may_simulate(team->size, messages);
}

static course *choose_course(const dperf_rank *rank, const dperf_replay_comm *comm, dperf_call_kind kind)
{
    const dperf_event *const event = &rank->step->event;
    const bool has_root = dperf_has_root(kind);
    course *const own = dperf_alloc(1, sizeof *own + (is_vector(event) ? comm->size + 1 : 0) * sizeof(double));
    own->call = (dperf_collective){.kind = kind,
                                   .is_nonblocking = dperf_calls[event->call].mode != DPERF_CALL_BLOCKING,
                                   .team = dperf_comm_team(comm),
                                   .root = has_root ? (uint32_t)event->root : 0};
    own->end = -1;
    describe_sizes(rank, comm, own);
    own->schedule = dperf_choose_schedule(dperf_replay.model.messaging.library, &own->call);
    const bool has_one_block = kind == DPERF_KIND_BCAST || kind == DPERF_KIND_REDUCE;
    own->is_small = has_root && dperf_is_eager(&dperf_replay.model, own->call.team->nodes == 1,
                                               own->call.bytes * (has_one_block ? 1 : comm->size / 2.0));
    own->script = is_worth_simulating(own) ? dperf_script_new(&own->call, &own->schedule) : NULL;
    return own;
}

static double mean_size(const dperf_collective *call)
{
    const uint32_t size = call->team->size;
    double total = 0;
    for (uint32_t from = 0; from < size; from++) {
        for (uint32_t to = 0; to < size; to++) {
            total += (double)call->sizes[from][to];
        }
    }
    return total / size / size;
}

static const dperf_collective_price *price_of(course *own, uint32_t group)
{
    dperf_collective *const call = &own->call;
    if (prices.nodes > MOST_PRICED_NODES) {
        while (prices.kept.count > 0) {
            free(prices.kept.items[--prices.kept.count].uses);
        }
        dperf_map_free(&prices.index);
        prices.nodes = 0;
    }
    const uint64_t shape = dperf_hash_mix((uint64_t)group << 32 | call->root, 2 * call->kind + call->is_nonblocking);
    const uint64_t key = dperf_hash_mix(dperf_hash_mix(shape, (uint64_t)call->bytes), own->sizes_hash);
    const uint32_t index = dperf_map_intern(&prices.index, key, (uint32_t)prices.kept.count);
    if (index == prices.kept.count) {
        call->bytes = call->sizes ? mean_size(call) : call->bytes;
        DPERF_PUSH(prices.kept, dperf_price_collective(&dperf_replay.model, call, &own->schedule));
        prices.nodes += call->team->nodes + 4;
    }
    return &prices.kept.items[index];
}

/* A small call from a root starts with that rank, and any other with the last. Returns whether the rank is done. */
static bool join_priced(dperf_rank *rank, const dperf_replay_comm *comm, const dperf_replay_meeting *meeting)
{
    course *const own = meeting->course;
    const bool is_root = own->call.root == comm->self;
    const bool starts_at_root = own->is_small && dperf_roles_of(own->call.kind).from_root;
    if (own->call.sizes) {
        const uint64_t *const sizes = dperf_size_list(rank, comm, false);
        ((const uint64_t **)own->lists)[comm->self] = sizes;
        own->sizes_hash += dperf_hash_mix(comm->self, (uintptr_t)sizes);
    }
    if (starts_at_root ? is_root : meeting->absent == 0) {
        own->cause = rank->call.arrival;
        own->end = dperf_book_collective(own->call.team, price_of(own, comm->group));
        for (uint32_t i = 0; i < comm->size; i++) {
            dperf_rank_wake_at(&dperf_replay.ranks[comm->members[i]], meeting->key, own->end);
        }
    }
    return own->is_small && is_root == starts_at_root;
}

static void await_end(dperf_rank *rank, const dperf_replay_meeting *meeting)
{
    while (meeting->course->end < 0) {
        dperf_rank_await(rank, meeting->key);
    }
}

static dperf_replay_meeting *enter(dperf_rank *rank, dperf_replay_comm *comm, dperf_call_kind kind)
{
    if (dperf_has_root(kind) && !dperf_comm_is_inter(comm)) {
        dperf_comm_address(rank, comm, rank->step->event.root, 0); /* which refuses a root that is no member */
    }
    return dperf_meeting_enter(rank, comm);
}

static void run_priced(dperf_rank *rank, const dperf_replay_comm *comm, const dperf_replay_meeting *meeting)
{
    const course *const own = meeting->course;
    const dperf_call_kind kind = own->call.kind;
    const bool is_root = own->call.root == comm->self;
    dperf_links_before_collective(rank, comm, kind, (int)own->call.root);
    const double messages = is_root ? ceil(log2(comm->size)) : 1;
    const double busy_until =
        dperf_now() + messages * dperf_overhead_of(&dperf_replay.model,
                                                   dperf_reach_of(rank, (uint32_t)comm->members[own->call.root]));
    const bool leaves_early = join_priced(rank, comm, meeting);
    if (!leaves_early) {
        await_end(rank, meeting);
    }
    dperf_pause_until(leaves_early ? busy_until : fmax(busy_until, own->end));
    dperf_links_after_collective(rank, comm, (uint64_t)own->call.bytes);
    const bool is_needed = !own->is_small || dperf_roles_of(kind).to_root || is_root;
    dperf_rank_meets(rank, (dperf_observed_membership){meeting->key, is_needed, !leaves_early},
                     leaves_early ? &rank->call.arrival : &own->cause);
}

static void run(dperf_rank *rank, dperf_replay_comm *comm, dperf_call call)
{
    const dperf_event *const event = &rank->step->event;
    const dperf_call_kind kind = dperf_calls[call].kind;
    dperf_replay_meeting *const meeting = enter(rank, comm, kind);
    const bool is_root = event->root == (int32_t)comm->self;
    const dperf_observed_membership membership = {meeting->key, !dperf_roles_of(kind).from_root || is_root,
                                                  !dperf_roles_of(kind).to_root || is_root};
    if (dperf_is_picked(call, comm) && comm->size > 1) {
        dperf_links_before_collective(rank, comm, kind, event->root);
        dperf_run_picked(rank, comm, kind == DPERF_KIND_BARRIER);
        dperf_links_after_collective(rank, comm, dperf_block_bytes(event));
        dperf_rank_meets(rank, membership, &meeting->last);
    } else if (is_direct(event, comm, kind)) {
        dperf_transfers transfers = {0};
        dperf_start_exchange(rank, comm, &transfers);
        dperf_finish_transfers(rank, &transfers);
        free(transfers.items);
    } else {
        course *const own = meeting->course = meeting->course ? meeting->course : choose_course(rank, comm, kind);
        if (own->script) {
            dperf_script_play(own->script, rank, comm);
            dperf_rank_meets(rank, membership, &meeting->last);
        } else {
            run_priced(rank, comm, meeting);
        }
        if (meeting->unfinished == 1) {
            dperf_script_free(own->script);
        }
    }
    dperf_meeting_leave(meeting);
}

void dperf_run_collective(dperf_rank *rank, dperf_replay_comm *comm)
{
    run(rank, comm, rank->step->event.call);
}

void dperf_synchronise(dperf_rank *rank, dperf_replay_comm *comm)
{
    run(rank, comm, DPERF_MPI_Barrier);
}

static double seconds_in_mpi(const dperf_rank *rank)
{
    return rank->times.waiting + rank->times.transfer;
}

dperf_collective_part dperf_start_collective(dperf_rank *rank, dperf_replay_comm *comm, dperf_transfers *started)
{
    const dperf_event *const event = &rank->step->event;
    const dperf_call_kind kind =
        dperf_event_kind(event) == DPERF_KIND_COMM_CREATE ? DPERF_KIND_BARRIER : dperf_event_kind(event);
    dperf_collective_part part = {enter(rank, comm, kind), true, seconds_in_mpi(rank)};
    if (is_direct(event, comm, kind)) {
        dperf_start_exchange(rank, comm, started);
    } else {
        part.meeting->course = part.meeting->course ? part.meeting->course : choose_course(rank, comm, kind);
        part.leaves_early = join_priced(rank, comm, part.meeting);
    }
    return part;
}

/* Without progress, its rounds advance only while the rank is inside MPI. */
void dperf_finish_collective(dperf_rank *rank, dperf_collective_part *part)
{
    if (!part->meeting) {
        return;
    }
    if (!part->leaves_early) {
        await_end(rank, part->meeting);
        const course *const own = part->meeting->course;
        const double left = own->end - own->cause.time - (seconds_in_mpi(rank) - part->mpi_seconds);
        dperf_rank_needs(rank, &own->cause);
        dperf_pause_until(rank->progresses ? own->end : fmax(own->end, rank->call.arrival.time + left));
    }
    dperf_meeting_leave(part->meeting);
    *part = (dperf_collective_part){0};
}
