#include "runtime/isolation/overlay.h"

#include "common/base/files.h"
#include "common/base/process.h"
#include "runtime/isolation/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <mntent.h>
#include <sched.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MARK_FILE "inside" /* in the run folder: an empty file, which is a device in the view */
#define SHARED_MEMORY "/dev/shm"

enum {
    MOST_SIBLINGS = 64,   /* in a folder that is too large to give each entry an overlay, as /home may be */
    MOST_INSPECTED = 2000 /* entries of the working folder whose owners are looked at */
};

typedef struct {
    const dperf_overlay_plan *plan;
    bool has_user_namespace;
    bool is_restricted;
    int scratch;
    dperf_strings mounts;
    dperf_strings places; /* where programs are known to write */
    dperf_strings trees;  /* that get an overlay */
} builder;

static bool mount_on(const char *source, const char *target, const char *type, unsigned long flags, const char *options)
{
    return syscall(SYS_mount, source, target, type, flags, options) == 0;
}

static bool set_read_only(const char *path, bool is_read_only, unsigned flags)
{
    struct mount_attr change = {.attr_set = is_read_only ? MOUNT_ATTR_RDONLY : 0,
                                .attr_clr = is_read_only ? 0 : MOUNT_ATTR_RDONLY};
    return syscall(SYS_mount_setattr, AT_FDCWD, path, flags, &change, sizeof change) == 0;
}

static int clone_mount(const char *path)
{
    return (int)syscall(SYS_open_tree, AT_FDCWD, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
}

static bool attach(int clone, const char *path)
{
    return syscall(SYS_move_mount, clone, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH) == 0;
}

static bool write_setting(const char *path, const char *text)
{
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    return file >= 0 && write(file, text, strlen(text)) > 0 && close(file) == 0;
}

static bool enter_user_namespace(void)
{
    char *const user = dperf_format("%u %u 1", geteuid(), geteuid());
    char *const group = dperf_format("%u %u 1", getegid(), getegid());
    const bool entered = unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("/proc/self/setgroups", "deny") &&
                         write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group);
    free(user);
    free(group);
    return entered;
}

/* A user namespace knows one user and one group, and its overlay cannot copy what belongs to another. */
static char *find_foreign_file(const char *folder)
{
    dperf_strings paths = dperf_list_folder(folder);
    char *found = NULL;
    for (size_t i = 0; !found && i < paths.count && i < MOST_INSPECTED; i++) {
        struct stat status;
        if (lstat(paths.items[i], &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
            (status.st_mode & S_ISVTX)) {
            continue;
        }
        if ((status.st_uid != geteuid() || status.st_gid != getegid()) && access(paths.items[i], W_OK) == 0) {
            found = dperf_copy_string(paths.items[i]);
        } else if (S_ISDIR(status.st_mode) && paths.count < MOST_INSPECTED) {
            dperf_strings inside = dperf_list_folder(paths.items[i]);
            DPERF_EACH (entry, inside) {
                dperf_strings_add(&paths, *entry);
            }
            dperf_strings_free(&inside);
        }
    }
    dperf_strings_free(&paths);
    return found;
}

static void survey(builder *self)
{
    FILE *const table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *entry; table && (entry = getmntent(table));) {
        dperf_strings_add(&self->mounts, entry->mnt_dir);
    }
    if (table) {
        endmntent(table);
    }
    const char *const places[] = {self->plan->folder, SHARED_MEMORY,    "/tmp",
                                  "/var/tmp",         getenv("TMPDIR"), getenv("HOME")};
    for (size_t i = 0; i < DPERF_COUNT(places); i++) {
        char *const path = places[i] ? realpath(places[i], NULL) : NULL;
        if (path) {
            dperf_strings_add(&self->places, path);
        }
        free(path);
    }
}

static bool holds_any(const char *folder, const dperf_strings *paths, bool counts_itself)
{
    DPERF_EACH (path, *paths) {
        if (dperf_is_within(*path, folder) && (counts_itself || strcmp(*path, folder) != 0)) {
            return true;
        }
    }
    return false;
}

/* These stay as they are, since the sockets of the system's services cannot be reached through an overlay. */
static bool is_systems(const char *path)
{
    static const char *const folders[] = {"/bin",  "/boot", "/dev",  "/etc", "/lib", "/lib64",
                                          "/proc", "/run",  "/sbin", "/sys", "/usr", "/var"};
    for (size_t i = 0; i < DPERF_COUNT(folders); i++) {
        if (dperf_is_within(path, folders[i])) {
            return true;
        }
    }
    return false;
}

static bool is_place(const builder *self, const char *path)
{
    DPERF_EACH (place, self->places) {
        if (strcmp(*place, path) == 0) {
            return true;
        }
    }
    return false;
}

