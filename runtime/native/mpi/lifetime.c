/* Where a rank's recording begins and ends: MPI_Init, MPI_Finalize, sessions, MPI_Abort and an early exit. */
#include "common/probes/memory_speed.h"
#include "runtime/mpi/wrapper.h"
#include "runtime/native/exits.h"
#include "runtime/native/mpi/yielding.h"
#include "runtime/native/pmix_link.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/host.h"
#include "runtime/recorder/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A trace needs MPI_COMM_WORLD, so MPI is initialised for as long as a session is open, unseen by the program. */
static struct {
    atomic_uint sessions;
    bool is_borrowed; /* the program has not called MPI_Init */
    bool is_kept;     /* it has called MPI_Finalize */
    const void *finalize_caller;
} world;

/* Handles of one MPI would crash the other. */
static void refuse_second_mpi(const char *run_folder)
{
    dperf_strings libraries = {0};
    dperf_host_list_mpis(&libraries, false);
    if (libraries.count > 1) {
        dperf_status_refuse(run_folder, "the program has two MPIs: %s and %s are both loaded; link it with only one",
                            libraries.items[0], libraries.items[1]);
        _exit(EXIT_FAILURE);
    }
    dperf_strings_free(&libraries);
}

/* Returns the run folder if this call is to begin a recording. */
static const char *before_init(void)
{
    const char *const run_folder = dperf_thread_is_inside ? NULL : getenv(DPERF_ENV_RUN);
    if (run_folder) {
        dperf_thread_is_inside = true;
        refuse_second_mpi(run_folder);
        dperf_clock_prepare();
    }
    return run_folder;
}

static void meet_on_node(void *node)
{
    PMPI_Barrier(*(MPI_Comm *)node);
}

static void survey_node(dperf_rank_setup *setup)
{
    MPI_Comm node;
    PMPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    int size = 1;
    PMPI_Comm_size(node, &size);
    cpu_set_t own = {0};
    cpu_set_t all = {0};
    sched_getaffinity(0, sizeof own, &own);
    PMPI_Allreduce(&own, &all, sizeof own, MPI_BYTE, MPI_BOR, node);
    setup->host_ranks = (uint32_t)size;
    setup->cores_are_shared = dperf_host_is_crowded(setup->host_ranks, &all);
    setup->usable_cores = dperf_host_usable_cores(&all);
    if (!setup->cores_are_shared) {
        dperf_part_info.memory_bandwidth = dperf_measure_memory_speed(meet_on_node, &node);
    }
    PMPI_Comm_free(&node);
}

/* The first line of MPI's own description, up to the details. */
static const char *library_version(void)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    PMPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    for (char *tab = strchr(version, '\t'); tab; tab = strchr(tab, '\t')) {
        *tab = ' ';
    }
    return version;
}

static bool has_expected_size(const dperf_rank_setup *setup)
{
    const char *const expected = getenv(DPERF_ENV_RANKS);
    if (!expected || strtoul(expected, NULL, 10) == setup->ranks) {
        return true;
    }
    dperf_status_refuse(setup->run_folder,
                        "%s ranks were asked for, but MPI_COMM_WORLD has %u; the launcher must take -n, and belong to "
                        "the program's MPI (%s)",
                        expected, setup->ranks, setup->mpi_library);
    return false;
}

static DPERF_PRINTF(2) void abandon(int status, const char *format, ...)
{
    if (!dperf_recorder_is_running()) {
        return;
    }
    char cause[128];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    dperf_recorder_abandon(DPERF_RANK_FAILED, status, cause);
}

/* Until then a program that has closed its sessions could open another, or call MPI_Init. */
static void on_early_exit(int status)
{
    if (world.is_borrowed && world.sessions == 0 && status == 0 && dperf_recorder_is_running()) {
        PMPI_Finalize();
    }
    abandon(status, "exited with status %d without calling %s", status,
            world.sessions > 0 ? "MPI_Session_finalize" : "MPI_Finalize");
}

static int finish_on_deletion(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    dperf_recorder_finish(world.finalize_caller);
    return MPI_SUCCESS;
}

/* MPI_Finalize first deletes attributes, the newest first, and libraries communicate in their callbacks. So the oldest
 * attribute ends the recording. MPICH goes on from those of MPI_COMM_SELF to those of MPI_COMM_WORLD. */
static void watch_finalize(void)
{
    int key = MPI_KEYVAL_INVALID;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish_on_deletion, &key, NULL);
