#include "predictor/studies/crew.h"

#include "common/base/files.h"
#include "common/base/measuring.h"
#include "common/base/process.h"
#include "common/base/progress.h"
#include "predictor/studies/journal.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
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
    dperf_crew crew = {.members = 1, .jobs = 1};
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

bool dperf_crew_gather(dperf_crew *crew, const dperf_sweep *sweep, const char *parent, dperf_error *error)
{
    char *const name = dperf_journal_name(sweep, error);
    if (!name) {
        return false;
    }
    const char *const temporary = getenv("TMPDIR");
    const char *const usual = access(".", W_OK) == 0 ? "." : temporary && *temporary ? temporary : "/tmp";
    crew->journal = dperf_format("%s/%s", parent ? parent : usual, name);
    free(name);
    if (crew->member > 0) {
        return true;
    }
    crew->resumed = dperf_journal_count(crew->journal, sweep);
    return make_folder(crew->journal, error);
}

/* Workers begin at different points, so that they seldom meet. */
static void contribute(const dperf_crew *crew, const dperf_sweep *sweep, uint32_t job, dperf_progress *progress)
{
    const size_t size = dperf_sweep_size(sweep);
    const size_t workers = (size_t)crew->members * crew->jobs;
    const size_t first = size * ((size_t)crew->member * crew->jobs + job) / workers;
    for (size_t i = 0; i < size; i++) {
        if (progress) {
            const size_t about = i * workers < size ? i * workers : size - 1;
            dperf_progress_update(progress, "sweeping, about %zu of %zu points", about, size);
        }
        dperf_journal_contribute(crew->journal, sweep, (first + i) % size);
    }
}

static void work(const dperf_crew *crew, const dperf_sweep *sweep, dperf_progress *progress)
{
    DPERF_ARRAY(pid_t) children = {0};
    fflush(NULL);
    for (uint32_t job = 1; job < crew->jobs && job < dperf_sweep_size(sweep); job++) {
        const pid_t child = fork();
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            contribute(crew, sweep, job, NULL);
            _exit(EXIT_SUCCESS);
        }
        if (child > 0) {
            DPERF_PUSH(children, child);
        }
    }
    contribute(crew, sweep, 0, progress);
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

bool dperf_crew_help(const dperf_crew *crew, const dperf_sweep *sweep)
{
    if (!await_file(crew->journal, dperf_steady_seconds() + PATIENCE_SECONDS)) {
        return false;
    }
    work(crew, sweep, NULL);
    char *const path = farewell_path(crew, crew->member);
    dperf_error ignored; /* the leader waits only so long */
    dperf_write_file(path, "\n", 1, &ignored);
    free(path);
    return true;
}

dperf_point *dperf_crew_run(const dperf_crew *crew, const dperf_sweep *sweep)
{
    dperf_progress progress = dperf_progress_start();
    work(crew, sweep, &progress);
    /* A point that ran out of memory among others gets a second try here. */
    dperf_point *const points = dperf_alloc(dperf_sweep_size(sweep), sizeof *points);
    for (size_t i = 0; i < dperf_sweep_size(sweep); i++) {
        points[i] = dperf_journal_collect(crew->journal, sweep, i);
    }
    dperf_progress_clear(&progress);
    return points;
}

void dperf_crew_disband(dperf_crew *crew, bool keeps_journal)
{
    if (crew->member > 0 || keeps_journal) {
        free(crew->journal);
        return;
    }
    const double deadline = dperf_steady_seconds() + PATIENCE_SECONDS;
    for (uint32_t member = 1; member < crew->members; member++) {
        char *const path = farewell_path(crew, member);
        await_file(path, deadline);
        free(path);
    }
    dperf_remove_scratch(crew->journal);
}
