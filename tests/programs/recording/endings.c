/* Makes three barriers and prints its arguments; then the last rank ends in the way that the first one names. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *way = "";
static volatile sig_atomic_t was_asked_to_stop;

static int is(const char *name)
{
    return strcmp(way, name) == 0;
}

static int overflow(const volatile char *outer)
{
    volatile char frame[4096] = {outer[0]};
    return frame[0] ? 0 : overflow(frame) + frame[1];
}

static void note_stop(int number)
{
    was_asked_to_stop = number;
}

static void end_early(void)
{
    if (is("abort")) {
        MPI_Abort(MPI_COMM_WORLD, 7);
    } else if (is("exit") || is("exit-0")) {
        exit(is("exit") ? 5 : 0);
    } else if (is("crash")) {
        overflow("");
    } else if (is("bad-call")) {
        MPI_Send(way, 1, MPI_CHAR, 99, 0, MPI_COMM_WORLD);
    } else if (is("killed")) {
        sleep(1);
        MPI_Barrier(MPI_COMM_SELF);
        raise(SIGKILL);
    } else if (is("hang")) {
        fclose(fopen("hanging", "w"));
        sleep(100);
    }
}

static void go_on_regardless(void)
{
    if (is("no-room")) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
    } else if (is("survive")) {
        raise(SIGTERM);
        if (fork() == 0) {
            _exit(3);
        }
        wait(NULL);
        printf("handled signal %d\n", was_asked_to_stop);
    }
}

int main(int argc, char **argv)
{
    way = argc > 1 ? argv[1] : "";
    if (is("survive")) {
        signal(SIGTERM, note_stop);
    }
    MPI_Init(&argc, &argv);
    int rank;
    int ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < 3; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == ranks - 1) {
        for (int i = 1; i < argc; i++) {
            printf("[%s]%s", argv[i], i + 1 < argc ? "" : "\n");
        }
        end_early();
        go_on_regardless();
    }
    MPI_Bcast(&argc, 1, MPI_INT, ranks - 1, MPI_COMM_WORLD);
    MPI_Finalize();
    return is("status") ? 42 : 0;
}
