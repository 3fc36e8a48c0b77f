/* Counting what a level does, and pricing it: the core in pricing.c, the caches in streams.c. */
#ifndef DPERF_COMMON_COST_WORK_H
#define DPERF_COMMON_COST_WORK_H

#include "common/cost/findings.h"
#include "common/cost/value.h"

struct dperf_walker_frame;
struct dperf_loop_run;

typedef enum {
    DPERF_COUNT_INTEGER, /* other than the addresses and indexes that a compiler turns into increments */
    DPERF_COUNT_INTEGER_DIVIDE,
    DPERF_COUNT_ADD,
    DPERF_COUNT_MULTIPLY,
    DPERF_COUNT_DIVIDE,
    DPERF_COUNT_ROOT,
    DPERF_COUNT_OTHER_REAL, /* conversions, comparisons and the like, which are no flops */
    DPERF_COUNT_LOAD,
    DPERF_COUNT_FIXED_LOAD, /* from the same place in every iteration */
    DPERF_COUNT_STORE,
    DPERF_COUNT_BRANCH,
    DPERF_COUNT_ALL, /* what a compiler without optimisation would emit */
    DPERF_COUNT_KINDS
} dperf_count_kind;

enum {
    DPERF_PAGE_LEVEL = DPERF_CACHE_LEVELS, /* the cache of translated pages counts as one more */
    DPERF_MISS_LEVELS
};

/* The memory that one access reaches over some loops: `runs` stretches of `run` bytes, `pitch` apart. */
typedef struct {
    double low;
    double span;
    double run;
    double runs;
    double pitch;
    double floor; /* the ends of its object */
    double ceiling;
    int32_t slope[DPERF_LEVELS];
    uint8_t irregular;
    bool is_strided; /* it takes its lines one by one, so nothing fetches them ahead */
    bool writes;
    bool is_known; /* `low` is exact */
    bool is_global;
    /* Of an access that the level makes itself; otherwise NULL. */
    const struct dperf_walker_frame *frame;
    const dperf_instruction *instruction;
} dperf_stream;

typedef DPERF_ARRAY(dperf_stream) dperf_streams;

/* Lines that each level of cache did not hold: in streams, and strided. */
typedef struct {
    double of[DPERF_MISS_LEVELS][2];
} dperf_misses;

typedef struct {
    /* Sums over its iterations so far. */
    double counts[DPERF_COUNT_KINDS];
    double unrolled[DPERF_COUNT_KINDS]; /* of short loops inside, which the compiler makes a part of it */
    double ns[DPERF_OPERATION_COUNT];   /* of calls, and of loops inside */
    double call_ns;
    dperf_misses misses;
    DPERF_ARRAY(dperf_cost_tally) tallies;
    bool is_scalar; /* it holds something that no compiler vectorises */

    dperf_streams streams; /* of the current iteration, if `records` */
    dperf_streams typical; /* of the one that stands for all */
    double typical_iteration;
    bool records;

    uint64_t serial;
    double iteration;
    double trips;
    bool has_unsteady_trips; /* they are not known, or differ from entry to entry */
    bool changed_memory;
    bool inner_trips_vary; /* its iterations differ smoothly */
    bool paths_vary;       /* or in any way */
} dperf_loop_level;

/* The time from one instruction to another that needs its result, and the operation that takes most of it. */
typedef struct {
    double ns; /* negative where there is no such way */
    dperf_operation slowest;
} dperf_chain;

typedef struct {
    double low;
    double high;
    double bytes;
    uint64_t nest; /* that last used it */
} dperf_region;

/* What earlier loop nests left behind. */
typedef struct {
    DPERF_ARRAY(dperf_region) recent;
    DPERF_ARRAY(dperf_region) touched; /* pages, in order */
    uint64_t nests;
} dperf_cache_state;

/* pricing.c */

void dperf_count_instruction(dperf_walker *walker, const struct dperf_walker_frame *frame,
                             const dperf_instruction *instruction, const dperf_value *result);
/* Adds the cost of a library's function. */
void dperf_charge(dperf_walker *walker, dperf_operation operation, double times);
void dperf_level_clear(dperf_loop_level *level);
/* Prices the innermost level, which has ended, and hands it to the one around it, where it has that weight. */
void dperf_level_finish(dperf_walker *walker, const struct dperf_loop_run *run, double iterations, bool is_constant,
                        double weight);
/* Moves what was counted outside all levels into the walker's time, and returns all its time so far. */
double dperf_settle_time(dperf_walker *walker);

/* chains.c */

typedef struct {
    dperf_chain chain; /* for each iteration */
    bool forbids_vectors;
} dperf_recurrence;

dperf_recurrence dperf_find_recurrence(dperf_walker *walker, const struct dperf_loop_run *run);

/* streams.c */

void dperf_note_access(dperf_walker *walker, const struct dperf_walker_frame *frame,
                       const dperf_instruction *instruction, const dperf_value *pointer);
/* The bytes of a copy or a fill. */
void dperf_note_range(dperf_walker *walker, const dperf_value *pointer, double bytes, bool writes);
/* Stretches the innermost level's typical streams over all its iterations, and sets its misses. */
void dperf_finish_streams(dperf_walker *walker, uint32_t place);
void dperf_hand_up_streams(dperf_loop_level *from, dperf_loop_level *to, bool as_own);

typedef struct {
    double ns[DPERF_OPERATION_COUNT];
    double overlapped_ns; /* all but the page faults */
    double bytes;
} dperf_memory_cost;

/* Of a whole nest, given what earlier ones left in the caches. */
dperf_memory_cost dperf_price_memory(dperf_walker *walker, const dperf_streams *streams, dperf_misses misses);
/* The pages of a range that were never touched, which from now on are. */
double dperf_touch(dperf_walker *walker, double low, double high);

#endif
