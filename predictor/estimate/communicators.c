/* Calls that make communicators. Each is a split by some color and key. */
#include "predictor/estimate/world.h"

enum {
    NO_COLOR = -1
};

dperf_value dperf_size_of(const dperf_world_rank *rank, const dperf_world_comm *comm)
{
    dperf_study *const study = rank->walker.study;
    dperf_value size = dperf_known((int64_t)comm->shared->members.count);
    if (size.integer == study->ranks && comm->id != DPERF_COMM_SELF) {
        size.formula = dperf_formula_symbol(study->formulas, "ranks", study->ranks);
    }
    return size;
}

void dperf_coordinates_of(const dperf_world_grid *grid, int64_t member, int64_t *coordinates)
{
    for (uint32_t i = grid->count; i-- > 0; member /= grid->sizes[i]) {
        coordinates[i] = member % grid->sizes[i];
    }
}

static int by_color_and_key(const void *a, const void *b)
{
    const dperf_contribution *const first = *(dperf_contribution *const *)a;
    const dperf_contribution *const second = *(dperf_contribution *const *)b;
    return first->color != second->color ? (first->color > second->color) - (first->color < second->color)
           : first->key != second->key   ? (first->key > second->key) - (first->key < second->key)
                                         : (first > second) - (first < second);
}

static void split(dperf_world_rank *rank, const dperf_world_comm *comm, dperf_meeting *meeting, const void *unused)
{
    (void)unused;
    dperf_world *const world = rank->world;
    const size_t count = comm->shared->members.count;
    dperf_contribution **const order = dperf_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        order[i] = &meeting->from[i];
    }
    qsort(order, count, sizeof *order, by_color_and_key);
    dperf_shared_comm *made = NULL;
    for (size_t i = 0; i < count; i++) {
        made = made && order[i]->color == order[i - 1]->color ? made : dperf_shared_comm_new(world);
        order[i]->created = (uint32_t)world->comms.count - 1;
        order[i]->rank = (int32_t)made->members.count;
        DPERF_PUSH(made->members, comm->shared->members.items[order[i] - meeting->from]);
    }
    free(order);
}

static void join_group(dperf_world_rank *rank, const dperf_walker_call *call, dperf_contribution *own)
{
    dperf_needed(rank, call, &call->arguments[1], "the group");
    const dperf_handle *const handle = dperf_handle_of(rank, &call->arguments[1], DPERF_HANDLE_GROUP);
    own->color = NO_COLOR;
    for (size_t i = 0; handle && i < handle->group.count; i++) {
        if (handle->group.items[i] == (int32_t)rank->walker.rank) {
            own->color = handle->group.items[0];
            own->key = (int64_t)i;
        }
    }
}

static dperf_world_grid join_grid(dperf_world_rank *rank, const dperf_walker_call *call, const dperf_world_comm *comm,
                                  dperf_contribution *own)
{
    dperf_world_grid grid = {0};
    const int64_t count = dperf_needed(rank, call, &call->arguments[1], "the number of dimensions");
    double places = 1;
    for (; grid.count < count && grid.count < DPERF_MOST_DIMENSIONS; grid.count++) {
        const dperf_value size = dperf_load_int(rank, &call->arguments[2], grid.count);
        const dperf_value wraps = dperf_load_int(rank, &call->arguments[3], grid.count);
        places *= (double)(grid.sizes[grid.count] = dperf_needed(rank, call, &size, "a dimension"));
        places *= size.integer > 0;
        grid.wraps[grid.count] = dperf_needed(rank, call, &wraps, "a period") != 0;
    }
    if (count > DPERF_MOST_DIMENSIONS || places < 1 || places > (double)comm->shared->members.count) {
        dperf_walker_fail(&rank->walker, "the grid of %s does not fit %zu ranks, or has more than %d dimensions",
                          call->name, comm->shared->members.count, DPERF_MOST_DIMENSIONS);
    }
    own->color = comm->rank < places ? 0 : NO_COLOR;
    return grid;
}

