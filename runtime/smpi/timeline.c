#include "runtime/smpi/timeline.h"

#include "runtime/recorder/clock.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/timeline.h"
#include "runtime/smpi/caches.h"
#include "runtime/smpi/endings.h"
#include "runtime/smpi/folding.h"
#include "runtime/smpi/ranks.h"

#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <stdlib.h>
#include <sys/resource.h>

/* The simulation's cost grows with the number of dates at which something happens, so compute reaches it in
 * multiples of this. */
static const double SIMULATED_GRAIN_NS = 50e3;
/* A shorter stretch cannot hide another process's turn, nor many page faults. */
static const double BRIEF_NS = 5e3;

static DPERF_RANK_LOCAL struct {
    uint32_t pauses;            /* the clock runs while this is 0 */
    dperf_thread_reading start; /* of the part of the stretch that is running */
    double stretch_ns;          /* of the parts before */
    double compute_ns;          /* since the last step */
    double off_core_ns;         /* a part of that */
    double excluded_ns;         /* from the part that is running */
    double ran_ns;
    double skipped_ns;
    double unsimulated_ns;
    uint64_t traced_ns;
    double call_start; /* on the simulation's clock */
    const void *caller;
    bool is_polling;
} rank;

static void read_usage(dperf_thread_reading *reading)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    reading->cpu_ns = dperf_cpu_ns();
    reading->faults = (uint64_t)usage.ru_minflt;
    reading->sleeps = (uint64_t)usage.ru_nvcsw;
    dperf_run_check_memory(1024 * (double)usage.ru_maxrss);
}

dperf_thread_reading dperf_read_at_start(void)
{
    dperf_thread_reading reading;
    read_usage(&reading);
    reading.wall_ns = dperf_wall_ns();
    return reading;
}

dperf_thread_reading dperf_read_at_end(void)
{
    dperf_thread_reading reading = {.wall_ns = dperf_wall_ns()};
    read_usage(&reading);
    return reading;
}

/* A thread that slept was waiting for a file or for its other threads, as it would in any run. */
double dperf_own_ns(const dperf_thread_reading *start, const dperf_thread_reading *end)
{
    const double wall_ns = (double)(end->wall_ns - start->wall_ns);
    return end->sleeps > start->sleeps ? wall_ns : fmin(wall_ns, (double)(end->cpu_ns - start->cpu_ns));
}

static double shared_touches_ns(uint64_t faults)
{
    const uint64_t pages = dperf_folding_note_touches();
    return pages > 0 ? (double)(pages < faults ? pages : faults) * dperf_page_touch_ns() : 0;
}

static void count_work(double ns)
{
    rank.ran_ns += ns;
    rank.stretch_ns += ns;
    rank.compute_ns += ns;
    rank.unsimulated_ns += ns;
}

void dperf_stretch_pause(void)
{
    if (rank.pauses++ > 0) {
        return;
    }
    double ns = (double)(dperf_wall_ns() - rank.start.wall_ns);
    if (ns >= BRIEF_NS) {
        const dperf_thread_reading end = dperf_read_at_end();
        ns = fmin(ns, dperf_own_ns(&rank.start, &end));
        const double asleep_ns = ns - (double)(end.cpu_ns - rank.start.cpu_ns);
        rank.off_core_ns += asleep_ns >= DPERF_LEAST_OFF_CORE_NS ? asleep_ns : 0;
        ns = end.faults > rank.start.faults ? ns - shared_touches_ns(end.faults - rank.start.faults) : ns;
    }
    count_work(fmax(0, ns - rank.excluded_ns));
}

void dperf_stretch_resume(void)
{
    if (--rank.pauses == 0) {
        rank.excluded_ns = 0;
        rank.start = dperf_read_at_start();
    }
}

void dperf_stretch_exclude(uint64_t since_ns)
{
    rank.excluded_ns += (double)(dperf_wall_ns() - since_ns);
}

static double running_ns(void)
{
    return rank.pauses == 0 ? (double)(dperf_wall_ns() - rank.start.wall_ns) - rank.excluded_ns : 0;
}

