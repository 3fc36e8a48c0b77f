#include "runtime/recorder/signature/alarm.h"

#include "common/base/measuring.h"
#include "runtime/recorder/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    /* It is ignored by default, so one that outlives its handler does no harm. */
    ALARM_SIGNAL = SIGURG,
    TRIALS = 7,
    TRIAL_NS = 30000,
    LONGEST_TRIAL_NS = 1000000,
    HIGH_DESCRIPTOR = 700, /* out of the way of a program that counts on the numbers it gets */
    USUAL_COST_NS = 3000
};

static struct {
    void (*volatile ring)(uintptr_t address);
    int event;
    bool is_set;
    bool has_timer;
    timer_t timer;
    uint64_t cost_ns;
    volatile uint64_t rang_ns;
} alarm_state = {.event = -1};

static uintptr_t next_instruction(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#else
    (void)context;
    return 0;
#endif
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    const int program_errno = errno;
    if (alarm_state.ring && (info->si_code == SI_TIMER || info->si_fd == alarm_state.event)) {
        alarm_state.is_set = false;
        alarm_state.ring(next_instruction(context));
    }
    errno = program_errno;
}

/* Each refresh allows one more overflow, after which the event stops. */
void dperf_alarm_set(uint64_t ns)
{
    if (alarm_state.event >= 0) {
        ioctl(alarm_state.event, PERF_EVENT_IOC_PERIOD, &ns);
        if (!alarm_state.is_set) {
            alarm_state.is_set = true;
            ioctl(alarm_state.event, PERF_EVENT_IOC_REFRESH, 1);
        }
    } else if (alarm_state.has_timer) {
        const struct itimerspec once = {.it_value = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)}};
        timer_settime(alarm_state.timer, 0, &once, NULL);
    }
}

static bool open_event(pid_t thread)
{
    struct perf_event_attr kind = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof kind,
                                   .config = PERF_COUNT_SW_TASK_CLOCK,
                                   .sample_period = TRIAL_NS,
                                   .disabled = 1,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    const int opened = (int)syscall(SYS_perf_event_open, &kind, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    const int moved = opened < 0 ? -1 : fcntl(opened, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (moved >= 0) {
        close(opened);
    }
    alarm_state.event = moved >= 0 ? moved : opened;
    return alarm_state.event >= 0 && fcntl(alarm_state.event, F_SETSIG, ALARM_SIGNAL) == 0 &&
           fcntl(alarm_state.event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread}) == 0 &&
           fcntl(alarm_state.event, F_SETFL, O_ASYNC) == 0;
}

static void note_ring(uintptr_t address)
{
    (void)address;
    alarm_state.rang_ns = dperf_wall_ns();
}

/* The gap that an alarm leaves in a loop that reads the clock. */
static uint64_t measure_cost(void)
{
    double gaps[TRIALS];
    alarm_state.ring = note_ring;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        alarm_state.rang_ns = 0;
        dperf_alarm_set(TRIAL_NS);
        const uint64_t start_ns = dperf_wall_ns();
        uint64_t before_ns = start_ns;
        gaps[trial] = 0;
        for (bool has_rung = false; !has_rung && before_ns - start_ns < LONGEST_TRIAL_NS;) {
            has_rung = alarm_state.rang_ns > 0;
            const uint64_t now_ns = dperf_wall_ns();
            gaps[trial] = fmax(gaps[trial], (double)(now_ns - before_ns));
            before_ns = now_ns;
        }
    }
    return (uint64_t)fmin(dperf_median(gaps, TRIALS), TRIAL_NS);
}

bool dperf_alarm_open(void (*ring)(uintptr_t address))
{
    struct sigaction action;
    if (sigaction(ALARM_SIGNAL, NULL, &action) != 0 || action.sa_handler != SIG_DFL) {
        return false;
    }
    action = (struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(ALARM_SIGNAL, &action, NULL);
    const pid_t thread = (pid_t)syscall(SYS_gettid);
    if (open_event(thread)) {
        alarm_state.cost_ns = measure_cost();
    } else {
        dperf_alarm_close();
        struct sigevent signal_thread = {
            .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = ALARM_SIGNAL, ._sigev_un._tid = thread};
        alarm_state.has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &signal_thread, &alarm_state.timer) == 0;
        alarm_state.cost_ns = USUAL_COST_NS;
    }
    alarm_state.ring = ring;
    return true;
}

/* The program may have closed the event's descriptor and used its number again. */
void dperf_alarm_close(void)
{
    alarm_state.ring = NULL;
    if (alarm_state.event >= 0 && ioctl(alarm_state.event, PERF_EVENT_IOC_DISABLE, 0) == 0) {
        close(alarm_state.event);
    }
    if (alarm_state.has_timer) {
        timer_delete(alarm_state.timer);
    }
    alarm_state.event = -1;
    alarm_state.has_timer = false;
}

uint64_t dperf_alarm_cost_ns(void)
{
    return alarm_state.cost_ns;
}
