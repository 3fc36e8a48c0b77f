/* What a rank's compute is made of, in terms that hold on any node. docs/nodes.md says how it is taken and priced.
 * All of it is shares and rates, so it stays true when steps are repeated or ranks are copied. */
#ifndef DPERF_COMMON_TRACE_EVENTS_SIGNATURE_H
#define DPERF_COMMON_TRACE_EVENTS_SIGNATURE_H

#include "common/base/memory.h"

#include <stdint.h>

#define DPERF_SHARE_UNIT 1000.0

enum {
    DPERF_MAX_SIGNATURES = 32 /* of a rank, once they are pooled */
};

/* What keeps a core busy in a loop whose data is at hand. */
typedef enum {
    DPERF_WORK_GENERAL,       /* integers, branches, loads and stores */
    DPERF_WORK_SCALAR,        /* floating point, one number at a time */
    DPERF_WORK_CHAIN,         /* floating point that waits for the result before it */
    DPERF_WORK_VECTOR,        /* vector instructions */
    DPERF_WORK_DIVIDE,        /* divisions and square roots */
    DPERF_WORK_VECTOR_DIVIDE, /* the same on vectors */
    DPERF_WORK_CHASE,         /* loads that wait for the load before them */
    DPERF_WORK_KINDS
} dperf_work_kind;

/* Memory is counted once for each time that it is brought into a cache, whether to be read or written. */
typedef struct {
    uint64_t cache_bytes;  /* the rate holds for caches up to this size, from that of the point before */
    uint32_t bytes_per_ms; /* past such a cache, in the time of one busy thread on the recording node */
    /* Until ranks are pooled, there is a point for each length of window, with these: */
    double weight;  /* nanoseconds of compute that its windows stand for */
    double windows; /* how many there were */
    double squares; /* the mean square of their rates */
} dperf_traffic_point;

/* The signature of a stretch, which is the compute between calls from two sites. One with neither site stands for all
 * of the rank's stretches that have none of their own. Shares are in DPERF_SHARE_UNIT. */
typedef struct {
    uint32_t from_site;
    uint32_t to_site;
    uint32_t work[DPERF_WORK_KINDS]; /* shares of the time in the core; all 0 where no instruction was seen */
    uint32_t vector_bits;            /* the mean width of its vector work */
    uint32_t written;                /* the share of its traffic that is also written back */
    uint32_t overwritten;            /* the part of that which simple loops write without reading it */
    uint32_t unevenness;             /* the standard deviation of its rate of traffic over time, over the mean */
    DPERF_ARRAY(dperf_traffic_point) traffic; /* by rising size; none passes a larger cache than the last */
    uint32_t faults_per_second;               /* of one busy thread: pages that the kernel had to provide */
    uint32_t parallel;                        /* the share of its time in which a team of threads was at work */
    uint32_t busy;                            /* the mean share of the team that was busy then */
    uint32_t meetings_per_second;             /* times that the team met */
    uint64_t file_bytes_per_second;           /* read or written */
    /* Until ranks are pooled: */
    double ns;         /* all its time */
    double sampled_ns; /* the part that samples of instructions stand for */
} dperf_signature;

typedef DPERF_ARRAY(dperf_signature) dperf_signatures;

/* The node that a signature was taken on. */
typedef struct {
    char *design;         /* LLVM's name for its cores, or NULL */
    uint32_t clock_mhz;   /* as measured */
    uint32_t nominal_mhz; /* as the processor states it */
    uint32_t vector_bits; /* the widest that it has */
    uint64_t l2_bytes;
    uint64_t l3_bytes;
    uint32_t cores_per_l3;
    uint32_t memory_latency_ns;
    uint32_t fault_ns;     /* to provide a page, and to take it back */
    uint32_t usable_cores; /* that the host's ranks had between them */
} dperf_recording_node;

#endif
