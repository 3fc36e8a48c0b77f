#include "runtime/recorder/endings.h"

#include "common/base/paths.h"
#include "runtime/recorder/recorder.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SAVE_SECONDS = 10,
    LINGER_NS = 200000000,
    HANDLER_STACK_BYTES = 1 << 19
};

static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGXFSZ};

static struct sigaction earlier[NSIG];
static pid_t main_thread;
static volatile sig_atomic_t fatal_signal;

/* Saving allocates, and so hangs if the signal came in the middle of malloc. */
static void give_up(int alarm_signal)
{
    (void)alarm_signal;
    signal(fatal_signal, SIG_DFL);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, fatal_signal);
    pthread_sigmask(SIG_UNBLOCK, &fatal, NULL);
    raise(fatal_signal);
}

static bool save(int number, dperf_rank_state state, const char *verb)
{
    char cause[128];
    snprintf(cause, sizeof cause, "%s signal %d (%s)", verb, number, strsignal(number));
    fatal_signal = number;
    signal(SIGALRM, give_up);
    alarm(SAVE_SECONDS);
    const bool saved = dperf_recorder_abandon(state, 128 + number, cause);
    alarm(0);
    return saved;
}

/* The earlier handler gets the signal next: a fault comes again by itself, with its true context. */
static void on_crash(int number, siginfo_t *details, void *context)
{
    (void)context;
    sigaction(number, &earlier[number], NULL);
    if (dperf_recorder_is_running()) {
        save(number, DPERF_RANK_FAILED, "crashed with");
    }
    if (details->si_code <= 0) {
        raise(number);
    }
}

/* A handler that the program installs later may call the one that it replaced, where it would have called none. */
static bool is_installed(int number, void (*handler)(int))
{
    struct sigaction current;
    return sigaction(number, NULL, &current) == 0 && current.sa_handler == handler;
}

static void on_stop(int number)
{
    if (!is_installed(number, on_stop)) {
        return;
    }
    if (dperf_recorder_is_running()) {
        /* The main thread would go on recording under our hands. */
        if (syscall(SYS_gettid) != main_thread && syscall(SYS_tgkill, getpid(), main_thread, number) == 0) {
            return;
        }
        if (!save(number, DPERF_RANK_STOPPED, "was stopped by")) {
            dperf_recorder_raise_later(number);
            return;
        }
        /* A launcher kills the other ranks outright once the first has gone, and they are still saving. */
        nanosleep(&(struct timespec){.tv_nsec = LINGER_NS}, NULL);
    }
    signal(number, SIG_DFL);
    raise(number);
}

/* Libraries that handle a crash only to print a backtrace. Any other handler may mean to go on, as a JVM's does. */
static bool ends_the_process(const struct sigaction *action)
{
    static const char *const reporters[] = {"libopen-pal", "libmpi", "libucs",
                                            "libgfortran", "libpsm", "libinfinipath"};
    const void *handler;
    memcpy(&handler, &action->sa_handler, sizeof handler);
    Dl_info owner;
    const char *const library = dladdr(handler, &owner) ? dperf_base_name(owner.dli_fname) : "";
    for (size_t i = 0; i < DPERF_COUNT(reporters); i++) {
        if (strncmp(library, reporters[i], strlen(reporters[i])) == 0) {
            return true;
        }
    }
    return action->sa_handler == SIG_DFL;
}

/* A stack that has overflowed cannot run a handler. */
static void provide_stack(void)
{
    static char spare[HANDLER_STACK_BYTES];
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_size < sizeof spare) {
        sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    }
}

void dperf_endings_watch(void)
{
    main_thread = (pid_t)syscall(SYS_gettid);
    struct sigaction crash = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigemptyset(&crash.sa_mask);
    for (size_t i = 0; i < DPERF_COUNT(stops); i++) {
        sigaddset(&crash.sa_mask, stops[i]);
    }
    const struct sigaction stop = {.sa_handler = on_stop, .sa_mask = crash.sa_mask, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < DPERF_COUNT(crashes); i++) {
        if (sigaction(crashes[i], NULL, &earlier[crashes[i]]) == 0 && ends_the_process(&earlier[crashes[i]])) {
            sigaction(crashes[i], &crash, NULL);
            if (crashes[i] == SIGSEGV) {
                provide_stack();
            }
        }
    }
    for (size_t i = 0; i < DPERF_COUNT(stops); i++) {
        if (is_installed(stops[i], SIG_DFL)) {
            sigaction(stops[i], &stop, NULL);
        }
    }
}
