/* MPI's calls that send nothing: ranks, grids, groups and datatypes. */
#include "predictor/estimate/world.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#define QUERY(name) static void name(dperf_world_rank *rank, const dperf_walker_call *call)

static int64_t int_at(dperf_world_rank *rank, const dperf_walker_call *call, uint32_t array, int64_t index)
{
    const dperf_value value = dperf_load_int(rank, &call->arguments[array], index);
    return dperf_needed(rank, call, &value, "an argument");
}

static int64_t number_at(dperf_world_rank *rank, const dperf_walker_call *call, uint32_t position)
{
    return dperf_needed(rank, call, &call->arguments[position], "an argument");
}

QUERY(comm_rank)
{
    dperf_store_int(rank, &call->arguments[1], 0, dperf_comm_at(rank, call, 0).rank);
}

QUERY(comm_size)
{
    const dperf_world_comm comm = dperf_comm_at(rank, call, 0);
    const dperf_value size = dperf_size_of(rank, &comm);
    dperf_store(&rank->walker, &call->arguments[1], DPERF_AS_INTEGER, sizeof(int32_t), &size);
}

QUERY(initialized)
{
    dperf_store_int(rank, call->arguments, 0,
                    strcmp(call->name, "MPI_Finalized") == 0 ? rank->has_finalized : rank->has_started);
}

/* Falling factors of `number`, none above `most`, of which the first is as small as it can be. */
static bool factorise(int64_t number, uint32_t count, int64_t most, int64_t *factors)
{
    for (int64_t factor = 1; count > 0 && factor <= most && factor <= number; factor++) {
        if (number % factor == 0 && pow((double)factor, count) >= (double)number &&
            factorise(number / factor, count - 1, factor, factors + 1)) {
            *factors = factor;
            return true;
        }
    }
    return count == 0 && number == 1;
}

QUERY(dims_create)
{
    int64_t left = number_at(rank, call, 0);
    const int64_t count = number_at(rank, call, 1);
    uint32_t open = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t fixed = int_at(rank, call, 2, i);
        open += fixed == 0;
        left = fixed == 0 ? left : left % fixed == 0 ? left / fixed : 0;
    }
    int64_t factors[DPERF_MOST_DIMENSIONS + 1];
    if (count > DPERF_MOST_DIMENSIONS || !factorise(left, open, left, factors)) {
        dperf_walker_fail(&rank->walker, "MPI_Dims_create cannot make that grid");
        return;
    }
    dperf_cost_formulas *const formulas = rank->walker.study->formulas;
    for (int64_t i = 0, next = 0; i < count; i++) {
        if (int_at(rank, call, 2, i) == 0) {
            const char name[] = {'d', 'i', 'm', 's', (char)('0' + i), '\0'};
            const dperf_value place = dperf_offset(&call->arguments[2], 4 * i);
            dperf_value size = dperf_known(factors[next++]);
            size.formula = dperf_formula_symbol(formulas, name, (double)size.integer);
            dperf_note_parameter(&rank->walker.study->findings, name, (double)size.integer, false);
            dperf_store(&rank->walker, &place, DPERF_AS_INTEGER, sizeof(int32_t), &size);
        }
    }
}

static int64_t member_at(const dperf_world_rank *rank, const dperf_world_grid *grid, const int64_t *coordinates)
{
    int64_t member = 0;
    for (uint32_t i = 0; i < grid->count; i++) {
        const int64_t size = grid->sizes[i];
        if (!grid->wraps[i] && (coordinates[i] < 0 || coordinates[i] >= size)) {
            return rank->world->header[DPERF_HEADER_NO_RANK];
        }
        member = member * size + (coordinates[i] % size + size) % size;
    }
    return member;
}

/* MPI_Cart_coords and MPI_Cart_get. */
QUERY(cart_coordinates)
{
    const dperf_world_comm comm = dperf_comm_at(rank, call, 0);
    const bool tells_all = strcmp(call->name, "MPI_Cart_get") == 0;
    int64_t coordinates[DPERF_MOST_DIMENSIONS];
    dperf_coordinates_of(&comm.grid, tells_all ? comm.rank : number_at(rank, call, 1), coordinates);
    for (uint32_t i = 0; i < comm.grid.count; i++) {
        dperf_store_int(rank, &call->arguments[3 + tells_all], i, coordinates[i]);
        if (tells_all) {
            dperf_store_int(rank, &call->arguments[2], i, comm.grid.sizes[i]);
            dperf_store_int(rank, &call->arguments[3], i, comm.grid.wraps[i]);
        }
    }
}

