/* Reading a Paraver trace, in two passes.
 *
 * A message's record may stand far from the calls that it belongs to. So the first pass turns the file into items:
 * calls, the two ends of each message, and pauses. It also finds the calls that make up each collective. The items are
 * sorted by rank and time, through a scratch file, and the second pass ties each rank's ends to its calls. */
#ifndef DPERF_COMMON_TRACE_IMPORT_PARAVER_H
#define DPERF_COMMON_TRACE_IMPORT_PARAVER_H

#include "common/base/hash.h"
#include "common/base/lines.h"
#include "common/base/sorter.h"
#include "common/base/spill.h"
#include "common/trace/export/extrae.h"
#include "common/trace/export/message.h"
#include "common/trace/import/builder.h"

/* What had to be assumed or dropped. Those up to DPERF_PRV_WARNINGS may change a prediction. */
typedef enum {
    DPERF_PRV_OTHER_APPLICATION,
    DPERF_PRV_CUT_RANK,
    DPERF_PRV_CUT_CALL,
    DPERF_PRV_NO_MESSAGE,
    DPERF_PRV_NO_CALL,
    DPERF_PRV_LONE_COLLECTIVE,
    DPERF_PRV_NO_COMMUNICATOR,
    DPERF_PRV_NO_SIZES,
    DPERF_PRV_NO_ROOT,
    DPERF_PRV_SPREAD,
    DPERF_PRV_OVERFLOW,
    DPERF_PRV_THREADED,
    DPERF_PRV_NOT_TRACING,
    DPERF_PRV_GUESSED_WAIT,
    DPERF_PRV_WARNINGS,
    DPERF_PRV_IDLE_POLL = DPERF_PRV_WARNINGS,
    DPERF_PRV_LOCAL_CALL,
    DPERF_PRV_FLUSH,
    DPERF_PRV_OVERTAKEN,
    DPERF_PRV_COUNTS
} dperf_prv_count;

/* What a call event can be, besides a dperf_call. */
enum {
    DPERF_PRV_LOCAL = DPERF_CALL_COUNT, /* it involves no other rank, so its time is compute */
    DPERF_PRV_QUERY                     /* its time is the tracer's own */
};

typedef enum {
    DPERF_PRV_PAUSE, /* the rank does not compute from `begin` to `end` */
    DPERF_PRV_SEND,  /* begins at `begin`; its receive is posted at `end` */
    DPERF_PRV_POST,  /* a receive, posted at `begin` and completed at `end` */
    DPERF_PRV_CALL,
    DPERF_PRV_COLLECTIVE /* a call whose `collective` is filled in */
} dperf_prv_item_kind;

typedef struct {
    uint64_t begin;
    uint64_t end;
    uint8_t kind;
    bool on_master;
    uint16_t call;
    uint32_t comm; /* of a collective: its index */
    union {
        dperf_side message;
        struct {
            uint64_t bytes; /* the block; of a call with a size for each rank, where its dperf_prv_shares are */
            uint64_t last_entry;
            uint32_t self;
            int32_t root;
        } collective;
    };
} dperf_prv_item;

typedef struct {
    uint64_t sent;
    uint64_t received;
} dperf_prv_share;

/* A call as its events describe it. */
typedef struct {
    uint64_t begin;
    uint64_t end;
    uint64_t line;
    dperf_prv_share bytes;
    uint64_t comm_id;
    uint32_t type;
    uint16_t call;
    bool on_master;
    bool is_root;
    bool has_sizes;
    bool has_comm;
} dperf_prv_call;

/* One member's collectives that the others have not all made yet. */
typedef struct {
    DPERF_ARRAY(dperf_prv_call) calls;
    size_t first;
} dperf_prv_queue;

typedef struct {
    DPERF_ARRAY(int32_t) members;
    dperf_prv_queue *queues; /* for each member; NULL until it is used */
    uint32_t waiting;        /* members with a call in their queue */
    uint32_t ahead;          /* members with two */
    bool aligned;            /* the first calls in the queues are known to belong together */
    bool is_world;
} dperf_prv_comm;

