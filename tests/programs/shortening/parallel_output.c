/* parallel_output COUNT: writes its results with MPI-IO. Built with READ_BACK, it also sends as much as they say. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int count = atoi(argv[1]);
    double *const sums = calloc(count, sizeof *sums);
    for (int step = 0; step < 2000; step++) {
        for (int i = 0; i < count; i++) {
            sums[i] += 1.0 / (1 + step + i);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "sums.bin", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof *sums * count, sums, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    double first = 0;
#if READ_BACK == 1
    MPI_File_read_at(file, 0, &first, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
#endif
    MPI_File_close(&file);
#if READ_BACK == 2
    FILE *const again = fopen("sums.bin", "rb");
    first = fread(&first, sizeof first, 1, again) == 1 ? first : 0;
    fclose(again);
#endif
    char word[64] = "";
    MPI_Bcast(word, (int)first, MPI_CHAR, 0, MPI_COMM_WORLD);
    free(sums);
    return MPI_Finalize();
}