/* An overlay would hide the mounts under it, so it goes on the largest trees that have none. */
static void choose_trees(builder *self, const char *folder) // NOLINT(misc-no-recursion): as deep as the mounts lie
{
    if (!holds_any(folder, &self->mounts, false) && (!is_systems(folder) || is_place(self, folder))) {
        struct statvfs status;
        if (is_place(self, folder) || (statvfs(folder, &status) == 0 && !(status.f_flag & ST_RDONLY))) {
            dperf_strings_add(&self->trees, folder);
        }
        return;
    }
    dperf_strings entries = dperf_list_folder(folder);
    DPERF_EACH (entry, entries) {
        struct stat status;
        if ((holds_any(*entry, &self->places, true) || (entries.count <= MOST_SIBLINGS && !is_systems(*entry))) &&
            lstat(*entry, &status) == 0 && S_ISDIR(status.st_mode)) {
            choose_trees(self, *entry);
        }
    }
    dperf_strings_free(&entries);
}

static bool is_in_memory(int folder)
{
    struct statfs status;
    return fstatfs(folder, &status) == 0 && status.f_type == TMPFS_MAGIC;
}

/* Paths are given by descriptor: the scratch folder may be under an overlay by now, and names may hold commas. */
static bool cover(const builder *self, const char *tree, size_t number)
{
    /* MPI's shared memory must not be backed by a disk. */
    const bool needs_memory = strcmp(tree, SHARED_MEMORY) == 0 && !is_in_memory(self->scratch);
    char *const base = dperf_format("/proc/self/fd/%d%s", self->scratch, needs_memory ? "/memory" : "");
    char *const root = dperf_format("%s/root", base);
    char *const work = dperf_format("%s/work%zu", base, number);
    bool done = !needs_memory ||
                (mkdir(base, S_IRWXU) == 0 && mount_on("tmpfs", base, "tmpfs", 0, NULL) && mkdir(root, S_IRWXU) == 0);
    done = done && mkdir(work, S_IRWXU) == 0 && dperf_make_way(root, tree);
    /* The way to a user's folder often leads through those of others, which could not be copied later. */
    DPERF_EACH (place, self->places) {
        done = done && (!dperf_is_within(*place, tree) || dperf_make_way(root, *place));
    }
    char *const changes = dperf_format("%s%s", root, tree);
    const int lower = done ? open(tree, O_PATH | O_CLOEXEC) : -1;
    const int upper = done ? open(changes, O_PATH | O_CLOEXEC) : -1;
    char *const options =
        dperf_format("lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d,workdir=%s,index=off,%s", lower, upper, work,
                     self->is_restricted ? "userxattr" : "redirect_dir=on,metacopy=off");
    struct statvfs status;
    done = done && mount_on("dperf", tree, "overlay", 0, options) && statvfs(tree, &status) == 0 &&
           !(status.f_flag & ST_RDONLY);
    close(lower);
    close(upper);
    free(options);
    free(changes);
    free(work);
    free(root);
    free(base);
    return done;
}

static bool is_covered(const char *path)
{
    struct statfs status;
    return statfs(path, &status) == 0 && status.f_type == OVERLAYFS_SUPER_MAGIC && !(status.f_flags & ST_RDONLY);
}

static bool cover_trees(builder *self, dperf_error *error)
{
    const char *const needed[] = {self->plan->folder, SHARED_MEMORY, dperf_temporary_folder()};
    for (size_t i = 0; i < self->trees.count; i++) {
        cover(self, self->trees.items[i], i); /* a tree that takes no overlay stays read-only */
    }
    for (size_t i = 0; i < DPERF_COUNT(needed); i++) {
        if (access(needed[i], F_OK) == 0 && !is_covered(needed[i])) {
            return dperf_fail(error, "%s takes no overlay", needed[i]);
        }
    }
    DPERF_EACH (path, self->plan->stand_ins) {
        char *const content = dperf_format("/proc/self/fd/%d/root%s", self->scratch, *path);
        const bool stands = is_covered(*path) || mount_on(content, *path, NULL, MS_BIND, NULL);
        free(content);
        if (!stands) {
            return dperf_fail(error, "cannot stand in for %s: %s", *path, strerror(errno));
        }
    }
    return true;
}

static bool leave_mark(const char *run_folder)
{
    char *const mark = dperf_format("%s/" MARK_FILE, run_folder);
    const bool left = close(creat(mark, S_IRUSR | S_IWUSR)) == 0 && mount_on("/dev/null", mark, NULL, MS_BIND, NULL);
    free(mark);
    return left;
}

