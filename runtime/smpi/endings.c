#include "runtime/smpi/endings.h"

#include "common/probes/system_facts.h"
#include "runtime/recorder/endings.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/interpose.h"
#include "runtime/recorder/recorder.h"
#include "runtime/recorder/status.h"
#include "runtime/smpi/fortran_runtime.h"
#include "runtime/smpi/images.h"
#include "runtime/smpi/ranks.h"

#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/barrier.h>
#include <simgrid/host.h>
#include <simgrid/semaphore.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SAVE_SECONDS = 30,
    HANDLER_STACK_BYTES = 1 << 19
};

static const double USABLE_MEMORY_SHARE = 0.9;

typedef struct {
    void (*function)(void *argument);
    void *argument;
} exit_handler;

static DPERF_RANK_LOCAL DPERF_ARRAY(exit_handler) exit_handlers;
static DPERF_RANK_LOCAL bool is_done; /* it waits for nothing but the end */

static struct {
    pid_t process;
    sg_bar_t finish_line;
    sg_sem_t never;
    uint32_t ended_ranks;
    int exit_status;
    double usable_bytes;
} run;

static _Noreturn void end_process(int status)
{
    for (;;) {
        syscall(SYS_exit_group, status);
    }
}

void dperf_run_refuse(const char *format, ...)
{
    dperf_error cause;
    va_list values;
    va_start(values, format);
    vsnprintf(cause.message, sizeof cause.message, format, values);
    va_end(values);
    dperf_thread_is_inside = true;
    dperf_status_refuse(getenv(DPERF_ENV_RUN), "%s", cause.message);
    fflush(NULL);
    end_process(EXIT_FAILURE);
}

static _Noreturn void abandon_run(dperf_rank_state state, int exit_status, const char *cause)
{
    /* Saving allocates, and so hangs if a signal came in the middle of malloc. */
    signal(SIGALRM, SIG_DFL);
    alarm(SAVE_SECONDS);
    fflush(stdout);
    if (dperf_recorder_is_running()) {
        dperf_recorder_abandon(state, exit_status, cause);
    } else if (state == DPERF_RANK_FAILED) {
        fprintf(stderr, "dperf: rank %u %s\n", dperf_current_rank, cause);
    }
    for (uint32_t rank = 0; rank < dperf_rank_count; rank++) {
        dperf_become_rank(rank);
        if (dperf_recorder_is_running()) {
            dperf_recorder_abandon(DPERF_RANK_STOPPED, 0, "was stopped with the others");
        }
    }
    end_process(exit_status ? exit_status : EXIT_FAILURE);
}

void dperf_run_fail(int exit_status, const char *format, ...)
{
    dperf_error cause;
    va_list values;
    va_start(values, format);
    vsnprintf(cause.message, sizeof cause.message, format, values);
    va_end(values);
    fflush(NULL);
    abandon_run(DPERF_RANK_FAILED, exit_status, cause.message);
}

static void on_signal(int number)
{
    if (getpid() != run.process) {
        raise(number);
        return;
    }
    const bool is_crash =
        number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGABRT;
    dperf_follow_smpi();
    char cause[160];
    snprintf(cause, sizeof cause, "%s signal %d (%s)", is_crash ? "crashed with" : "was stopped by", number,
             strsignal(number));
    abandon_run(is_crash ? DPERF_RANK_FAILED : DPERF_RANK_STOPPED, 128 + number,
                number == SIGABRT && dperf_thread_is_inside
                    ? "was ended by SMPI, whose message above names a wrong call or one that it cannot run"
                    : cause);
}

static void catch_signals(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE,  SIGILL,  SIGABRT, SIGINT,
                                SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGXFSZ};
    static char spare_stack[HANDLER_STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | (int)SA_RESETHAND};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGALRM);
    for (size_t i = 0; i < DPERF_COUNT(fatal); i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(fatal[i], &action, NULL);
        }
    }
}

/* The clock gets this far only when nothing else is left to happen. */
static void report_deadlock(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    sg_actor_sleep_for(1e18);
    uint32_t stuck = 0;
    uint32_t first = 0;
    for (uint32_t rank = dperf_rank_count; rank-- > 0;) {
        dperf_become_rank(rank);
        first = is_done ? first : rank;
        stuck += !is_done;
    }
    dperf_become_rank(first);
    dperf_run_fail(EXIT_FAILURE, "is in a deadlock, in which %u of the %u ranks wait for ever", stuck,
                   dperf_rank_count);
}

