/* Set-up and the steps share their messages' form, and what set-up receives sizes a later message. ORDER says what lies
 * between them. Only 1 to 3 keep the steps' data from set-up; in the others it really gets there. On two ranks. */
#include <mpi.h>

enum {
    COUNT = 200000
};

static double values[COUNT];
static MPI_Comm team;
static int rank;

static double step(void)
{
    double sum = 0;
    for (int i = 0; i < COUNT; i++) { /* the step */
        values[i] += 1;
        sum += values[i];
    }
    return sum / COUNT;
}

static double steps(void)
{
    double mean = 0;
    for (int i = 0; i < 300; i++) {
        mean = step();
        MPI_Sendrecv(NULL, 0, MPI_INT, 0, 9, NULL, 0, MPI_INT, 0, 9, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    }
    return mean;
}

static void send(double value)
{
    MPI_Send(&value, 1, MPI_DOUBLE, 1 - rank, 0, team);
}

static double receive(void)
{
    double value = 0;
    MPI_Recv(&value, 1, MPI_DOUBLE, 1 - rank, 0, team, MPI_STATUS_IGNORE);
    return value;
}

static double largest(double value, MPI_Op next)
{
    double results[2] = {0, 0};
    MPI_Allreduce(&value, &results[0], 1, MPI_DOUBLE, MPI_MAX, team);
    MPI_Allreduce(&value, &results[1], 1, MPI_DOUBLE, next, team);
    return results[0];
}

static int pass(MPI_Comm unused)
{
    return unused == MPI_COMM_NULL;
}

static double run(void)
{
    double size = 0;
#if ORDER == 1 || ORDER == 2
    send(7);
    size = receive();
    MPI_Barrier(ORDER == 1 ? team : MPI_COMM_WORLD); /* either holds the other rank back */
    send(steps());
    receive();
#elif ORDER == 3
    largest(steps(), MPI_SUM);
    size = largest(7, MPI_MIN);
#elif ORDER == 4 /* the other ranks do not wait there */
    size = rank == 0 ? receive() : 0;
    MPI_Barrier(MPI_COMM_SELF);
    const double mean = steps();
    if (rank == 1) {
        send(mean);
    }
#elif ORDER == 5 /* they wait in another place */
    if (rank == 0) {
        MPI_Barrier(team);
        size = receive();
    }
    if (rank == 1) {
        MPI_Barrier(team);
        send(steps());
    }
#elif ORDER == 6 /* the message arrives after the barrier */
    MPI_Request request;
    MPI_Irecv(&size, 1, MPI_DOUBLE, 1 - rank, 0, team, &request);
    MPI_Barrier(team);
    send(steps());
    MPI_Wait(&request, MPI_STATUS_IGNORE);
#elif ORDER == 7 /* the variable held another communicator at the barrier */
    const MPI_Comm both = team;
    size = rank == 0 ? receive() : 0;
    MPI_Comm_dup(MPI_COMM_SELF, &team);
    MPI_Barrier(team);
    team = both;
    const double mean = steps();
    if (rank == 1) {
        send(mean);
    }
#elif ORDER == 8 /* the pointer leads to no barrier */
    int (*volatile wait)(MPI_Comm) = rank < 0 ? MPI_Barrier : pass;
    size = rank == 0 ? receive() : 0;
    wait(MPI_COMM_WORLD);
    const double mean = steps();
    if (rank == 1) {
        send(mean);
    }
#elif ORDER == 9 /* a message replaces the communicator */
    const MPI_Comm both = team;
    size = rank == 0 ? receive() : 0;
    team = MPI_COMM_SELF;
    MPI_Barrier(team);
    MPI_Sendrecv(&both, sizeof both, MPI_BYTE, 0, 1, &team, sizeof team, MPI_BYTE, 0, 1, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    const double mean = steps();
    if (rank == 1) {
        send(mean);
    }
#else
    size = rank == 0 ? largest(7, MPI_SUM) : 0;
    if (rank == 1) {
        largest(steps(), MPI_SUM);
    }
#endif
    return size;
}

int main(int argc, char **argv)
{
    static char bytes[1000];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &team);
    const int size = (int)run();
    MPI_Bcast(bytes, size, MPI_CHAR, 0, MPI_COMM_SELF);
    return MPI_Finalize();
}
