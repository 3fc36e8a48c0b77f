/* Where threads begin, meet and end: pthreads, GCC's OpenMP library, and LLVM's or Intel's through its interface for
 * tools. */
#include "runtime/recorder/interpose.h"
#include "runtime/recorder/teams.h"

#include "common/base/memory.h"

#include <pthread.h>

#define CALLER __builtin_return_address(0)
#define FIND_NEXT(name)                                                                                                \
    static _Atomic(dperf_function) cache;                                                                              \
    __typeof__(&name) const next = (__typeof__(&name))dperf_next(&cache, #name, CALLER)

typedef struct {
    void *(*run)(void *argument);
    void *argument;
} thread_start;

static void die(void *unused)
{
    (void)unused;
    dperf_team_thread_dies();
}

static pthread_key_t death;

static void watch_deaths(void)
{
    pthread_key_create(&death, die);
}

static void *run_thread(void *given)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const thread_start start = *(thread_start *)given;
    free(given);
    pthread_once(&once, watch_deaths);
    pthread_setspecific(death, &death);
    dperf_team_thread_born();
    return start.run(start.argument);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
DPERF_INTERPOSER int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                                    void *argument)
{
    FIND_NEXT(pthread_create);
    if (!dperf_team_may_grow()) {
        return next(thread, attributes, run, argument);
    }
    thread_start *const start = dperf_alloc(1, sizeof *start);
    *start = (thread_start){run, argument};
    const int failure = next(thread, attributes, run_thread, start);
    if (failure) {
        free(start);
    }
    return failure;
}

typedef struct {
    void (*run)(void *data);
    void *data;
} region;

static void run_region(void *given)
{
    const region *const part = given;
    dperf_team_work_begins();
    part->run(part->data);
    dperf_team_work_ends();
}

#define UNWRAPPED(...) __VA_ARGS__
#define REGION_HOOK(name, parameters, arguments)                                                                       \
    DPERF_INTERPOSER void name(void (*run)(void *), void *data, unsigned threads, UNWRAPPED parameters);               \
    void name(void (*run)(void *), void *data, unsigned threads, UNWRAPPED parameters)                                 \
    {                                                                                                                  \
        FIND_NEXT(name);                                                                                               \
        dperf_team_fork();                                                                                             \
        next(run_region, &(region){run, data}, threads, UNWRAPPED arguments);                                          \
        dperf_team_join();                                                                                             \
    }
#define CHUNKED_LOOP_HOOK(schedule)                                                                                    \
    REGION_HOOK(GOMP_parallel_loop_##schedule, (long start, long end, long step, long chunk, unsigned flags),          \
                (start, end, step, chunk, flags))
#define RUNTIME_LOOP_HOOK(schedule)                                                                                    \
    REGION_HOOK(GOMP_parallel_loop_##schedule, (long start, long end, long step, unsigned flags),                      \
                (start, end, step, flags))
#define BARRIER_HOOK(name)                                                                                             \
    DPERF_INTERPOSER void name(void);                                                                                  \
    void name(void)                                                                                                    \
    {                                                                                                                  \
        FIND_NEXT(name);                                                                                               \
        dperf_team_wait_begins();                                                                                      \
        next();                                                                                                        \
        dperf_team_wait_ends();                                                                                        \
    }
#define TASK_HOOK(name, parameters, arguments)                                                                         \
    DPERF_INTERPOSER void name(void *run, void *data, void *copy, long size, long alignment, UNWRAPPED parameters);    \
    void name(void *run, void *data, void *copy, long size, long alignment, UNWRAPPED parameters)                      \
    {                                                                                                                  \
        FIND_NEXT(name);                                                                                               \
        dperf_team_uses_tasks();                                                                                       \
        next(run, data, copy, size, alignment, UNWRAPPED arguments);                                                   \
    }

REGION_HOOK(GOMP_parallel, (unsigned flags), (flags))
REGION_HOOK(GOMP_parallel_sections, (unsigned count, unsigned flags), (count, flags))
CHUNKED_LOOP_HOOK(static)
CHUNKED_LOOP_HOOK(dynamic)
CHUNKED_LOOP_HOOK(guided)
CHUNKED_LOOP_HOOK(nonmonotonic_dynamic)
CHUNKED_LOOP_HOOK(nonmonotonic_guided)
RUNTIME_LOOP_HOOK(runtime)
RUNTIME_LOOP_HOOK(nonmonotonic_runtime)
RUNTIME_LOOP_HOOK(maybe_nonmonotonic_runtime)
BARRIER_HOOK(GOMP_barrier)
BARRIER_HOOK(GOMP_loop_end)
BARRIER_HOOK(GOMP_sections_end)
TASK_HOOK(GOMP_task, (bool is_deferred, unsigned flags, void **needs, int priority, void *detach),
          (is_deferred, flags, needs, priority, detach))
TASK_HOOK(GOMP_taskloop, (unsigned flags, unsigned long tasks, int priority, long start, long end, long step),
          (flags, tasks, priority, start, end, step))
TASK_HOOK(GOMP_taskloop_ull,
          (unsigned flags, unsigned long tasks, int priority, uint64_t start, uint64_t end, uint64_t step),
          (flags, tasks, priority, start, end, step))

/* The numbers of OpenMP 5's interface for tools, whose header only LLVM's compilers have. */
enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_CREATE = 5,
    ON_IMPLICIT_TASK = 7,
    ON_SYNC_WAIT = 16,
    SCOPE_BEGIN = 1,
    INITIAL_TASK = 1,
    SYNC_TASKWAIT = 5,
    SYNC_TASKGROUP = 6,
    SYNC_REDUCTION = 7
};

static void on_implicit_task(int endpoint, void *parallel, void *task, unsigned count, unsigned index, int flags)
{
    (void)parallel, (void)task, (void)count, (void)index;
    if (!(flags & INITIAL_TASK)) {
        (endpoint == SCOPE_BEGIN ? dperf_team_work_begins : dperf_team_work_ends)();
    }
}

/* The barrier that ends a region has no region by the time that it is left, which a worker does at the next fork. */
static void on_sync_wait(int kind, int endpoint, const void *parallel)
{
    if (kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP || kind == SYNC_REDUCTION) {
        return;
    }
    if (endpoint == SCOPE_BEGIN) {
        dperf_team_wait_begins();
    } else if (parallel) {
        dperf_team_wait_ends();
    }
}

static int start_tool(dperf_function (*look_up)(const char *name))
{
    int (*const set)(int event, dperf_function callback) = (int (*)(int, dperf_function))look_up("ompt_set_callback");
    set(ON_PARALLEL_BEGIN, dperf_team_fork);
    set(ON_PARALLEL_END, dperf_team_join);
    set(ON_TASK_CREATE, dperf_team_uses_tasks);
    set(ON_IMPLICIT_TASK, (dperf_function)on_implicit_task);
    set(ON_SYNC_WAIT, (dperf_function)on_sync_wait);
    return 1;
}

static void end_tool(void)
{
}

typedef struct {
    int (*start)(dperf_function (*look_up)(const char *name));
    void (*end)(void);
    uint64_t data;
} tool;

DPERF_INTERPOSER tool *ompt_start_tool(unsigned version, const char *library);
tool *ompt_start_tool(unsigned version, const char *library)
{
    (void)version, (void)library;
    static tool own = {start_tool, end_tool, 0};
    return &own;
}