#ifdef OPEN_MPI
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
#else
    PMPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
#endif
    PMPI_Comm_free_keyval(&key);
}

static void test_nothing(void)
{
    MPI_Request none = MPI_REQUEST_NULL;
    int flag = 0;
    PMPI_Test(&none, &flag, MPI_STATUS_IGNORE);
}

static void start_recording(const char *run_folder, dperf_call call, const void *caller)
{
    int rank = 0;
    int size = 0;
    int thread_level = MPI_THREAD_SINGLE;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    PMPI_Query_thread(&thread_level);
    dperf_rank_setup setup = {.run_folder = run_folder,
                              .rank = (uint32_t)rank,
                              .ranks = (uint32_t)size,
                              .calls_may_overlap = thread_level == MPI_THREAD_MULTIPLE,
                              .mpi_library = library_version(),
                              .failing_poll = test_nothing};
    if (!has_expected_size(&setup)) {
        _exit(EXIT_FAILURE);
    }
    dperf_hasten_pmix_link();
    dperf_comms_start();
    watch_finalize();
    survey_node(&setup);
    if (setup.cores_are_shared) {
        dperf_yield_when_idle();
    }
    dperf_exits_watch(on_early_exit);
    if (!dperf_recorder_prepare(&setup)) {
        _exit(EXIT_FAILURE);
    }
    /* A replay starts all ranks at once, so the time that each took to get ready must not show in the run. */
    PMPI_Barrier(MPI_COMM_WORLD);
    dperf_recorder_start(&setup, call, caller);
}

/* A spawned job has ranks of its own, and is no part of the recording. */
static int after_init(const char *run_folder, int result, dperf_call call, const void *caller)
{
    if (!run_folder) {
        return result;
    }
    MPI_Comm parent = MPI_COMM_NULL;
    if (result == MPI_SUCCESS && PMPI_Comm_get_parent(&parent) == MPI_SUCCESS && parent == MPI_COMM_NULL) {
        start_recording(run_folder, call, caller);
    }
    dperf_thread_is_inside = false;
    return result;
}

static void record_abort(int code, const void *caller)
{
    dperf_frame frame;
    if (dperf_frame_enter(&frame, DPERF_MPI_Abort, caller)) {
        dperf_frame_resume(&frame);
        dperf_frame_leave(&frame);
    }
    abandon(code & 0xff, "called MPI_Abort with code %d", code);
}

static int adopt_world(int *provided)
{
    world.is_borrowed = false;
    return PMPI_Query_thread(provided);
}

static int finalize(int (*next)(void), const void *caller)
{
    if (world.sessions > 0) {
        world.is_kept = true;
        return MPI_SUCCESS;
    }
    world.finalize_caller = world.finalize_caller ? world.finalize_caller : caller;
    const int result = next();
    dperf_recorder_finish(caller);
    return result;
}

typedef int session_init(dperf_word info, dperf_word handler, void *session);

/* The time that a session takes to open or close is left out, like that of MPI_Init. */
static void leave_out(dperf_frame *frame)
{
    dperf_frame_resume(frame);
    frame->outcome = DPERF_FRAME_NOTHING;
    dperf_frame_leave(frame);
}

static int open_session(session_init *next, dperf_word info, dperf_word handler, void *session, const void *caller)
{
    const char *const run_folder = dperf_thread_is_inside ? NULL : getenv(DPERF_ENV_RUN);
    int is_initialized = 1;
    if (run_folder && world.finalize_caller) {
        dperf_status_refuse(run_folder, "the program opens an MPI session after MPI_Finalize, where a trace ends");
    } else if (run_folder && !world.is_borrowed && PMPI_Initialized(&is_initialized) == MPI_SUCCESS &&
               !is_initialized) {
        const void *const outer_caller = dperf_fortran_caller;
        dperf_fortran_caller = caller;
        PMPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
        dperf_fortran_caller = outer_caller;
        world.is_borrowed = true;
    }
    dperf_frame frame;
    const bool is_recorded = dperf_frame_enter(&frame, DPERF_MPI_Session_init, caller);
    const int result = next(info, handler, session);
    if (is_recorded) {
        world.sessions += result == MPI_SUCCESS;
        leave_out(&frame);
    }
    return result;
}

static int close_session(int (*next)(void *session), void *session, const void *caller)
{
    dperf_frame frame;
    const bool is_recorded = dperf_frame_enter(&frame, DPERF_MPI_Session_finalize, caller);
    const int result = next(session);
    if (is_recorded) {
        leave_out(&frame);
    }
    if (is_recorded && result == MPI_SUCCESS && --world.sessions == 0 && world.is_kept) {
        PMPI_Finalize();
    }
    return result;
}

