#include "predictor/replay/replayer/meetings.h"

typedef struct {
    dperf_call call; /* as the first member made it */
    int32_t root;
    uint32_t first_rank;
    dperf_arrival last;
    uint32_t absent;
    uint32_t unfinished;
} meeting;

static DPERF_ARRAY(meeting) meetings;
static DPERF_ARRAY(uint32_t) unused;
static dperf_map meeting_of_key;

static meeting *find(uint64_t key)
{
    const uint32_t *const index = dperf_map_find(&meeting_of_key, key);
    return index ? &meetings.items[*index] : NULL;
}

static meeting *open_meeting(uint64_t key, const dperf_rank *rank, const dperf_replay_comm *comm)
{
    if (unused.count == 0) {
        DPERF_PUSH(unused, (uint32_t)meetings.count);
        DPERF_PUSH(meetings, (meeting){0});
    }
    const uint32_t index = unused.items[--unused.count];
    dperf_map_put(&meeting_of_key, key, index);
    const dperf_event *const event = &rank->step->event;
    meetings.items[index] = (meeting){event->call, event->root, rank->id, rank->call.arrival, comm->size, comm->size};
    return &meetings.items[index];
}

static void check_agreement(const dperf_rank *rank, const dperf_replay_comm *comm, const meeting *joined)
{
    const dperf_event *const event = &rank->step->event;
    if (event->call != joined->call) {
        dperf_rank_fail(rank, "meets %s on rank %u: the ranks of a communicator must make the same collective calls",
                        dperf_call_name(joined->call), joined->first_rank);
    }
    if (event->root != joined->root && dperf_kind_is_collective(dperf_event_kind(event)) &&
        !dperf_comm_is_inter(comm)) {
        dperf_rank_fail(rank, "has the root %d, where rank %u has %d", event->root, joined->first_rank, joined->root);
    }
}

/* Persistent collectives may be started in any order, so those of each tag are counted apart. */
static uint64_t next_key(const dperf_rank *rank, dperf_replay_comm *comm)
{
    static dperf_map starts;
    const dperf_event *const event = &rank->step->event;
    if (event->send.tag == 0 || !dperf_kind_is_collective(dperf_event_kind(event))) {
        return dperf_hash_mix(comm->context, comm->collectives++) | 1;
    }
    const uint64_t series = dperf_hash_mix(comm->context + 1, (uint32_t)event->send.tag);
    const uint32_t earlier = dperf_map_intern(&starts, dperf_hash_mix(series, rank->id), 0);
    dperf_map_put(&starts, dperf_hash_mix(series, rank->id), earlier + 1);
    return dperf_hash_mix(series, earlier) | 1;
}

uint64_t dperf_meeting_enter(dperf_rank *rank, dperf_replay_comm *comm)
{
    const uint64_t key = next_key(rank, comm);
    meeting *joined = find(key);
    joined = joined ? joined : open_meeting(key, rank, comm);
    check_agreement(rank, comm, joined);
    joined->last = rank->call.arrival;
    if (--joined->absent == 0) {
        for (uint32_t i = 0; i < comm->size; i++) {
            dperf_rank_wake(&dperf_replay.ranks[comm->members[i]], key);
        }
    }
    return key;
}

void dperf_meeting_await_all(dperf_rank *rank, uint64_t key)
{
    if (find(key)->absent > 0) {
        dperf_rank_await(rank, key);
    }
    const dperf_arrival last = find(key)->last;
    dperf_rank_hears_of(rank, &last);
}

dperf_arrival dperf_meeting_leave(uint64_t key)
{
    meeting *const left = find(key);
    if (--left->unfinished == 0) {
        DPERF_PUSH(unused, (uint32_t)(left - meetings.items));
        dperf_map_remove(&meeting_of_key, key);
    }
    return left->last;
}
