/* The checked longjmp refuses to change stacks. */
#undef _FORTIFY_SOURCE

#include "predictor/replay/replayer/tasks.h"

#include "predictor/replay/replayer/diagnosis.h"

#include <math.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    STACK_BYTES = 64 << 10,
    MOST_GUARDED_STACKS = 16384, /* the kernel limits the number of mappings */
    LINE_BYTES = 64,
    STAGGERED_LINES = 61, /* so that the stacks' tops do not share a few sets of the cache */
    BRANCHES = 4
};

static const double least_seconds = 1e-12;
static const double engine_resolution = 1e-10;

typedef struct {
    double time;
    uint32_t rank;
    uint32_t order; /* among equal times */
} turn;

static struct {
    sigjmp_buf *places; /* of each rank */
    uint32_t running;
    void (*body)(dperf_rank *rank);
    sigjmp_buf maker;
    turn *agenda; /* a heap, with at most one turn of each rank */
    size_t count;
    uint32_t turns;

    uint64_t side_works;
    double offset; /* of our clock over SimGrid's, which stands still without those */
    sg_sem_t bell;
    bool is_listening;
} tasks;

static bool is_before(turn one, turn other)
{
    return one.time < other.time || (one.time == other.time && (int32_t)(one.order - other.order) < 0);
}

static void add_turn(uint32_t rank, double time)
{
    const turn added = {time, rank, tasks.turns++};
    size_t place = tasks.count++;
    for (; place > 0 && is_before(added, tasks.agenda[(place - 1) / BRANCHES]); place = (place - 1) / BRANCHES) {
        tasks.agenda[place] = tasks.agenda[(place - 1) / BRANCHES];
    }
    tasks.agenda[place] = added;
}

static turn take_turn(void)
{
    turn *const agenda = tasks.agenda;
    const turn first = agenda[0];
    const turn moved = agenda[--tasks.count];
    size_t place = 0;
    for (size_t child = 1; child < tasks.count; child = BRANCHES * place + 1) {
        const size_t end = child + BRANCHES < tasks.count ? child + BRANCHES : tasks.count;
        size_t least = child;
        while (++child < end) {
            least = is_before(agenda[child], agenda[least]) ? child : least;
        }
        if (!is_before(agenda[least], moved)) {
            break;
        }
        agenda[place] = agenda[least];
        place = least;
    }
    agenda[place] = moved;
    return first;
}

/* Lets SimGrid catch up with the next turn. Its flows may add earlier ones on the way. */
static void follow_side_work(void)
{
    while (tasks.side_works > 0) {
        const double left = tasks.count ? tasks.agenda[0].time - tasks.offset - simgrid_get_clock() : INFINITY;
        if (left < engine_resolution + 1e-14 * dperf_replay.now) {
            return;
        }
        tasks.is_listening = true;
        if (isinf(left)) {
            sg_sem_acquire(tasks.bell);
        } else {
            sg_sem_acquire_timeout(tasks.bell, left);
        }
        tasks.is_listening = false;
    }
}

static void give_way(void)
{
    follow_side_work();
    if (tasks.count == 0) {
        dperf_fail_on_deadlock();
    }
    const turn next = take_turn();
    const uint32_t own = tasks.running;
    dperf_replay.now = next.time > dperf_replay.now ? next.time : dperf_replay.now;
    tasks.running = next.rank;
    if (next.rank != own && !sigsetjmp(tasks.places[own], 0)) {
        siglongjmp(tasks.places[next.rank], 1);
    }
}

static void begin_task(void)
{
    if (!sigsetjmp(tasks.places[tasks.running], 0)) {
        siglongjmp(tasks.maker, 1);
    }
    tasks.body(&dperf_replay.ranks[tasks.running]);
}

/* setcontext makes a system call, so it only gets each stack started. */
static void make_task(uint32_t rank, void *stack, size_t bytes)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes - rank % STAGGERED_LINES * LINE_BYTES};
    context.uc_link = NULL;
    makecontext(&context, begin_task, 0);
    tasks.running = rank;
    if (!sigsetjmp(tasks.maker, 0)) {
        setcontext(&context);
    }
}

void dperf_run_tasks(void (*body)(dperf_rank *rank))
{
    const uint32_t ranks = dperf_replay.job.ranks;
    const size_t guard = (size_t)sysconf(_SC_PAGESIZE);
    const size_t each = guard + STACK_BYTES;
    char *const stacks = dperf_reserve_addresses(ranks * each);
    madvise(stacks, ranks * each, MADV_NOHUGEPAGE);
    tasks.body = body;
    tasks.places = dperf_alloc(ranks, sizeof *tasks.places);
    tasks.agenda = dperf_alloc(ranks, sizeof *tasks.agenda);
    tasks.bell = sg_sem_init(0);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        if (rank < MOST_GUARDED_STACKS) {
            mprotect(stacks + rank * each, guard, PROT_NONE);
        }
        make_task(rank, stacks + rank * each + guard, STACK_BYTES);
        add_turn(rank, 0);
    }
    tasks.running = take_turn().rank;
    siglongjmp(tasks.places[tasks.running], 1);
}

void dperf_pause_until(double time)
{
    if (dperf_replay.has_actors) {
        dperf_pause(time - simgrid_get_clock());
    } else if (time > dperf_replay.now) {
        if (tasks.side_works == 0 && (tasks.count == 0 || time < tasks.agenda[0].time)) {
            dperf_replay.now = time;
            return;
        }
        add_turn(tasks.running, time);
        give_way();
    }
}

void dperf_pause(double seconds)
{
    if (!dperf_replay.has_actors) {
        dperf_pause_until(dperf_replay.now + seconds);
    } else if (seconds > least_seconds) {
        sg_actor_sleep_for(seconds);
    }
}

void dperf_rank_await(dperf_rank *rank, uint64_t key)
{
    rank->awaited = key;
    if (dperf_replay.has_actors) {
        sg_sem_acquire(rank->alarm);
    } else {
        give_way();
    }
}

static void ring_bell(void)
{
    if (tasks.is_listening) {
        tasks.is_listening = false;
        sg_sem_release(tasks.bell);
    }
}

void dperf_rank_wake_at(dperf_rank *rank, uint64_t key, double time)
{
    if (rank->awaited != key) {
        return;
    }
    rank->awaited = 0;
    if (dperf_replay.has_actors) {
        sg_sem_release(rank->alarm);
    } else {
        add_turn(rank->id, time > dperf_replay.now ? time : dperf_replay.now);
        ring_bell();
    }
}

void dperf_rank_wake(dperf_rank *rank, uint64_t key)
{
    dperf_rank_wake_at(rank, key, 0);
}

void dperf_side_work_begins(void)
{
    if (tasks.side_works++ == 0) {
        tasks.offset = dperf_replay.now - simgrid_get_clock();
    }
}

void dperf_side_work_goes_on(void)
{
    dperf_replay.now = fmax(dperf_replay.now, simgrid_get_clock() + tasks.offset);
}

void dperf_side_work_ends(void)
{
    if (--tasks.side_works == 0) {
        ring_bell();
    }
}
