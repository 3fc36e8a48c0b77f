/* What `dperf record` and the runtime tell each other: settings go out in the environment, and each rank answers
 * with a status file in the run folder, beside its part of the trace. */
#ifndef DPERF_COMMON_PROTOCOL_PROTOCOL_H
#define DPERF_COMMON_PROTOCOL_PROTOCOL_H

#include <stdint.h>

#define DPERF_ENV_RUN "DPERF_RUN"                 /* the run folder; without it nothing is recorded */
#define DPERF_ENV_PROCESS "DPERF_PROCESS"         /* id of the process that the launcher started */
#define DPERF_ENV_RANKS "DPERF_RANKS"             /* how many were asked for, where that is known */
#define DPERF_ENV_COUNTERS "DPERF_COUNTERS"       /* groups and PAPI events, between commas */
#define DPERF_ENV_STACK_DEPTH "DPERF_STACK_DEPTH" /* frames to keep of each call, if more than one */
#define DPERF_ENV_NODES "DPERF_NODES"             /* the target's node of each rank: NODE*RANKS, between commas */
#define DPERF_ENV_EXACT_TIMES "DPERF_EXACT_TIMES" /* each of these is on when it is set */
#define DPERF_ENV_REGIONS "DPERF_REGIONS"
#define DPERF_ENV_CHECKPOINTS "DPERF_CHECKPOINTS"

enum {
    DPERF_MAX_STACK_DEPTH = 16
};

/* Followed by the rank, or by a word for a process that refused to become one. */
#define DPERF_STATUS_PREFIX "status."

/* In rising order of how well each explains a failed run. */
typedef enum {
    DPERF_RANK_FINISHED,
    DPERF_RANK_STOPPED, /* from outside, as launchers do to the others when one rank fails */
    DPERF_RANK_RUNNING, /* after the run, this means killed without notice */
    DPERF_RANK_FAILED,
    DPERF_RANK_REFUSED /* recording could not begin */
} dperf_rank_state;

/* Of one size and rewritten in place, so that it can still tell of a full disk. */
typedef struct {
    uint32_t state;      /* a dperf_rank_state */
    int32_t exit_status; /* as a shell would give it, or 0 */
    uint64_t date_ns;
    char mpi_library[128];
    char cause[624];
} dperf_rank_status;

#endif