QUERY(cart_rank)
{
    const dperf_world_comm comm = dperf_comm_at(rank, call, 0);
    int64_t coordinates[DPERF_MOST_DIMENSIONS];
    for (uint32_t i = 0; i < comm.grid.count; i++) {
        coordinates[i] = int_at(rank, call, 1, i);
    }
    dperf_store_int(rank, &call->arguments[2], 0, member_at(rank, &comm.grid, coordinates));
}

QUERY(cart_shift)
{
    const dperf_world_comm comm = dperf_comm_at(rank, call, 0);
    const uint64_t direction = (uint64_t)number_at(rank, call, 1);
    for (int64_t side = 0; side < 2 && direction < comm.grid.count; side++) {
        int64_t coordinates[DPERF_MOST_DIMENSIONS];
        dperf_coordinates_of(&comm.grid, comm.rank, coordinates);
        coordinates[direction] += (2 * side - 1) * number_at(rank, call, 2);
        dperf_store_int(rank, &call->arguments[3 + side], 0, member_at(rank, &comm.grid, coordinates));
    }
}

QUERY(comm_group)
{
    const dperf_world_comm comm = dperf_comm_at(rank, call, 0);
    dperf_handle *const made = dperf_handle_new(rank, DPERF_HANDLE_GROUP, &call->arguments[1]);
    DPERF_EACH (member, comm.shared->members) {
        DPERF_PUSH(made->group, *member);
    }
}

/* MPI_Group_incl and MPI_Group_excl. */
QUERY(subgroup)
{
    const dperf_handle *const whole = dperf_handle_of(rank, call->arguments, DPERF_HANDLE_GROUP);
    const size_t size = whole ? whole->group.count : 0;
    const bool includes = strcmp(call->name, "MPI_Group_incl") == 0;
    dperf_handle *const made = dperf_handle_new(rank, DPERF_HANDLE_GROUP, &call->arguments[3]);
    bool *const is_named = dperf_alloc(size + 1, sizeof *is_named);
    for (int64_t i = 0; i < number_at(rank, call, 1) && rank->walker.state == DPERF_WALKING; i++) {
        const uint64_t member = (uint64_t)int_at(rank, call, 2, i);
        if (member >= size) {
            dperf_walker_fail(&rank->walker, "%s names a rank that its group lacks", call->name);
        } else if (includes) {
            DPERF_PUSH(made->group, whole->group.items[member]);
        } else {
            is_named[member] = true;
        }
    }
    for (size_t i = 0; !includes && i < size; i++) {
        if (!is_named[i]) {
            DPERF_PUSH(made->group, whole->group.items[i]);
        }
    }
    free(is_named);
}

static void make_datatype(dperf_world_rank *rank, const dperf_walker_call *call, dperf_datatype type)
{
    dperf_handle_new(rank, DPERF_HANDLE_DATATYPE, &call->arguments[call->count - 1])->datatype = type;
}

/* Those that repeat one type, which is their last argument but one. */
QUERY(type_of_blocks)
{
    const char *const name = call->name;
    const bool is_copy = strstr(name, "resized") || strstr(name, "dup");
    dperf_datatype type = dperf_datatype_of(rank, call, &call->arguments[is_copy ? 0 : call->count - 2]);
    const int64_t count = is_copy ? 1 : number_at(rank, call, 0);
    int64_t elements = count;
    if (strstr(name, "vector") || strstr(name, "_block")) {
        elements *= number_at(rank, call, 1);
    } else if (strstr(name, "subarray") || strstr(name, "indexed")) {
        const bool multiplies = strstr(name, "subarray") != NULL;
        elements = multiplies;
        for (int64_t i = 0; i < count && rank->walker.state == DPERF_WALKING; i++) {
            elements = multiplies ? elements * int_at(rank, call, 2, i) : elements + int_at(rank, call, 1, i);
        }
    }
    type.size *= elements;
    type.extent *= is_copy || strstr(name, "contiguous") ? elements : 0;
    type.extent = strstr(name, "resized") && type.extent ? number_at(rank, call, 2) : type.extent;
    make_datatype(rank, call, type);
}

