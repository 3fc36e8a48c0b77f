#include "runtime/recorder/timeline.h"

#include "runtime/native/absence.h"
#include "runtime/native/threads.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/inside.h"

enum {
    WAKING_NS = 50000,    /* going to sleep and waking take less CPU time than this */
    LONG_WAIT_NS = 50000, /* worth a system call for each thread */
    BARE_POLL_NS = 100,   /* a poll that does not hand its core to another rank */
    TURNS_TO_WATCH = 4    /* a streak this long can afford a system call */
};

/* The failed polls that a thread has made since its last step. */
typedef struct {
    uint64_t turns;
    uint64_t subjects;       /* a Bloom filter of what they asked about */
    uint64_t idle_ns;        /* in them, and between them where no work was done */
    uint64_t asleep_ns;      /* a part of that */
    uint64_t lost_before_ns; /* by the thread, when the streak began */
    bool is_watched;         /* absences are being taken */
} poll_streak;

static DPERF_THREAD_LOCAL struct {
    bool is_known;
    bool is_main;
    bool pauses_between_polls;
    poll_streak streak;
    dperf_absence left; /* as it was when the thread left its last call */
} thread;

static struct {
    uint64_t left_ns;
    uint64_t compute_ns;  /* all so far */
    uint64_t stepped_ns;  /* the part of it that steps hold */
    uint64_t off_core_ns; /* of the rest */
    bool is_suspended;
    uint32_t open_calls;
    uint32_t threads;
    uint64_t poll_overhead_ns;
} rank;

static uint64_t less(uint64_t value, uint64_t part)
{
    return value > part ? value - part : 0;
}

