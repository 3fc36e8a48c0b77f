/* Calls of BLAS and FFTW, each with its verdict. */
#include <cblas.h>
#include <fftw3.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

void daxpy_(const int *count, const double *factor, const double *x, const int *x_step, double *y, const int *y_step);

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int n = atoi(argv[1]);
    const int cells = n * n;
    const int one = 1;
    double *const a = calloc((size_t)cells, sizeof *a);
    double *const product = calloc((size_t)cells, sizeof *product);
    const int many = 16 * cells; /* so that a call is too long to be left whole */
    double *const steps = calloc((size_t)many, sizeof *steps);
    double *const counted = calloc((size_t)many, sizeof *counted);
    fftw_complex *const wave = fftw_alloc_complex((size_t)cells);
    fftw_complex *const spectrum = fftw_alloc_complex((size_t)cells);
    const fftw_plan plan = fftw_plan_dft_2d(n, n, wave, wave, FFTW_FORWARD, FFTW_ESTIMATE);
    const fftw_plan steering = fftw_plan_dft_1d(cells, spectrum, spectrum, FFTW_FORWARD, FFTW_ESTIMATE);
    a[0] = steps[0] = 1;
    double norm = 0;
    for (int step = 0; step < 300; step++) {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, a, n, 1, product, n); /* shortened */
        norm += cblas_ddot(cells, product, 1, product, 1);                                             /* shortened */
        fftw_execute(plan);                                                                            /* shortened */
        daxpy_(&many, &(double){1}, steps, &one, counted, &one); /* mpi_argument */
        MPI_Sendrecv_replace(product, cells, MPI_DOUBLE, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    }
    fftw_execute(steering); /* guards_mpi */
    if (*(double *)spectrum == 1e300) {
        MPI_Barrier(MPI_COMM_SELF);
    }
    MPI_Bcast(a, (int)counted[0], MPI_CHAR, 0, MPI_COMM_WORLD);
    printf("%g %g\n", norm, *(double *)wave);
    fftw_destroy_plan(plan);
    return MPI_Finalize();
}
