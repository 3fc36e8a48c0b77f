/* work KIND N STEPS: compute of known traffic, threads or sleep, with a barrier after each step. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double cpu_seconds(void)
{
    struct timespec now;
    (clock_gettime)(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void *spin(void *milliseconds)
{
    for (const double end = cpu_seconds() + 1e-3 * (double)*(long *)milliseconds; cpu_seconds() < end;) {
        for (volatile int i = 0; i < 20000; i++) {
        }
    }
    return NULL;
}

static void run_step(const char *kind, long n, double *restrict a, const double *restrict b)
{
    if (strcmp(kind, "triad") == 0) {
        for (long i = 0; i < n; i++) {
            a[i] = b[i] + 0.5 * b[n + i];
        }
    } else if (strcmp(kind, "openmp") == 0) { /* n ms alone, and then four shares of n ms */
        spin(&n);
#pragma omp parallel for
        for (int share = 0; share < 4; share++) {
            spin(&n);
        }
    } else if (strcmp(kind, "pthreads") == 0) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++) {
            pthread_create(&threads[i], NULL, spin, &n);
        }
        for (int i = 0; i < 4; i++) {
            pthread_join(threads[i], NULL);
        }
    } else if (strcmp(kind, "file") == 0) {
        FILE *const file = fopen("work.out", "w");
        fwrite(b, sizeof *b, (size_t)n, file);
        fflush(file);
        fsync(fileno(file));
        fclose(file);
    } else {
        usleep((useconds_t)n * 1000);
    }
}

int main(int argc, char **argv)
{
    const long n = atol(argv[2]);
    double *const data = malloc(3 * (size_t)n * sizeof *data);
    for (long i = 0; i < 3 * n; i++) {
        data[i] = 1;
    }
    MPI_Init(&argc, &argv);
    for (int step = atoi(argv[3]); step > 0; step--) {
        run_step(argv[1], n, data, data + n);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return data[0] < 0;
}
