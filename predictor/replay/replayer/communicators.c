#include "predictor/replay/replayer/communicators.h"

#include <string.h>

/* A list of ranks that at least one communicator has. */
typedef struct {
    int32_t *members;
    uint32_t size;
    MPI_Group smpi;   /* made by the first member that needs it */
    dperf_team *team; /* likewise */
} group;

typedef struct {
    uint32_t group;
    uint32_t self;
    MPI_Comm smpi;
    uint64_t uses; /* communicators that only these members have made together so far */
} membership;

typedef struct {
    DPERF_ARRAY(membership) memberships; /* in the order of the groups */
    dperf_map membership_of_group;
    DPERF_ARRAY(dperf_replay_comm *) comms;
    dperf_map comm_of_id;
} directory;

static DPERF_ARRAY(group) groups;
static dperf_map group_of_hash;
static dperf_map group_of_list; /* by the address of an event's members, which thousands of ranks may share */
static directory *directories;  /* for each rank */

static uint64_t hash_members(const int32_t *members, uint32_t size)
{
    return dperf_hash_bytes(size, members, size * sizeof *members);
}

static uint32_t add_group(const int32_t *members, uint32_t size)
{
    const uint32_t index = dperf_map_intern(&group_of_hash, hash_members(members, size), (uint32_t)groups.count);
    if (index < groups.count) {
        return index;
    }
    group added = {dperf_alloc(size, sizeof *members), size, MPI_GROUP_NULL, NULL};
    memcpy(added.members, members, size * sizeof *members);
    DPERF_PUSH(groups, added);
    for (uint32_t self = 0; self < size; self++) {
        directory *const own = (uint32_t)members[self] < dperf_replay.job.ranks ? &directories[members[self]] : NULL;
        if (!own || dperf_map_find(&own->membership_of_group, index)) {
            dperf_replay_fail(
                "the trace cannot be replayed: a communicator has rank %d twice, or the run has no such rank",
                members[self]);
        }
        dperf_map_put(&own->membership_of_group, index, (uint32_t)own->memberships.count);
        DPERF_PUSH(own->memberships, (membership){index, self, MPI_COMM_NULL, 0});
    }
    return index;
}

/* The size of the local group of an intercommunicator, or 0. */
static uint32_t local_size(const dperf_event *event)
{
    return event->root > 0 && (uint32_t)event->root < event->member_count ? (uint32_t)event->root : 0;
}

/* The two sides of an intercommunicator must agree on one order: the group with the lower first rank leads. */
static bool remote_leads(const dperf_event *event)
{
    return event->members[local_size(event)] < event->members[0];
}

static uint32_t group_made_by(const dperf_event *event)
{
    const uint32_t count = event->member_count;
    const uint32_t turn = remote_leads(event) ? local_size(event) : 0;
    const uint64_t key = dperf_hash_mix((uintptr_t)event->members, (uint64_t)count << 32 | turn);
    const uint32_t *const known = dperf_map_find(&group_of_list, key);
    if (known) {
        return *known;
    }
    int32_t *const members = dperf_alloc(count, sizeof *members);
    memcpy(members, event->members + turn, (count - turn) * sizeof *members);
    memcpy(members + count - turn, event->members, turn * sizeof *members);
    const uint32_t index = add_group(members, count);
    free(members);
    dperf_map_put(&group_of_list, key, index);
    return index;
}

static void note_creation(void *context, const dperf_event *event, uint64_t count)
{
    (void)context;
    (void)count;
    if (dperf_event_kind(event) == DPERF_KIND_COMM_CREATE && event->member_count > 0) {
        group_made_by(event);
    }
}

void dperf_comms_prepare(void)
{
    const uint32_t ranks = dperf_replay.job.ranks;
    directories = dperf_alloc(ranks, sizeof *directories);
    int32_t *const world = dperf_alloc(ranks, sizeof *world);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        world[rank] = (int32_t)rank;
    }
    add_group(world, ranks);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        add_group(&world[rank], 1);
        dperf_trace_each_event(dperf_replay.trace, rank, note_creation, NULL);
    }
    free(world);
}

/* The members of a communicator make its offspring in one order, so `birth` is the same on all. With 0 for it, they are
 * taken to make those that have no parent in one order too. */
