/* The numbers that Extrae gives to states, events and MPI calls in a Paraver trace. */
#ifndef DPERF_COMMON_TRACE_EXPORT_EXTRAE_H
#define DPERF_COMMON_TRACE_EXPORT_EXTRAE_H

#include "common/trace/events/calls.h"

enum {
    DPERF_STATE_IDLE,
    DPERF_STATE_RUNNING,
    DPERF_STATE_NOT_CREATED,
    DPERF_STATE_RECEIVE,
    DPERF_STATE_SEND,
    DPERF_STATE_SYNCHRONISATION,
    DPERF_STATE_PROBE,
    DPERF_STATE_FORK_JOIN,
    DPERF_STATE_WAIT,
    DPERF_STATE_BLOCKED,
    DPERF_STATE_ISEND,
    DPERF_STATE_IRECV,
    DPERF_STATE_IO,
    DPERF_STATE_COLLECTIVE,
    DPERF_STATE_NOT_TRACING,
    DPERF_STATE_OTHER,
    DPERF_STATE_SENDRECV,
    DPERF_STATE_COUNT,
    DPERF_STATE_ONE_SIDED = 25,
    DPERF_STATE_ROUND_TRIP = 29 /* the last of those in which Dimemas waits for its network */
};

enum {
    DPERF_EVENT_FLUSH = 40000003,
    /* A value enters a call, and 0 leaves it. */
    DPERF_EVENT_POINT_TO_POINT = 50000001,
    DPERF_EVENT_COLLECTIVE,
    DPERF_EVENT_OTHER,
    DPERF_EVENT_ONE_SIDED,
    DPERF_EVENT_FILE,
    /* On entry to a collective. */
    DPERF_EVENT_SENT = 50100001,
    DPERF_EVENT_RECEIVED,
    DPERF_EVENT_IS_ROOT,
    DPERF_EVENT_COMMUNICATOR,
    /* dperf's own, at the start of a rank, so that its traces predict the same when they are read back. */
    DPERF_EVENT_CORE_SPEED = 59000001, /* flop/s */
    DPERF_EVENT_CPU_MODEL,             /* the .pcf has the names */
    DPERF_EVENT_UNPLACED,              /* the rank's node is where it was recorded, not where it is meant to run */
    DPERF_EVENT_COUNTS_FLOPS
};

enum {
    DPERF_VALUE_COMM_RANK = 19,
    DPERF_VALUE_COMM_SIZE = 20,
    DPERF_FIRST_OWN_VALUE = 1000, /* plus the call, for one that Extrae does not number */
    DPERF_CALL_VALUES = DPERF_FIRST_OWN_VALUE + DPERF_CALL_COUNT
};

uint32_t dperf_extrae_value(dperf_call call);
uint32_t dperf_extrae_type(dperf_call call);
uint32_t dperf_extrae_state(dperf_call call);

#endif
