#include "runtime/isolation/fence_rules.h"

#include "runtime/isolation/fence.h"
#include "runtime/isolation/mirror.h"
#include "runtime/isolation/overlay.h"
#include "runtime/isolation/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined __aarch64__
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined __powerpc64__
#define ARCHITECTURE AUDIT_ARCH_PPC64LE
#else
#define ARCHITECTURE AUDIT_ARCH_RISCV64
#endif

enum {
    NONE = -1,
    /* These numbers are the same on every architecture. */
    CALL_FCHMODAT2 = 452,
    FIRST_UNKNOWN_CALL = 463,
    WRITING = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC
};

typedef enum {
    OPENS,    /* as its flags say */
    REWRITES, /* creat */
    CREATES,  /* fails by itself if the name exists */
    ALTERS,   /* the file that the path leads to, unless its flags say otherwise */
    ALTERS_NAME,
    REMOVES, /* a folder too, if it has no flags or they say so */
    RENAMES,
    REPLACES, /* the new name in a rename */
    ENTERS
} effect;

/* The members after the effect say which argument holds each. A call with two paths has two rows. */
typedef struct {
    int number;
    effect effect;
    int8_t folder;
    int8_t path;
    int8_t flags;
} held_call;

static const held_call held_calls[] = {
#ifdef SYS_open
    {SYS_open, OPENS, NONE, 0, 1},
    {SYS_creat, REWRITES, NONE, 0, NONE},
    {SYS_mkdir, CREATES, NONE, 0, NONE},
    {SYS_mknod, CREATES, NONE, 0, NONE},
    {SYS_symlink, CREATES, NONE, 1, NONE},
    {SYS_link, ALTERS, NONE, 0, NONE},
    {SYS_link, CREATES, NONE, 1, NONE},
    {SYS_unlink, ALTERS_NAME, NONE, 0, NONE},
    {SYS_rmdir, REMOVES, NONE, 0, NONE},
    {SYS_rename, RENAMES, NONE, 0, NONE},
    {SYS_rename, REPLACES, NONE, 1, NONE},
    {SYS_chmod, ALTERS, NONE, 0, NONE},
    {SYS_chown, ALTERS, NONE, 0, NONE},
    {SYS_lchown, ALTERS_NAME, NONE, 0, NONE},
    {SYS_utime, ALTERS, NONE, 0, NONE},
    {SYS_utimes, ALTERS, NONE, 0, NONE},
    {SYS_futimesat, ALTERS, 0, 1, NONE},
#endif
#ifdef SYS_renameat
    {SYS_renameat, RENAMES, 0, 1, NONE},
    {SYS_renameat, REPLACES, 2, 3, NONE},
#endif
    {SYS_renameat2, RENAMES, 0, 1, NONE},
    {SYS_renameat2, REPLACES, 2, 3, NONE},
    {SYS_openat, OPENS, 0, 1, 2},
    {SYS_mkdirat, CREATES, 0, 1, NONE},
    {SYS_mknodat, CREATES, 0, 1, NONE},
    {SYS_symlinkat, CREATES, 1, 2, NONE},
    {SYS_linkat, ALTERS, 0, 1, NONE},
    {SYS_linkat, CREATES, 2, 3, NONE},
    {SYS_unlinkat, REMOVES, 0, 1, 2},
    {SYS_truncate, ALTERS, NONE, 0, NONE},
    {SYS_fchmod, ALTERS, 0, NONE, NONE},
    {SYS_fchmodat, ALTERS, 0, 1, NONE},
    {CALL_FCHMODAT2, ALTERS, 0, 1, 3},
    {SYS_fchown, ALTERS, 0, NONE, NONE},
    {SYS_fchownat, ALTERS, 0, 1, 4},
    {SYS_utimensat, ALTERS, 0, 1, 3},
    {SYS_setxattr, ALTERS, NONE, 0, NONE},
    {SYS_lsetxattr, ALTERS_NAME, NONE, 0, NONE},
    {SYS_fsetxattr, ALTERS, 0, NONE, NONE},
    {SYS_removexattr, ALTERS, NONE, 0, NONE},
    {SYS_lremovexattr, ALTERS_NAME, NONE, 0, NONE},
    {SYS_fremovexattr, ALTERS, 0, NONE, NONE},
    {SYS_chdir, ENTERS, NONE, 0, NONE},
};

/* They change files in ways that are not looked at. Programs do without them, as on an older kernel. */
static const int absent_calls[] = {SYS_io_uring_setup, SYS_openat2, SYS_open_by_handle_at};

