/* A threshold run writes wrong numbers, which must not replace the user's good results. Before the program first
 * changes a file, the old one is moved aside and noted in the run folder; `dperf record` puts it back afterwards. The
 * program meanwhile sees the file system as it expects. */
#undef _FORTIFY_SOURCE

#include "runtime/guard/file_guard.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/paths.h"
#include "common/protocol/plan.h"
#include "common/protocol/protocol.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/interpose.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static char *run_folder; /* NULL unless files are guarded */

static void read_setting(void)
{
    const char *const folder = getenv(DPERF_ENV_RUN);
    char *const path = dperf_format("%s/" DPERF_PLAN_FILE, folder ? folder : "");
    dperf_bytes plan = {0};
    dperf_error ignored;
    if (folder && dperf_read_file(path, SIZE_MAX, &plan, &ignored)) {
        dperf_input input = dperf_input_over(plan.items, plan.count);
        dperf_get_double(&input);
        run_folder = dperf_get_unsigned(&input) ? dperf_copy_string(folder) : NULL;
    }
    free(plan.items);
    free(path);
}

/* Also for a file that does not exist yet. NULL if its folder does not either. */
static char *absolute_path(int folder, const char *name, bool follows_link)
{
    char *const path = folder == AT_FDCWD || name[0] == '/' ? dperf_copy_string(name)
                                                            : dperf_format("/proc/self/fd/%d/%s", folder, name);
    char *resolved = follows_link ? realpath(path, NULL) : NULL;
    if (!resolved) {
        char *const parent = realpath(dirname(path), NULL);
        resolved = parent ? dperf_format("%s/%s", parent, dperf_base_name(name)) : NULL;
        free(parent);
    }
    free(path);
    return resolved;
}

static bool is_under(const char *path, const char *folder)
{
    return strncmp(path, folder, strlen(folder)) == 0;
}

static bool move_aside(const char *path, const char *kept, const struct stat *status, bool needs_content)
{
    if (rename(path, kept) != 0) {
        return false;
    }
    const int from = needs_content ? open(kept, O_RDONLY | O_CLOEXEC) : -1;
    const int to = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, status->st_mode & ALLPERMS);
    ssize_t copied = needs_content;
    while (copied > 0) {
        copied = sendfile(to, from, NULL, 1 << 30);
    }
    if (from >= 0) {
        close(from);
    }
    return to >= 0 && close(to) == 0 && copied == 0;
}

/* The first process to get here for a path does the work, while the others wait on its note. */
static bool note_and_keep(const char *path, bool needs_content)
{
    char *const note_path = dperf_format("%s/" DPERF_WRITTEN_PREFIX "%" PRIx64, run_folder, dperf_hash_string(path));
    const int note = open(note_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool is_safe = note >= 0;
    struct stat status;
    if (is_safe && (flock(note, LOCK_EX), lseek(note, 0, SEEK_END) == 0)) {
        const bool exists = lstat(path, &status) == 0;
        char *const kept =
            exists ? dperf_format("%s%s-kept", path, dperf_base_name(run_folder)) : dperf_copy_string("");
        is_safe =
            dprintf(note, "%s%c%s", path, 0, kept) > 0 && (!exists || move_aside(path, kept, &status, needs_content));
        free(kept);
    }
    if (note >= 0) {
        close(note);
    }
    free(note_path);
    return is_safe;
}

/* Returns false, with errno set, if the change must not go ahead. */
static bool guard(int folder, const char *name, bool needs_content, bool follows_link)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (dperf_thread_is_inside || !name) {
        return true;
    }
    dperf_thread_is_inside = true;
    const int cause = errno;
    pthread_once(&once, read_setting);
    char *const path = run_folder ? absolute_path(folder, name, follows_link) : NULL;
    struct stat status;
    const bool is_users =
        path && !is_under(path, run_folder) && !is_under(path, "/proc/") && !is_under(path, "/sys/") &&
        (lstat(path, &status) != 0 || (S_ISREG(status.st_mode) && (!follows_link || access(path, W_OK) == 0)));
    const bool is_safe = !is_users || note_and_keep(path, needs_content);
    if (!is_safe) {
        dprintf(STDERR_FILENO,
                "dperf: cannot keep %s safe from a shortened run (%s); run in another folder, or use --replace-files\n",
                path, strerror(errno));
    }
    free(path);
    dperf_thread_is_inside = false;
    errno = is_safe ? cause : EACCES;
    return is_safe;
}

