#include "runtime/session/isolation.h"

#include "runtime/isolation/entrance.h"
#include "runtime/isolation/fence.h"
#include "runtime/isolation/mirror.h"
#include "runtime/isolation/tree.h"
#include "runtime/session/scratch.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

static void drop_scratch(dperf_isolation *isolation)
{
    dperf_remove_scratch(isolation->scratch);
    free(isolation->root);
    isolation->scratch = isolation->root = NULL;
}

static bool make_scratch(dperf_isolation *isolation, const char *parent, dperf_error *error)
{
    drop_scratch(isolation);
    if (!(isolation->scratch = dperf_make_watched_scratch(parent, error))) {
        return false;
    }
    isolation->root = dperf_format("%s/root", isolation->scratch);
    return mkdir(isolation->root, S_IRWXU) == 0 ||
           dperf_fail(error, "cannot make %s: %s", isolation->root, strerror(errno));
}

static bool write_stand_in(const dperf_isolation *isolation, const dperf_stand_in *stand_in, const char *path,
                           bool in_copy, dperf_error *error)
{
    char *const place = dperf_format("%s%s", isolation->root, path);
    char *const way =
        in_copy ? dperf_mirror_reach(isolation->root, place, DPERF_REACH_EMPTY, getpid()) : dperf_copy_string(path);
    struct stat status;
    const bool written = way && (in_copy || dperf_make_way(isolation->root, dirname(way))) && stat(path, &status) == 0
                             ? dperf_write_file(place, stand_in->content, stand_in->size, error)
                             : dperf_fail(error, "cannot stand in for %s: %s", stand_in->path, strerror(errno));
    if (written) {
        chmod(place, status.st_mode & ACCESSPERMS);
    }
    free(way);
    free(place);
    return written;
}

static bool write_stand_ins(const dperf_record_request *request, const dperf_isolation *isolation,
                            const dperf_strings *paths, bool in_copy, dperf_error *error)
{
    bool written = true;
    for (size_t i = 0; written && i < paths->count; i++) {
        written = write_stand_in(isolation, &request->stand_ins.items[i], paths->items[i], in_copy, error);
    }
    return written;
}

static bool find_stand_ins(const dperf_record_request *request, dperf_strings *paths, dperf_error *error)
{
    DPERF_EACH (stand_in, request->stand_ins) {
        char *const path = realpath(stand_in->path, NULL);
        if (!path) {
            return dperf_fail(error, "cannot read %s: %s", stand_in->path, strerror(errno));
        }
        dperf_strings_add(paths, path);
        free(path);
    }
    return true;
}

/* Not every file system can take an overlay's changes: NFS cannot, nor can the overlay that a container is made of. */
static bool open_overlay(const dperf_record_request *request, dperf_launch *launch, const dperf_strings *stand_ins,
                         dperf_isolation *isolation)
{
    static const char memory[] = "/dev/shm";
    const char *const parents[] = {dperf_temporary_folder(), memory};
    dperf_error *const obstacle = &isolation->obstacle;
    for (size_t i = dperf_is_within(isolation->folder, memory); i < DPERF_COUNT(parents); i++) {
        if (make_scratch(isolation, parents[i], obstacle) &&
            write_stand_ins(request, isolation, stand_ins, false, obstacle) &&
            dperf_overlay_open(
                &(dperf_overlay_plan){isolation->folder, isolation->scratch, launch->run_folder, *stand_ins},
                &isolation->overlay, obstacle)) {
            dperf_strings_addf(&launch->settings, DPERF_ENV_OVERLAY "=%s",
                               isolation->overlay.is_restricted ? DPERF_RESTRICTED_OVERLAY : "whole");
            return true;
        }
    }
    return false;
}

static bool names_users_file(const char *path)
{
    char *const copy = dperf_copy_string(path);
    const char *const parent = dirname(copy);
    const bool is_users = path[0] == '/' && strcmp(parent, "/") != 0 && strcmp(parent, "/dev") != 0 &&
                          !dperf_is_within(path, "/dev/fd") && !dperf_is_within(path, "/proc") &&
                          access(parent, W_OK) == 0;
    free(copy);
    return is_users;
}

