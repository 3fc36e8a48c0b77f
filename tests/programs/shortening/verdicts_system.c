/* Each loop that a comment follows must get that reason_code, in a program that uses files, seeds and windows. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

static int n;

static void steer(long tag)
{
    MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, (int)(tag % 100), MPI_COMM_WORLD);
}

static void read_size(const char *path)
{
    FILE *const input = fopen(path, "r");
    char *line = NULL;
    size_t room = 0;
    if (!input || getline(&line, &room, input) <= 0) {
        exit(1);
    }
    n = atoi(line);
    free(line);
    fclose(input);
}

static void write_results(const double *values)
{
    struct stat status;
    if (stat("results", &status) != 0 || !S_ISDIR(status.st_mode)) {
        mkdir("results", 0700);
    }
    FILE *const output = fopen("results/new", "w");
    fwrite(values, sizeof *values, (size_t)n, output);
    fclose(output);
    rename("results/new", "results/last");
}

static void through_window(double *values)
{
    double *halo = NULL;
    MPI_Win window;
    MPI_Win_allocate(sizeof *halo, sizeof *halo, MPI_INFO_NULL, MPI_COMM_WORLD, &halo, &window);
    MPI_Win_fence(0, window);
    MPI_Put(values + 1, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window);
    MPI_Win_fence(0, window);
    values[0] = *halo;
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    read_size(argv[1]);
    srand((unsigned)time(NULL) + (unsigned)argc);
    int *const picks = calloc((size_t)n, sizeof *picks);
    const size_t bytes = (size_t)n * sizeof(double);
    double *const values = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < n; i++) { /* address */
        picks[i] = rand() % n;
    }
    for (int i = 0; i < n; i++) { /* shortened */
        values[i] += values[picks[i]] + 1;
    }
    through_window(values);
    write_results(values);
#ifdef BY_SIZE
    struct stat status;
    stat("results/last", &status);
    steer(status.st_size);
#elif defined BY_DURATION
    const time_t start = time(NULL);
    srand((unsigned)(time(NULL) - start));
    steer(rand() % 9);
#endif
    steer(n);
    munmap(values, bytes);
    free(picks);
    return MPI_Finalize();
}
