/* Turns one rank's steps into the actions of SimGrid's text format, in which all happens on MPI_COMM_WORLD. */
#ifndef DPERF_COMMON_TRACE_EXPORT_TI_ACTIONS_H
#define DPERF_COMMON_TRACE_EXPORT_TI_ACTIONS_H

#include "common/base/hash.h"
#include "common/trace/store/ledger.h"
#include "common/trace/store/reader.h"

#include <stdio.h>

/* The ways in which a call can be changed to fit the format. */
typedef enum {
    DPERF_TI_SUBGROUP,
    DPERF_TI_NONBLOCKING,
    DPERF_TI_SYNCHRONOUS,
    DPERF_TI_WILDCARD,
    DPERF_TI_PROBE,
    DPERF_TI_COMM_CREATION,
    DPERF_TI_FILE,
    DPERF_TI_DROPPED,
    DPERF_TI_LOSSES
} dperf_ti_loss;

/* What the ranks share. */
typedef struct {
    const dperf_trace *trace;
    double flops_per_ns;
    dperf_map tags; /* hash of a communicator and a tag -> the tag that stands for both */
    uint64_t losses[DPERF_TI_LOSSES];
    const char *refusal; /* why the trace cannot be written */
} dperf_ti_export;

/* A message from this rank or to it, as the format names it. */
typedef struct {
    bool is_send;
    int32_t partner; /* negative for none */
    uint32_t tag;
    uint64_t bytes;
} dperf_ti_message;

typedef struct {
    dperf_ti_export *all;
    FILE *stream;
    int32_t rank;
    uint64_t pending; /* requests that SimGrid holds */
} dperf_ti_output;

void dperf_ti_write_rank(dperf_ti_export *all, uint32_t rank, FILE *stream);
void dperf_ti_write_collective(dperf_ti_output *out, const dperf_comm_view *comm, const dperf_event *event);

/* `side` has a rank of the communicator. */
dperf_ti_message dperf_ti_address(dperf_ti_export *all, const dperf_comm_view *comm, dperf_side side, bool is_send);
/* These write nothing for a message without a partner. */
void dperf_ti_transfer(dperf_ti_output *out, dperf_ti_message message, bool blocking);
void dperf_ti_wait(dperf_ti_output *out, dperf_ti_message message);

#endif
