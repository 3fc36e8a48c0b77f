#include "runtime/native/exits.h"

#include "runtime/recorder/interpose.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static dperf_exit_handler *watcher;

static void notify(int status, void *unused)
{
    (void)unused;
    if (watcher) {
        watcher(status & 0xff);
    }
}

void dperf_exits_watch(dperf_exit_handler *handler)
{
    watcher = handler;
    on_exit(notify, NULL);
}

/* Shells end this way, and so does an MPI after a fatal error. It looks up no symbol, which a child of vfork must
 * not do. */
DPERF_INTERPOSER void _exit(int status)
{
    notify(status, NULL);
    for (;;) {
        syscall(SYS_exit_group, status);
    }
}

DPERF_INTERPOSER void _Exit(int status)
{
    _exit(status);
}
