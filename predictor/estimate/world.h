/* All the ranks of an estimate. Each walks on a stack of its own, and gives way when it needs what another will send,
 * so known values cross messages as they would in a run. The calls go into a trace, which says nothing of waiting. */
#ifndef DPERF_PREDICTOR_ESTIMATE_WORLD_H
#define DPERF_PREDICTOR_ESTIMATE_WORLD_H

#include "common/cost/walker.h"
#include "common/trace/import/builder.h"

#include <ucontext.h>

typedef enum {
#define CONSTANT(name, expression) DPERF_HEADER_##name,
#define DATATYPE(name, bytes, type)
#include "common/cost/mpi_constants.def"
#undef CONSTANT
#undef DATATYPE
    DPERF_HEADER_COUNT
} dperf_header_constant;

enum {
    DPERF_MOST_DIMENSIONS = 8
};

typedef DPERF_ARRAY(int32_t) dperf_rank_list;

typedef struct {
    int64_t handle;
    int64_t size;
    int64_t extent; /* 0 where its bytes are scattered */
    dperf_value_type type;
} dperf_datatype;

/* Some elements in a rank's memory. */
typedef struct {
    dperf_value pointer;
    dperf_value count;
    dperf_datatype type;
} dperf_world_buffer;

/* What a rank brings to a collective call. */
typedef struct {
    dperf_cells cells;
    DPERF_ARRAY(int64_t) starts; /* of the block for each rank, where they differ in size */
    int64_t color;
    int64_t key;
    uint32_t created; /* the communicator that it gets, and its rank there */
    int32_t rank;
} dperf_contribution;

typedef struct {
    dperf_contribution *from;
    dperf_call call;
    uint32_t arrived;
} dperf_meeting;

typedef struct {
    dperf_rank_list members;
    dperf_meeting meetings[2]; /* no rank can be further ahead */
    uint64_t met;
} dperf_shared_comm;

typedef struct {
    uint32_t count;
    int64_t sizes[DPERF_MOST_DIMENSIONS];
    bool wraps[DPERF_MOST_DIMENSIONS];
} dperf_world_grid;

typedef struct {
    dperf_shared_comm *shared;
    int32_t rank;
    uint32_t id;
    dperf_world_grid grid;
} dperf_world_comm;

typedef struct {
    const dperf_shared_comm *comm;
    dperf_side envelope; /* the rank is the sender's */
    dperf_cells cells;
} dperf_world_message;

typedef struct {
    uint32_t id;
    dperf_world_comm comm;
    dperf_side side; /* as posted */
    dperf_world_buffer buffer;
    bool sends;
    bool receives;
    bool is_persistent;
    bool is_active;
    bool has_message;
    dperf_world_message message;
} dperf_pending;

typedef enum {
    DPERF_HANDLE_FREE,
    DPERF_HANDLE_COMM,
    DPERF_HANDLE_GROUP,
    DPERF_HANDLE_DATATYPE,
    DPERF_HANDLE_REQUEST
} dperf_handle_kind;

typedef struct {
    dperf_handle_kind kind;
    union {
        dperf_world_comm comm;
        dperf_rank_list group;
        dperf_datatype datatype;
        dperf_pending request;
    };
} dperf_handle;

typedef struct dperf_world dperf_world;

typedef struct dperf_world_rank {
    dperf_world *world;
    dperf_walker walker;
    ucontext_t context;
    void *stack;
    bool is_blocked;
    bool has_ended;
    bool has_started; /* MPI, and then left it */
    bool has_finalized;
    dperf_rank_builder trace;
    double traced_ns;
    uint32_t comm_ids;
    uint32_t calls_in_turn;
    DPERF_ARRAY(dperf_handle *) handles;
    DPERF_ARRAY(dperf_world_message) inbox;
    DPERF_ARRAY(dperf_pending *) posted;
} dperf_world_rank;

struct dperf_world {
    dperf_study *study;
    dperf_world_rank *ranks;
    ucontext_t scheduler;
    uint64_t progress; /* calls that were completed */
    dperf_builder builder;
    int64_t header[DPERF_HEADER_COUNT];
    DPERF_ARRAY(dperf_datatype) datatypes;
    DPERF_ARRAY(dperf_shared_comm *) comms;
    dperf_map calls;    /* by the address of their names */
    char *const *words; /* of the command line; NULL stands for one that is not known */
    uint32_t word_count;
};

/* world.c */

