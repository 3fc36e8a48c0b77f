/* All that the handler calls is safe in one, which rules out opendir and nftw. */
#include "common/base/interruption.h"

#include "common/base/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_TEMPORARIES = 64,
    PAUSE_NS = 10000000,
    GENTLE_ROUNDS = 40,
    ALL_ROUNDS = 60
};

static struct {
    const char *_Atomic path;
    pid_t owner; /* a forked child leaves its parent's alone */
} temporaries[MOST_TEMPORARIES];

void dperf_note_temporary(const char *path)
{
    for (size_t i = 0; path && i < MOST_TEMPORARIES; i++) {
        const char *vacant = NULL;
        if (atomic_compare_exchange_strong(&temporaries[i].path, &vacant, path)) {
            temporaries[i].owner = getpid();
            return;
        }
    }
}

void dperf_forget_temporary(const char *path)
{
    for (size_t i = 0; path && i < MOST_TEMPORARIES; i++) {
        const char *expected = path;
        atomic_compare_exchange_strong(&temporaries[i].path, &expected, NULL);
    }
}

static void for_each_entry(int parent, const char *name, void (*visit)(int folder, const char *entry, int number),
                           int number)
{
    const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) {
        return;
    }
    _Alignas(struct dirent64) char block[2048];
    for (ssize_t size; (size = getdents64(folder, block, sizeof block)) > 0;) {
        for (const char *at = block; at < block + size; at += ((const struct dirent64 *)at)->d_reclen) {
            const char *const entry = at + offsetof(struct dirent64, d_name);
            if (strcmp(entry, ".") != 0 && strcmp(entry, "..") != 0) {
                visit(folder, entry, number);
            }
        }
    }
    close(folder);
}

static void remove_tree(int parent, const char *name, int unused)
{
    if (unlinkat(parent, name, 0) != 0) {
        for_each_entry(parent, name, remove_tree, unused);
        unlinkat(parent, name, AT_REMOVEDIR);
    }
}

/* Only a child can be waited for. */
static void signal_if_child(int processes, const char *name, int number)
{
    (void)processes;
    pid_t process = 0;
    for (; *name >= '0' && *name <= '9'; name++) {
        process = 10 * process + (*name - '0');
    }
    if (process > 0 && waitpid(process, NULL, WNOHANG) == 0) {
        kill(process, number);
    }
}

/* Whatever outlives its parent becomes our child, generation by generation. */
static void stop_descendants(int number)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int round = 0; round < ALL_ROUNDS && waitpid(-1, NULL, WNOHANG) >= 0; round++) {
        for_each_entry(AT_FDCWD, "/proc", signal_if_child, round < GENTLE_ROUNDS ? number : SIGKILL);
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
}

static void end_cleanly(int number)
{
    stop_descendants(number);
    for (size_t i = 0; i < MOST_TEMPORARIES; i++) {
        const char *const path = temporaries[i].path;
        if (path && temporaries[i].owner == getpid()) {
            remove_tree(AT_FDCWD, path, 0);
        }
    }
    signal(number, SIG_DFL);
    raise(number);
}

void dperf_clean_up_on_signals(void)
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    struct sigaction action = {.sa_handler = end_cleanly};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < DPERF_COUNT(stops); i++) {
        struct sigaction before;
        if (sigaction(stops[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(stops[i], &action, NULL);
        }
    }
}
