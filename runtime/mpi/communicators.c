#include "common/base/hash.h"
#include "runtime/mpi/handles.h"
#include "runtime/mpi/id_pool.h"
#include "runtime/recorder/hosting.h"
#include "runtime/recorder/inside.h"

#include <string.h>

static DPERF_RANK_LOCAL struct {
    dperf_id_pool ids;
    DPERF_ARRAY(dperf_comm) by_id; /* windows use only the id */
    dperf_map comms;               /* ids by handle */
    dperf_map windows;
    MPI_Group world;
    DPERF_ARRAY(int32_t) members; /* of the event being described */
} table;

static dperf_comm *add_entry(dperf_map *handles, uint64_t key)
{
    const uint32_t id = dperf_id_take(&table.ids);
    DPERF_RESERVE(table.by_id, (size_t)id + 1);
    table.by_id.items[id] = (dperf_comm){.id = id};
    dperf_map_put(handles, key, id);
    return &table.by_id.items[id];
}

static void remove_entry(dperf_map *handles, uint64_t key, uint32_t id)
{
    free(table.by_id.items[id].neighbors);
    dperf_map_remove(handles, key);
    if (table.by_id.items[id].plans == 0) {
        dperf_id_release(&table.ids, id);
    }
}

static dperf_comm *add_comm(MPI_Comm handle, MPI_Comm model)
{
    dperf_comm *const comm = add_entry(&table.comms, DPERF_HANDLE_KEY(handle));
    int is_inter = 0;
    PMPI_Comm_test_inter(model, &is_inter);
    PMPI_Comm_rank(model, &comm->rank);
    PMPI_Comm_size(model, &comm->size);
    comm->is_inter = is_inter;
    comm->peers = comm->size;
    if (is_inter) {
        PMPI_Comm_remote_size(model, &comm->peers);
    }
    return comm;
}

void dperf_comms_start(void)
{
    _Static_assert(DPERF_COMM_WORLD == 1 && DPERF_COMM_SELF == 2, "they take the first ids");
    add_comm(MPI_COMM_WORLD, MPI_COMM_WORLD);
    add_comm(MPI_COMM_SELF, MPI_COMM_SELF);
    PMPI_Comm_group(MPI_COMM_WORLD, &table.world);
}

static dperf_comm *look_up(dperf_frame *frame, const dperf_map *handles, uint64_t key)
{
    const uint32_t *const id = dperf_map_find(handles, key);
    if (!id) {
        frame->step.event.flags |= DPERF_FOREIGN;
        return NULL;
    }
    frame->step.event.comm = *id;
    return &table.by_id.items[*id];
}

dperf_comm *dperf_frame_comm(dperf_frame *frame, MPI_Comm handle)
{
    if (handle == MPI_COMM_WORLD) {
        frame->step.event.comm = DPERF_COMM_WORLD;
        return &table.by_id.items[DPERF_COMM_WORLD];
    }
    return look_up(frame, &table.comms, DPERF_HANDLE_KEY(handle));
}

bool dperf_frame_window(dperf_frame *frame, MPI_Win handle)
{
    return look_up(frame, &table.windows, DPERF_HANDLE_KEY(handle)) != NULL;
}

/* Appends to table.members the rank in `whole` of each member of `group`. False if one has none. */
static bool add_members(MPI_Group group, MPI_Group whole)
{
    int size = 0;
    PMPI_Group_size(group, &size);
    if (size == 0) {
        return true;
    }
    DPERF_RESERVE(table.members, table.members.count + 2 * (size_t)size);
    int32_t *const translated = table.members.items + table.members.count;
    int32_t *const own = translated + size;
    for (int rank = 0; rank < size; rank++) {
        own[rank] = rank;
    }
    PMPI_Group_translate_ranks(group, size, own, whole, translated);
    table.members.count += (size_t)size;
    bool all_found = true;
    for (int rank = 0; rank < size; rank++) {
        all_found = all_found && translated[rank] != MPI_UNDEFINED;
    }
    return all_found;
}

static bool add_world_ranks(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group *))
{
    MPI_Group group;
    get_group(comm, &group);
    const bool all_found = add_members(group, table.world);
    PMPI_Group_free(&group);
    return all_found;
}

void dperf_describe_new_comm(dperf_frame *frame, MPI_Comm parent, MPI_Comm created, MPI_Comm model)
{
    dperf_event *const event = &frame->step.event;
    if (!dperf_frame_comm(frame, parent) || created == MPI_COMM_NULL) {
        return;
    }
    const dperf_comm *const comm = add_comm(created, model);
    table.members.count = 0;
    if (!add_world_ranks(model, PMPI_Comm_group) ||
        (comm->is_inter && !add_world_ranks(model, PMPI_Comm_remote_group))) {
        remove_entry(&table.comms, DPERF_HANDLE_KEY(created), comm->id);
        event->flags |= DPERF_FOREIGN;
        return;
    }
    event->created = comm->id;
    event->root = comm->is_inter ? comm->size : DPERF_NO_RANK;
    event->members = table.members.items;
    event->member_count = (uint32_t)table.members.count;
}

/* This rank's node on the target, or -1 where that is not known. */
static int target_node(void)
{
    unsigned long rank = dperf_part_rank();
    for (char *at = getenv(DPERF_ENV_NODES); at && *at; at += *at == ',') {
        const long node = strtol(at, &at, 10);
        if (*at != '*') {
            break;
        }
        const unsigned long ranks = strtoul(at + 1, &at, 10);
        if (rank < ranks) {
            return (int)node;
        }
        rank -= ranks;
    }
    return -1;
}

