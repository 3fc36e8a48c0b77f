#include "predictor/replay/replayer/meetings.h"

static DPERF_ARRAY(dperf_replay_meeting *) meetings;
static DPERF_ARRAY(uint32_t) unused;
static dperf_map meeting_of_key;

static dperf_replay_meeting *open_meeting(uint64_t key, const dperf_rank *rank, const dperf_replay_comm *comm)
{
    if (unused.count == 0) {
        DPERF_PUSH(unused, (uint32_t)meetings.count);
        DPERF_PUSH(meetings, dperf_alloc(1, sizeof(dperf_replay_meeting)));
    }
    const uint32_t index = unused.items[--unused.count];
    dperf_map_put(&meeting_of_key, key, index);
    const dperf_event *const event = &rank->step->event;
    *meetings.items[index] =
        (dperf_replay_meeting){key, event->call, event->root, rank->id, .absent = comm->size, comm->size, index};
    return meetings.items[index];
}

static void check_agreement(const dperf_rank *rank, const dperf_replay_comm *comm, const dperf_replay_meeting *joined)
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

dperf_replay_meeting *dperf_meeting_enter(dperf_rank *rank, dperf_replay_comm *comm)
{
    const uint64_t key = next_key(rank, comm);
    const uint32_t *const index = dperf_map_find(&meeting_of_key, key);
    dperf_replay_meeting *const joined = index ? meetings.items[*index] : open_meeting(key, rank, comm);
    check_agreement(rank, comm, joined);
    joined->last = rank->call.arrival;
    joined->absent--;
    return joined;
}

void dperf_meeting_leave(dperf_replay_meeting *meeting)
{
    if (--meeting->unfinished == 0) {
        free(meeting->course);
        DPERF_PUSH(unused, meeting->index);
        dperf_map_remove(&meeting_of_key, meeting->key);
    }
}
