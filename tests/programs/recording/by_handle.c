/* Asks the library that its argument names for each of MPI's functions, as bindings for other languages do. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *const library = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
    ((int (*)(int *, char ***))dlsym(library, "MPI_Init"))(NULL, NULL);
    for (int i = 0; i < 3; i++) {
        ((int (*)(void *))dlsym(library, "MPI_Barrier"))(dlsym(library, "ompi_mpi_comm_world"));
    }
    return ((int (*)(void))dlsym(library, "MPI_Finalize"))();
}