static uint64_t smaller(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

static uint64_t subject_bit(uint64_t subject)
{
    return UINT64_C(1) << (subject * UINT64_C(0x9e3779b97f4a7c15) >> 58);
}

void dperf_timeline_start(uint64_t poll_overhead_ns)
{
    thread.is_main = true;
    rank.poll_overhead_ns = poll_overhead_ns;
    thread.streak = (poll_streak){0};
    thread.pauses_between_polls = false;
    rank.compute_ns = rank.stepped_ns = rank.off_core_ns = 0;
    rank.left_ns = dperf_absence_look(dperf_wall_ns(), true);
    thread.left = dperf_absence_so_far;
}

bool dperf_timeline_on_main_thread(void)
{
    return thread.is_main;
}

uint32_t dperf_timeline_threads(void)
{
    return rank.threads;
}

/* The part of a long gap between two polls that was work: not sleep, and not waking from it. */
static uint64_t work_between_polls(uint64_t gap_ns, uint64_t asleep_ns)
{
    const uint64_t ran_ns = less(gap_ns, asleep_ns);
    return ran_ns < WAKING_NS && ran_ns < asleep_ns ? 0 : ran_ns;
}

static void count_long_gap(uint64_t gap_ns, uint64_t asleep_ns)
{
    poll_streak *const streak = &thread.streak;
    if (streak->turns == 0) {
        rank.compute_ns += gap_ns;
        rank.off_core_ns += rank.threads == 1 && asleep_ns >= DPERF_LEAST_OFF_CORE_NS ? asleep_ns : 0;
        return;
    }
    const uint64_t work_ns = work_between_polls(gap_ns, asleep_ns);
    rank.compute_ns += work_ns;
    streak->idle_ns += gap_ns - work_ns;
    streak->asleep_ns += asleep_ns;
    thread.pauses_between_polls = true;
}

static uint64_t gap_until(uint64_t now_ns)
{
    return less(now_ns, rank.left_ns + (dperf_absence_so_far.lost_ns - thread.left.lost_ns));
}

static void count_gap(uint64_t gap_ns)
{
    if (gap_ns >= DPERF_BRIEF_NS) {
        count_long_gap(gap_ns, smaller(gap_ns, dperf_absence_so_far.asleep_ns - thread.left.asleep_ns));
    } else if (thread.streak.turns > 0) {
        thread.streak.idle_ns += gap_ns;
    } else {
        rank.compute_ns += gap_ns;
    }
}

uint64_t dperf_timeline_enter(void)
{
    if (!thread.is_known) {
        thread.is_known = true;
        rank.threads++;
        dperf_threads_join(rank.compute_ns, rank.open_calls > 0);
    }
    const uint64_t now_ns = dperf_absence_look(dperf_wall_ns(), thread.streak.is_watched);
    uint64_t gap_ns = rank.open_calls++ == 0 && !rank.is_suspended ? gap_until(now_ns) : 0;
    if (rank.threads > 1) {
        const uint64_t own_ns = dperf_threads_enter(rank.compute_ns);
        gap_ns = own_ns > gap_ns ? own_ns : gap_ns;
    }
    count_gap(gap_ns);
    return now_ns;
}

bool dperf_timeline_is_computing(void)
{
    return thread.is_main && rank.open_calls == 0 && rank.threads <= 1 && !rank.is_suspended;
}

uint64_t dperf_timeline_suspend(void)
{
    if (dperf_timeline_is_computing()) {
        count_gap(gap_until(dperf_absence_look(dperf_wall_ns(), thread.streak.is_watched)));
        rank.is_suspended = true;
    }
    return dperf_timeline_unstepped_ns();
}

/* The samplers' clock must pass over the suspension too. */
void dperf_timeline_resume(uint64_t added_ns)
{
    if (rank.is_suspended) {
        dperf_absence *const absence = &dperf_absence_so_far;
        const dperf_absence before = *absence;
        rank.left_ns = dperf_absence_look(dperf_wall_ns(), false);
        absence->lost_ns = before.lost_ns + (rank.left_ns - before.seen_ns) - added_ns;
        thread.left = *absence;
        rank.compute_ns += added_ns;
        rank.is_suspended = false;
    }
}

uint64_t dperf_timeline_unstepped_ns(void)
{
    return less(rank.compute_ns - rank.stepped_ns, rank.off_core_ns);
}

uint64_t dperf_timeline_turn_ns(void)
{
    return dperf_clock.cores_are_shared ? rank.compute_ns / (1 + dperf_absence_so_far.turns) : 0;
}

void dperf_timeline_step(uint64_t entered_ns, uint64_t subject, dperf_timing *timing)
{
    timing->call_ns = less(dperf_wall_ns(), entered_ns);
    poll_streak *const streak = &thread.streak;
    if (streak->turns > 0) {
        if (subject && streak->subjects & subject_bit(subject)) {
            timing->call_ns +=
                streak->idle_ns +
                (dperf_clock.cores_are_shared ? 0 : dperf_absence_so_far.lost_ns - streak->lost_before_ns);
        } else {
            rank.compute_ns += less(streak->idle_ns, streak->turns * rank.poll_overhead_ns);
            rank.off_core_ns += streak->asleep_ns;
        }
        *streak = (poll_streak){0};
    }
    /* What other threads did during a long wait must come before it, or a replay would do one after the other. */
    if (rank.threads > 1 && timing->call_ns >= LONG_WAIT_NS) {
        rank.compute_ns += dperf_threads_excess(rank.compute_ns);
    }
    timing->compute_ns = rank.compute_ns - rank.stepped_ns;
    timing->off_core_ns = rank.off_core_ns;
    rank.stepped_ns = rank.compute_ns;
    rank.off_core_ns = 0;
}

/* An absence in the call must not be blamed on the stretch that follows. */
static void begin_stretch(bool is_watched)
{
    if (rank.threads > 1) {
        dperf_threads_leave(rank.compute_ns);
    }
    rank.open_calls--;
    rank.left_ns = dperf_absence_look(dperf_wall_ns(), is_watched);
    thread.left = dperf_absence_so_far;
}

void dperf_timeline_leave(uint64_t entered_ns)
{
    (void)entered_ns;
    begin_stretch(thread.streak.is_watched);
}

void dperf_timeline_leave_failed_poll(uint64_t entered_ns, uint64_t subject)
{
    poll_streak *const streak = &thread.streak;
    streak->lost_before_ns = streak->turns++ == 0 ? dperf_absence_so_far.lost_ns : streak->lost_before_ns;
    streak->subjects |= subject_bit(subject);
    streak->is_watched = streak->turns >= TURNS_TO_WATCH || thread.pauses_between_polls;
    const uint64_t lost_ns = dperf_absence_so_far.lost_ns;
    begin_stretch(streak->is_watched);
    const uint64_t poll_ns = less(rank.left_ns, entered_ns + (thread.left.lost_ns - lost_ns));
    streak->idle_ns += dperf_clock.cores_are_shared ? smaller(poll_ns, BARE_POLL_NS) : poll_ns;
}
