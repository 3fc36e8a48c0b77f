/* Reading the arguments of MPI's calls, and the objects that they name. */
#include "predictor/estimate/world.h"

#include <string.h>

enum {
    FIRST_HANDLE = 1 << 24, /* no MPI has constants from here on for a long way */
    MOST_KNOWN_REALS = 16   /* in a message; more are data, which steers nothing that can be followed */
};

static bool read_constant(dperf_walker *walker, const char *name, int64_t *result)
{
    const dperf_study *const study = walker->study;
    const uint32_t index = dperf_model_code_find(study->code, name);
    if (index != DPERF_NO_INDEX) {
        const dperf_value pointer = {
            .integer = (int64_t)study->addresses[index], .object = index + 1, .is_known = true};
        *result = dperf_load(walker, &pointer, DPERF_AS_POINTER, sizeof(int64_t)).integer;
    }
    return index != DPERF_NO_INDEX;
}

void dperf_read_header(dperf_world *world, dperf_walker *walker)
{
    static const char *const constants[] = {
#define CONSTANT(name, expression) DPERF_MPI_CONSTANT_PREFIX #name,
#define DATATYPE(name, bytes, type)
#include "common/cost/mpi_constants.def"
#undef CONSTANT
#undef DATATYPE
    };
    static const struct {
        const char *name;
        dperf_datatype type;
    } datatypes[] = {
#define CONSTANT(name, expression)
#define DATATYPE(name, bytes, type)                                                                                    \
    {DPERF_MPI_CONSTANT_PREFIX #name,                                                                                  \
     {0, bytes, ((bytes) + 7 * ((bytes) > 8)) & ~(7 * ((bytes) > 8)), DPERF_AS_##type}},
#include "common/cost/mpi_constants.def"
    };
    for (size_t i = 0; i < DPERF_COUNT(constants); i++) {
        read_constant(walker, constants[i], &world->header[i]);
    }
    for (size_t i = 0; i < DPERF_COUNT(datatypes); i++) {
        dperf_datatype type = datatypes[i].type;
        if (read_constant(walker, datatypes[i].name, &type.handle)) {
            DPERF_PUSH(world->datatypes, type);
        }
    }
}

dperf_shared_comm *dperf_shared_comm_new(dperf_world *world)
{
    DPERF_PUSH(world->comms, dperf_alloc(1, sizeof(dperf_shared_comm)));
    return world->comms.items[world->comms.count - 1];
}

void dperf_handles_start(dperf_world_rank *rank)
{
    const int32_t number = (int32_t)rank->walker.rank;
    dperf_handle_new(rank, DPERF_HANDLE_COMM, NULL)->comm =
        (dperf_world_comm){rank->world->comms.items[0], number, .id = DPERF_COMM_WORLD};
    dperf_shared_comm *const self = dperf_shared_comm_new(rank->world);
    DPERF_PUSH(self->members, number);
    dperf_handle_new(rank, DPERF_HANDLE_COMM, NULL)->comm = (dperf_world_comm){self, .id = DPERF_COMM_SELF};
    rank->comm_ids = DPERF_COMM_SELF;
}

void dperf_handle_free(dperf_handle *handle)
{
    free(handle->kind == DPERF_HANDLE_GROUP ? handle->group.items : NULL);
    free(handle->kind == DPERF_HANDLE_REQUEST ? handle->request.message.cells.items : NULL);
    memset(handle, 0, sizeof *handle);
}

void dperf_handles_free(dperf_world_rank *rank)
{
    DPERF_EACH (handle, rank->handles) {
        dperf_handle_free(*handle);
        free(*handle);
    }
    DPERF_EACH (message, rank->inbox) {
        free(message->cells.items);
    }
    free(rank->handles.items);
    free(rank->inbox.items);
    free(rank->posted.items);
}

dperf_handle *dperf_handle_new(dperf_world_rank *rank, dperf_handle_kind kind, const dperf_value *result)
{
    size_t index = 0;
    while (index < rank->handles.count && rank->handles.items[index]->kind != DPERF_HANDLE_FREE) {
        index++;
    }
    if (index == rank->handles.count) {
        DPERF_PUSH(rank->handles, dperf_alloc(1, sizeof(dperf_handle)));
    }
    if (result) {
        dperf_store_handle(rank, result, 0, FIRST_HANDLE + (int64_t)index);
    }
    rank->handles.items[index]->kind = kind;
    return rank->handles.items[index];
}

bool dperf_is_header(const dperf_world_rank *rank, const dperf_value *value, dperf_header_constant constant)
{
    return value->is_known && value->integer == rank->world->header[constant];
}

dperf_handle *dperf_handle_of(const dperf_world_rank *rank, const dperf_value *value, dperf_handle_kind kind)
{
    const uint64_t index = dperf_is_header(rank, value, DPERF_HEADER_WORLD)  ? 0
                           : dperf_is_header(rank, value, DPERF_HEADER_SELF) ? 1
                                                                             : (uint64_t)value->integer - FIRST_HANDLE;
    return value->is_known && index < rank->handles.count && rank->handles.items[index]->kind == kind
               ? rank->handles.items[index]
               : NULL;
}

dperf_value dperf_load_handle(dperf_world_rank *rank, const dperf_value *array, int64_t index)
{
    const int64_t size = rank->world->header[DPERF_HEADER_HANDLE_BYTES];
    const dperf_value pointer = dperf_offset(array, index * size);
    return dperf_load(&rank->walker, &pointer, DPERF_AS_INTEGER, (uint32_t)size);
}

void dperf_store_handle(dperf_world_rank *rank, const dperf_value *array, int64_t index, int64_t handle)
{
    const int64_t size = rank->world->header[DPERF_HEADER_HANDLE_BYTES];
    const dperf_value pointer = dperf_offset(array, index * size);
    const dperf_value value = dperf_known(handle);
    dperf_store(&rank->walker, &pointer, size == 8 ? DPERF_AS_POINTER : DPERF_AS_INTEGER, (uint32_t)size, &value);
}

dperf_value dperf_load_int(dperf_world_rank *rank, const dperf_value *array, int64_t index)
{
    const dperf_value pointer = dperf_offset(array, index * (int64_t)sizeof(int32_t));
    return dperf_load(&rank->walker, &pointer, DPERF_AS_INTEGER, sizeof(int32_t));
}

void dperf_store_int(dperf_world_rank *rank, const dperf_value *array, int64_t index, int64_t integer)
{
    const dperf_value pointer = dperf_offset(array, index * (int64_t)sizeof(int32_t));
    const dperf_value value = dperf_known(integer);
    dperf_store(&rank->walker, &pointer, DPERF_AS_INTEGER, sizeof(int32_t), &value);
}

int64_t dperf_needed(dperf_world_rank *rank, const dperf_walker_call *call, const dperf_value *value, const char *what)
{
    if (!value->is_known && rank->walker.state == DPERF_WALKING) {
        dperf_cause cause = dperf_cause_of(rank->walker.study->code, value->origin);
        dperf_walker_fail(
            &rank->walker, "%s of %s depends on %s. Give %s, or let `dperf predict --mode model` find it by a run",
            what, call->name, cause.text, cause.option ? cause.option : "the variable a value with --param NAME=VALUE");
        dperf_cause_free(&cause);
    }
    return value->is_known ? value->integer : 0;
}

dperf_world_comm dperf_comm_at(dperf_world_rank *rank, const dperf_walker_call *call, uint32_t position)
{
    dperf_needed(rank, call, &call->arguments[position], "the communicator");
    const dperf_handle *const handle = dperf_handle_of(rank, &call->arguments[position], DPERF_HANDLE_COMM);
    if (!handle) {
        dperf_walker_fail(&rank->walker, "rank %u gives %s no valid communicator", rank->walker.rank, call->name);
    }
    return (handle ? handle : rank->handles.items[1])->comm;
}

dperf_datatype dperf_datatype_of(dperf_world_rank *rank, const dperf_walker_call *call, const dperf_value *handle)
{
    const int64_t number = dperf_needed(rank, call, handle, "the datatype");
    DPERF_EACH (type, rank->world->datatypes) {
        if (type->handle == number) {
            return *type;
        }
    }
    const dperf_handle *const made = dperf_handle_of(rank, handle, DPERF_HANDLE_DATATYPE);
    if (!made) {
        dperf_walker_fail(&rank->walker, "the size of the datatype of %s is not known", call->name);
    }
    return made ? made->datatype : (dperf_datatype){0};
}

dperf_world_buffer dperf_buffer_at(dperf_world_rank *rank, const dperf_walker_call *call, uint32_t pointer,
                                   uint32_t count, uint32_t type)
{
    return (dperf_world_buffer){call->arguments[pointer], call->arguments[count],
                                dperf_datatype_of(rank, call, &call->arguments[type])};
}

uint64_t dperf_buffer_bytes(dperf_world_rank *rank, const dperf_walker_call *call, const dperf_world_buffer *buffer)
{
    if (!buffer->count.is_known) {
        dperf_note_doubt(&rank->walker, DPERF_DOUBT_SIZE, rank->walker.place, buffer->count.origin, call->name);
        return 0;
    }
    const double bytes = (double)buffer->count.integer * (double)buffer->type.size;
    if (bytes < 0 || bytes > (double)DPERF_MAX_BLOCK_BYTES) {
        dperf_walker_fail(&rank->walker, "rank %u gives %s a size of %.0f bytes", rank->walker.rank, call->name, bytes);
        return 0;
    }
    return (uint64_t)bytes;
}

dperf_cost_formula dperf_bytes_formula(const dperf_world_rank *rank, const dperf_world_buffer *buffer)
{
    dperf_cost_formulas *const formulas = rank->walker.study->formulas;
    return dperf_formula_add(formulas, dperf_formula_number(formulas, 0), (double)buffer->type.size,
                             dperf_formula_of(formulas, &buffer->count));
}

static bool is_followed(const dperf_world_buffer *buffer)
{
    return buffer->count.is_known && buffer->type.extent > 0 &&
           (buffer->type.type != DPERF_AS_REAL || buffer->count.integer * buffer->type.extent <= MOST_KNOWN_REALS * 8);
}

void dperf_pack_buffer(dperf_world_rank *rank, const dperf_world_buffer *buffer, dperf_cells *cells)
{
    if (is_followed(buffer)) {
        dperf_pack(&rank->walker, &buffer->pointer, buffer->count.integer * buffer->type.extent, 0, cells);
        rank->walker.study->steps += cells->count;
    }
}

static size_t first_cell_from(const dperf_cells *cells, int64_t offset)
{
    size_t low = 0;
    for (size_t high = cells->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (cells->items[middle].offset < offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void dperf_unpack_buffer(dperf_world_rank *rank, const dperf_world_buffer *buffer, int64_t start,
                         const dperf_cells *cells)
{
    const int64_t size =
        buffer->count.is_known && buffer->type.extent > 0 ? buffer->count.integer * buffer->type.extent : -1;
    if (is_followed(buffer) && cells->count > 0) {
        const size_t first = first_cell_from(cells, start);
        dperf_unpack(&rank->walker, &buffer->pointer, size, start,
                     &(dperf_cells){cells->items + first, first_cell_from(cells, start + size) - first, 0});
    } else {
        dperf_forget(&rank->walker, &buffer->pointer, size,
                     buffer->type.type == DPERF_AS_REAL ? DPERF_REALS : DPERF_ALL_TYPES, 0);
    }
    if (size >= DPERF_PAGE_BYTES && buffer->pointer.is_known) {
        dperf_charge(
            &rank->walker, DPERF_COST_PAGE_FAULT,
            dperf_touch(&rank->walker, (double)buffer->pointer.integer, (double)(buffer->pointer.integer + size)));
    }
}