/* In the holder, which frees nothing. */
static bool build(builder *self, dperf_error *error)
{
    const dperf_overlay_plan *const plan = self->plan;
    const bool is_privileged = unshare(CLONE_NEWNS) == 0;
    const char *const foreign = is_privileged ? NULL : find_foreign_file(plan->folder);
    if (foreign) {
        return dperf_fail(error, "%s belongs to another user or group", foreign);
    }
    if (!is_privileged && !enter_user_namespace()) {
        return dperf_fail(error, "user namespaces are unavailable (%s)", strerror(errno));
    }
    /* An overlay needs these to hide a removed folder. Root of a user namespace has only the second kind. */
    self->has_user_namespace = !is_privileged;
    self->is_restricted = !is_privileged || setxattr(plan->scratch, "trusted.dperf", "", 0, 0) != 0;
    if (self->is_restricted && setxattr(plan->scratch, "user.dperf", "", 0, 0) != 0) {
        return dperf_fail(error, "%s has no extended attributes", plan->scratch);
    }
    survey(self);
    choose_trees(self, "/");
    const bool is_private = mount_on(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL);
    const int run_folder = clone_mount(plan->run_folder);
    self->scratch = clone_mount(plan->scratch);
    if (!is_private || !set_read_only("/", true, AT_RECURSIVE) || !attach(self->scratch, plan->scratch)) {
        return dperf_fail(error, "mounts cannot be changed (%s)", strerror(errno));
    }
    static const char *const interfaces[] = {"/proc", "/dev/hugepages", "/dev/mqueue"};
    for (size_t i = 0; i < DPERF_COUNT(interfaces); i++) {
        set_read_only(interfaces[i], false, 0);
    }
    return cover_trees(self, error) && ((attach(run_folder, plan->run_folder) && leave_mark(plan->run_folder)) ||
                                        dperf_fail(error, "cannot share %s (%s)", plan->run_folder, strerror(errno)));
}

typedef struct {
    dperf_overlay overlay; /* all zero after a failure */
    dperf_error error;
} holder_report;

/* Unmounting an overlay waits for the disk. It happens when the holder ends, which nobody waits for. */
bool dperf_overlay_open(const dperf_overlay_plan *plan, dperf_overlay *overlay, dperf_error *error)
{
    holder_report report = {0};
    bool is_holder = false;
    const int tether = dperf_fork_detached(&is_holder);
    if (is_holder) {
        builder self = {.plan = plan};
        if (build(&self, &report.error)) {
            report.overlay = (dperf_overlay){getpid(), -1, self.has_user_namespace, self.is_restricted};
        }
        char ignored;
        _exit(write(tether, &report, sizeof report) < 0 || read(tether, &ignored, 1) < 0);
    }
    const bool has_report = read(tether, &report, sizeof report) == (ssize_t)sizeof report;
    *overlay = report.overlay;
    if (!has_report || !overlay->holder) {
        close(tether);
        return dperf_fail(error, "%s", has_report ? report.error.message : "no process could be started");
    }
    overlay->tether = tether;
    return true;
}

static int open_namespace(const dperf_overlay *overlay, const char *kind)
{
    char *const path = dperf_format("/proc/%ld/ns/%s", (long)overlay->holder, kind);
    const int space = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    return space;
}

bool dperf_overlay_enter(const dperf_overlay *overlay, const char *folder)
{
    const int mounts = open_namespace(overlay, "mnt");
    return (!overlay->has_user_namespace || setns(open_namespace(overlay, "user"), CLONE_NEWUSER) == 0) &&
           setns(mounts, CLONE_NEWNS) == 0 && chdir(folder) == 0;
}

void dperf_overlay_close(dperf_overlay *overlay)
{
    if (overlay->holder) {
        close(overlay->tether);
    }
    *overlay = (dperf_overlay){0};
}

bool dperf_overlay_is_entered(const char *run_folder)
{
    char *const mark = dperf_format("%s/" MARK_FILE, run_folder);
    struct stat status;
    const bool is_entered = stat(mark, &status) == 0 && S_ISCHR(status.st_mode);
    free(mark);
    return is_entered;
}

static bool move_tree(const char *from, const char *to) // NOLINT(misc-no-recursion): as deep as the tree
{
    struct stat status;
    if (rename(from, to) == 0) {
        return true;
    }
    if (errno != EXDEV || lstat(from, &status) != 0 || mkdir(to, S_IRWXU) != 0) {
        return false;
    }
    chmod(from, status.st_mode | S_IRWXU);
    dperf_strings entries = dperf_list_folder(from);
    bool moved = true;
    DPERF_EACH (entry, entries) {
        char *const place = dperf_format("%s%s", to, *entry + strlen(from));
        moved = moved && move_tree(*entry, place);
        free(place);
    }
    dperf_strings_free(&entries);
    chmod(to, status.st_mode & ALLPERMS);
    utimensat(AT_FDCWD, to, (struct timespec[]){status.st_atim, status.st_mtim}, 0);
    return moved && rmdir(from) == 0;
}

void dperf_overlay_loosen(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        return;
    }
    char *const aside = dperf_format("%.*s/.dperf-moving-%ld", (int)(strrchr(path, '/') - path), path, (long)getpid());
    if (move_tree(path, aside)) {
        rename(aside, path);
    }
    free(aside);
}
