#include "runtime/isolation/mirror.h"

#include "common/base/files.h"
#include "common/base/paths.h"
#include "runtime/isolation/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define STUB_MARK "/." /* before the real path; it tells a stub from the program's own links, wherever it is moved */

/* Programs can tell a stub from a file, so the working folder is copied at once as far as that is quick. */
enum {
    EAGER_ENTRIES = 400,
    EAGER_FILE_BYTES = 1 << 18,
    EAGER_BYTES = 1 << 23,
    MOST_LINKS = 40
};

static bool read_link(const char *path, char target[PATH_MAX])
{
    const ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* NULL unless `target` is that of a stub. */
static const char *original_of(const char *target)
{
    return strncmp(target, STUB_MARK "/", strlen(STUB_MARK "/")) == 0 ? target + strlen(STUB_MARK) : NULL;
}

static bool add_stub(const char *root, const char *original, const char *place)
{
    char target[PATH_MAX];
    char *const link = !read_link(original, target) ? dperf_format(STUB_MARK "%s", original)
                                                    : dperf_format("%s%s", target[0] == '/' ? root : "", target);
    const bool added = symlink(link, place) == 0;
    free(link);
    return added;
}

static bool fill_with_stubs(const char *root, const char *original, const char *copy)
{
    dperf_strings entries = dperf_list_folder(original);
    bool filled = true;
    DPERF_EACH (entry, entries) {
        const char *const name = dperf_base_name(*entry);
        char *const place = dperf_format("%s/%s", copy, name);
        filled = filled && (fnmatch(".dperf-??????", name, 0) == 0 || add_stub(root, *entry, place));
        free(place);
    }
    dperf_strings_free(&entries);
    return filled;
}

/* Other ranks may be reading through the stub, so the copy is made aside and takes its place in one step. */
static bool replace_stub(const char *root, const char *stub, const char *original, const struct stat *status,
                         bool with_content)
{
    char *const aside = dperf_format("%s-staged", root);
    bool replaced;
    if (S_ISREG(status->st_mode)) {
        replaced = dperf_copy_file(original, aside, with_content) && rename(aside, stub) == 0;
    } else {
        replaced = mkdir(aside, S_IRWXU) == 0 && fill_with_stubs(root, original, aside) &&
                   chmod(aside, (status->st_mode & ALLPERMS) | S_IRWXU) == 0 &&
                   (renameat2(AT_FDCWD, aside, AT_FDCWD, stub, RENAME_EXCHANGE) == 0 ||
                    (unlink(stub) == 0 && rename(aside, stub) == 0));
    }
    const int cause = errno;
    dperf_remove_scratch(aside);
    errno = cause;
    return replaced;
}

static bool replace_stub_once(const char *root, const char *stub, const struct stat *status, bool with_content)
{
    char *const lock_path = dperf_format("%s-lock", root);
    const int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    free(lock_path);
    if (lock < 0) {
        return false;
    }
    flock(lock, LOCK_EX);
    char target[PATH_MAX];
    const bool replaced = !read_link(stub, target) || !original_of(target) ||
                          replace_stub(root, stub, original_of(target), status, with_content);
    close(lock);
    return replaced;
}

/* The kernel's own trees are never copied. */
static bool can_be_copied(const char *original, struct stat *status)
{
    return !dperf_is_within(original, "/proc") && !dperf_is_within(original, "/sys") && stat(original, status) == 0 &&
           (S_ISREG(status->st_mode) || S_ISDIR(status->st_mode));
}

/* Such a link names no place in the file system, or the output that the user chose for the run. */
static bool is_open_stream(const char *link, const char *target)
{
    return dperf_is_within(link, "/proc") &&
           (fnmatch("*/fd/[12]", link, 0) == 0 || fnmatch("* (deleted)", target, 0) == 0);
}

typedef struct {
    const char *root;
    pid_t process;
    char *reached; /* "" for the top */
    char *rest;
    int links;
} walk;

static void replace_text(char **text, char *replacement)
{
    free(*text);
    *text = replacement;
}

/* Goes to `next`, or to where it leads. Takes `next` over. */
static bool step_to(walk *self, char *next, dperf_path_need need)
{
    char target[PATH_MAX];
    const bool is_link = read_link(next, target) && !is_open_stream(next, target);
    const char *const original =
        is_link && self->root && dperf_is_within(next, self->root) ? original_of(target) : NULL;
    struct stat status;
    if (original && need != DPERF_REACH_NAME && can_be_copied(original, &status) &&
        (need != DPERF_REACH_FOLDER || S_ISDIR(status.st_mode))) {
        replace_text(&self->reached, next);
        return replace_stub_once(self->root, next, &status, need != DPERF_REACH_EMPTY);
    }
    if (!is_link || need < DPERF_REACH_EMPTY) {
        replace_text(&self->reached, next);
        return true;
    }
    if (strcmp(next, "/proc/self") == 0 || strcmp(next, "/proc/thread-self") == 0) {
        snprintf(target, sizeof target, "%ld", (long)self->process);
    }
    free(next);
    if (target[0] == '/') {
        self->reached[0] = '\0';
    }
    replace_text(&self->rest, dperf_format("%s%s", target, self->rest));
    errno = ELOOP;
    return ++self->links <= MOST_LINKS;
}

char *dperf_mirror_reach(const char *root, const char *path, dperf_path_need need, pid_t process)
{
    walk self = {root, process, dperf_copy_string(""), dperf_copy_string(path), 0};
    bool goes_on = true;
    while (goes_on && self.rest[strspn(self.rest, "/")]) {
        const char *const start = self.rest + strspn(self.rest, "/");
        const size_t length = strcspn(start, "/");
        char *const name = dperf_format("%.*s", (int)length, start);
        replace_text(&self.rest, dperf_copy_string(start + length));
        char *const last_slash = strrchr(self.reached, '/');
        if (strcmp(name, "..") == 0 && last_slash) {
            *last_slash = '\0';
        } else if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
            const bool is_last = !self.rest[strspn(self.rest, "/")];
            const dperf_path_need own_need = !is_last                                 ? DPERF_REACH_CONTENT
                                             : *self.rest && need == DPERF_REACH_NAME ? DPERF_REACH_FOLDER
                                                                                      : need;
            goes_on = step_to(&self, dperf_format("%s/%s", self.reached, name), own_need);
        }
        free(name);
    }
    free(self.rest);
    if (!goes_on || !*self.reached) {
        replace_text(&self.reached, goes_on ? dperf_copy_string("/") : NULL);
    }
    return self.reached;
}

