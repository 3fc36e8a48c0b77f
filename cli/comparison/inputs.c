#include "cli/comparison/inputs.h"

#include "cli/command.h"
#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_LIST = 1 << 30
};

/* 0 for anything but a file. */
static uint64_t stamp_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return 0;
    }
    const int64_t parts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return dperf_hash_bytes(0, parts, sizeof parts);
}

static void add_file(dperf_bytes *list, const char *path)
{
    if (stamp_of(path)) {
        dperf_put_string(list, path);
        dperf_put_unsigned(list, stamp_of(path));
    }
}

static bool may_be_input(const char *name, const dperf_strings *no_inputs)
{
    static const char *const patterns[] = {".*", "*.log", "*.out", "*.err", "*.html"};
    bool may = true;
    for (size_t i = 0; i < DPERF_COUNT(patterns); i++) {
        may &= fnmatch(patterns[i], name, 0) != 0;
    }
    DPERF_EACH (other, *no_inputs) {
        may &= strcmp(*other, name) != 0;
    }
    struct stat file;
    struct stat stream;
    for (int descriptor = STDOUT_FILENO; may && descriptor <= STDERR_FILENO; descriptor++) {
        may = stat(name, &file) != 0 || fstat(descriptor, &stream) != 0 || file.st_ino != stream.st_ino ||
              file.st_dev != stream.st_dev;
    }
    return may;
}

/* It starts with the program, which another PATH may change. */
static void list_inputs(const char *executable, char *const *program, const dperf_strings *no_inputs, dperf_bytes *list)
{
    dperf_put_string(list, executable);
    add_file(list, executable);
    for (char *const *word = program + 1; *word; word++) {
        add_file(list, *word);
        add_file(list, strchr(*word, '=') ? strchr(*word, '=') + 1 : "");
    }
    DIR *const folder = opendir(".");
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        if (may_be_input(entry->d_name, no_inputs)) {
            add_file(list, entry->d_name);
        }
    }
    if (folder) {
        closedir(folder);
    }
}

/* Or NULL. */
static const char *first_changed(const dperf_bytes *list, const char *executable)
{
    dperf_input input = dperf_input_over(list->items, list->count);
    if (strcmp(dperf_get_string(&input), executable) != 0) {
        return executable;
    }
    while (input.at != input.end) {
        const char *const path = dperf_get_string(&input);
        if (dperf_get_unsigned(&input) != stamp_of(path) || input.failed) {
            return path;
        }
    }
    return NULL;
}

bool dperf_prepare_recordings(const char *folder, char *const *program, const dperf_strings *no_inputs,
                              dperf_error *error)
{
    char *const found = dperf_find_program(program[0]);
    const char *const executable = found ? found : program[0];
    char *const path = dperf_format("%s/inputs", folder);
    dperf_bytes list = {0};
    const bool is_listed = dperf_read_file(path, LARGEST_LIST, &list, error);
    const char *const changed = is_listed ? first_changed(&list, executable) : NULL;
    bool is_ready = is_listed && !changed;
    if (changed) {
        dperf_note("%s has changed, so the program is recorded again", changed);
    }
    if (!is_ready) {
        dperf_remove_scratch(dperf_copy_string(folder));
        list.count = 0;
        list_inputs(executable, program, no_inputs, &list);
        is_ready =
            (mkdir(folder, ACCESSPERMS) == 0 || dperf_fail(error, "cannot make %s: %s", folder, strerror(errno))) &&
            dperf_write_file(path, list.items, list.count, error);
    }
    free(list.items);
    free(path);
    free(found);
    return is_ready;
}
