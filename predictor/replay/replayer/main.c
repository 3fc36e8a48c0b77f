/* dperf-replay JOB OUTCOME PLATFORM DEPLOYMENT FOLDER [SimGrid's options]: replays a trace on SimGrid.
 * predictor/replay/engine.c starts it. */
#include "common/base/files.h"
#include "predictor/replay/replayer/diagnosis.h"
#include "predictor/replay/replayer/layout.h"
#include "predictor/replay/replayer/requests.h"
#include "predictor/replay/replayer/resolution.h"
#include "predictor/replay/replayer/routes.h"
#include "predictor/replay/replayer/smpi_carrier.h"
#include "predictor/replay/replayer/smpi_collectives.h"
#include "predictor/replay/replayer/steps.h"
#include "predictor/replay/replayer/wires.h"
#include "predictor/replay/timeline.h"

#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <simgrid/barrier.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    JOB_ARGUMENT = 1,
    OUTCOME_ARGUMENT,
    PLATFORM_ARGUMENT,
    DEPLOYMENT_ARGUMENT,
    FOLDER_ARGUMENT,
    ARGUMENT_COUNT
};

enum {
    LEAST_RANKS_FOR_HUGE_PAGES = 256,
    HEAP_BYTES_PER_RANK = 48 << 10
};

static sg_bar_t starting_line;
static uint32_t finished_ranks;

static _Noreturn void conclude(void)
{
    dperf_error error;
    if (dperf_replay.timeline && !dperf_timeline_finish(dperf_replay.timeline, &error)) {
        dperf_replay_fail("%s", error.message);
    }
    for (uint32_t rank = 0; rank < dperf_replay.job.ranks; rank++) {
        DPERF_PUSH(dperf_replay.outcome.ranks, dperf_replay.ranks[rank].times);
    }
    dperf_jumps_settle(dperf_replay.jumps, &dperf_replay.outcome);
    dperf_warn_of_unreceived_messages();
    dperf_check_layout();
    dperf_replay_end();
}

static void replay_rank(dperf_rank *rank)
{
    dperf_replay_steps(rank);
    rank->finished = true;
    if (++finished_ranks == dperf_replay.job.ranks) {
        conclude();
    }
    /* SMPI aborts on a message to an actor that has ended. */
    dperf_rank_await(rank, 0);
}

static void run_actor(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int id = 0;
    MPI_Comm_rank(dperf_replay.world, &id);
    dperf_rank *const rank = &dperf_replay.ranks[id];
    rank->alarm = sg_sem_init(0);
    if (MPI_COMM_WORLD == dperf_replay.world) { /* on the first rank to get here */
        /* Outside smpirun this variable holds a placeholder, and while it does, SMPI's node-aware algorithms crash.
         * Any real communicator that no collective uses cures that. */
        MPI_COMM_WORLD = MPI_COMM_SELF;
        dperf_smpi_carrier_init();
    }
    dperf_smpi_carrier_join();
    dperf_comms_join(rank);
    dperf_comms_each_smpi(rank, dperf_smpi_collectives_warm_up);
    /* From here on SMPI moves no payload. No rank may send before all have made that switch. */
    sg_barrier_wait(starting_line);
    smpi_replay_init(DPERF_RANK_FUNCTION, id, 0);
    if (id == 0) {
        dperf_choose_resolution();
    }
    sg_barrier_wait(starting_line);
    dperf_replay.origin = simgrid_get_clock();
    replay_rank(rank);
}

static void run_all_ranks(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    for (uint32_t rank = 0; rank < dperf_replay.job.ranks; rank++) {
        dperf_comms_join(&dperf_replay.ranks[rank]);
    }
    dperf_run_tasks(replay_rank);
}

/* The clock gets this far only when nothing else is left to happen. */
static void watch_for_deadlock(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    sg_actor_sleep_for(1e18);
    dperf_fail_on_deadlock();
}

static void choose_engine(void)
{
    const dperf_replay_job *const job = &dperf_replay.job;
    dperf_replay.uses_smpi = job->tuned_network || job->varies || job->link_effects.burst_bytes > 0 ||
                             job->link_effects.transport.size_count > 0;
    dperf_replay.has_actors = dperf_replay.uses_smpi || job->picked_collectives;
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        dperf_replay.has_actors = dperf_replay.has_actors || job->cores[rank].contended;
    }
}