/* Ranks that do not share memory here must stay apart. Under SMPI all share it, whatever their hosts. */
static MPI_Comm split_by_target(MPI_Comm parent, MPI_Comm local, int node, int key)
{
    MPI_Comm part = MPI_COMM_NULL;
#ifdef DPERF_SMPI
    PMPI_Comm_split(parent, local == MPI_COMM_NULL ? MPI_UNDEFINED : node, key, &part);
    dperf_follow_smpi();
#else
    (void)parent;
    if (local != MPI_COMM_NULL) {
        PMPI_Comm_split(local, node, key, &part);
    }
#endif
    if (local != MPI_COMM_NULL) {
        PMPI_Comm_free(&local);
    }
    return part;
}

void dperf_describe_split_by_node(dperf_frame *frame, MPI_Comm parent, int type, int key, MPI_Comm *created)
{
    const int node = target_node();
    if (node >= 0) {
        dperf_frame_pause(frame);
        *created = split_by_target(parent, *created, node, key);
        dperf_frame_resume(frame);
    }
    dperf_describe_new_comm(frame, parent, *created, *created);
    frame->step.event.send.tag = type != MPI_COMM_TYPE_SHARED && type != MPI_UNDEFINED;
}

uint32_t dperf_comm_add_plan(uint32_t id)
{
    return table.by_id.items[id].plans++;
}

void dperf_describe_free_comm(dperf_frame *frame, MPI_Comm handle)
{
    if (dperf_frame_comm(frame, handle)) {
        remove_entry(&table.comms, DPERF_HANDLE_KEY(handle), frame->step.event.comm);
    }
}

void dperf_describe_new_window(dperf_frame *frame, MPI_Comm parent, MPI_Win created)
{
    if (dperf_frame_comm(frame, parent)) {
        frame->step.event.created = add_entry(&table.windows, DPERF_HANDLE_KEY(created))->id;
    }
}

void dperf_describe_free_window(dperf_frame *frame, MPI_Win handle)
{
    if (dperf_frame_window(frame, handle)) {
        remove_entry(&table.windows, DPERF_HANDLE_KEY(handle), frame->step.event.comm);
    }
}

void dperf_describe_window_group(dperf_frame *frame, MPI_Win handle, MPI_Group group)
{
    if (!dperf_frame_window(frame, handle)) {
        return;
    }
    MPI_Group whole;
    PMPI_Win_get_group(handle, &whole);
    table.members.count = 0;
    add_members(group, whole);
    PMPI_Group_free(&whole);
    frame->step.event.members = table.members.items;
    frame->step.event.member_count = (uint32_t)table.members.count;
}

/* Makes room for the lists, and after them for weights, which MPI insists on giving. */
static void size_neighbors(dperf_comm *comm, int sources, int destinations)
{
    comm->source_count = (uint32_t)sources;
    comm->destination_count = (uint32_t)destinations;
    comm->neighbors = dperf_alloc(2 * (size_t)(sources + destinations) + 1, sizeof *comm->neighbors);
}

static void mirror_sources(dperf_comm *comm)
{
    memcpy(comm->neighbors + comm->source_count, comm->neighbors, comm->source_count * sizeof *comm->neighbors);
}

static void learn_grid(dperf_comm *comm, MPI_Comm handle)
{
    int dimensions = 0;
    PMPI_Cartdim_get(handle, &dimensions);
    size_neighbors(comm, 2 * dimensions, 2 * dimensions);
    for (int dimension = 0; dimension < dimensions; dimension++) {
        int down = MPI_PROC_NULL;
        int up = MPI_PROC_NULL;
        PMPI_Cart_shift(handle, dimension, 1, &down, &up);
        comm->neighbors[2 * dimension] = dperf_rank_of(down);
        comm->neighbors[2 * dimension + 1] = dperf_rank_of(up);
    }
    mirror_sources(comm);
    comm->is_cartesian = true;
}

static void learn_graph(dperf_comm *comm, MPI_Comm handle)
{
    int degree = 0;
    PMPI_Graph_neighbors_count(handle, comm->rank, &degree);
    size_neighbors(comm, degree, degree);
    PMPI_Graph_neighbors(handle, comm->rank, degree, comm->neighbors);
    mirror_sources(comm);
}

static void learn_distributed_graph(dperf_comm *comm, MPI_Comm handle)
{
    int sources = 0;
    int destinations = 0;
    int is_weighted = 0;
    PMPI_Dist_graph_neighbors_count(handle, &sources, &destinations, &is_weighted);
    size_neighbors(comm, sources, destinations);
    int *const weights = comm->neighbors + sources + destinations;
    PMPI_Dist_graph_neighbors(handle, sources, comm->neighbors, weights, destinations, comm->neighbors + sources,
                              weights + sources);
    for (int i = 0; i < sources + destinations; i++) {
        comm->neighbors[i] = dperf_rank_of(comm->neighbors[i]);
    }
}

void dperf_comm_learn_neighbors(dperf_comm *comm, MPI_Comm handle)
{
    if (comm->neighbors) {
        return;
    }
    int topology = MPI_UNDEFINED;
    PMPI_Topo_test(handle, &topology);
    if (topology == MPI_CART) {
        learn_grid(comm, handle);
    } else if (topology == MPI_GRAPH) {
        learn_graph(comm, handle);
    } else {
        learn_distributed_graph(comm, handle);
    }
}
