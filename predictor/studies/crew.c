#include "predictor/studies/crew.h"

#include "common/base/files.h"
#include "common/base/measuring.h"
#include "common/base/process.h"
#include "common/base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CLOSED_BYTE = 0, /* of the gate's file */
    ALIVE_BYTE = 1,
    LOOK_MS = 10,
    PATIENCE_SECONDS = 10 /* for members that start at different times */
};

dperf_crew dperf_crew_from_environment(void)
{
    /* Slurm comes last, as mpirun starts its daemons through it. A batch script has a SLURM_PROCID too, but no step. */
    static const char *const launchers[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                               {"PMI_RANK", "PMI_SIZE"},
                                               {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    cpu_set_t cores;
    dperf_crew crew = {.members = 1, .jobs = 1, .gate = -1};
    for (size_t i = 0; i < DPERF_COUNT(launchers); i++) {
        const char *const member = getenv(launchers[i][0]);
        const char *const members = getenv(launchers[i][1]);
        if (member && members && strtoul(member, NULL, 10) < (uint32_t)strtoul(members, NULL, 10)) {
            crew.member = (uint32_t)strtoul(member, NULL, 10);
            crew.members = (uint32_t)strtoul(members, NULL, 10);
            break;
        }
    }
    if (crew.members == 1 && sched_getaffinity(0, sizeof cores, &cores) == 0) {
        crew.jobs = (uint32_t)CPU_COUNT(&cores);
    }
    return crew;
}

static bool await_file(const char *path, double deadline)
{
    while (access(path, F_OK) != 0) {
        if (dperf_steady_seconds() > deadline) {
            return false;
        }
        poll(NULL, 0, LOOK_MS);
    }
    return true;
}

/* Someone else's folder could hold any numbers. */
static bool make_folder(const char *path, dperf_error *error)
{
    struct stat status;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &status) != 0) {
        return dperf_fail(error, "cannot make %s: %s; name another place with --scratch", path, strerror(errno));
    }
    return (S_ISDIR(status.st_mode) && status.st_uid == geteuid()) ||
           dperf_fail(error, "%s is not a folder of yours; name another place with --scratch", path);
}

bool dperf_crew_gather(dperf_crew *crew, const dperf_batch *batch, const char *parent, dperf_error *error)
{
    const char *const usual = access(".", W_OK) == 0 ? "." : dperf_temporary_folder();
    crew->journal = dperf_format("%s/.dperf-%s-%016" PRIx64, parent ? parent : usual, batch->kind, batch->key);
    return crew->member > 0 || make_folder(crew->journal, error);
}

static int open_gate_file(const dperf_crew *crew, int flags)
{
    char *const path = dperf_format("%s/gate", crew->journal);
    const int file = open(path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0600);
    free(path);
    return file;
}

static struct flock gate_lock(short type, off_t start, off_t length)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
}

/* The leader locks one byte while the gate is closed, and another for as long as it lives. */
bool dperf_crew_close_gate(dperf_crew *crew, dperf_error *error)
{
    struct flock both = gate_lock(F_WRLCK, CLOSED_BYTE, 2);
    crew->gate = open_gate_file(crew, O_CREAT);
    return fcntl(crew->gate, F_SETLK, &both) == 0 || (errno != EAGAIN && errno != EACCES) ||
           dperf_fail(error, "another dperf is at work in %s; wait for it, or name another folder", crew->journal);
}

void dperf_crew_open_gate(const dperf_crew *crew)
{
    struct flock closed = gate_lock(F_UNLCK, CLOSED_BYTE, 1);
    fcntl(crew->gate, F_SETLK, &closed);
}

void dperf_crew_wait_at_gate(const dperf_crew *crew)
{
    const double deadline = dperf_steady_seconds() + PATIENCE_SECONDS;
    for (bool has_leader = false; !has_leader && dperf_steady_seconds() < deadline; poll(NULL, 0, LOOK_MS)) {
        const int file = open_gate_file(crew, 0);
        struct flock alive = gate_lock(F_RDLCK, ALIVE_BYTE, 1);
        struct flock closed = gate_lock(F_RDLCK, CLOSED_BYTE, 1);
        if (file >= 0) {
            has_leader =
                fcntl(file, F_GETLK, &alive) == 0 && alive.l_type != F_UNLCK && fcntl(file, F_SETLKW, &closed) == 0;
            close(file);
        }
    }
}