#define LIFETIME_WRAPPERS(prefix)                                                                                      \
    DPERF_INTERPOSER int prefix##_Init(int *argc, char ***argv)                                                        \
    {                                                                                                                  \
        DECLARE_NEXT(prefix##_Init, prefix##_Init);                                                                    \
        if (world.is_borrowed) {                                                                                       \
            return adopt_world(&(int){0});                                                                             \
        }                                                                                                              \
        const char *const run_folder = before_init();                                                                  \
        return after_init(run_folder, next(argc, argv), DPERF_MPI_Init, CALLER);                                       \
    }                                                                                                                  \
    DPERF_INTERPOSER int prefix##_Init_thread(int *argc, char ***argv, int required, int *provided)                    \
    {                                                                                                                  \
        DECLARE_NEXT(prefix##_Init_thread, prefix##_Init_thread);                                                      \
        if (world.is_borrowed) {                                                                                       \
            return adopt_world(provided);                                                                              \
        }                                                                                                              \
        const char *const run_folder = before_init();                                                                  \
        return after_init(run_folder, next(argc, argv, required, provided), DPERF_MPI_Init_thread, CALLER);            \
    }                                                                                                                  \
    DPERF_INTERPOSER int prefix##_Finalize(void)                                                                       \
    {                                                                                                                  \
        DECLARE_NEXT(prefix##_Finalize, prefix##_Finalize);                                                            \
        return finalize(next, CALLER);                                                                                 \
    }                                                                                                                  \
    DPERF_INTERPOSER int prefix##_Initialized(int *flag)                                                               \
    {                                                                                                                  \
        DECLARE_NEXT(prefix##_Initialized, prefix##_Initialized);                                                      \
        const int result = next(flag);                                                                                 \
        if (result == MPI_SUCCESS && world.is_borrowed && !dperf_thread_is_inside) {                                   \
            *flag = 0;                                                                                                 \
        }                                                                                                              \
        return result;                                                                                                 \
    }                                                                                                                  \
    DPERF_INTERPOSER int prefix##_Finalized(int *flag)                                                                 \
    {                                                                                                                  \
        DECLARE_NEXT(prefix##_Finalized, prefix##_Finalized);                                                          \
        const int result = next(flag);                                                                                 \
        if (result == MPI_SUCCESS && world.is_kept && !dperf_thread_is_inside) {                                       \
            *flag = 1;                                                                                                 \
        }                                                                                                              \
        return result;                                                                                                 \
    }                                                                                                                  \
    DPERF_INTERPOSER session_init prefix##_open_session __asm__(#prefix "_Session_init");                              \
    int prefix##_open_session(dperf_word info, dperf_word handler, void *session)                                      \
    {                                                                                                                  \
        DECLARE_NEXT(prefix##_open_session, prefix##_Session_init);                                                    \
        return open_session(next, info, handler, session, CALLER);                                                     \
    }                                                                                                                  \
    DPERF_INTERPOSER int prefix##_close_session(void *session) __asm__(#prefix "_Session_finalize");                   \
    int prefix##_close_session(void *session)                                                                          \
    {                                                                                                                  \
        DECLARE_NEXT(prefix##_close_session, prefix##_Session_finalize);                                               \
        return close_session(next, session, CALLER);                                                                   \
    }                                                                                                                  \
    DPERF_INTERPOSER int prefix##_Abort(MPI_Comm comm, int code)                                                       \
    {                                                                                                                  \
        DECLARE_NEXT(prefix##_Abort, prefix##_Abort);                                                                  \
        record_abort(code, CALLER);                                                                                    \
        return next(comm, code);                                                                                       \
    }

LIFETIME_WRAPPERS(MPI)
LIFETIME_WRAPPERS(PMPI)

#ifdef OPEN_MPI
/* Open MPI ends the job through this after a fatal error, and the rank may be killed before it gets to exit. */
DPERF_INTERPOSER int ompi_mpi_abort(MPI_Comm comm, int code);
int ompi_mpi_abort(MPI_Comm comm, int code)
{
    DECLARE_NEXT(ompi_mpi_abort, ompi_mpi_abort);
    abandon(code & 0xff, "met a fatal error of MPI, with code %d", code);
    return next(comm, code);
}
#endif