typedef struct {
    uint64_t threads;
    uint32_t node; /* from 1, or 0 */
    uint64_t first_time;
    uint64_t last_time;
    uint64_t init_end;       /* or 0 */
    uint64_t finalize_begin; /* or 0 */
    uint64_t before_ns;      /* running before its first call */
    uint64_t after_ns;       /* running after MPI_Finalize */
    uint64_t core_flops;
    uint64_t cpu_model;
    bool seen;
    bool has_init;
    bool has_finalize;
    bool unplaced;
    bool concurrent;             /* a thread other than the first calls MPI */
    DPERF_ARRAY(uint32_t) comms; /* that it uses, but for the world */
} dperf_prv_task;

/* When the last message of a lane was sent, and when its receive was posted. */
typedef struct {
    uint64_t sent;
    uint64_t posted;
} dperf_prv_lane;

typedef struct {
    dperf_lines lines;
    dperf_builder builder;
    uint64_t unit_ns;
    uint64_t declared_end;
    uint64_t applications;
    uint64_t application; /* the one that is read, from 1 */
    bool has_mpi;         /* of that one */
    uint64_t other_mpi;   /* another that has MPI calls, or 0 */
    DPERF_ARRAY(dperf_prv_task) tasks;
    DPERF_ARRAY(dperf_prv_comm) comms; /* the first is the world */
    dperf_map comm_of_id;
    dperf_map self_in_comm; /* comm << 32 | rank */
    uint16_t call_of_value[DPERF_CALL_VALUES];
    dperf_strings cpu_models;
    dperf_strings node_names;
    dperf_map lane_index;
    DPERF_ARRAY(dperf_prv_lane) lanes;
    dperf_sorter *items;
    dperf_spill shares;
    uint64_t counts[DPERF_PRV_COUNTS];
} dperf_prv;

dperf_trace *dperf_read_paraver(const dperf_source *source, dperf_error *error);
/* The same for a .prv that was made from a Paje trace, with the warnings of that step. */
dperf_trace *dperf_read_converted(const dperf_source *source, const dperf_strings *warnings, dperf_error *error);

/* These report a failure through prv->lines. */
void dperf_prv_read_header(dperf_prv *prv);
void dperf_prv_read_communicator(dperf_prv *prv, const char *line);
void dperf_prv_read_records(dperf_prv *prv);
/* Reads the .pcf and the .row, where they are. */
void dperf_prv_read_labels(dperf_prv *prv, const char *name);

/* `line` is where a call ended. The rank of a sorted item is its major key without the low DPERF_PRV_LINE_BITS. */
enum {
    DPERF_PRV_LINE_BITS = 40
};
void dperf_prv_add_item(dperf_prv *prv, uint32_t rank, const dperf_prv_item *item, uint64_t line);
void dperf_prv_add_pause(dperf_prv *prv, uint32_t rank, uint64_t begin, uint64_t end);
void dperf_prv_add_message(dperf_prv *prv, const dperf_message *message);

/* False if its communicator is not known. Otherwise it becomes an item once all members have made the call. */
bool dperf_prv_add_collective(dperf_prv *prv, uint32_t rank, const dperf_prv_call *call);
void dperf_prv_finish_collectives(dperf_prv *prv);

typedef struct {
    DPERF_ARRAY(dperf_prv_share) shares;
    DPERF_ARRAY(uint64_t) sizes;
} dperf_prv_lists;

/* Fills in the sizes of the member `self` in a collective with one for each rank, from the shares of all. */
void dperf_prv_describe_vector(const dperf_prv_lists *lists, uint32_t self, dperf_event *event);
/* Fills in the root and sizes of a collective's event, whose lists are kept in `lists`. */
void dperf_prv_describe_collective(dperf_prv *prv, const dperf_prv_item *item, dperf_prv_lists *lists,
                                   dperf_event *event);

/* The second pass. */
void dperf_prv_build_ranks(dperf_prv *prv);

/* Reads up to 19 digits, and moves past them. */
static inline bool dperf_prv_number(const char **text, uint64_t *number)
{
    const char *at = *text;
    uint64_t value = 0;
    for (unsigned digit; (digit = (unsigned)(*at - '0')) < 10; at++) {
        value = 10 * value + digit;
    }
    const bool valid = (size_t)(at - *text) - 1 < 19;
    *text = at;
    *number = value;
    return valid;
}

#endif
