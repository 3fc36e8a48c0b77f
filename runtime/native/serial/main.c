/* Records a program without MPI as one rank, from entering main to leaving it or exiting. */
#include "runtime/native/exits.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/host.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/interpose.h"
#include "runtime/recorder/recorder.h"
#include "runtime/recorder/status.h"

#include <unistd.h>

typedef int main_function(int argc, char **argv, char **environment);
typedef int start_function(main_function *main, int argc, char **argv, dperf_function init, dperf_function fini,
                           dperf_function loader_fini, void *stack_end);

DPERF_INTERPOSER start_function __libc_start_main;

static main_function *program_main;
static char *run_folder;
static pid_t process; /* that entered main and has not finished, rather than one that it forked */

/* With MPI's time counted as compute, the prediction would be wrong on every network. */
static void refuse_mpi(void)
{
    dperf_strings libraries = {0};
    dperf_host_list_mpis(&libraries, true);
    if (libraries.count > 0) {
        dperf_status_refuse(run_folder,
                            "the command was run as a program without MPI, but it used %s; give -n RANKS and --mpi, "
                            "and let dperf start the launcher",
                            libraries.items[0]);
    }
    dperf_strings_free(&libraries);
}

static void finish(int status)
{
    (void)status;
    if (getpid() != process) {
        return;
    }
    process = 0;
    dperf_recorder_finish(NULL);
    dperf_thread_is_inside = true;
    refuse_mpi();
    dperf_thread_is_inside = false;
}

/* Its children inherit the preloading, and count as part of its time. */
static bool is_the_program(void)
{
    const char *const launched = getenv(DPERF_ENV_PROCESS);
    return launched && strtol(launched, NULL, 10) == process;
}

static int recorded_main(int argc, char **argv, char **environment)
{
    dperf_thread_is_inside = true;
    process = getpid();
    dperf_exits_watch(finish);
    const dperf_rank_setup setup = {.run_folder = run_folder, .ranks = 1, .host_ranks = 1};
    if (is_the_program() && dperf_recorder_prepare(&setup)) {
        dperf_recorder_start(&setup, DPERF_MPI_Init, NULL);
    }
    dperf_thread_is_inside = false;
    const int status = program_main(argc, argv, environment);
    finish(status);
    return status;
}

int __libc_start_main(main_function *main, int argc, char **argv, dperf_function init, dperf_function fini,
                      dperf_function loader_fini, void *stack_end)
{
    start_function *const next = (start_function *)dperf_find_next("__libc_start_main", NULL);
    const char *const folder = getenv(DPERF_ENV_RUN);
    if (folder) {
        run_folder = dperf_copy_string(folder);
        program_main = main;
        dperf_clock_prepare();
    }
    return next(folder ? recorded_main : main, argc, argv, init, fini, loader_fini, stack_end);
}
