#include "runtime/session/outcome.h"

#include "common/base/files.h"
#include "common/protocol/protocol.h"
#include "common/trace/store/writer.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    uint32_t ranks_begun;
    uint32_t ranks_killed;
    dperf_rank_status worst; /* the earliest of those that explain the most */
    unsigned long worst_rank;
} rank_reports;

static dperf_rank_status read_status(int folder, const char *name, unsigned long rank)
{
    dperf_rank_status status;
    const int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || read(descriptor, &status, sizeof status) != (ssize_t)sizeof status) {
        status = (dperf_rank_status){.state = DPERF_RANK_FAILED, .date_ns = UINT64_MAX};
        snprintf(status.cause, sizeof status.cause,
                 "rank %lu could not write beside the output: the disk is full, or a quota or limit was reached", rank);
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    status.cause[sizeof status.cause - 1] = '\0';
    status.mpi_library[sizeof status.mpi_library - 1] = '\0';
    return status;
}

static rank_reports read_reports(const char *run_folder)
{
    rank_reports reports = {.worst.date_ns = UINT64_MAX};
    DIR *const folder = opendir(run_folder);
    const size_t prefix_length = strlen(DPERF_STATUS_PREFIX);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, DPERF_STATUS_PREFIX, prefix_length) != 0) {
            continue;
        }
        reports.ranks_begun++;
        const unsigned long rank = strtoul(entry->d_name + prefix_length, NULL, 10);
        const dperf_rank_status status = read_status(dirfd(folder), entry->d_name, rank);
        reports.ranks_killed += status.state == DPERF_RANK_RUNNING;
        if (status.state > reports.worst.state ||
            (status.state == reports.worst.state && status.date_ns < reports.worst.date_ns)) {
            reports.worst = status;
            reports.worst_rank = rank;
        }
    }
    if (folder) {
        closedir(folder);
    }
    return reports;
}

/* Writing there also makes a network file system drop its old listing of the folder. Returns why it failed, or NULL. */
static const char *try_writing(const char *run_folder, dperf_error *error)
{
    char *const path = dperf_format("%s/probe", run_folder);
    const dperf_rank_status blank = {0};
    const bool written = dperf_write_file(path, &blank, sizeof blank, error);
    free(path);
    return written ? NULL : strrchr(error->message, ':') + 2;
}

static int explain_nothing_begun(dperf_job_end end, const dperf_run_info *run, const char *disk_trouble,
                                 dperf_error *error)
{
    if (end.interruption) {
        dperf_fail(error, "interrupted before the program began; no trace was written");
        return 128 + end.interruption;
    }
    if (disk_trouble) {
        dperf_fail(error, "cannot write beside the output: %s; make room, or choose another place with -o",
                   disk_trouble);
    } else if (end.status != 0) {
        dperf_fail(error, "the run ended with status %d before %s; no trace was written", end.status,
                   run->uses_mpi ? "any rank had passed MPI_Init" : "it reached main");
    } else if (run->uses_mpi) {
        dperf_fail(error,
                   "%s never called MPI_Init in a shared MPI library, so there is no trace; record a program without "
                   "MPI with --mpi none",
                   run->command.items[0]);
    } else {
        dperf_fail(error,
                   "the runtime was not loaded into %s, so there is no trace; it must be a dynamically linked 64-bit "
                   "program that is not set-user-ID",
                   run->command.items[0]);
    }
    return end.status ? end.status : EXIT_FAILURE;
}

/* NULL when every rank that reported has finished. */
static char *failure_of(const rank_reports *reports, dperf_job_end end)
{
    const dperf_rank_state state = reports->worst.state;
    if (state == DPERF_RANK_FINISHED) {
        return NULL;
    }
    if (end.interruption) {
        return dperf_format("the run was interrupted by signal %d (%s)", end.interruption, strsignal(end.interruption));
    }
    if (state == DPERF_RANK_RUNNING) {
        char *const who = reports->ranks_killed == 1 ? dperf_format("rank %lu was", reports->worst_rank)
                                                     : dperf_format("%u ranks were", reports->ranks_killed);
        char *const failure = dperf_format("%s killed without notice (the run's status was %d), as happens after a "
                                           "fatal error in MPI, or for want of memory or time",
                                           who, end.status);
        free(who);
        return failure;
    }
    return dperf_copy_string(reports->worst.cause);
}

