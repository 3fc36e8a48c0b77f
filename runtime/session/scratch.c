#include "runtime/session/scratch.h"

#include "common/base/process.h"

#include <limits.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* It makes the folders itself, so there is no moment at which it does not know of one. */
static _Noreturn void serve_as_janitor(int tether)
{
    prctl(PR_SET_NAME, "job-janitor");
    dperf_strings folders = {0};
    char parent[PATH_MAX + 1] = "";
    while (recv(tether, parent, PATH_MAX, 0) > 0) {
        dperf_error error;
        char *const folder = dperf_make_scratch(parent, &error);
        const char *const reply = folder ? folder : error.message;
        send(tether, reply, strlen(reply) + 1, MSG_NOSIGNAL);
        if (folder) {
            DPERF_PUSH(folders, folder);
        }
    }
    DPERF_EACH (folder, folders) {
        dperf_remove_scratch(*folder);
    }
    _exit(EXIT_SUCCESS);
}

char *dperf_make_watched_scratch(const char *parent, dperf_error *error)
{
    static int tether = -1;
    static pid_t owner;
    if (owner != getpid()) {
        bool is_janitor = false;
        owner = getpid();
        tether = dperf_fork_detached(&is_janitor);
        if (is_janitor) {
            serve_as_janitor(tether);
        }
    }
    parent = parent ? parent : dperf_temporary_folder();
    char reply[PATH_MAX + 1] = "";
    if (send(tether, parent, strlen(parent) + 1, MSG_NOSIGNAL) < 0 || recv(tether, reply, PATH_MAX, 0) <= 0) {
        dperf_fail(error, "cannot make a working folder in %s: no process could be started", parent);
        return NULL;
    }
    if (reply[0] != '/') {
        dperf_fail(error, "%s", reply);
        return NULL;
    }
    return dperf_copy_string(reply);
}
