/* The runtime's public header: the records through which rewritten code and the runtime meet.
 *
 * Each rewritten file keeps them in two sections of its own. Nothing links against the runtime: `dperf record` preloads
 * it, and it finds the sections and switches on the records that its plan names. Until then every loop runs as written.
 *
 * The declarations are C89 and C++98, and stand in a macro because dperf-cc also pastes them into preprocessed text. */
#ifndef DPERF_COMMON_PROTOCOL_HOOKS_H
#define DPERF_COMMON_PROTOCOL_HOOKS_H

#define DPERF_LOOP_SECTION "dperf_loops_1"
#define DPERF_CONDITION_SECTION "dperf_conditions_2"

/* A loop calls `enter` when it is about to make at least `least_trips` iterations, with a hash of what else bounds its
 * work. It then runs in the way that `enter` returned, and calls `next` for the next way until that is DPERF_WAY_PLAIN.
 * In model mode `inputs` is set, and it first puts there the values that it takes from the code before it.
 *
 * The threads that share a loop under `omp for` each call `team_asks`, which tells them all the same. If it says so,
 * their first thread calls `enter` and `next` for them, between barriers, and leaves the answers in `way`.
 *
 * A condition is forced while `*armed` is set: to `value`, or to its opposite once `count` has reached `limit`. `count`
 * is of the iterations of the loop that the condition ends, which calls `start`, if that is set, before it clears the
 * count. */
#define DPERF_HOOK_RECORDS                                                                                             \
    struct dperf_loop {                                                                                                \
        unsigned long id, least_trips, from, to;                                                                       \
        int (*enter)(struct dperf_loop * loop, unsigned long trips, unsigned long key);                                \
        int (*next)(struct dperf_loop * loop);                                                                         \
        void *state;                                                                                                   \
        long *inputs;                                                                                                  \
        int (*team_asks)(struct dperf_loop * loop, unsigned long trips);                                               \
        unsigned long team_trips;                                                                                      \
        int way;                                                                                                       \
    } __attribute__((aligned(64)));                                                                                    \
    struct dperf_condition {                                                                                           \
        unsigned long id, count, limit;                                                                                \
        const volatile int *armed;                                                                                     \
        int value;                                                                                                     \
        void (*start)(struct dperf_condition * condition);                                                             \
        void *state;                                                                                                   \
    } __attribute__((aligned(64)));

DPERF_HOOK_RECORDS

typedef enum {
    DPERF_WAY_PLAIN,  /* the loop as written, without a call of `next` */
    DPERF_WAY_WHOLE,  /* the loop as written */
    DPERF_WAY_CHUNK,  /* iterations `from` to `to`, with the loops inside as written */
    DPERF_WAY_INSIDE, /* the same, with the loops inside handed out too; it also ends where the loop would */
    DPERF_WAY_SKIPPED /* for a team only: not at all, and without a call of `next` */
} dperf_way;

/* A loop without loops inside is not worth a call below this many iterations. */
#define DPERF_LEAST_INNERMOST_TRIPS 16
#define DPERF_MOST_INPUTS 48

#endif
