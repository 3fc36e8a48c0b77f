/* Prints the file that its MPI came from. */
#define _GNU_SOURCE
#include <link.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static int print_if_mpi(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    return (strstr(module->dlpi_name, "/libmpi.so") || strstr(module->dlpi_name, "/libmpich.so")) &&
           puts(module->dlpi_name) < 0;
}

int run(void)
{
    MPI_Init(NULL, NULL);
    dl_iterate_phdr(print_if_mpi, NULL);
    for (int i = 0; i < 3; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
