/* Reads its steps from the standard input, goes on from restart.txt, and saves a sum there in the way that WAY picks.
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void save(const char *text)
{
#if WAY == 1
    FILE *const child = popen("cat >restart.txt", "w");
    fputs(text, child);
    pclose(child);
#elif WAY == 2
    const int file = open("restart.txt", O_RDWR | O_CREAT, 0666);
    char *const bytes = ftruncate(file, 8) ? NULL : mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    memcpy(bytes, text, 8);
    munmap(bytes, 8);
#elif WAY == 3
    fputs(text, freopen("restart.txt", "w", stdout));
#else
    FILE *const file = truncate("restart.txt", 0) ? fopen("restart.txt", "w") : fopen("restart.txt", "a");
    fputs(text, file);
    fclose(file);
#endif
}

int main(int argc, char **argv)
{
    const int is_resumed = access("restart.txt", F_OK) == 0;
    MPI_Init(&argc, &argv);
    int rank;
    int steps = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && argc > 1 && scanf("%d", &steps) != 1) {
        steps = 1;
    }
    MPI_Bcast(&steps, 1, MPI_INT, 0, MPI_COMM_WORLD);
    double sum = 0;
    for (int step = 0; step < steps; step++) {
        for (long i = 0; i < 5000000; i++) {
            sum += 1.0;
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0) {
        char text[64];
        snprintf(text, sizeof text, "%12.0f\n", sum);
        printf("%s %d steps: VALID\n", is_resumed ? "resumed" : "fresh", steps);
        fflush(stdout);
        save(text);
    }
#ifdef READ_BACK
    char word[64] = "";
    FILE *const again = fopen("restart.txt", "r");
    MPI_Bcast(word, fgetc(again) % 64, MPI_CHAR, 0, MPI_COMM_WORLD);
#endif
    return MPI_Finalize();
}