double dperf_rank_compute_ns(void)
{
    return rank.ran_ns + running_ns();
}

double dperf_rank_work_ns(void)
{
    return dperf_rank_compute_ns() + rank.skipped_ns;
}

uint64_t dperf_rank_traced_ns(void)
{
    return rank.traced_ns;
}

void dperf_rank_begin(void)
{
    rank.start = dperf_read_at_start();
}

void dperf_rank_advance(double ns)
{
    rank.skipped_ns += ns;
    rank.unsimulated_ns += ns;
}

/* A sleep between two polls is waiting. */
void dperf_rank_sleep(double ns)
{
    rank.compute_ns += rank.is_polling ? 0 : ns;
    rank.off_core_ns += rank.is_polling ? 0 : ns;
    rank.unsimulated_ns += ns;
}

double dperf_rank_seconds(void)
{
    static DPERF_RANK_LOCAL double latest;
    return latest = fmax(latest, simgrid_get_clock() + (rank.unsimulated_ns + running_ns()) * 1e-9);
}

void dperf_rank_catch_up(void)
{
    if (!dperf_on_ranks_thread()) {
        dperf_run_fail(EXIT_FAILURE, "called MPI from a second thread, which SMPI cannot run");
    }
    const double ns = floor(rank.unsimulated_ns / SIMULATED_GRAIN_NS) * SIMULATED_GRAIN_NS;
    if (ns > 0) {
        rank.unsimulated_ns -= ns;
        sg_actor_sleep_for(ns * 1e-9);
        dperf_follow_smpi();
    }
    rank.call_start = simgrid_get_clock();
}

void dperf_rank_returns(const void *caller)
{
    dperf_follow_smpi();
    rank.caller = caller;
}

static void begin_stretch(void)
{
    rank.stretch_ns = 0;
    dperf_caches_begin_stretch(rank.caller);
    rank.pauses = 1;
    dperf_stretch_resume();
}

void dperf_timeline_start(uint64_t poll_overhead_ns)
{
    (void)poll_overhead_ns;
    rank.compute_ns = rank.off_core_ns = rank.unsimulated_ns = 0;
    begin_stretch();
}

bool dperf_timeline_on_main_thread(void)
{
    return true;
}

uint32_t dperf_timeline_threads(void)
{
    return 1;
}

uint64_t dperf_timeline_enter(void)
{
    dperf_stretch_pause();
    dperf_caches_end_stretch(rank.caller, rank.stretch_ns);
    rank.call_start = simgrid_get_clock();
    return dperf_wall_ns();
}

void dperf_timeline_step(uint64_t entered_ns, uint64_t subject, dperf_timing *timing)
{
    (void)entered_ns;
    (void)subject;
    timing->call_ns = (uint64_t)((simgrid_get_clock() - rank.call_start) * 1e9);
    timing->compute_ns = (uint64_t)rank.compute_ns;
    rank.traced_ns += timing->compute_ns + timing->call_ns;
    timing->off_core_ns = (uint64_t)rank.off_core_ns;
    rank.compute_ns = rank.off_core_ns = 0;
    rank.is_polling = false;
}

void dperf_timeline_leave(uint64_t entered_ns)
{
    (void)entered_ns;
    begin_stretch();
}

/* SMPI makes each failed poll last longer than the one before, so they are few, and all between them is compute. */
void dperf_timeline_leave_failed_poll(uint64_t entered_ns, uint64_t subject)
{
    (void)subject;
    rank.is_polling = true;
    dperf_timeline_leave(entered_ns);
}

bool dperf_timeline_is_computing(void)
{
    return rank.pauses == 0;
}

uint64_t dperf_timeline_suspend(void)
{
    dperf_stretch_pause();
    return dperf_timeline_unstepped_ns();
}

void dperf_timeline_resume(uint64_t added_ns)
{
    count_work((double)added_ns);
    dperf_stretch_resume();
}

uint64_t dperf_timeline_unstepped_ns(void)
{
    return (uint64_t)fmax(0, rank.compute_ns - rank.off_core_ns);
}

uint64_t dperf_timeline_turn_ns(void)
{
    return 0;
}
