/* Reading OTF2. otf2_archive.c gets definitions and records from its library, and otf2.c makes steps of them. */
#ifndef DPERF_COMMON_TRACE_IMPORT_OTF2_H
#define DPERF_COMMON_TRACE_IMPORT_OTF2_H

#include "common/base/hash.h"
#include "common/trace/import/builder.h"

typedef enum {
    DPERF_OTF2_SEND,
    DPERF_OTF2_RECEIVE,
    DPERF_OTF2_COLLECTIVE,
    DPERF_OTF2_COMPLETION,
    DPERF_OTF2_NOTHING /* a request that was cancelled, or whose arguments never came */
} dperf_otf2_record_kind;

/* A transfer has its arguments where it starts, although OTF2 gives most of them where it completes. */
typedef struct {
    dperf_otf2_record_kind kind;
    bool is_nonblocking;
    dperf_call call; /* the blocking form of a collective, or DPERF_CALL_COUNT for one that moves no data */
    uint32_t comm;
    uint32_t peer; /* or the root; for a completion, the index of the record that started it */
    uint32_t tag;
    uint32_t id; /* of its request, once it has one */
    uint64_t sent;
    uint64_t received;
} dperf_otf2_record;

typedef struct {
    dperf_call call;  /* DPERF_CALL_COUNT for one that dperf does not record */
    const char *text; /* dperf's own, or NULL */
    uint64_t off_core_ns;
    uint64_t compute_ns; /* since the last call ended */
    uint64_t call_ns;
    size_t first_record;
    size_t record_count;
} dperf_otf2_call;

typedef struct {
    DPERF_ARRAY(dperf_otf2_call) calls;
    DPERF_ARRAY(dperf_otf2_record) records;
    uint64_t last_compute_ns;
    uint64_t stray_records; /* outside any MPI call */
    bool has_gap;           /* where measuring was switched off */
} dperf_otf2_events;

typedef struct {
    const char *host;
    const char *info; /* dperf's own, or NULL */
    uint32_t node;
    uint32_t threads;
} dperf_otf2_process;

typedef struct {
    const int32_t *members; /* world ranks; NULL for MPI_COMM_SELF */
    uint32_t size;
    uint32_t number; /* in the order of their definitions */
    bool is_world;
    bool names_world_ranks; /* in its records, and not its own */
} dperf_otf2_comm;

typedef struct dperf_otf2 dperf_otf2;

dperf_otf2 *dperf_otf2_open(const char *anchor, dperf_error *error);
void dperf_otf2_close(dperf_otf2 *archive);

uint32_t dperf_otf2_ranks(const dperf_otf2 *archive);
bool dperf_otf2_is_dperfs(const dperf_otf2 *archive);
dperf_otf2_process dperf_otf2_process_of(const dperf_otf2 *archive, uint32_t rank);
/* False for an intercommunicator, or one that is not defined. */
bool dperf_otf2_comm_of(const dperf_otf2 *archive, uint32_t reference, dperf_otf2_comm *comm);
/* Replaces `events` with those of the rank's main thread. */
bool dperf_otf2_read_rank(dperf_otf2 *archive, uint32_t rank, dperf_otf2_events *events, dperf_error *error);

dperf_trace *dperf_read_otf2(const dperf_source *source, dperf_error *error);

#endif
