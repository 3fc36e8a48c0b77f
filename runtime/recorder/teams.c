#include "runtime/recorder/teams.h"

#include "runtime/recorder/clock.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/timeline.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_MEMBERS = 2048,
    MEETING_NS = 600,           /* on cores of their own, for each doubling of the threads */
    SHORTEST_SHARED_NS = 100000 /* a shorter stretch is not worth reading the other threads' clocks */
};

typedef enum {
    FREE,
    CLAIMED,
    OWN_THREAD,
    OF_OPENMP,
    DEAD
} member_state;

typedef struct {
    _Atomic(member_state) state;
    clockid_t clock;
    /* Its work while it rests. While it works, that less its CPU time, so one word is always enough to read. */
    _Atomic(int64_t) account;
    int64_t counted_ns; /* by the main thread */
} member;

static member members[MOST_MEMBERS];
static atomic_uint member_count;
static atomic_uint own_threads;
static atomic_uint most_own_threads; /* alive at once, since they were last counted */
static atomic_bool uses_tasks;

/* Plain thread-local storage also under SMPI, where the ranks share the main thread. */
static _Thread_local struct {
    member *self;
    uint32_t forks; /* regions that it has opened */
    uint32_t works; /* regions that it has a part in */
    bool is_main;
    bool leads; /* the main thread, in a region that is being followed */
    bool is_waiting;
} thread __attribute__((tls_model("initial-exec")));

static struct {
    double counted_ns; /* of all members */
    double charged_ns; /* to the main thread, for waiting */
    double phase_ns;   /* the main thread's work since the last meeting */
    uint64_t mark_ns;  /* on the timeline, up to which that holds */
    dperf_team_work unstepped;
} lead;

static DPERF_RANK_LOCAL uint32_t size;

bool dperf_team_is_alert;

static int64_t cpu_ns_of(const member *one)
{
    struct timespec used = {0};
    clock_gettime(one->clock, &used);
    return used.tv_sec * INT64_C(1000000000) + used.tv_nsec;
}

/* The lowest bit says that it works. */
static int64_t work_of(const member *one)
{
    const int64_t account = atomic_load(&one->account);
    const int64_t work_ns = account & 1 ? account + cpu_ns_of(one) : account;
    return work_ns > one->counted_ns ? work_ns : one->counted_ns;
}

static void set_working(bool works)
{
    member *const self = thread.self;
    const int64_t account = self ? atomic_load(&self->account) : works;
    if ((account & 1) != works) {
        atomic_store(&self->account,
                     works ? (account - cpu_ns_of(self)) | 1 : (account + cpu_ns_of(self)) & ~INT64_C(1));
    }
}

bool dperf_team_may_grow(void)
{
    return thread.self || (!dperf_thread_is_inside && gettid() == getpid());
}

void dperf_team_thread_born(void)
{
    for (uint32_t i = 0; !thread.self && i < MOST_MEMBERS; i++) {
        member_state state = FREE;
        if (atomic_compare_exchange_strong(&members[i].state, &state, CLAIMED)) {
            thread.self = &members[i];
            pthread_getcpuclockid(pthread_self(), &thread.self->clock);
            set_working(true);
            for (uint32_t count = member_count;
                 count <= i && !atomic_compare_exchange_weak(&member_count, &count, i + 1);) {
            }
            const uint32_t alive = ++own_threads;
            most_own_threads = alive > most_own_threads ? alive : most_own_threads;
            members[i].state = OWN_THREAD;
            dperf_team_is_alert = true;
        }
    }
}

void dperf_team_thread_dies(void)
{
    if (thread.self) {
        set_working(false);
        own_threads -= atomic_exchange(&thread.self->state, DEAD) == OWN_THREAD;
        thread.self = NULL;
    }
}

typedef struct {
    double longest_ns;
    double sum_ns;
    double squares;
    uint32_t count;
} gathered;

/* Takes what members have worked since they were last counted. */
static gathered gather(bool of_openmp)
{
    gathered work = {0};
    for (member *one = members; one < members + member_count; one++) {
        const member_state state = one->state;
        if (state == OF_OPENMP || (!of_openmp && (state == OWN_THREAD || state == DEAD))) {
            const double ns = (double)(work_of(one) - one->counted_ns);
            one->counted_ns += (int64_t)ns;
            work =
                (gathered){fmax(work.longest_ns, ns), work.sum_ns + ns, work.squares + ns * ns, work.count + (ns > 0)};
        }
        if (state == DEAD && !of_openmp) {
            one->account = one->counted_ns = 0;
            one->state = FREE;
        }
    }
    lead.counted_ns += work.sum_ns;
    return work;
}

static void note_own_work(uint64_t until_ns)
{
    const double ns = until_ns > lead.mark_ns ? (double)(until_ns - lead.mark_ns) : 0;
    lead.phase_ns += ns;
    lead.unstepped.parallel_ns += ns;
    lead.unstepped.work_ns += ns;
    lead.mark_ns = until_ns;
}

/* These two change the timeline, which an alarm must then leave alone. */
static void stop_leading(void)
{
    if (!thread.is_waiting) {
        dperf_thread_is_inside = true;
        note_own_work(dperf_timeline_suspend());
        thread.is_waiting = true;
        dperf_thread_is_inside = false;
    }
}

