#include "runtime/recorder/status.h"

#include "common/base/memory.h"
#include "runtime/recorder/inside.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static DPERF_RANK_LOCAL char *path;
static DPERF_RANK_LOCAL dperf_rank_status status;

struct sigaction dperf_ignore_file_limit(void)
{
    struct sigaction before;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    return before;
}

/* The file is opened anew each time, since the program may close descriptors that it does not know. One that cannot
 * be brought up to date is left empty. */
static bool store(int open_flags)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    status.date_ns = (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | open_flags, 0666);
    if (descriptor < 0) {
        return false;
    }
    const struct sigaction before = dperf_ignore_file_limit();
    const bool written = write(descriptor, &status, sizeof status) == (ssize_t)sizeof status;
    sigaction(SIGXFSZ, &before, NULL);
    if (!written && ftruncate(descriptor, 0) != 0) {
        unlink(path);
    }
    return close(descriptor) == 0 && written;
}

static void report(dperf_rank_state state, int exit_status, const char *format, va_list values)
{
    status.state = state;
    status.exit_status = exit_status;
    vsnprintf(status.cause, sizeof status.cause, format, values);
    if (!store(0) && state >= DPERF_RANK_FAILED) {
        dprintf(STDERR_FILENO, "dperf: %s\n", status.cause);
    }
}

bool dperf_status_open(const char *run_folder, uint32_t rank, const char *mpi_library)
{
    path = dperf_format("%s/" DPERF_STATUS_PREFIX "%u", run_folder, rank);
    status.state = DPERF_RANK_RUNNING;
    snprintf(status.mpi_library, sizeof status.mpi_library, "%s", mpi_library ? mpi_library : "");
    errno = 0;
    return store(mpi_library ? O_EXCL : 0) || errno != EEXIST;
}

void dperf_status_set(dperf_rank_state state, int exit_status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    report(state, exit_status, format, values);
    va_end(values);
}

void dperf_status_refuse(const char *run_folder, const char *format, ...)
{
    char *const own_path = path; /* of a rank that goes on */
    path = dperf_format("%s/" DPERF_STATUS_PREFIX "refused", run_folder);
    va_list values;
    va_start(values, format);
    report(DPERF_RANK_REFUSED, 0, format, values);
    va_end(values);
    path = own_path ? own_path : path;
}
