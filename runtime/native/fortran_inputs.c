/* Fortran opens a file for writing unless it is told not to, and isolation would then copy every large input. So such a
 * file is opened for reading, and again for writing at the first write. Fortran's libraries change a file only through
 * the functions below. */
#undef _FORTIFY_SOURCE /* which defines `open` itself */
#include "runtime/isolation/entrance.h"
#include "runtime/recorder/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    LEAST_BYTES = 256 << 10,
    MOST_DESCRIPTORS = 1024,
    MARK = O_DSYNC /* on a descriptor that is put off; it changes no reading */
};

/* As the program named them: in a private copy, the descriptor knows only the user's own file. */
static char *paths[MOST_DESCRIPTORS];

static struct {
    _Atomic(dperf_function) open, write, writev, ftruncate;
} next;

#define NEXT(name) ((__typeof__(&(name)))dperf_next(&next.name, #name, NULL))

/* A signal handler may write, and must not look up a symbol. */
__attribute__((constructor)) static void find_functions(void)
{
    NEXT(open);
    NEXT(write);
}

static bool is_fortran(const void *return_address)
{
    Dl_info caller;
    return dladdr(return_address, &caller) && strstr(caller.dli_fname, "libgfortran");
}

static bool can_put_off(const char *path, int flags, const void *return_address)
{
    struct stat status;
    return (flags & ~(O_CREAT | O_CLOEXEC)) == O_RDWR && (getenv(DPERF_ENV_COPY) || getenv(DPERF_ENV_OVERLAY)) &&
           stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size >= LEAST_BYTES &&
           access(path, W_OK) == 0 && is_fortran(return_address);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's own names are reserved.
DPERF_INTERPOSER int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    char folder[PATH_MAX] = "";
    if (can_put_off(path, flags, __builtin_return_address(0)) && (*path == '/' || getcwd(folder, sizeof folder))) {
        const int file = NEXT(open)(path, O_RDONLY | MARK | (flags & O_CLOEXEC));
        char *whole = NULL;
        if (file >= 0 && file < MOST_DESCRIPTORS && asprintf(&whole, "%s/%s", folder, path) > 0) {
            free(paths[file]);
            paths[file] = whole;
            return file;
        }
        close(file);
    }
    return NEXT(open)(path, flags, mode);
}

/* Whether a change that failed with `cause` can now be made. */
static bool reopen(int file, int cause)
{
    if (errno != cause || file < 0 || file >= MOST_DESCRIPTORS || !paths[file] ||
        (fcntl(file, F_GETFL) & (O_ACCMODE | MARK)) != (O_RDONLY | MARK)) {
        return false;
    }
    const int writable = NEXT(open)(paths[file], O_RDWR | O_CLOEXEC);
    if (writable < 0) {
        return false;
    }
    lseek(writable, lseek(file, 0, SEEK_CUR), SEEK_SET);
    dup3(writable, file, fcntl(file, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
    close(writable);
    return true;
}

DPERF_INTERPOSER ssize_t write(int file, const void *data, size_t size)
{
    const ssize_t written = NEXT(write)(file, data, size);
    return written < 0 && reopen(file, EBADF) ? NEXT(write)(file, data, size) : written;
}

DPERF_INTERPOSER ssize_t writev(int file, const struct iovec *pieces, int count)
{
    const ssize_t written = NEXT(writev)(file, pieces, count);
    return written < 0 && reopen(file, EBADF) ? NEXT(writev)(file, pieces, count) : written;
}

DPERF_INTERPOSER int ftruncate(int file, off_t size)
{
    const int result = NEXT(ftruncate)(file, size);
    return result < 0 && reopen(file, EINVAL) ? NEXT(ftruncate)(file, size) : result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
