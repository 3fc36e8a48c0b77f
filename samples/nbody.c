/* Gravitational N-body simulation by direct summation and leapfrog steps. Each rank moves a share of the bodies and
 * gathers the positions of all. The bodies start as a ring in circular orbit, which turns at a known rate.
 *
 * Usage: nbody [BODIES [STEPS]]
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static const double pi = 3.14159265358979323846;
static const double softening = 0.05; /* squared */

typedef struct {
    double x, y, z;
} vector;

static void *new_array(int count, size_t size)
{
    void *array = malloc((count + 1) * size);
    if (!array) {
        fprintf(stderr, "nbody: out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return array;
}

/* The angular speed at which a ring of radius 1 and mass 1 balances its own pull. */
static double orbit_rate(int bodies)
{
    double pull = 0;
    for (int i = 1; i < bodies; i++) {
        const double inward = 1 - cos(2 * pi * i / bodies);
        pull += inward / pow(2 * inward + softening, 1.5) / bodies;
    }
    return sqrt(pull);
}

static vector on_circle(double radius, double angle)
{
    return (vector){radius * cos(angle), radius * sin(angle), 0};
}

static void drift(int count, double time, const vector *velocity, vector *position)
{
    for (int i = 0; i < count; i++) {
        position[i].x += time * velocity[i].x;
        position[i].y += time * velocity[i].y;
        position[i].z += time * velocity[i].z;
    }
}

static void kick(int count, int bodies, double time, const vector *own, const vector *all, vector *velocity)
{
    for (int i = 0; i < count; i++) {
        vector pull = {0, 0, 0};
        for (int j = 0; j < bodies; j++) {
            const double dx = all[j].x - own[i].x;
            const double dy = all[j].y - own[i].y;
            const double dz = all[j].z - own[i].z;
            const double squared = dx * dx + dy * dy + dz * dz + softening;
            const double strength = 1 / (squared * sqrt(squared));
            pull.x += strength * dx;
            pull.y += strength * dy;
            pull.z += strength * dz;
        }
        velocity[i].x += time * pull.x / bodies;
        velocity[i].y += time * pull.y / bodies;
        velocity[i].z += time * pull.z / bodies;
    }
}

static double summed_error(int first, int count, int bodies, double turn, const vector *position)
{
    double error = 0;
    for (int i = 0; i < count; i++) {
        const vector expected = on_circle(1, 2 * pi * (first + i) / bodies + turn);
        error += fabs(position[i].x - expected.x) + fabs(position[i].y - expected.y) + fabs(position[i].z);
    }
    return error / bodies;
}

/* Moves this rank's bodies, and returns its part of their mean distance from the known orbit. */
static double simulate(int bodies, int steps, int rank, int ranks)
{
    int *counts = new_array(ranks, sizeof *counts);
    int *offsets = new_array(ranks, sizeof *offsets);
    for (int r = 0; r < ranks; r++) {
        offsets[r] = 3 * (int)((long)bodies * r / ranks);
        counts[r] = 3 * (int)((long)bodies * (r + 1) / ranks) - offsets[r];
    }
    const int first = (int)((long)bodies * rank / ranks);
    const int count = (int)((long)bodies * (rank + 1) / ranks) - first;
    vector *all = new_array(bodies, sizeof *all);
    vector *position = new_array(count, sizeof *position);
    vector *velocity = new_array(count, sizeof *velocity);

    const double rate = orbit_rate(bodies);
    for (int i = 0; i < count; i++) {
        const double angle = 2 * pi * (first + i) / bodies;
        position[i] = on_circle(1, angle);
        velocity[i] = on_circle(rate, angle + pi / 2);
    }

    /* The ring is unstable, so long runs take shorter steps. */
    const double dt = fmin(0.005, 1.0 / steps);
    for (int step = 0; step < steps; step++) {
        drift(count, dt / 2, velocity, position);
        MPI_Allgatherv(position, 3 * count, MPI_DOUBLE, all, counts, offsets, MPI_DOUBLE, MPI_COMM_WORLD);
        kick(count, bodies, dt, position, all, velocity);
        drift(count, dt / 2, velocity, position);
    }

    const double error = summed_error(first, count, bodies, rate * dt * steps, position);
    free(counts);
    free(offsets);
    free(all);
    free(position);
    free(velocity);
    return error;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const double start = MPI_Wtime();
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int bodies = argc > 1 ? atoi(argv[1]) : 8000;
    const int steps = argc > 2 ? atoi(argv[2]) : 30;
    if (bodies < 2 || bodies > 100000000 || steps < 1) {
        if (rank == 0) {
            fprintf(stderr, "usage: nbody [BODIES [STEPS]], with at least 2 bodies and 1 step\n");
        }
        MPI_Finalize();
        return 2;
    }

    double error = simulate(bodies, steps, rank, ranks);
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (!(error < 1e-4)) {
        fprintf(stderr, "nbody: wrong result, error %g\n", error);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 0) {
        printf("nbody: %d bodies, %d steps on %d ranks, error %.1e\n", bodies, steps, ranks, error);
        fprintf(stderr, "time: %.6f s\n", MPI_Wtime() - start);
    }
    MPI_Finalize();
    return 0;
}
