/* Each loop that a comment follows must get that reason_code. The program is analysed and run, never timed. */
#include <assert.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "verdicts.h"

struct grid {
    int size;
    int *neighbours;
    double *values;
    double scale;
    int counts[4];
};

static int rank;
static int n;

static double *fresh(void)
{
    return allocate((size_t)n * sizeof(double));
}

static void fields_and_allocations(void)
{
    struct grid *const grids = allocate(2 * sizeof *grids);
    struct grid *const grid = &grids[rank];
    grid->size = n;
    grid->neighbours = allocate((size_t)n * sizeof(int));
    grid->values = fresh();
    grid->counts[rank] = 1;
    for (int i = 0; i < grid->size; i++) { /* address */
        grid->neighbours[i] = (i + 1) % n;
    }
    for (int i = 0; i < grid->size; i++) { /* shortened */
        grid->values[i] += grid->values[grid->neighbours[i]] + 1;
        grid->scale += grid->values[i];
    }
    MPI_Bcast(grid->values, grid->counts[rank], MPI_DOUBLE, 0, MPI_COMM_WORLD);
    printf("%g\n", grid->scale);
}

static void convergence(void)
{
    double *const a = fresh();
    double change = 1;
    for (int step = 1; change > 1e-2; step++) { /* contains_mpi */
        change = 0;
        for (int i = 0; i < n; i++) { /* trip_count */
            a[i] = 1.0 / step;
            change = fmax(change, a[i]);
        }
        MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
}

static void cost_and_work(void)
{
    double *const x = fresh();
    double *const y = fresh();
    double *const z = fresh();
    double *const w = fresh();
    double force = 0;
    for (int i = 0; i < n; i++) { /* block_cost */
        x[i] = i;
    }
    for (int i = 0; i < n; i++) { /* shortened */
        y[i] = i;
    }
    for (int i = 0; i < n; i++) { /* guards_work */
        z[i] = i;
    }
    for (int i = 0; i < n; i++) { /* shortened */
        if (x[i] < 10) {
            force += exp(-x[i]) / (1 + x[i] * x[i]);
        }
        force += y[i] > force ? y[i] : 0;
    }
    if (z[1] > 0) {
        scale(w, n, 2);
    }
    if (force == 1) {
        for (int i = 0; i < n; i++) { /* shortened */
            w[i] = y[i] + 2 * w[i];
        }
    } else {
        for (int i = 0; i < n; i++) { /* shortened */
            w[i] = force * y[i] + 2 * w[i];
        }
    }
    printf("%g\n", w[1]);
}

static void other_sinks(void)
{
    int divisor = 1;
    int length = 1;
    int choice = 0;
    int draws = 0;
    int flag = 0;
    for (int i = 0; i < n; i++) { /* divisor */
        divisor += i & 1;
    }
    for (int i = 0; i < n; i++) { /* size */
        length += i & 1;
    }
    for (int i = 0; i < n; i++) { /* call_target */
        choice ^= i;
    }
    for (int i = 0; i < n; i++) { /* mpi_argument */
        draws += rand() & 1;
    }
    for (int i = 0; i < n; i++) { /* guards_mpi */
        flag ^= i;
    }
    double (*const function)(double) = choice ? sin : cos;
    free(malloc((size_t)length));
    MPI_Sendrecv(NULL, 0, MPI_INT, rank, rand() % 100, NULL, 0, MPI_INT, rank, MPI_ANY_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    if (flag == 1) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    printf("%d %g %d\n", n / divisor, function(1), draws);
}

static void packed_buffer(void)
{
    double *const out = fresh();
    double *const in = fresh();
    ((int *)out)[rank] = 3;
    for (int i = 1; i < n; i++) { /* shortened */
        out[i] = i;
    }
    MPI_Sendrecv(out, n, MPI_DOUBLE, rank, 7, in, n, MPI_DOUBLE, rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, ((int *)in)[rank], MPI_COMM_WORLD);
}

/* Rank 0's second broadcast is the others' third in the text. */
static void order_of_collectives(void)
{
    long sent = 0;
    long received = 0;
    long later = 0;
    for (int i = 0; i < n; i++) { /* mpi_argument */
        sent += i & 1;
    }
    if (rank == 0) {
        MPI_Bcast(&sent, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    }
    MPI_Bcast(&received, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    if (rank != 0) {
        MPI_Bcast(&later, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    }
    MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, (int)received % 100, MPI_COMM_WORLD);
}

static void located_maximum(void)
{
    struct {
        double value;
        int rank;
    } best = {0, rank};
    for (int i = 0; i < n; i++) { /* mpi_argument */
        best.value += rank;
    }
    MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, best.rank, MPI_COMM_WORLD);
}

static void shapes(void)
{
    double *const a = fresh();
    int i;
    for (i = 0; i < 3; i++) { /* too_short */
        a[i] = 1;
    }
    for (i = 1; i < n; i *= 2) { /* not_counted */
        a[i] = 2;
    }
    for (i = 0; i < n; i++) { /* early_exit */
        if (i == n / 2) {
            break;
        }
    }
    for (i = 0; i < n; i++) { /* not_copyable */
        static int calls;
        calls++;
    }
    for (i = 0; i < n; i++) { /* trip_count */
        i += i & 1;
    }
    for (i = 0; i < n; i++) { /* shortened */
        double *const own = malloc(2 * sizeof *own);
        int order[2] = {1, 0};
        own[order[i & 1]] = i;
        a[i] = own[order[i & 1]];
        free(own);
    }
    MPI_Bcast(a, i, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

static void give_up_unless_all(int ok)
{
    MPI_Allreduce(MPI_IN_PLACE, &ok, 1, MPI_INT, MPI_MIN, MPI_COMM_SELF);
    if (!ok) {
        MPI_Abort(MPI_COMM_WORLD, 3);
        exit(3);
    }
}

static int checks(void)
{
    double *const a = fresh();
    double *const b = fresh();
    double *const c = fresh();
    double *const d = fresh();
    int errors = 0;
    for (int i = 0; i < n; i++) { /* shortened */
        a[i] = b[i] = c[i] = 1;
    }
    for (int i = 0; i < n; i++) { /* exit */
        d[i] = 1;
    }
    if (d[0] != 1) {
        exit(0);
    }
    for (int i = 0; i < n; i++) { /* shortened */
        assert(a[i] == 1);
        if (b[i] != 1) {
            printf("wrong at %d\n", i);
            errors++;
        }
    }
    give_up_unless_all(fabs(c[n - 1] - 1) < 1e-9);
    return errors;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    n = rank == 0 ? atoi(argv[1]) : 0;
    MPI_Bcast(&n, sizeof n, MPI_BYTE, 0, MPI_COMM_WORLD);
    order_of_collectives();
    fields_and_allocations();
    convergence();
    cost_and_work();
    other_sinks();
    packed_buffer();
    located_maximum();
    shapes();
    const int errors = checks();
    MPI_Finalize();
    return errors ? 1 : 0;
}
