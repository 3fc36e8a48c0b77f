/* The messages of a collective's algorithm, round by round. Simulating them and pricing them both start from here. */
#ifndef DPERF_PREDICTOR_REPLAY_MPI_PATTERNS_H
#define DPERF_PREDICTOR_REPLAY_MPI_PATTERNS_H

#include "common/trace/events/calls.h"

/* The members of a communicator, and their nodes, which are numbered in the order of their first members. */
typedef struct {
    uint32_t size;
    uint32_t nodes;
    uint32_t fullest;  /* the most members on one node */
    uint32_t *node_of; /* each member */
    uint32_t *host_of; /* each node, as the caller numbers hosts */
    uint32_t *by_node; /* the members, node after node */
    uint32_t *first;   /* in that list, of each node and past the last */
} dperf_team;

dperf_team dperf_team_new(const uint32_t *host_of_member, uint32_t size);
void dperf_team_free(dperf_team *team);

/* A collective call, as all its members see it. */
typedef struct {
    dperf_call_kind kind;
    bool is_nonblocking;
    const dperf_team *team;
    uint32_t root;
    double bytes;                 /* of one rank's block, or the mean of uneven ones */
    const double *ends;           /* of an uneven allgather: the bytes before each block, and after the last */
    const uint64_t *const *sizes; /* of an uneven all-to-all: from each member to each */
} dperf_collective;

typedef enum {
    DPERF_BUTTERFLY,      /* pairs at distances that are powers of two; `bytes` is the whole vector */
    DPERF_BRUCK_GATHER,   /* all blocks so far, to the rank that many places on */
    DPERF_BRUCK_EXCHANGE, /* half of all blocks in each round, packed and unpacked */
    DPERF_RING,           /* one block to the next rank */
    DPERF_NEIGHBOURS,     /* two blocks with the left and the right neighbour in turn */
    DPERF_SHIFTS,         /* one block to every other rank, `width` of them at a time */
    DPERF_TREE,           /* k-nomial, of radix `width` */
    DPERF_PIPELINE,       /* each rank has `width` children, and the bytes go in segments */
    DPERF_PREFIX          /* to the ranks at doubling distances above */
} dperf_stage_pattern;

typedef enum {
    DPERF_AMONG_ALL,
    DPERF_IN_EACH_NODE,
    DPERF_AMONG_LEADERS /* one rank of each node */
} dperf_stage_scope;

typedef enum {
    DPERF_SAME_BYTES,
    DPERF_HALVING, /* these two in a butterfly */
    DPERF_DOUBLING,
    DPERF_BY_SUBTREE /* a block for each rank below */
} dperf_stage_sizes;

typedef struct {
    dperf_stage_pattern pattern;
    dperf_stage_scope scope;
    dperf_stage_sizes sizes;
    uint32_t width;
    double bytes;
    double segment; /* 0 for one */
    bool reduces;
    bool is_upward; /* a tree, towards its root */
    bool far_first; /* a butterfly */
    bool folds;     /* a butterfly: ranks beyond a power of two first hand their vectors to a neighbour */
    bool unfolds;   /* they get the result afterwards */
} dperf_stage;

/* Between members. The receiver then works through `work_bytes`, as in a reduction. */
typedef void dperf_hop_visitor(void *context, uint32_t from, uint32_t to, double bytes, double work_bytes);

/* The most ranks that take part together. */
uint32_t dperf_scope_size(const dperf_team *team, dperf_stage_scope scope);
uint32_t dperf_stage_rounds(const dperf_stage *stage, const dperf_team *team);
void dperf_each_hop(const dperf_stage *stage, const dperf_collective *call, uint32_t round, dperf_hop_visitor *visit,
                    void *context);

#endif
