#include "runtime/session/job.h"

#include "common/base/files.h"
#include "common/base/measuring.h"
#include "runtime/session/terminal.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    FORWARDING_MS = 700,
    TICK_MS = 500,
    GRACE_SECONDS = 4, /* for ranks to save what they have */
    EXIT_CANNOT_RUN = 127
};

typedef DPERF_ARRAY(pid_t) process_list;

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

static time_t seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static pid_t parent_of(const char *process)
{
    char *const path = dperf_format("/proc/%s/stat", process);
    dperf_bytes text = {0};
    dperf_error ignored;
    /* "ID (NAME) STATE PARENT ...", where the name may hold anything. */
    const char *const name_end =
        dperf_read_file(path, 4096, &text, &ignored) && text.items ? strrchr(text.items, ')') : NULL;
    const pid_t parent = name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
    free(text.items);
    free(path);
    return parent;
}

static bool is_listed(const process_list *list, pid_t process)
{
    DPERF_EACH (listed, *list) {
        if (*listed == process) {
            return true;
        }
    }
    return false;
}

static process_list list_children(const process_list *except)
{
    process_list children = {0};
    siginfo_t any;
    DIR *const processes = waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) == 0 ? opendir("/proc") : NULL;
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        const pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && !is_listed(except, process) && parent_of(entry->d_name) == getpid()) {
            DPERF_PUSH(children, process);
        }
    }
    if (processes) {
        closedir(processes);
    }
    return children;
}

/* Whatever outlives its parent in the job becomes our child, generation by generation. */
static void end_orphans(const process_list *not_of_the_job)
{
    const time_t deadline = seconds_now() + GRACE_SECONDS;
    process_list asked = {0};
    for (size_t left = 1; left > 0;) {
        const process_list orphans = list_children(not_of_the_job);
        DPERF_EACH (orphan, orphans) {
            if (seconds_now() > deadline) {
                kill(*orphan, SIGKILL);
            } else if (!is_listed(&asked, *orphan)) {
                kill(*orphan, SIGTERM);
                DPERF_PUSH(asked, *orphan);
            }
            waitpid(*orphan, NULL, WNOHANG);
        }
        left = orphans.count;
        free(orphans.items);
        poll(NULL, 0, left > 0 ? 10 : 0);
    }
    free(asked.items);
}

static _Noreturn void become_launcher(const dperf_job *job, const dperf_terminal *terminal)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &mask_before, NULL);
    if (job->output_to_stderr) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    dperf_terminal_attach(terminal);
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
            *forward_at = dperf_steady_seconds() + FORWARDING_MS / 1e3;
        }
    }
}

static void await(pid_t launcher, int signals, const char *progress, dperf_terminal *terminal, dperf_job_end *end)
{
    int status = 0;
    time_t deadline = 0;
    double forward_at = 0;
    while (waitpid(launcher, &status, WNOHANG) == 0) {
        struct pollfd sources[] = {{.fd = signals, .events = POLLIN}, {.fd = terminal->reading_end, .events = POLLIN}};
        poll(sources, DPERF_COUNT(sources), TICK_MS);
        take_signals(signals, &forward_at, end);
        if (forward_at > 0 && dperf_steady_seconds() >= forward_at) {
            forward_at = 0;
            kill(launcher, SIGTERM);
        }
        dperf_terminal_update(terminal, end->interruption ? "stopping" : progress);
        if (end->interruption && forward_at == 0 && !deadline) {
            deadline = seconds_now() + GRACE_SECONDS;
        } else if (deadline && seconds_now() > deadline) {
            kill(launcher, SIGKILL);
        }
    }
    end->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool dperf_job_run(const dperf_job *job, dperf_job_end *end, dperf_error *error)
{
    *end = (dperf_job_end){0};
    const int signals = signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0) {
        return dperf_fail(error, "cannot watch for signals: %s", strerror(errno));
    }
    const process_list earlier_children = list_children(&(process_list){0});
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    dperf_terminal terminal = dperf_terminal_open();
    fflush(NULL);
    const pid_t launcher = fork();
    if (launcher == 0) {
        become_launcher(job, &terminal);
    } else if (launcher < 0) {
        dperf_fail(error, "cannot run %s: %s", job->words.items[0], strerror(errno));
    } else {
        await(launcher, signals, job->progress, &terminal, end);
    }
    if (end->status != 0 || end->interruption) {
        end_orphans(&earlier_children);
    }
    dperf_terminal_close(&terminal);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    free(earlier_children.items);
    close(signals);
    return launcher > 0;
}