QUERY(type_of_struct)
{
    dperf_datatype whole = {0};
    bool is_placed = true;
    for (int64_t i = 0; i < number_at(rank, call, 0) && rank->walker.state == DPERF_WALKING; i++) {
        const dperf_value handle = dperf_load_handle(rank, &call->arguments[3], i);
        const dperf_value place = dperf_offset(&call->arguments[2], 8 * i);
        const dperf_value offset = dperf_load(&rank->walker, &place, DPERF_AS_INTEGER, sizeof(int64_t));
        const dperf_datatype part = dperf_datatype_of(rank, call, &handle);
        const int64_t end = offset.integer + int_at(rank, call, 1, i) * part.extent;
        is_placed =
            is_placed && offset.is_known && offset.integer >= 0 && offset.integer < INT32_MAX && part.extent > 0;
        whole.size += int_at(rank, call, 1, i) * part.size;
        whole.extent = end > whole.extent ? end : whole.extent;
    }
    whole.extent *= is_placed;
    make_datatype(rank, call, whole);
}

QUERY(type_size)
{
    dperf_store_int(rank, &call->arguments[1], 0, dperf_datatype_of(rank, call, call->arguments).size);
}

QUERY(get_address)
{
    dperf_store(&rank->walker, &call->arguments[1], DPERF_AS_INTEGER, sizeof(int64_t), call->arguments);
}

QUERY(get_count)
{
    dperf_value count = dperf_size_in_status(rank, call->arguments);
    count.integer /= (int64_t)fmax(1, (double)dperf_datatype_of(rank, call, &call->arguments[1]).size);
    dperf_store(&rank->walker, &call->arguments[2], DPERF_AS_INTEGER, sizeof(int32_t), &count);
}

QUERY(free_handle)
{
    const dperf_value given = dperf_load_handle(rank, call->arguments, 0);
    dperf_handle *const handle =
        dperf_handle_of(rank, &given, strstr(call->name, "Type") ? DPERF_HANDLE_DATATYPE : DPERF_HANDLE_GROUP);
    if (handle && !rank->walker.sampled && !rank->walker.fork_serial) {
        dperf_handle_free(handle);
    }
}

static const struct {
    const char *pattern;
    void (*run)(dperf_world_rank *rank,
                const dperf_walker_call *call); /* NULL for one that changes nothing of interest */
} queries[] = {{"Comm_rank", comm_rank},
               {"Comm_size", comm_size},
               {"Initialized", initialized},
               {"Finalized", initialized},
               {"Dims_create", dims_create},
               {"Cart_coords", cart_coordinates},
               {"Cart_get", cart_coordinates},
               {"Cart_rank", cart_rank},
               {"Cart_shift", cart_shift},
               {"Comm_group", comm_group},
               {"Group_[ie][nx]cl", subgroup},
               {"Type_contiguous", type_of_blocks},
               {"Type_*vector", type_of_blocks},
               {"Type_*indexed*", type_of_blocks},
               {"Type_create_subarray", type_of_blocks},
               {"Type_create_resized", type_of_blocks},
               {"Type_dup", type_of_blocks},
               {"Type_*struct", type_of_struct},
               {"Type_size", type_size},
               {"Get_address", get_address},
               {"Get_count", get_count},
               {"Type_free", free_handle},
               {"Group_free", free_handle},
               {"Type_commit", NULL},
               {"*_set_*", NULL},
               {"Op_*", NULL},
               {"Info_*", NULL},
               {"Buffer_*", NULL},
               {"Get_processor_name", NULL},
               {"Get_*version", NULL},
               {"Error_*", NULL}};

bool dperf_model_query(dperf_world_rank *rank, const dperf_walker_call *call)
{
    for (size_t i = 0; i < DPERF_COUNT(queries); i++) {
        if (fnmatch(queries[i].pattern, call->name + strlen("MPI_"), 0) == 0) {
            if (queries[i].run) {
                queries[i].run(rank, call);
            }
            return true;
        }
    }
    return false;
}