/* Walks every rank to its end, and leaves their steps in the builder. The world must be freed either way. */
bool dperf_world_run(dperf_world *world, dperf_error *error);
void dperf_world_free(dperf_world *world);
/* Lets the others go on. One that `blocks` is not run again until it is woken. Returns whether it may go on itself. */
bool dperf_give_way(dperf_world_rank *rank, bool blocks);
/* Adds a step with the time since the last. `bytes` is the formula of those sent, or 0. */
void dperf_trace_call(dperf_world_rank *rank, const dperf_walker_call *call, const dperf_event *event,
                      dperf_cost_formula bytes);

/* handles.c. Those that read an argument end the walk, and give something harmless, where it is not known. */

void dperf_handles_start(dperf_world_rank *rank);
void dperf_handles_free(dperf_world_rank *rank);
void dperf_read_header(dperf_world *world, dperf_walker *walker);
dperf_shared_comm *dperf_shared_comm_new(dperf_world *world);

/* Makes a handle and, unless `result` is NULL, stores it there. */
dperf_handle *dperf_handle_new(dperf_world_rank *rank, dperf_handle_kind kind, const dperf_value *result);
void dperf_handle_free(dperf_handle *handle);
/* NULL for any other value. */
dperf_handle *dperf_handle_of(const dperf_world_rank *rank, const dperf_value *value, dperf_handle_kind kind);
dperf_value dperf_load_handle(dperf_world_rank *rank, const dperf_value *array, int64_t index);
void dperf_store_handle(dperf_world_rank *rank, const dperf_value *array, int64_t index, int64_t handle);

bool dperf_is_header(const dperf_world_rank *rank, const dperf_value *value, dperf_header_constant constant);
int64_t dperf_needed(dperf_world_rank *rank, const dperf_walker_call *call, const dperf_value *value, const char *what);
dperf_world_comm dperf_comm_at(dperf_world_rank *rank, const dperf_walker_call *call, uint32_t position);
dperf_datatype dperf_datatype_of(dperf_world_rank *rank, const dperf_walker_call *call, const dperf_value *handle);
dperf_world_buffer dperf_buffer_at(dperf_world_rank *rank, const dperf_walker_call *call, uint32_t pointer,
                                   uint32_t count, uint32_t type);
/* A count that is not known is 0, and is noted. */
uint64_t dperf_buffer_bytes(dperf_world_rank *rank, const dperf_walker_call *call, const dperf_world_buffer *buffer);
dperf_cost_formula dperf_bytes_formula(const dperf_world_rank *rank, const dperf_world_buffer *buffer);
void dperf_pack_buffer(dperf_world_rank *rank, const dperf_world_buffer *buffer, dperf_cells *cells);
/* Takes the elements from the cells' offset `start` on. */
void dperf_unpack_buffer(dperf_world_rank *rank, const dperf_world_buffer *buffer, int64_t start,
                         const dperf_cells *cells);

dperf_value dperf_load_int(dperf_world_rank *rank, const dperf_value *array, int64_t index);
void dperf_store_int(dperf_world_rank *rank, const dperf_value *array, int64_t index, int64_t integer);

/* Each of these models some of the calls, and returns whether the call was one of them. */
bool dperf_model_message(dperf_world_rank *rank, const dperf_walker_call *call, dperf_call which);
bool dperf_model_collective(dperf_world_rank *rank, const dperf_walker_call *call, dperf_call which);
bool dperf_model_comm_change(dperf_world_rank *rank, const dperf_walker_call *call, dperf_call which);
bool dperf_model_query(dperf_world_rank *rank, const dperf_walker_call *call);

/* communicators.c */
dperf_value dperf_size_of(const dperf_world_rank *rank, const dperf_world_comm *comm);
void dperf_coordinates_of(const dperf_world_grid *grid, int64_t member, int64_t *coordinates);

/* messages.c. The bytes of the message that a status tells of. */
dperf_value dperf_size_in_status(dperf_world_rank *rank, const dperf_value *status);

/* collectives.c. The rank's own contribution to the next meeting, emptied. */
dperf_contribution *dperf_contribute(const dperf_world_comm *comm);
/* Waits for all members. The last to come calls `conclude` first, if that is not NULL. NULL once the walk has ended. */
typedef void dperf_conclusion(dperf_world_rank *rank, const dperf_world_comm *comm, dperf_meeting *meeting,
                              const void *context);
const dperf_meeting *dperf_meet(dperf_world_rank *rank, const dperf_world_comm *comm, dperf_call which,
                                dperf_conclusion *conclude, const void *context);

#endif