/* Launchers mix the statuses of the ranks that they kill with that of the one that failed. */
static int failure_status(const rank_reports *reports, dperf_job_end end)
{
    if (end.interruption) {
        return 128 + end.interruption;
    }
    if (reports->worst.state == DPERF_RANK_FAILED) {
        return reports->worst.exit_status ? reports->worst.exit_status : EXIT_FAILURE;
    }
    return end.status ? end.status : EXIT_FAILURE;
}

/* A run may have taken hours, so a trace that cannot go to its place goes to a folder for temporary files. */
static void rescue(dperf_merger *merger, dperf_run_info *run, dperf_error *error)
{
    char *const path = dperf_format("%s/dperf-rescued-XXXXXX.dperf", dperf_temporary_folder());
    const int descriptor = mkstemps(path, (int)strlen(".dperf"));
    dperf_error ignored;
    if (descriptor >= 0 && close(descriptor) == 0) {
        if (dperf_merger_write(merger, run, path, true, &ignored)) {
            dperf_fail(error, "%s; the %strace is in %s instead", error->message, run->complete ? "" : "incomplete ",
                       path);
        } else {
            unlink(path);
        }
    }
    free(path);
}

/* Sets the error if the trace is incomplete, too. */
static bool write_trace(const char *run_folder, dperf_run_info *run, const dperf_record_request *request,
                        dperf_error *error)
{
    dperf_merger *const merger = dperf_merger_new();
    const uint32_t parts = dperf_merger_add_folder(merger, run_folder);
    dperf_remove_scratch(dperf_copy_string(run_folder)); /* a disk that is nearly full needs the room */
    const bool written = dperf_merger_write(merger, run, request->output, request->replace, error);
    if (!run->complete && (!written || request->is_kept)) {
        request->note("%s", run->failure);
    }
    if (!written && parts > 0 && request->is_kept) {
        rescue(merger, run, error);
    } else if (written && !run->complete && request->is_kept) {
        dperf_fail(error, "%s holds what was recorded until then: 'dperf info' reads it, but it gives no prediction",
                   request->output);
    } else if (written && !run->complete) {
        dperf_fail(error, "%s", run->failure);
    }
    dperf_merger_free(merger);
    return written;
}

int dperf_record_conclude(const char *run_folder, dperf_job_end end, dperf_run_info *run,
                          const dperf_record_request *request, dperf_error *error)
{
    dperf_error disk_error;
    const char *const disk_trouble = try_writing(run_folder, &disk_error);
    const rank_reports reports = read_reports(run_folder);
    if (reports.ranks_begun == 0) {
        return explain_nothing_begun(end, run, disk_trouble, error);
    }
    if (reports.worst.state == DPERF_RANK_REFUSED) {
        dperf_fail(error, "%s", reports.worst.cause);
        return EXIT_FAILURE;
    }
    run->mpi_library = *reports.worst.mpi_library ? dperf_copy_string(reports.worst.mpi_library) : NULL;
    run->failure = failure_of(&reports, end);
    run->complete = !run->failure;
    if (run->complete && end.status != 0) {
        dperf_strings_addf(&run->warnings, "the program ran to its end, but failed with status %d", end.status);
    }
    const bool written = write_trace(run_folder, run, request, error);
    if (written && run->complete && end.status != 0) {
        dperf_fail(error, "%s", run->warnings.items[run->warnings.count - 1]);
    } else if (written && run->complete && end.interruption) {
        dperf_fail(error, "interrupted after the program's end");
    }
    const bool succeeded = written && run->complete && end.status == 0 && !end.interruption;
    return succeeded ? EXIT_SUCCESS : failure_status(&reports, end);
}