dperf_fence_rules dperf_fence_rules_of(const char *mirror, const char *run_folder)
{
    static const char *const variables[] = {"PMIX_SERVER_TMPDIR", "PMIX_DSTORE_21_BASE_PATH",
                                            "PMIX_DSTORE_ESH_BASE_PATH", "OMPI_MCA_orte_top_session_dir",
                                            "OMPI_MCA_orte_jobfam_session_dir"};
    dperf_fence_rules rules = {.mirror = mirror, .run_folder = run_folder};
    for (size_t i = 0; mirror && i < DPERF_COUNT(variables); i++) {
        char *const folder = getenv(variables[i]) ? realpath(getenv(variables[i]), NULL) : NULL;
        if (folder && (strstr(folder, "pmix") || strstr(folder, "ompi.") || strstr(folder, "prte"))) {
            dperf_strings_add(&rules.open_folders, folder);
        }
        free(folder);
    }
    struct stat status;
    if (mirror && lstat(mirror, &status) == 0) {
        rules.start = status.st_mtim;
    }
    return rules;
}

static bool is_held(const dperf_fence_rules *rules, const held_call *call)
{
    return rules->mirror || call->effect == RENAMES || call->effect == REPLACES;
}

typedef DPERF_ARRAY(struct sock_filter) filter_code;

static void add_load(filter_code *code, size_t offset)
{
    DPERF_PUSH(*code, BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset));
}

static void add_return(filter_code *code, uint32_t action)
{
    DPERF_PUSH(*code, BPF_STMT(BPF_RET | BPF_K, action));
}

/* What follows is skipped, by so many instructions, unless the test holds. */
static void add_test(filter_code *code, uint16_t test, uint32_t value, uint8_t skipped)
{
    DPERF_PUSH(*code, BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, skipped));
}

struct sock_fprog dperf_fence_filter(const dperf_fence_rules *rules)
{
    const uint32_t absent = rules->mirror ? SECCOMP_RET_ERRNO | ENOSYS : SECCOMP_RET_ALLOW;
    filter_code code = {0};
    add_load(&code, offsetof(struct seccomp_data, arch));
    DPERF_PUSH(code, BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0));
    add_return(&code, absent);
    add_load(&code, offsetof(struct seccomp_data, nr));
    add_test(&code, BPF_JGE, FIRST_UNKNOWN_CALL, 1);
    add_return(&code, absent);
    for (size_t i = 0; i < DPERF_COUNT(absent_calls); i++) {
        add_test(&code, BPF_JEQ, (uint32_t)absent_calls[i], 1);
        add_return(&code, absent);
    }
    for (const held_call *call = held_calls; call < held_calls + DPERF_COUNT(held_calls); call++) {
        if (!is_held(rules, call)) {
            continue;
        }
        add_test(&code, BPF_JEQ, (uint32_t)call->number, call->effect == OPENS ? 4 : 1);
        if (call->effect == OPENS) {
            add_load(&code, offsetof(struct seccomp_data, args) + (size_t)call->flags * sizeof(uint64_t));
            add_test(&code, BPF_JSET, WRITING, 1);
            add_return(&code, SECCOMP_RET_USER_NOTIF);
        }
        add_return(&code, call->effect == OPENS ? SECCOMP_RET_ALLOW : SECCOMP_RET_USER_NOTIF);
    }
    if (rules->mirror) {
        add_test(&code, BPF_JEQ, SYS_getpriority, 3);
        add_load(&code, offsetof(struct seccomp_data, args));
        add_test(&code, BPF_JEQ, DPERF_FENCE_QUESTION, 1);
        add_return(&code, SECCOMP_RET_ERRNO | DPERF_FENCE_ANSWER);
    }
    add_return(&code, SECCOMP_RET_ALLOW);
    return (struct sock_fprog){(unsigned short)code.count, code.items};
}

/* The path as the thread means it, by way of /proc; NULL if its memory cannot be read. */
static char *path_of(const held_call *call, pid_t thread, const struct seccomp_data *data)
{
    char name[PATH_MAX + 1] = "";
    if (call->path != NONE && data->args[call->path]) {
        snprintf(name, sizeof name, "/proc/%ld/mem", (long)thread);
        const int memory = open(name, O_RDONLY | O_CLOEXEC);
        const ssize_t length = pread(memory, name, PATH_MAX, (off_t)data->args[call->path]);
        close(memory);
        if (length <= 0) {
            return NULL;
        }
        name[length] = '\0';
    }
    const int folder = call->folder == NONE ? AT_FDCWD : (int)data->args[call->folder];
    return name[0] == '/'       ? dperf_copy_string(name)
           : folder == AT_FDCWD ? dperf_format("/proc/%ld/cwd/%s", (long)thread, name)
                                : dperf_format("/proc/%ld/fd/%d%s%s", (long)thread, folder, *name ? "/" : "", name);
}

