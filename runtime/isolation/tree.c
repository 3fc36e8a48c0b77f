#include "runtime/isolation/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

bool dperf_is_within(const char *path, const char *folder)
{
    const size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

dperf_strings dperf_list_folder(const char *folder)
{
    dperf_strings paths = {0};
    DIR *const entries = opendir(*folder ? folder : "/");
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            dperf_strings_addf(&paths, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, entry->d_name);
        }
    }
    if (entries) {
        closedir(entries);
    }
    return paths;
}

bool dperf_make_way(const char *root, const char *path)
{
    char *const way = dperf_format("%s%s/", root, path);
    char *const real = way + strlen(root);
    bool made = true;
    for (char *slash = strchr(real + 1, '/'); made && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        struct stat status;
        if (mkdir(way, ACCESSPERMS) != 0) {
            made = errno == EEXIST;
        } else if (stat(real, &status) == 0 && S_ISDIR(status.st_mode)) {
            made = chmod(way, (status.st_mode & ALLPERMS) | S_IRWXU) == 0;
        }
        *slash = '/';
    }
    free(way);
    return made;
}

bool dperf_copy_file(const char *from, const char *to, bool with_content)
{
    struct stat status;
    const int target = stat(from, &status) == 0 ? open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU) : -1;
    if (target < 0) {
        return false;
    }
    const int source = with_content ? open(from, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t copied = with_content;
    while (copied > 0) {
        copied = sendfile(target, source, NULL, 1 << 30);
    }
    if (source >= 0) {
        close(source);
    }
    const bool is_whole = copied == 0 && fchmod(target, status.st_mode & ACCESSPERMS) == 0 &&
                          futimens(target, (struct timespec[]){status.st_atim, status.st_mtim}) == 0;
    if (close(target) != 0 || !is_whole) {
        const int cause = errno;
        unlink(to);
        errno = cause;
        return false;
    }
    return true;
}

static bool is_unchanged(const struct stat *status, const char *original)
{
    struct stat before;
    return stat(original, &before) == 0 && before.st_size == status->st_size &&
           before.st_mtim.tv_sec == status->st_mtim.tv_sec && before.st_mtim.tv_nsec == status->st_mtim.tv_nsec;
}

static bool keep_file(const char *path, const char *original, const char *folder, const char *kept, dperf_error *error)
{
    const bool is_near = dperf_is_within(original, folder);
    char *const name =
        dperf_format("%s%s", is_near ? "" : "/elsewhere", is_near && folder[1] ? original + strlen(folder) : original);
    char *const place = dperf_format("%s%s", kept, name);
    *strrchr(name, '/') = '\0';
    const bool moved =
        (dperf_make_way(kept, name) && (rename(path, place) == 0 || dperf_copy_file(path, place, true))) ||
        dperf_fail(error, "cannot keep %s: %s", place, strerror(errno));
    free(place);
    free(name);
    return moved;
}

bool dperf_keep_changes(const char *root, const char *folder, const char *kept, dperf_error *error)
{
    dperf_strings paths = dperf_list_folder(root);
    bool done = true;
    for (size_t i = 0; done && i < paths.count; i++) {
        const char *const path = paths.items[i];
        const char *const original = path + strlen(root);
        struct stat status;
        if (lstat(path, &status) != 0) {
            continue;
        }
        if (S_ISDIR(status.st_mode)) {
            dperf_strings inside = dperf_list_folder(path);
            DPERF_EACH (entry, inside) {
                dperf_strings_add(&paths, *entry);
            }
            dperf_strings_free(&inside);
        } else if (S_ISREG(status.st_mode) && !is_unchanged(&status, original)) {
            done = keep_file(path, original, folder, kept, error);
        }
    }
    dperf_strings_free(&paths);
    return done;
}