static void resume_leading(bool has_met)
{
    if (!thread.is_waiting) {
        return;
    }
    dperf_thread_is_inside = true;
    double wait_ns = 0;
    if (has_met) {
        const gathered others = gather(true);
        size = others.count + 1 > size ? others.count + 1 : size;
        wait_ns = floor(fmax(0, others.longest_ns - lead.phase_ns) + MEETING_NS * log2(others.count + 1));
        lead.unstepped.parallel_ns += wait_ns;
        lead.unstepped.work_ns += others.sum_ns;
        lead.unstepped.meetings++;
        lead.charged_ns += wait_ns;
        lead.mark_ns += (uint64_t)wait_ns;
        lead.phase_ns = 0;
    }
    thread.is_waiting = false;
    dperf_timeline_resume((uint64_t)wait_ns);
    dperf_thread_is_inside = false;
}

void dperf_team_fork(void)
{
    if (thread.forks++ == 0 && thread.is_main && !dperf_thread_is_inside && dperf_timeline_is_computing()) {
        thread.leads = dperf_team_is_alert = true;
        lead.mark_ns = UINT64_MAX;
        lead.phase_ns = 0;
        stop_leading();
    }
}

void dperf_team_join(void)
{
    if (--thread.forks == 0 && thread.leads) {
        stop_leading();
        resume_leading(true);
        thread.leads = false;
    }
}

/* A region inside another is part of its thread's work. */
void dperf_team_work_begins(void)
{
    thread.works++;
    if (thread.leads && thread.works == 1) {
        resume_leading(false);
    } else if (thread.self && thread.works == 1) {
        own_threads -= atomic_exchange(&thread.self->state, OF_OPENMP) == OWN_THREAD;
        set_working(true);
    }
}

void dperf_team_wait_begins(void)
{
    if (thread.leads && thread.works == 1 && !uses_tasks) {
        stop_leading();
    } else if (thread.self && thread.works == 1 && thread.self->state == OF_OPENMP && !uses_tasks) {
        set_working(false);
    }
}

void dperf_team_work_ends(void)
{
    dperf_team_wait_begins();
    thread.works -= thread.works > 0;
}

void dperf_team_wait_ends(void)
{
    if (thread.leads && thread.works == 1) {
        resume_leading(true);
    } else if (thread.self && thread.works == 1) {
        set_working(true);
    }
}

/* Workers may be at their barrier already, where they will find the tasks. */
void dperf_team_uses_tasks(void)
{
    if (atomic_exchange(&uses_tasks, true)) {
        return;
    }
    for (member *one = members; one < members + member_count; one++) {
        int64_t account = one->account;
        if (one->state == OF_OPENMP && !(account & 1)) {
            atomic_compare_exchange_strong(&one->account, &account, (account - cpu_ns_of(one)) | 1);
        }
    }
}

void dperf_team_start(void)
{
    thread.is_main = true;
    gather(false);
    lead.unstepped = (dperf_team_work){0};
}

/* The main thread either takes a share like the others', or only starts them and waits. Threads that live in turn
 * cannot have worked side by side. */
static void add_own_threads(dperf_timing *timing, dperf_team_work *work)
{
    static const double notable = 0.05;
    static const double like_share = 0.7;
    static const double slowest_turns = 8; /* a longer sleep was not for threads that waited for a core */
    const gathered others = gather(false);
    const double alive = fmax(1, atomic_exchange(&most_own_threads, own_threads));
    const double asleep_ns = (double)timing->off_core_ns;
    const double main_ns = (double)timing->compute_ns - asleep_ns;
    if (others.sum_ns <= notable * (double)timing->compute_ns || dperf_timeline_threads() > 1) {
        return;
    }
    const double count = fmin(alive, ceil(others.sum_ns * others.sum_ns / others.squares - notable));
    const double longest_ns = fmax(others.longest_ns, others.sum_ns / alive);
    const bool takes_share = main_ns >= like_share * others.sum_ns / count;
    const double wait_ns = takes_share ? fmax(0, longest_ns - main_ns) : fmin(longest_ns, asleep_ns + main_ns);
    timing->off_core_ns = (uint64_t)(asleep_ns < slowest_turns * others.sum_ns ? 0 : asleep_ns - wait_ns);
    timing->compute_ns = (uint64_t)(main_ns + wait_ns) + timing->off_core_ns;
    const uint32_t together = (uint32_t)count + takes_share;
    size = together > size ? together : size;
    work->parallel_ns += takes_share ? longest_ns : wait_ns;
    work->work_ns += others.sum_ns + (takes_share ? fmin(main_ns, longest_ns) : 0);
}

dperf_team_work dperf_team_end_stretch(dperf_timing *timing)
{
    if (!thread.is_main) {
        return (dperf_team_work){0};
    }
    if (thread.leads) {
        note_own_work(timing->compute_ns - timing->off_core_ns);
        lead.mark_ns = 0;
    }
    dperf_team_work work = lead.unstepped;
    lead.unstepped = (dperf_team_work){0};
    if (work.parallel_ns > 0) {
        most_own_threads = own_threads;
    } else if (most_own_threads > 0 && timing->compute_ns >= SHORTEST_SHARED_NS * (1 + (uint64_t)own_threads / 4)) {
        add_own_threads(timing, &work);
    }
    return work;
}

uint32_t dperf_team_size(void)
{
    return size > 0 ? size : 1;
}

double dperf_team_work_ns(void)
{
    double ns = lead.counted_ns - lead.charged_ns;
    for (const member *one = members; (size > 1 || thread.leads) && one < members + member_count; one++) {
        ns += one->state > CLAIMED ? (double)(work_of(one) - one->counted_ns) : 0;
    }
    return ns;
}