static dperf_path_need need_of(const held_call *call, int flags)
{
    switch (call->effect) {
    case OPENS:
        return (flags & O_CREAT) && (flags & O_EXCL) ? DPERF_REACH_NAME
               : flags & O_TRUNC                     ? DPERF_REACH_EMPTY
                                                     : DPERF_REACH_CONTENT;
    case REWRITES:
        return DPERF_REACH_EMPTY;
    case ALTERS:
        return flags & AT_SYMLINK_NOFOLLOW ? DPERF_REACH_NAME : DPERF_REACH_CONTENT;
    case REMOVES:
        return call->flags == NONE || (flags & AT_REMOVEDIR) ? DPERF_REACH_FOLDER : DPERF_REACH_NAME;
    case REPLACES:
        return DPERF_REACH_FOLDER;
    case ENTERS:
        return DPERF_REACH_CONTENT;
    default:
        return DPERF_REACH_NAME;
    }
}

/* MPI makes its shared memory there, and each rank opens that of the others. */
static bool is_new_shared_memory(const dperf_fence_rules *rules, const char *path)
{
    static const char folder[] = "/dev/shm/";
    if (strncmp(path, folder, strlen(folder)) != 0) {
        return false;
    }
    char *const top = dperf_format("%.*s", (int)(strlen(folder) + strcspn(path + strlen(folder), "/")), path);
    struct statx status;
    const bool exists = statx(AT_FDCWD, top, AT_SYMLINK_NOFOLLOW, STATX_BTIME | STATX_CTIME, &status) == 0;
    free(top);
    if (!exists) {
        return true;
    }
    const struct statx_timestamp made = status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_ctime;
    return made.tv_sec > rules->start.tv_sec ||
           (made.tv_sec == rules->start.tv_sec && made.tv_nsec >= rules->start.tv_nsec);
}

static bool is_open_to_run(const dperf_fence_rules *rules, const char *path)
{
    DPERF_EACH (folder, rules->open_folders) {
        if (dperf_is_within(path, *folder)) {
            return true;
        }
    }
    /* Slurm makes this one for each step, and names it only through PMIx. */
    return strstr(path, "/spmix_appdir_") || dperf_is_within(path, rules->mirror) ||
           dperf_is_within(path, rules->run_folder) || dperf_is_within(path, "/proc") ||
           dperf_is_within(path, "/sys") || dperf_is_within(path, "/dev/hugepages") ||
           is_new_shared_memory(rules, path);
}

/* So that the program gets the kernel's own answer where nothing can change. */
static bool changes_nothing(const held_call *call, int flags, const char *path)
{
    struct stat status;
    const bool exists = lstat(path, &status) == 0;
    switch (call->effect) {
    case OPENS:
    case REWRITES:
        /* A device, a pipe, or a nameless file in a folder. */
        return exists ? !S_ISREG(status.st_mode) : call->effect == OPENS && !(flags & O_CREAT);
    case CREATES:
        return exists;
    case REPLACES:
        return false;
    case ENTERS:
        return true;
    default:
        return !exists;
    }
}

static void note_denial(const dperf_fence_rules *rules, const char *path)
{
    char *const list = dperf_format("%s/" DPERF_DENIED_FILE, rules->run_folder);
    const int file = open(list, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        dprintf(file, "%s\n", path);
        close(file);
    }
    free(list);
}

static int judge_path(const dperf_fence_rules *rules, const held_call *call, pid_t thread,
                      const struct seccomp_data *data)
{
    const int flags = call->flags == NONE ? 0 : (int)data->args[call->flags];
    char *const given = path_of(call, thread, data);
    errno = EACCES;
    char *const path = given ? dperf_mirror_reach(rules->mirror, given, need_of(call, flags), thread) : NULL;
    int refusal = path || !rules->mirror ? 0 : errno;
    if (path && !rules->mirror) {
        dperf_overlay_loosen(path);
    } else if (path && !is_open_to_run(rules, path) && !changes_nothing(call, flags, path)) {
        note_denial(rules, path);
        refusal = EROFS;
    }
    free(path);
    free(given);
    return refusal;
}

int dperf_fence_judge(const dperf_fence_rules *rules, pid_t thread, const struct seccomp_data *call)
{
    int refusal = 0;
    for (size_t i = 0; !refusal && i < DPERF_COUNT(held_calls); i++) {
        refusal = held_calls[i].number == call->nr ? judge_path(rules, &held_calls[i], thread, call) : 0;
    }
    return refusal;
}