/* Programs and libraries stay where they are, since a trace names them. */
static bool is_quick_to_copy(const char *original, const struct stat *status, off_t *bytes_left)
{
    if (S_ISDIR(status->st_mode)) {
        return strcmp(dperf_base_name(original), ".git") != 0;
    }
    if ((status->st_mode & S_IXUSR) || fnmatch("*.so*", dperf_base_name(original), 0) == 0 ||
        status->st_size > EAGER_FILE_BYTES || status->st_size > *bytes_left) {
        return false;
    }
    *bytes_left -= status->st_size;
    return true;
}

static void copy_small_files(const char *root, const char *copy)
{
    dperf_strings stubs = dperf_list_folder(copy);
    off_t bytes_left = EAGER_BYTES;
    for (size_t i = 0; i < stubs.count && i < EAGER_ENTRIES; i++) {
        char target[PATH_MAX];
        struct stat status;
        const char *const original = read_link(stubs.items[i], target) ? original_of(target) : NULL;
        if (!original || !can_be_copied(original, &status) || !is_quick_to_copy(original, &status, &bytes_left) ||
            (S_ISDIR(status.st_mode) && stubs.count > EAGER_ENTRIES) ||
            !replace_stub(root, stubs.items[i], original, &status, true) || !S_ISDIR(status.st_mode)) {
            continue;
        }
        dperf_strings inside = dperf_list_folder(stubs.items[i]);
        DPERF_EACH (entry, inside) {
            dperf_strings_add(&stubs, *entry);
        }
        dperf_strings_free(&inside);
    }
    dperf_strings_free(&stubs);
}

bool dperf_mirror_make(const char *root, const char *folder, dperf_error *error)
{
    char *const path = dperf_format("%s%s", root, folder);
    char *const copy =
        fill_with_stubs(root, "/", root) ? dperf_mirror_reach(root, path, DPERF_REACH_CONTENT, getpid()) : NULL;
    free(path);
    if (!copy) {
        return dperf_fail(error, "cannot make a private copy of %s in %s: %s", folder, root, strerror(errno));
    }
    copy_small_files(root, copy);
    free(copy);
    return true;
}
