/* On 2 ranks, prints a platform of two hosts whose link behaves like this machine's shared memory. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIZES = 13, /* 4 bytes to 64 MiB, in steps of 4 */
    BYTES_PER_SIZE = 1 << 27,
    MOST_TRIPS = 2000,
    FEWEST_TRIPS = 6
};

static int size_at(int index)
{
    return 4 << 2 * index;
}

/* The mean time of a message that was just written, and so has to leave the sender's cache. */
static double one_way_seconds(char *out, char *in, int size, int rank)
{
    const int wanted = BYTES_PER_SIZE / size;
    const int trips = wanted > MOST_TRIPS ? MOST_TRIPS : wanted < FEWEST_TRIPS ? FEWEST_TRIPS : wanted;
    double total = 0;
    for (int trip = -1; trip < trips; trip++) {
        memset(out, trip, (size_t)size);
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        MPI_Sendrecv(out, size, MPI_BYTE, 1 - rank, 0, in, size, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        total += trip < 0 ? 0 : MPI_Wtime() - start;
    }
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return total / trips / 2;
}

/* The link has 1 us and 1 GB/s, and the factors of each piece make it the line between two measured sizes. */
static void print_factors(const double *seconds, int of_latency)
{
    for (int i = 0; i + 1 < SIZES; i++) {
        const double slope = (seconds[i + 1] - seconds[i]) / (size_at(i + 1) - size_at(i));
        const double steepest = (seconds[i] + seconds[i + 1]) / (size_at(i) + size_at(i + 1)) * 0.999;
        const double per_byte = slope < 1e-12 ? 1e-12 : slope > steepest ? steepest : slope;
        const double latency = (seconds[i] + seconds[i + 1] - per_byte * (size_at(i) + size_at(i + 1))) / 2;
        printf("%s%d:%g", i ? ";" : "", i ? size_at(i) : 0, of_latency ? latency * 1e6 : 1e-9 / per_byte);
    }
}

static void print_platform(const double *seconds)
{
    printf("<?xml version=\"1.0\"?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
           "<platform version=\"4.1\">\n<config>\n<prop id=\"network/model\" value=\"SMPI\"/>\n"
           "<prop id=\"smpi/lat-factor\" value=\"");
    print_factors(seconds, 1);
    printf("\"/>\n<prop id=\"smpi/bw-factor\" value=\"");
    print_factors(seconds, 0);
    printf("\"/>\n</config>\n<zone id=\"shared-memory\" routing=\"Full\">\n"
           "<prop id=\"dperf/cores\" value=\"recording\"/>\n"
           "<host id=\"a\" speed=\"1Gf\"/>\n<host id=\"b\" speed=\"1Gf\"/>\n"
           "<link id=\"memory\" bandwidth=\"1GBps\" latency=\"1us\" sharing_policy=\"FATPIPE\"/>\n"
           "<route src=\"a\" dst=\"b\"><link_ctn id=\"memory\"/></route>\n</zone>\n</platform>\n");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *const out = malloc((size_t)size_at(SIZES - 1));
    char *const in = malloc((size_t)size_at(SIZES - 1));
    double seconds[SIZES];
    for (int i = 0; i < SIZES; i++) {
        seconds[i] = one_way_seconds(out, in, size_at(i), rank);
    }
    if (rank == 0) {
        print_platform(seconds);
    }
    free(out);
    free(in);
    return MPI_Finalize();
}