static dperf_replay_comm *open_comm(const dperf_rank *rank, uint32_t id, uint32_t index, uint64_t birth)
{
    directory *const own = &directories[rank->id];
    const uint32_t size = groups.items[index].size;
    const uint32_t *const place = dperf_map_find(&own->membership_of_group, index);
    if (!place) {
        dperf_rank_fail(rank, "makes a communicator that the rank is no member of");
    }
    const uint32_t slot = dperf_map_intern(&own->comm_of_id, id, (uint32_t)own->comms.count);
    if (slot == own->comms.count) {
        DPERF_PUSH(own->comms, dperf_alloc(1, sizeof(dperf_replay_comm)));
    }
    membership *const member = &own->memberships.items[*place];
    *own->comms.items[slot] = (dperf_replay_comm){.context = dperf_hash_mix(index, birth ? birth : member->uses++),
                                                  .group = index,
                                                  .smpi = member->smpi,
                                                  .members = groups.items[index].members,
                                                  .size = size,
                                                  .self = member->self,
                                                  .peers = groups.items[index].members,
                                                  .peer_count = size};
    return own->comms.items[slot];
}

static MPI_Comm create_smpi_comm(group *wanted)
{
    if (wanted->smpi == MPI_GROUP_NULL) {
        MPI_Group world;
        MPI_Comm_group(dperf_replay.world, &world);
        MPI_Group_incl(world, (int)wanted->size, wanted->members, &wanted->smpi);
    }
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_create_group(dperf_replay.world, wanted->smpi, 0, &comm);
    return comm;
}

void dperf_comms_join(const dperf_rank *rank)
{
    DPERF_EACH (member, directories[rank->id].memberships) {
        group *const joined = &groups.items[member->group];
        if (joined->size > 1 && dperf_replay.job.picked_collectives) {
            member->smpi = create_smpi_comm(joined);
        }
    }
    open_comm(rank, DPERF_COMM_WORLD, 0, 0);
    open_comm(rank, DPERF_COMM_SELF, add_group(&groups.items[0].members[rank->id], 1), 0);
}

void dperf_comms_each_smpi(const dperf_rank *rank, void (*visit)(MPI_Comm comm))
{
    DPERF_EACH (member, directories[rank->id].memberships) {
        if (member->smpi != MPI_COMM_NULL) {
            visit(member->smpi);
        }
    }
}

dperf_replay_comm *dperf_comm_find(const dperf_rank *rank, uint32_t id)
{
    const directory *const own = &directories[rank->id];
    const uint32_t *const slot = dperf_map_find(&own->comm_of_id, id);
    if (!slot) {
        dperf_rank_fail(rank, "uses a communicator or window that was never made");
    }
    return own->comms.items[*slot];
}

uint64_t dperf_comm_next_birth(dperf_replay_comm *parent)
{
    return dperf_hash_mix(~parent->context, parent->births++) | 1;
}

dperf_replay_comm *dperf_comm_create(const dperf_rank *rank, uint64_t birth)
{
    const dperf_event *const event = &rank->step->event;
    if (event->member_count == 0) {
        dperf_rank_fail(rank, "makes a communicator without members");
    }
    dperf_replay_comm *const comm = open_comm(rank, event->created, group_made_by(event), birth);
    if (local_size(event)) {
        comm->peers += remote_leads(event) ? 0 : local_size(event);
        comm->peer_count -= local_size(event);
    }
    return comm;
}

dperf_replay_comm *dperf_window_create(const dperf_rank *rank)
{
    dperf_replay_comm *const parent = dperf_comm_find(rank, rank->step->event.comm);
    return open_comm(rank, rank->step->event.created, parent->group, dperf_comm_next_birth(parent));
}

const dperf_team *dperf_comm_team(const dperf_replay_comm *comm)
{
    group *const own = &groups.items[comm->group];
    if (!own->team) {
        uint32_t *const hosts = dperf_alloc(own->size, sizeof *hosts);
        for (uint32_t i = 0; i < own->size; i++) {
            hosts[i] = dperf_replay.job.host_of[own->members[i]];
        }
        own->team = dperf_alloc(1, sizeof *own->team);
        *own->team = dperf_team_new(hosts, own->size);
        free(hosts);
    }
    return own->team;
}

const uint64_t *dperf_size_list(const dperf_rank *rank, const dperf_replay_comm *comm, bool of_receives)
{
    const dperf_event *const event = &rank->step->event;
    if ((of_receives ? event->receive_size_count : event->send_size_count) != comm->size) {
        dperf_rank_fail(rank, "does not have a size for each of its %u ranks", comm->size);
    }
    return of_receives ? event->receive_sizes : event->send_sizes;
}

dperf_address dperf_comm_address(const dperf_rank *rank, const dperf_replay_comm *comm, int32_t peer, int32_t tag)
{
    if ((uint32_t)peer >= comm->peer_count) {
        dperf_rank_fail(rank, "names rank %d in a communicator of %u", peer, comm->peer_count);
    }
    return (dperf_address){comm->context, (uint32_t)comm->peers[peer], tag};
}
