#include "runtime/isolation/fence.h"

#include "runtime/isolation/fence_rules.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void answer(int listener, const dperf_fence_rules *rules)
{
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) {
        return;
    }
    const int refusal = dperf_fence_judge(rules, (pid_t)call.pid, &call.data);
    struct seccomp_notif_resp verdict = {
        .id = call.id, .error = -refusal, .flags = refusal ? 0U : (__u32)SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &verdict) != 0 && errno == EINVAL) {
        verdict = (struct seccomp_notif_resp){.id = call.id, .error = -ENOSYS}; /* Linux before 5.5 */
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &verdict);
    }
}

static _Noreturn void end_alike(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t none;
        sigemptyset(&none);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
        sigprocmask(SIG_SETMASK, &none, NULL);
    }
    _exit(WEXITSTATUS(status));
}

static _Noreturn void watch(pid_t child, int listener, const sigset_t *blocked, const dperf_fence_rules *rules)
{
    const bool is_listener = ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &(__u64){0}) != 0 && errno != ENOTTY;
    struct pollfd sources[] = {{.fd = signalfd(-1, blocked, SFD_NONBLOCK), .events = POLLIN},
                               {.fd = is_listener ? listener : -1, .events = POLLIN}};
    for (;;) {
        int status = 0;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == child) {
                end_alike(status);
            }
        }
        poll(sources, DPERF_COUNT(sources), -1);
        struct signalfd_siginfo received;
        while (read(sources[0].fd, &received, sizeof received) > 0) {
            /* A terminal signals the child itself. */
            if (received.ssi_signo != SIGCHLD && received.ssi_code != SI_KERNEL) {
                kill(child, (int)received.ssi_signo);
            }
        }
        if (sources[1].revents & POLLIN) {
            answer(listener, rules);
        } else if (sources[1].revents) {
            sources[1].fd = -1;
        }
    }
}

/* Puts the descriptor on which calls arrive in the place of `listener`. */
static bool raise_fence(const dperf_fence_rules *rules, int listener, dperf_error *error)
{
    struct sock_fprog filter = dperf_fence_filter(rules);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    /* Some kernels would otherwise turn speculation off for the process, which slows it. */
    const int made = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                  SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter);
    const int cause = errno;
    free(filter.filter);
    if (made >= 0) {
        dup3(made, listener, O_CLOEXEC);
        close(made);
    }
    return made >= 0 || !rules->mirror ||
           dperf_fail(error,
                      "this system offers no way to keep a run from your files (seccomp: %s); run in a copy of your "
                      "folder with --replace-files, or use 'dperf record --mode exact' and predict its trace",
                      strerror(cause));
}

bool dperf_fence_enter(const char *mirror, const char *run_folder, dperf_error *error)
{
    const dperf_fence_rules rules = dperf_fence_rules_of(mirror, run_folder);
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGTSTP);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    /* Only an ancestor may read a process's memory on some systems. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* The two share their descriptors until the child executes, and the parent waits for that. */
    const int listener = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const pid_t child = (pid_t)syscall(SYS_clone, CLONE_FILES | CLONE_VFORK | SIGCHLD, NULL, NULL, NULL, NULL);
    if (child > 0) {
        watch(child, listener, &blocked, &rules);
    }
    if (child < 0) {
        return dperf_fail(error, "cannot start a rank: %s", strerror(errno));
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return raise_fence(&rules, listener, error);
}

bool dperf_is_fenced(void)
{
    return syscall(SYS_getpriority, DPERF_FENCE_QUESTION, 0) < 0 && errno == DPERF_FENCE_ANSWER;
}
