#include "cli/calibrate_launch.h"

#include "cli/command.h"
#include "common/base/files.h"
#include "common/base/paths.h"
#include "runtime/session/job.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LONGEST_OUTPUT = 1 << 24
};

/* NULL when it is not installed. */
static char *probe_path(const dperf_mpi *mpi)
{
    char *const relative = dperf_format("lib/dperf/dperf-probe-%s", mpi->name);
    char *const path = dperf_installed_path(relative);
    char *const found = dperf_find_program(path);
    free(path);
    free(relative);
    return found;
}

const dperf_mpi *dperf_guess_probe_mpi(const dperf_strings *launcher)
{
    /* The launcher may stand behind `env` or `timeout`. */
    DPERF_EACH (word, *launcher) {
        const dperf_mpi *const mpi = dperf_mpi_of_launcher(*word);
        if (mpi) {
            return mpi;
        }
    }
    const dperf_mpi *const on_path = dperf_mpi_of_launcher("mpiexec");
    const dperf_mpi *const first = on_path ? on_path : &dperf_open_mpi;
    char *const path = probe_path(first);
    const bool is_installed = path;
    free(path);
    return is_installed ? first : first == &dperf_mpich ? &dperf_open_mpi : &dperf_mpich;
}

/* Records come through the launcher's stdout, so the nodes need not share a file system with us. */
static bool capture(const dperf_job *job, dperf_job_end *end, dperf_bytes *output, dperf_error *error)
{
    fflush(stdout);
    const int ours = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    const int file = memfd_create("dperf", MFD_CLOEXEC);
    bool done = (ours >= 0 && file >= 0 && dup2(file, STDOUT_FILENO) >= 0) ||
                dperf_fail(error, "cannot collect the probe's output: %s", strerror(errno));
    done = done && dperf_job_run(job, end, error) && dperf_read_file("/proc/self/fd/1", LONGEST_OUTPUT, output, error);
    dup2(ours, STDOUT_FILENO);
    close(ours);
    close(file);
    dperf_bytes_add(output, "", 0);
    return done;
}

static bool prepare(dperf_job *job, const dperf_launch *launch, double seconds, bool only_near, dperf_error *error)
{
    char *const probe = probe_path(launch->mpi);
    if (!probe) {
        return dperf_fail(error,
                          "this dperf was built without a probe for %s; build it again with hwloc, and with that "
                          "MPI's mpicc on PATH",
                          launch->mpi->title);
    }
    const bool ready = dperf_launcher_command(launch, &job->words, &job->defaults, error);
    dperf_strings_add(&job->words, probe);
    dperf_strings_addf(&job->words, "%g", seconds);
    if (only_near) {
        dperf_strings_add(&job->words, "near");
    }
    free(probe);
    return ready;
}

static bool judge_end(const dperf_job *job, const dperf_job_end *end, dperf_error *error)
{
    if (end->interruption) {
        return dperf_fail(error, "the calibration was interrupted");
    }
    return end->status == 0 ||
           dperf_fail(error, "%s ended with status %d%s", job->words.items[0], end->status,
                      end->status == 128 + SIGALRM ? ": the probe's messages did not get through in time" : "");
}

static bool launch_once(const dperf_launch *launch, double seconds, bool only_near, dperf_measurements *measured,
                        dperf_job_end *end, dperf_error *error)
{
    dperf_job job = {.progress = only_near ? "measuring inside a node" : "calibrating"};
    dperf_bytes output = {0};
    dperf_strings others = {0};
    const bool done = prepare(&job, launch, seconds, only_near, error) && capture(&job, end, &output, error) &&
                      dperf_measurements_add_output(measured, output.items, &others, error) &&
                      judge_end(&job, end, error);
    DPERF_EACH (line, others) {
        fprintf(stderr, "%s\n", *line);
    }
    dperf_strings_free(&others);
    free(output.items);
    dperf_strings_free(&job.words);
    dperf_strings_free(&job.defaults);
    return done;
}

bool dperf_run_probe(const dperf_launch *launch, double seconds, dperf_measurements *measured, dperf_error *error)
{
    dperf_launch attempt = *launch;
    attempt.ranks = launch->ranks ? launch->ranks : 2;
    dperf_job_end end = {0};
    if (!launch_once(&attempt, seconds, false, measured, &end, error) || !dperf_measurements_check(measured, error)) {
        return false;
    }
    if (launch->ranks || measured->near.one_way.count || measured->one_machine.value > 0 || measured->cores.value < 2) {
        return true;
    }
    /* Whether it fills nodes or goes round them, a launcher gives the first node two of three ranks on two nodes. */
    attempt.ranks = 3;
    if (!launch_once(&attempt, seconds, true, measured, &end, error) && !end.interruption) {
        dperf_note("no third rank could be started on the first node: %s", error->message);
    }
    return !end.interruption && dperf_measurements_check(measured, error);
}
