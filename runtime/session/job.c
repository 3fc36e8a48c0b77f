#include "runtime/session/job.h"

#include "common/base/measuring.h"
#include "runtime/session/input.h"
#include "runtime/session/keeper.h"
#include "runtime/session/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MS = 500,
    EXIT_CANNOT_RUN = 127
};

static const double forwarding_seconds = 0.7;
static const double saving_seconds = 4; /* for ranks to save what they have */

typedef struct {
    int signals;
    int log; /* or -1 */
    dperf_feed feed;
    dperf_terminal terminal;
} channels;

static sigset_t held;
static sigset_t mask_before;

/* One that is ignored, as under nohup, stays so. SIGXFSZ is held so that a write past the limit fails instead. */
void dperf_hold_signals(void)
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ};
    sigemptyset(&held);
    sigaddset(&held, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < DPERF_COUNT(stops); i++) {
        struct sigaction action;
        if (sigaction(stops[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&held, stops[i]);
        }
    }
    sigprocmask(SIG_BLOCK, &held, &mask_before);
}

void dperf_release_signals(void)
{
    sigset_t file_limit;
    sigemptyset(&file_limit);
    sigaddset(&file_limit, SIGXFSZ);
    sigtimedwait(&file_limit, NULL, &(struct timespec){0});
    sigprocmask(SIG_SETMASK, &mask_before, NULL);
}

static _Noreturn void become_launcher(const dperf_job *job, const channels *ends)
{
    sigprocmask(SIG_SETMASK, &mask_before, NULL);
    if (job->overlay && !dperf_overlay_enter(job->overlay, job->folder)) {
        fprintf(stderr, "dperf: cannot enter the overlay that protects your files: %s\n", strerror(errno));
        _exit(EXIT_CANNOT_RUN);
    }
    if (ends->feed.reading_end >= 0) {
        dup2(ends->feed.reading_end, STDIN_FILENO);
    }
    if (ends->log >= 0) {
        dup2(ends->log, STDERR_FILENO);
    }
    if (ends->log >= 0 || job->output_to_stderr) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    if (ends->log < 0) {
        dperf_terminal_attach(&ends->terminal);
    }
    DPERF_EACH (setting, job->defaults) {
        char *const value = strchr(*setting, '=');
        *value = '\0';
        setenv(*setting, value + 1, 0);
    }
    DPERF_EACH (setting, job->settings) {
        putenv(*setting);
    }
    execvp(job->words.items[0], job->words.items);
    fprintf(stderr, "dperf: cannot run %s: %s\n", job->words.items[0], strerror(errno));
    _exit(EXIT_CANNOT_RUN);
}

/* Sets `forward_at` to when the launcher should hear of an interruption. */
static void take_signals(int signals, double *forward_at, dperf_job_end *end)
{
    struct signalfd_siginfo received;
    while (read(signals, &received, sizeof received) == (ssize_t)sizeof received) {
        const int number = (int)received.ssi_signo;
        if (number == SIGCHLD || number == SIGXFSZ || end->interruption) {
            continue;
        }
        end->interruption = number;
        /* A second signal makes a launcher give up on its ranks. The terminal has signalled it too, and a sender may
         * have signalled the whole group, so the ranks get time to save first. */
        if (received.ssi_code != SI_KERNEL || number == SIGHUP) {
            *forward_at = dperf_steady_seconds() + forwarding_seconds;
        }
    }
}

static bool await(const dperf_job *job, pid_t keeper, channels *ends, dperf_job_end *end, dperf_error *error)
{
    int status = 0;
    bool is_fed = true;
    double forward_at = INFINITY;
    double end_at = job->time_limit > 0 ? dperf_steady_seconds() + job->time_limit : INFINITY;
    while (waitpid(keeper, &status, WNOHANG) == 0) {
        struct pollfd sources[] = {{.fd = ends->signals, .events = POLLIN},
                                   {.fd = ends->terminal.reading_end, .events = POLLIN},
                                   dperf_feed_source(&ends->feed)};
        const double seconds_left = fmin(forward_at, end_at) - dperf_steady_seconds();
        poll(sources, DPERF_COUNT(sources), (int)fmax(0, fmin(TICK_MS, 1e3 * seconds_left + 1)));
        const bool was_interrupted = end->interruption;
        take_signals(ends->signals, &forward_at, end);
        const double now = dperf_steady_seconds();
        if (end->interruption && !was_interrupted) {
            end_at = job->saves_nothing ? now : now + forwarding_seconds + saving_seconds;
        }
        if (is_fed && !(is_fed = dperf_feed_update(&ends->feed, error))) {
            dperf_feed_close(&ends->feed);
            end_at = now;
        }
        if (now >= end_at) {
            end->is_late = !end->interruption;
            end_at = INFINITY;
            kill(keeper, DPERF_END_JOB_SIGNAL);
        } else if (now >= forward_at) {
            forward_at = INFINITY;
            kill(keeper, SIGTERM);
        }
        dperf_terminal_update(&ends->terminal, end->interruption ? "stopping" : job->progress);
    }
    end->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return is_fed;
}

static bool open_channels(const dperf_job *job, channels *ends, dperf_error *error)
{
    if (job->is_isolated && !dperf_feed_open(&ends->feed, error)) {
        return false;
    }
    if ((ends->signals = signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC)) < 0) {
        return dperf_fail(error, "cannot watch for signals: %s", strerror(errno));
    }
    if (job->log && (ends->log = open(job->log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666)) < 0) {
        return dperf_fail(error, "cannot write %s: %s", job->log, strerror(errno));
    }
    ends->terminal = dperf_terminal_open(job->log ? NULL : job->output_mark);
    return true;
}

bool dperf_job_run(const dperf_job *job, dperf_job_end *end, dperf_error *error)
{
    *end = (dperf_job_end){0};
    channels ends = {.signals = -1, .log = -1, .feed = DPERF_NO_FEED, .terminal = DPERF_NO_TERMINAL};
    bool ran = open_channels(job, &ends, error);
    fflush(NULL);
    const pid_t keeper = ran ? dperf_fork_kept(!job->is_isolated, ends.feed.writing_end) : -1;
    if (keeper == 0) {
        become_launcher(job, &ends);
    }
    ran = ran && (keeper > 0 ? await(job, keeper, &ends, end, error)
                             : dperf_fail(error, "cannot run %s: %s", job->words.items[0], strerror(errno)));
    dperf_terminal_close(&ends.terminal);
    dperf_feed_close(&ends.feed);
    if (ends.log >= 0) {
        close(ends.log);
    }
    if (ends.signals >= 0) {
        close(ends.signals);
    }
    return ran;
}