const char *dperf_guard_mpi_file(const char *name, bool needs_content)
{
    /* A name may start with its file system, as in "lustre:/scratch/out". */
    const char *const colon = name && access(name, F_OK) != 0 ? strchr(name, ':') : NULL;
    const bool was_inside = dperf_thread_is_inside;
    dperf_thread_is_inside = false;
    const bool is_safe =
        guard(AT_FDCWD, colon && colon < name + strcspn(name, "/") ? colon + 1 : name, needs_content, needs_content);
    dperf_thread_is_inside = was_inside;
    return is_safe ? name : "";
}

static bool guard_flags(int folder, const char *name, int flags)
{
    return ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_TRUNC)) || guard(folder, name, !(flags & O_TRUNC), true);
}

static bool guard_mode(const char *name, const char *mode)
{
    return (mode[0] == 'r' && !strchr(mode, '+')) || guard(AT_FDCWD, name, mode[0] != 'w', true);
}

static bool guard_move(int from_folder, const char *from, int to_folder, const char *to)
{
    return guard(from_folder, from, true, false) && guard(to_folder, to, false, false);
}

#define NEXT(name) ((__typeof__(&name))dperf_next(&next, #name, __builtin_return_address(0)))

#define GUARDED(type, name, parameters, arguments, is_safe, failure)                                                   \
    DPERF_INTERPOSER type name parameters                                                                              \
    {                                                                                                                  \
        static _Atomic(dperf_function) next;                                                                           \
        return (is_safe) ? NEXT(name) arguments : (failure);                                                           \
    }

#define GUARDED_OPEN(name, folder, parameters, arguments)                                                              \
    DPERF_INTERPOSER int name parameters                                                                               \
    {                                                                                                                  \
        static _Atomic(dperf_function) next;                                                                           \
        va_list rest;                                                                                                  \
        va_start(rest, flags);                                                                                         \
        const mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;          \
        va_end(rest);                                                                                                  \
        return guard_flags(folder, path, flags) ? NEXT(name) arguments : -1;                                           \
    }

int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);

// clang-format off
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's own names are reserved.
GUARDED_OPEN(open, AT_FDCWD, (const char *path, int flags, ...), (path, flags, mode))
GUARDED_OPEN(open64, AT_FDCWD, (const char *path, int flags, ...), (path, flags, mode))
GUARDED_OPEN(openat, folder, (int folder, const char *path, int flags, ...), (folder, path, flags, mode))
GUARDED_OPEN(openat64, folder, (int folder, const char *path, int flags, ...), (folder, path, flags, mode))
GUARDED(int, __open_2, (const char *path, int flags), (path, flags), guard_flags(AT_FDCWD, path, flags), -1)
GUARDED(int, __open64_2, (const char *path, int flags), (path, flags), guard_flags(AT_FDCWD, path, flags), -1)
GUARDED(int, creat, (const char *path, mode_t mode), (path, mode), guard_mode(path, "w"), -1)
GUARDED(int, creat64, (const char *path, mode_t mode), (path, mode), guard_mode(path, "w"), -1)
GUARDED(FILE *, fopen, (const char *path, const char *mode), (path, mode), guard_mode(path, mode), NULL)
GUARDED(FILE *, fopen64, (const char *path, const char *mode), (path, mode), guard_mode(path, mode), NULL)
GUARDED(FILE *, freopen, (const char *path, const char *mode, FILE *old), (path, mode, old),
        guard_mode(path, mode), NULL)
GUARDED(FILE *, freopen64, (const char *path, const char *mode, FILE *old), (path, mode, old),
        guard_mode(path, mode), NULL)
GUARDED(int, truncate, (const char *path, off_t size), (path, size), guard_mode(path, "a"), -1)
GUARDED(int, unlink, (const char *path), (path), guard(AT_FDCWD, path, false, false), -1)
GUARDED(int, unlinkat, (int folder, const char *path, int flags), (folder, path, flags),
        guard(folder, path, false, false), -1)
GUARDED(int, remove, (const char *path), (path), guard(AT_FDCWD, path, false, false), -1)
GUARDED(int, rename, (const char *from, const char *to), (from, to), guard_move(AT_FDCWD, from, AT_FDCWD, to), -1)
GUARDED(int, renameat, (int old, const char *from, int folder, const char *to), (old, from, folder, to),
        guard_move(old, from, folder, to), -1)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// clang-format on
