#include "runtime/session/keeper.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/measuring.h"

#include <dirent.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const double saving_seconds = 4;    /* for ranks to save what they have */
static const double tidying_seconds = 0.3; /* for a launcher whose ranks were killed to remove their shared memory */
static const struct timespec pause_between_looks = {.tv_nsec = 5000000};

typedef DPERF_ARRAY(pid_t) process_list;

typedef struct {
    pid_t launcher; /* 0 once it has ended */
    int status;
} keeper;

static uint32_t parent_of(const char *process)
{
    char *const path = dperf_format("/proc/%s/stat", process);
    dperf_bytes text = {0};
    dperf_error ignored;
    /* "ID (NAME) STATE PARENT ...", where the name may hold anything. */
    const char *const name_end =
        dperf_read_file(path, 4096, &text, &ignored) && text.items ? strrchr(text.items, ')') : NULL;
    const uint32_t parent = name_end && strlen(name_end) > 4 ? (uint32_t)strtoul(name_end + 4, NULL, 10) : 0;
    free(text.items);
    free(path);
    return parent;
}

/* Whatever outlives its parent in the job becomes our child, so these are all that is left of it. */
static process_list list_descendants(void)
{
    process_list all = {0};
    dperf_map parents = {0};
    DIR *const processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        const pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0) {
            DPERF_PUSH(all, process);
            dperf_map_put(&parents, (uint64_t)process, parent_of(entry->d_name));
        }
    }
    if (processes) {
        closedir(processes);
    }
    process_list descendants = {0};
    const uint32_t self = (uint32_t)getpid();
    DPERF_EACH (process, all) {
        const uint32_t *ancestor = dperf_map_find(&parents, (uint64_t)*process);
        for (size_t steps = 0; ancestor && *ancestor != self && steps < all.count; steps++) {
            ancestor = dperf_map_find(&parents, *ancestor);
        }
        if (ancestor && *ancestor == self) {
            DPERF_PUSH(descendants, *process);
        }
    }
    dperf_map_free(&parents);
    free(all.items);
    return descendants;
}

static void signal_descendants(int number, pid_t except)
{
    const process_list descendants = list_descendants();
    DPERF_EACH (process, descendants) {
        if (*process != except) {
            kill(*process, number);
        }
    }
    free(descendants.items);
}

/* Returns whether any child is left. */
static bool reap(keeper *self)
{
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended == self->launcher) {
            *self = (keeper){.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status)};
        }
    }
    return ended == 0;
}

static void end_at_once(keeper *self)
{
    if (self->launcher) {
        kill(self->launcher, SIGTERM); /* it alone can reach the ranks on other hosts */
    }
    const double deadline = dperf_steady_seconds() + tidying_seconds;
    while (reap(self)) {
        signal_descendants(SIGKILL, dperf_steady_seconds() < deadline ? self->launcher : 0);
        nanosleep(&pause_between_looks, NULL);
    }
}

static void end_gently(keeper *self, const sigset_t *signals)
{
    if (reap(self)) {
        signal_descendants(SIGTERM, 0);
    }
    const double deadline = dperf_steady_seconds() + saving_seconds;
    while (reap(self) && dperf_steady_seconds() < deadline &&
           sigtimedwait(signals, NULL, &pause_between_looks) != DPERF_END_JOB_SIGNAL) {
    }
}

static _Noreturn void keep(keeper self, const sigset_t *signals, bool spares_survivors)
{
    /* A signal to dperf's whole group must not end the keeper, nor must readers of dperf's output wait for it. */
    setpgid(0, 0);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    prctl(PR_SET_NAME, "job-keeper");
    int received = 0;
    while (received != DPERF_END_JOB_SIGNAL && (reap(&self), self.launcher)) {
        received = sigwaitinfo(signals, NULL);
        if (received == SIGTERM) {
            kill(self.launcher, SIGTERM);
        }
    }
    if (!self.launcher && self.status == 0 && spares_survivors) {
        _exit(EXIT_SUCCESS);
    }
    if (!self.launcher && self.status != 0) {
        end_gently(&self, signals);
    }
    end_at_once(&self);
    _exit(self.status);
}

pid_t dperf_fork_kept(bool spares_survivors, int callers_file)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child != 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        return child;
    }
    close(callers_file);
    prctl(PR_SET_PDEATHSIG, DPERF_END_JOB_SIGNAL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const pid_t launcher = getppid() == parent ? fork() : -1;
    if (launcher < 0) {
        _exit(EXIT_FAILURE);
    }
    if (launcher > 0) {
        keep((keeper){.launcher = launcher}, &all, spares_survivors);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return 0;
}