static double number_in(const char *path, const char *label)
{
    char line[128];
    const double number = dperf_find_line(path, label, line, sizeof line) ? strtod(line + strlen(label), NULL) : 0;
    return number > 0 ? number : INFINITY;
}

void dperf_run_watch(void)
{
    run.process = getpid();
    run.usable_bytes = USABLE_MEMORY_SHARE * fmin(1024 * number_in("/proc/meminfo", "MemAvailable:"),
                                                  number_in("/sys/fs/cgroup/memory.max", ""));
    catch_signals();
    run.never = sg_sem_init(0);
    run.finish_line = sg_barrier_init(dperf_rank_count);
}

void dperf_run_watch_for_deadlock(void)
{
    dperf_thread_is_inside = true;
    sg_actor_create("watch", sg_host_self(), report_deadlock, 0, NULL);
    dperf_follow_smpi();
    dperf_thread_is_inside = false;
}

/* The recorder asks for this when a rank begins, but the whole run is being watched by then. */
void dperf_endings_watch(void)
{
}

void dperf_run_check_memory(double peak_bytes)
{
    if (peak_bytes > run.usable_bytes) {
        dperf_run_fail(EXIT_FAILURE,
                       "stopped the run, whose ranks had taken %.1f GB together, which is nearly all that was free; "
                       "they share only those arrays of a threshold run that steer nothing",
                       peak_bytes / 1e9);
    }
}

void dperf_await_all_ranks(void)
{
    is_done = true;
    sg_barrier_wait(run.finish_line);
    dperf_follow_smpi();
}

/* A rank's actor lives on, since SMPI aborts on a message to one that has ended. */
static _Noreturn void end_rank(int status)
{
    if (getpid() != run.process) {
        end_process(status);
    }
    status &= 0xff;
    if (dperf_recorder_is_running()) {
        dperf_run_fail(status, "exited with status %d without calling MPI_Finalize", status);
    }
    run.exit_status = run.exit_status ? run.exit_status : status;
    if (++run.ended_ranks == dperf_rank_count) {
        fflush(NULL);
        end_process(run.exit_status);
    }
    if ((status != 0 && !is_done) || !dperf_on_ranks_thread()) {
        fflush(NULL);
        abandon_run(DPERF_RANK_STOPPED, status, "");
    }
    dperf_thread_is_inside = is_done = true;
    for (;;) {
        sg_sem_acquire(run.never);
    }
}

void dperf_rank_exit(int status)
{
    while (exit_handlers.count > 0) {
        const exit_handler last = exit_handlers.items[--exit_handlers.count];
        last.function(last.argument);
    }
    /* After an error of input or output, the unit is still locked. */
    if (status == 0) {
        dperf_fortran_end_rank();
    }
    end_rank(status);
}

/* Whether the program called, rather than SimGrid or dperf. */
static bool is_ranks_call(void)
{
    return run.process != 0 && !dperf_thread_is_inside;
}

DPERF_INTERPOSER _Noreturn void smpi_exit(int status);
DPERF_INTERPOSER int __cxa_atexit(void (*function)(void *), void *argument, void *module);

void smpi_exit(int status)
{
    dperf_rank_exit(status);
}

DPERF_INTERPOSER void exit(int status)
{
    if (is_ranks_call()) {
        dperf_rank_exit(status);
    }
    fflush(NULL);
    end_process(status);
}

DPERF_INTERPOSER void _exit(int status)
{
    if (is_ranks_call()) {
        end_rank(status);
    }
    end_process(status);
}

DPERF_INTERPOSER void _Exit(int status)
{
    _exit(status);
}

/* atexit and the destructors of globals come here. Those of common libraries never run, as another rank may need them.
 */
int __cxa_atexit(void (*function)(void *), void *argument, void *module)
{
    if (is_ranks_call() && dperf_is_in_copy(module)) {
        DPERF_PUSH(exit_handlers, (exit_handler){function, argument});
    }
    return 0;
}