void dperf_crew_forget_launcher(void)
{
    static const char *const prefixes[] = {"OMPI_", "ORTE_", "PRTE_", "PMI_", "PMIX_", "HYDRA_", "HYDI_", "SLURM_"};
    dperf_strings names = {0};
    for (char **variable = environ; *variable; variable++) {
        for (size_t i = 0; i < DPERF_COUNT(prefixes); i++) {
            if (strncmp(*variable, prefixes[i], strlen(prefixes[i])) == 0) {
                dperf_strings_addf(&names, "%.*s", (int)strcspn(*variable, "="), *variable);
            }
        }
    }
    DPERF_EACH (name, names) {
        unsetenv(*name);
    }
    dperf_strings_free(&names);
}

/* Workers begin at different points, so that they seldom meet. */
static void contribute(const dperf_crew *crew, const dperf_batch *batch, uint32_t job, dperf_progress *progress)
{
    const size_t size = batch->size;
    const size_t workers = (size_t)crew->members * crew->jobs;
    const size_t first = size * ((size_t)crew->member * crew->jobs + job) / workers;
    for (size_t i = 0; i < size; i++) {
        if (progress) {
            const size_t about = i * workers < size ? i * workers : size - 1;
            dperf_progress_update(progress, "predicting, about %zu of %zu points", about, size);
        }
        dperf_journal_contribute(crew->journal, batch, (first + i) % size);
    }
}

static void work(const dperf_crew *crew, const dperf_batch *batch, dperf_progress *progress)
{
    DPERF_ARRAY(pid_t) children = {0};
    fflush(NULL);
    for (uint32_t job = 1; job < crew->jobs && job < batch->size; job++) {
        const pid_t child = fork();
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            contribute(crew, batch, job, NULL);
            _exit(EXIT_SUCCESS);
        }
        if (child > 0) {
            DPERF_PUSH(children, child);
        }
    }
    contribute(crew, batch, 0, progress);
    DPERF_EACH (child, children) {
        dperf_wait(*child);
    }
    free(children.items);
}

/* Exists once the member has no more use for the journal. */
static char *farewell_path(const dperf_crew *crew, uint32_t member)
{
    return dperf_format("%s/left-%u", crew->journal, member);
}

bool dperf_crew_help(const dperf_crew *crew, const dperf_batch *batch)
{
    if (!await_file(crew->journal, dperf_steady_seconds() + PATIENCE_SECONDS)) {
        return false;
    }
    work(crew, batch, NULL);
    char *const path = farewell_path(crew, crew->member);
    dperf_error ignored; /* the leader waits only so long */
    dperf_write_file(path, "\n", 1, &ignored);
    free(path);
    return true;
}

dperf_point *dperf_crew_run(const dperf_crew *crew, const dperf_batch *batch)
{
    dperf_progress progress = dperf_progress_start();
    work(crew, batch, &progress);
    /* A point that ran out of memory among others gets a second try here. */
    dperf_point *const points = dperf_alloc(batch->size, sizeof *points);
    for (size_t i = 0; i < batch->size; i++) {
        points[i] = dperf_journal_collect(crew->journal, batch, i);
    }
    dperf_progress_clear(&progress);
    return points;
}

void dperf_crew_disband(dperf_crew *crew, bool keeps_journal)
{
    const double deadline = dperf_steady_seconds() + PATIENCE_SECONDS;
    const bool removes = crew->member == 0 && !keeps_journal;
    for (uint32_t member = 1; (removes || crew->gate >= 0) && member < crew->members; member++) {
        char *const path = farewell_path(crew, member);
        await_file(path, deadline);
        unlink(path);
        free(path);
    }
    if (crew->gate >= 0) {
        close(crew->gate);
    }
    if (removes) {
        dperf_remove_scratch(crew->journal);
    } else {
        free(crew->journal);
    }
}
