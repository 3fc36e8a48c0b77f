/* Where a rank's recording begins and ends under SMPI. */
#include "runtime/mpi/wrapper.h"
#include "runtime/smpi/endings.h"
#include "runtime/smpi/images.h"
#include "runtime/smpi/ranks.h"
#include "runtime/smpi/timeline.h"

#include <string.h>

static DPERF_RANK_LOCAL int thread_level;
static DPERF_RANK_LOCAL DPERF_ARRAY(int) own_keys; /* of the attributes that were set on MPI_COMM_SELF, in order */

static const char *library_version(void)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    PMPI_Get_library_version(version, &length);
    char *const notice = strstr(version, ". ");
    if (notice) {
        *notice = '\0';
    }
    return version;
}

static void warn_of_common_libraries(void)
{
    DPERF_EACH (library, *dperf_common_libraries()) {
        char *const warning = dperf_format("%s is too large to be copied for each rank, so all ranks shared its global "
                                           "variables; the recording is wrong if it keeps state in them",
                                           *library);
        dperf_part_warn(warning);
        free(warning);
    }
}

/* Ranks compute one at a time, so each has the host to itself. */
static void start_recording(dperf_call call, const void *caller)
{
    const dperf_rank_setup setup = {.run_folder = getenv(DPERF_ENV_RUN),
                                    .rank = dperf_current_rank,
                                    .ranks = dperf_rank_count,
                                    .host_ranks = 1,
                                    .mpi_library = library_version()};
    dperf_comms_start();
    if (!dperf_recorder_prepare(&setup)) {
        dperf_run_refuse("rank %u could not begin its recording", setup.rank);
    }
    warn_of_common_libraries();
    dperf_recorder_start(&setup, call, caller);
}

/* Threads may compute, but only the one that SMPI runs the ranks on can call it. */
static int initialize(int required, int *provided, dperf_call call, const void *caller)
{
    DECLARE_NEXT(PMPI_Init, PMPI_Init);
    dperf_thread_is_inside = true;
    dperf_stretch_pause();
    const int result = next(NULL, NULL);
    dperf_rank_returns(caller);
    if (result != MPI_SUCCESS) {
        dperf_run_fail(EXIT_FAILURE, "called MPI_Init twice");
    }
    *provided = thread_level = required == MPI_THREAD_SINGLE ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED;
    start_recording(call, caller);
    dperf_thread_is_inside = false;
    return result;
}

static void note_attribute(MPI_Comm comm, int key)
{
    dperf_follow_smpi();
    if (comm == MPI_COMM_SELF && (own_keys.count == 0 || own_keys.items[own_keys.count - 1] != key)) {
        DPERF_PUSH(own_keys, key);
    }
}

/* Libraries communicate in the callbacks, which SMPI would run too late, and in any order. */
static void delete_attributes(void)
{
    while (own_keys.count > 0) {
        const int key = own_keys.items[--own_keys.count];
        void *value = NULL;
        int is_set = 0;
        if (PMPI_Comm_get_attr(MPI_COMM_SELF, key, (void *)&value, &is_set) == MPI_SUCCESS && is_set) {
            PMPI_Comm_delete_attr(MPI_COMM_SELF, key);
        }
    }
}

/* The prices of shared blocks are known only when all ranks have come this far. */
static int finalize(const void *caller)
{
    if (!dperf_recorder_is_running()) {
        dperf_run_fail(EXIT_FAILURE, "called MPI_Finalize twice, or before MPI_Init");
    }
    delete_attributes();
    dperf_thread_is_inside = true;
    dperf_stretch_pause();
    dperf_rank_catch_up();
    dperf_await_all_ranks();
    dperf_thread_is_inside = false;
    dperf_recorder_finish(caller);
    DECLARE_NEXT(PMPI_Finalize, PMPI_Finalize);
    dperf_thread_is_inside = true;
    const int result = next();
    dperf_follow_smpi();
    dperf_thread_is_inside = false;
    return result;
}

static _Noreturn void abort_run(int code, const void *caller)
{
    dperf_frame frame;
    if (dperf_frame_enter(&frame, DPERF_MPI_Abort, caller)) {
        dperf_frame_resume(&frame);
        dperf_frame_leave(&frame);
    }
    dperf_run_fail(code & 0xff, "called MPI_Abort with code %d", code);
}

#define LIFETIME_WRAPPERS(prefix)                                                                                      \
    DPERF_INTERPOSER int prefix##_Init(int *argc, char ***argv)                                                        \
    {                                                                                                                  \
        (void)argc, (void)argv;                                                                                        \
        return initialize(MPI_THREAD_SINGLE, &(int){0}, DPERF_MPI_Init, CALLER);                                       \
    }                                                                                                                  \
    DPERF_INTERPOSER int prefix##_Init_thread(int *argc, char ***argv, int required, int *provided)                    \
    {                                                                                                                  \
        (void)argc, (void)argv;                                                                                        \
        return initialize(required, provided ? provided : &(int){0}, DPERF_MPI_Init_thread, CALLER);                   \
    }                                                                                                                  \
    DPERF_INTERPOSER int prefix##_Query_thread(int *provided)                                                          \
    {                                                                                                                  \
        *provided = thread_level;                                                                                      \
        return MPI_SUCCESS;                                                                                            \
    }                                                                                                                  \
    DPERF_INTERPOSER int prefix##_Finalize(void)                                                                       \
    {                                                                                                                  \
        return finalize(CALLER);                                                                                       \
    }                                                                                                                  \
    DPERF_INTERPOSER int prefix##_Comm_set_attr(MPI_Comm comm, int key, void *value)                                   \
    {                                                                                                                  \
        DECLARE_NEXT(prefix##_Comm_set_attr, prefix##_Comm_set_attr);                                                  \
        note_attribute(comm, key);                                                                                     \
        return next(comm, key, value);                                                                                 \
    }                                                                                                                  \
    DPERF_INTERPOSER int prefix##_Abort(MPI_Comm comm, int code)                                                       \
    {                                                                                                                  \
        (void)comm;                                                                                                    \
        abort_run(code, CALLER);                                                                                       \
    }

LIFETIME_WRAPPERS(MPI)  // NOLINT(readability-non-const-parameter): MPI's own signatures
LIFETIME_WRAPPERS(PMPI) // NOLINT(readability-non-const-parameter)