/* An absolute path would lead out of the copy. It may be a whole argument, or follow an equals sign. */
static void move_arguments(dperf_launch *launch, dperf_isolation *isolation)
{
    for (char *const *word = launch->program; *word; word++) {
        const char *const equals = **word == '/' ? NULL : strchr(*word, '=');
        const char *const path = equals ? equals + 1 : *word;
        const bool moves = word == launch->program ? dperf_is_within(*word, isolation->folder) : names_users_file(path);
        dperf_strings_addf(&isolation->program, "%.*s%s%s", (int)(path - *word), *word, moves ? isolation->root : "",
                           path);
    }
    launch->program = isolation->program.items;
}

static bool open_copy(const dperf_record_request *request, dperf_launch *launch, const dperf_strings *stand_ins,
                      dperf_isolation *isolation, dperf_error *error)
{
    /* Beside the run folder, which all nodes can reach. */
    char *const run_folder = dperf_copy_string(launch->run_folder);
    const bool made = make_scratch(isolation, dirname(run_folder), error) &&
                      dperf_mirror_make(isolation->root, isolation->folder, error) &&
                      write_stand_ins(request, isolation, stand_ins, true, error);
    free(run_folder);
    if (made) {
        dperf_strings_addf(&launch->settings, DPERF_ENV_COPY "=%s", isolation->root);
        move_arguments(launch, isolation);
    }
    return made;
}

bool dperf_isolation_open(const dperf_record_request *request, dperf_launch *launch, dperf_isolation *isolation,
                          dperf_error *error)
{
    *isolation = (dperf_isolation){.folder = getcwd(NULL, 0)};
    if (!isolation->folder) {
        return dperf_fail(error, "cannot find the working folder: %s", strerror(errno));
    }
    dperf_fail(&isolation->obstacle, "its ranks may be on other hosts");
    dperf_strings stand_ins = {0};
    const bool opened = find_stand_ins(request, &stand_ins, error) &&
                        ((dperf_launch_is_local(launch) && open_overlay(request, launch, &stand_ins, isolation)) ||
                         open_copy(request, launch, &stand_ins, isolation, error));
    dperf_strings_free(&stand_ins);
    return opened;
}

/* A program that goes on without such a file may do less work than it would have, so the trace says so too. */
static void tell_of_denials(const dperf_isolation *isolation, const dperf_record_request *request,
                            const char *run_folder, dperf_run_info *run)
{
    char *const path = dperf_format("%s/" DPERF_DENIED_FILE, run_folder);
    dperf_bytes lines = {0};
    dperf_error ignored;
    if (dperf_read_file(path, SIZE_MAX, &lines, &ignored) && lines.count > 0) {
        dperf_strings_addf(&run->warnings,
                           "the run was not allowed to change %.*s: it worked in a private copy, as %s; name that "
                           "file by a relative path, or in the program's arguments",
                           (int)strcspn(lines.items, "\n"), lines.items, isolation->obstacle.message);
        request->note("%s", run->warnings.items[run->warnings.count - 1]);
    }
    free(lines.items);
    free(path);
}

/* Each run gets a new subfolder, so nothing is ever replaced. NULL with errno set. */
static char *make_numbered_folder(const char *parent, const char *suffix)
{
    if (mkdir(parent, ACCESSPERMS) != 0 && errno != EEXIST) {
        return NULL;
    }
    for (unsigned number = 1;; number++) {
        char *const path = dperf_format("%s/run-%u%s", parent, number, suffix);
        if (mkdir(path, ACCESSPERMS) == 0) {
            return path;
        }
        free(path);
        if (errno != EEXIST) {
            return NULL;
        }
    }
}

bool dperf_isolation_conclude(const dperf_isolation *isolation, const dperf_record_request *request,
                              const char *run_folder, dperf_run_info *run, dperf_error *error)
{
    if (!isolation->root) {
        return true;
    }
    tell_of_denials(isolation, request, run_folder, run);
    if (!request->kept_outputs) {
        return true;
    }
    char *const kept = make_numbered_folder(request->kept_outputs, run->mode == DPERF_MODE_EXACT ? "" : "-shortened");
    const bool done = kept
                          ? dperf_keep_changes(isolation->root, isolation->folder, kept, error)
                          : dperf_fail(error, "cannot make a folder in %s: %s", request->kept_outputs, strerror(errno));
    if (done) {
        request->note("the files that the run wrote are in %s", kept);
    }
    free(kept);
    return done;
}

void dperf_isolation_close(dperf_isolation *isolation)
{
    drop_scratch(isolation);
    dperf_overlay_close(&isolation->overlay);
    dperf_strings_free(&isolation->program);
    free(isolation->folder);
}
