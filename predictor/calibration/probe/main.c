/* dperf-probe-MPI SECONDS [near]: measures the links from rank 0, and its node. `dperf calibrate` launches it.
 * With `near`, it measures only the link inside the node. */
#include "common/base/memory.h"
#include "common/probes/system_facts.h"
#include "predictor/calibration/probe/link.h"
#include "predictor/calibration/probe/node.h"
#include "predictor/calibration/probe/patterns.h"
#include "predictor/calibration/probe/trials.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    TAG_TURN = 100,
    MACHINE_NAME_BYTES = 40,
    PATIENCE_SECONDS = 100 /* beyond the time that was asked for, after which a link counts as stuck */
};

typedef struct {
    char name[MACHINE_NAME_BYTES];
} machine;

/* Containers on one kernel have host names of their own, and share this. */
static machine this_machine(void)
{
    machine own = {0};
    if (!dperf_find_line("/proc/sys/kernel/random/boot_id", "", own.name, sizeof own.name)) {
        gethostname(own.name, sizeof own.name - 1);
    }
    return own;
}

/* The first other rank on the machine of rank 0, or off it; 0 if there is none. */
static int find_partner(const machine *machines, int ranks, bool on_it)
{
    for (int rank = 1; rank < ranks; rank++) {
        if ((strcmp(machines[rank].name, machines[0].name) == 0) == on_it) {
            return rank;
        }
    }
    return 0;
}

static void give_turn(int rank, int serves)
{
    MPI_Send(&serves, 1, MPI_INT, rank, TAG_TURN, MPI_COMM_WORLD);
}

/* Sleeps between looks, to leave the cores and the memory to what is being measured. */
static bool await_turn(void)
{
    int serves = 0;
    MPI_Request request;
    MPI_Irecv(&serves, 1, MPI_INT, 0, TAG_TURN, MPI_COMM_WORLD, &request);
    for (int has_come = 0; !has_come; MPI_Request_get_status(request, &has_come, MPI_STATUS_IGNORE)) {
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return serves;
}

/* Ranks of one machine that talk through a network stand for two nodes, unless there is a real second one. */
static void measure(int partner, bool may_stand_for_nodes, const char *scope, double seconds)
{
    give_turn(partner, true);
    if (may_stand_for_nodes && !dperf_link_is_memory(partner)) {
        dperf_report_figure("node", "one-machine", 1);
        scope = "far";
    }
    dperf_measure_link(partner, scope, seconds);
    dperf_drill_lead(partner, (dperf_drill){.pattern = DPERF_PATTERN_END});
}

static void lead(const machine *machines, int ranks, double seconds, bool only_near)
{
    dperf_error error = {"the launcher started one rank, or ranks of another MPI; see --mpi and --launcher"};
    if (ranks < 2 || (!only_near && !dperf_measure_node(seconds / 5, &error))) {
        fprintf(stderr, "dperf: %s\n", error.message);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    const int near = find_partner(machines, ranks, true);
    const int far = find_partner(machines, ranks, false);
    if (far && !only_near) {
        measure(far, false, "far", seconds);
    }
    if (near) {
        measure(near, !far && !only_near, "near", far ? seconds / 3 : seconds);
    }
    for (int rank = 1; rank < ranks; rank++) {
        give_turn(rank, false);
    }
}

int main(int argc, char **argv)
{
    const double seconds = argc > 1 ? strtod(argv[1], NULL) : 0;
    if (!(seconds > 0)) {
        fputs("dperf-probe is a part of `dperf calibrate`, and is not run by hand.\n", stderr);
        return EXIT_FAILURE;
    }
    alarm((unsigned)(2 * seconds) + PATIENCE_SECONDS);
    int rank = 0;
    int ranks = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const machine own = this_machine();
    machine *const machines = dperf_alloc((size_t)ranks, sizeof *machines);
    MPI_Gather(&own, sizeof own, MPI_BYTE, machines, sizeof own, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        lead(machines, ranks, seconds, argc > 2);
    }
    while (rank > 0 && await_turn()) {
        dperf_drill_serve();
    }
    free(machines);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