static void prepare(void)
{
    const dperf_replay_job *const job = &dperf_replay.job;
    dperf_error error;
    if (!(dperf_replay.trace = dperf_trace_open(job->trace, &error)) ||
        (*job->timeline && !(dperf_replay.timeline = dperf_timeline_create(job->timeline, &error)))) {
        dperf_replay_fail("%s", error.message);
    }
    if (dperf_trace_run(dperf_replay.trace)->ranks != job->ranks) {
        dperf_replay_fail("%s changed while it was read", job->trace);
    }
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        dperf_replay.steps += dperf_trace_step_count(dperf_replay.trace, rank);
    }
    dperf_replay.ranks = dperf_alloc(job->ranks, sizeof *dperf_replay.ranks);
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        dperf_replay.ranks[rank] = (dperf_rank){.id = rank, .cursor = dperf_cursor_open(dperf_replay.trace, rank)};
    }
    choose_engine();
    dperf_replay.jumps = dperf_jumps_plan(dperf_replay.trace, job, dperf_replay.steps);
    dperf_comms_prepare();
    dperf_smpi_collectives_prepare();
    dperf_wires_prepare();
    dperf_requests_prepare();
    dperf_one_sided_prepare();
}

/* Thousands of ranks take turns, each with a little state, and so miss the TLB all the time. Their stacks must have
 * been made before, or they would take such pages too. */
static void use_huge_pages(void)
{
    const size_t bytes = (size_t)dperf_replay.job.ranks * HEAP_BYTES_PER_RANK;
    char *const start = sbrk(0);
    if (dperf_replay.job.ranks < LEAST_RANKS_FOR_HUGE_PAGES || bytes > INT_MAX || !mallopt(M_TRIM_THRESHOLD, INT_MAX) ||
        !mallopt(M_MMAP_MAX, 0)) {
        return;
    }
    void *volatile const room = malloc(bytes);
    free(room);
    char *const aligned = start + -(uintptr_t)start % (uintptr_t)sysconf(_SC_PAGESIZE);
    char *const end = sbrk(0);
    if (end > aligned) {
        madvise(aligned, (size_t)(end - aligned), MADV_HUGEPAGE);
    }
}

static void start_actors(const char *deployment)
{
    dperf_replay.send_buffer = dperf_reserve_addresses(DPERF_BUFFER_BYTES);
    dperf_replay.receive_buffer = dperf_reserve_addresses(DPERF_BUFFER_BYTES);
    SMPI_app_instance_register(DPERF_RANK_FUNCTION, NULL, (int)dperf_replay.job.ranks);
    dperf_replay.world = MPI_COMM_WORLD;
    simgrid_register_function(DPERF_RANK_FUNCTION, run_actor);
    simgrid_load_deployment(deployment);
    starting_line = sg_barrier_init(dperf_replay.job.ranks);
    sg_actor_create("watch", dperf_replay.ranks[0].host, watch_for_deadlock, 0, NULL);
    use_huge_pages();
}

static void simulate(const char *deployment)
{
    dperf_routes_prepare();
    dperf_messages_prepare();
    if (dperf_replay.has_actors) {
        start_actors(deployment);
    } else {
        sg_actor_create("ranks", dperf_replay.ranks[0].host, run_all_ranks, 0, NULL);
    }
    simgrid_run();
}

int main(int argc, char **argv)
{
    static dperf_bytes job;
    dperf_error error;
    if (argc < ARGUMENT_COUNT || !dperf_read_file(argv[JOB_ARGUMENT], SIZE_MAX, &job, &error) ||
        !dperf_job_decode(&dperf_replay.job, &job)) {
        fputs("dperf-replay is a part of `dperf predict`, and is not run by hand.\n", stderr);
        return EXIT_FAILURE;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* SimGrid refuses bad input by aborting */
    dperf_replay.outcome_path = argv[OUTCOME_ARGUMENT];
    if (dperf_replay.job.ranks > 0) {
        prepare();
    }
    if (chdir(argv[FOLDER_ARGUMENT]) != 0) {
        dperf_replay_fail("cannot enter %s, the folder of the platform", argv[FOLDER_ARGUMENT]);
    }
    smpi_init_options();
    simgrid_init(&argc, argv);
    simgrid_load_platform(argv[PLATFORM_ARGUMENT]);
    SMPI_init();
    if (dperf_replay.job.ranks > 0) {
        simulate(argv[DEPLOYMENT_ARGUMENT]);
        dperf_replay_fail("the simulation ended before the ranks did; does the platform turn hosts off?");
    }
    dperf_replay_end();
}
