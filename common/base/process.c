#include "common/base/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void redirect(posix_spawn_file_actions_t *actions, int descriptor, const char *path)
{
    if (path) {
        posix_spawn_file_actions_addopen(actions, descriptor, path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    }
}

/* Consumes `actions`. */
static pid_t start(char *const *argv, posix_spawn_file_actions_t *actions, dperf_error *error)
{
    pid_t child = -1;
    const int cause = posix_spawnp(&child, argv[0], actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(actions);
    if (cause) {
        dperf_fail(error, "cannot run %s: %s", argv[0], strerror(cause));
        return -1;
    }
    return child;
}

pid_t dperf_spawn(char *const *argv, const char *stdout_path, const char *stderr_path, dperf_error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    redirect(&actions, STDOUT_FILENO, stdout_path);
    redirect(&actions, STDERR_FILENO, stderr_path);
    return start(argv, &actions, error);
}

int dperf_wait(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR) {
            return 1;
        }
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int dperf_capture(char *const *argv, dperf_bytes *output, dperf_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        dperf_fail(error, "cannot run %s: %s", argv[0], strerror(errno));
        return -1;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    redirect(&actions, STDERR_FILENO, "/dev/null");
    const pid_t child = start(argv, &actions, error);
    close(ends[1]);
    char block[4096];
    ssize_t size;
    do {
        size = read(ends[0], block, sizeof block);
        dperf_bytes_add(output, block, size > 0 ? (size_t)size : 0);
    } while (size > 0 || (size < 0 && errno == EINTR));
    close(ends[0]);
    return child < 0 ? -1 : dperf_wait(child);
}

static void close_all_but(int kept)
{
    DIR *const open_files = opendir("/proc/self/fd");
    for (const struct dirent *entry; open_files && (entry = readdir(open_files));) {
        const int file = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && file != kept && file != dirfd(open_files)) {
            close(file);
        }
    }
    if (open_files) {
        closedir(open_files);
    }
}

int dperf_fork_detached(bool *is_helper)
{
    int ends[2];
    *is_helper = false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return -1;
    }
    const pid_t child = fork();
    if (child == 0) {
        if (setsid() < 0 || fork() != 0) {
            _exit(EXIT_SUCCESS);
        }
        close_all_but(ends[1]);
        *is_helper = true;
        return ends[1];
    }
    close(ends[1]);
    if (child > 0) {
        dperf_wait(child);
    }
    return ends[0];
}