static dperf_world_grid join_subgrid(dperf_world_rank *rank, const dperf_walker_call *call,
                                     const dperf_world_comm *comm, dperf_contribution *own)
{
    dperf_world_grid grid = {0};
    int64_t coordinates[DPERF_MOST_DIMENSIONS];
    dperf_coordinates_of(&comm->grid, comm->rank, coordinates);
    for (uint32_t i = 0; i < comm->grid.count; i++) {
        const dperf_value remains = dperf_load_int(rank, &call->arguments[1], i);
        if (dperf_needed(rank, call, &remains, "a dimension")) {
            grid.sizes[grid.count] = comm->grid.sizes[i];
            grid.wraps[grid.count++] = comm->grid.wraps[i];
        } else {
            own->color = own->color * comm->grid.sizes[i] + coordinates[i];
        }
    }
    return grid;
}

static void create(dperf_world_rank *rank, const dperf_walker_call *call, dperf_event *event)
{
    const dperf_world_comm comm = dperf_comm_at(rank, call, 0);
    dperf_contribution *const own = dperf_contribute(&comm);
    dperf_world_grid grid = {0};
    own->color = own->key = 0;
    if (event->call == DPERF_MPI_Comm_split) {
        own->color = dperf_is_header(rank, &call->arguments[1], DPERF_HEADER_UNDEFINED)
                         ? NO_COLOR
                         : dperf_needed(rank, call, &call->arguments[1], "the color");
        own->key = dperf_needed(rank, call, &call->arguments[2], "the key");
    } else if (event->call == DPERF_MPI_Comm_create) {
        join_group(rank, call, own);
    } else {
        grid = event->call == DPERF_MPI_Cart_create ? join_grid(rank, call, &comm, own)
               : event->call == DPERF_MPI_Cart_sub  ? join_subgrid(rank, call, &comm, own)
                                                    : comm.grid;
    }
    if (!dperf_meet(rank, &comm, event->call, split, NULL)) {
        return;
    }
    const dperf_value *const result = &call->arguments[call->count - 1];
    event->comm = comm.id;
    if (own->color == NO_COLOR) {
        dperf_store_handle(rank, result, 0, rank->world->header[DPERF_HEADER_NO_COMM]);
    } else {
        dperf_shared_comm *const shared = rank->world->comms.items[own->created];
        event->created = ++rank->comm_ids;
        event->members = shared->members.items;
        event->member_count = (uint32_t)shared->members.count;
        dperf_handle_new(rank, DPERF_HANDLE_COMM, result)->comm =
            (dperf_world_comm){shared, own->rank, event->created, grid};
    }
    dperf_trace_call(rank, call, event, 0);
}

bool dperf_model_comm_change(dperf_world_rank *rank, const dperf_walker_call *call, dperf_call which)
{
    dperf_event event = dperf_blank_event(which);
    if (which == DPERF_MPI_Comm_free) {
        const dperf_value given = dperf_load_handle(rank, call->arguments, 0);
        dperf_handle *const handle = dperf_handle_of(rank, &given, DPERF_HANDLE_COMM);
        if (handle && handle->comm.id > DPERF_COMM_SELF) {
            event.comm = handle->comm.id;
            dperf_handle_free(handle);
            dperf_store_handle(rank, call->arguments, 0, rank->world->header[DPERF_HEADER_NO_COMM]);
            dperf_trace_call(rank, call, &event, 0);
        }
        return true;
    }
    const bool creates = which == DPERF_MPI_Comm_dup || which == DPERF_MPI_Comm_dup_with_info ||
                         which == DPERF_MPI_Comm_split || which == DPERF_MPI_Comm_create ||
                         which == DPERF_MPI_Cart_create || which == DPERF_MPI_Cart_sub;
    if (creates) {
        create(rank, call, &event);
    }
    return creates;
}
