/* Calls that SMPI 3.32 gets wrong, in ways that would reach the trace or the program. */
#include "common/base/memory.h"
#include "runtime/recorder/hosting.h"

#include <mpi.h>
#include <string.h>

static __typeof__(&PMPI_Sendrecv) smpi_sendrecv;
static __typeof__(&PMPI_Sendrecv_replace) smpi_sendrecv_replace;

/* For a rank's exchange with itself, SMPI ignores the tags and gives a wrong source. */
static int sendrecv(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag, void *in, int in_count,
                    MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status)
{
    int rank = 0;
    if (to != from || PMPI_Comm_rank(comm, &rank) != MPI_SUCCESS || to != rank) {
        return smpi_sendrecv(out, out_count, out_type, to, out_tag, in, in_count, in_type, from, in_tag, comm, status);
    }
    MPI_Request send;
    int result = PMPI_Isend(out, out_count, out_type, to, out_tag, comm, &send);
    result = result == MPI_SUCCESS ? PMPI_Recv(in, in_count, in_type, from, in_tag, comm, status) : result;
    return result == MPI_SUCCESS ? PMPI_Wait(&send, MPI_STATUS_IGNORE) : result;
}

/* SMPI clears the buffer when nothing arrives, and aborts on an empty one. */
static int sendrecv_replace(void *data, int count, MPI_Datatype type, int to, int out_tag, int from, int in_tag,
                            MPI_Comm comm, MPI_Status *status)
{
    if (from == MPI_PROC_NULL || count == 0) {
        return PMPI_Sendrecv(data, count, type, to, out_tag, NULL, 0, type, from, in_tag, comm, status);
    }
    return smpi_sendrecv_replace(data, count, type, to, out_tag, from, in_tag, comm, status);
}

static int largest_prime_factor(int number)
{
    for (int factor = 2; factor <= number / factor; factor++) {
        while (number % factor == 0 && number > factor) {
            number /= factor;
        }
    }
    return number;
}

static int descending(const void *one, const void *other)
{
    return (*(const int *)other > *(const int *)one) - (*(const int *)other < *(const int *)one);
}

/* SMPI leaves the square of a prime whole, and makes 25 x 16 of 400. As in Open MPI, each factor here goes to the
 * shortest side so far, the largest first. */
DPERF_INTERPOSER int MPI_Dims_create(int nnodes, int ndims, int *dims)
{
    int left = nnodes;
    size_t open = 0;
    for (int i = 0; dims && i < ndims; i++) {
        open += dims[i] == 0;
        left = dims[i] == 0 ? left : dims[i] > 0 && left % dims[i] == 0 ? left / dims[i] : 0;
    }
    if (left < 1 || open == 0) {
        return PMPI_Dims_create(nnodes, ndims, dims);
    }
    int *const sides = dperf_alloc(open, sizeof *sides);
    for (size_t i = 0; i < open; i++) {
        sides[i] = 1;
    }
    while (left > 1) {
        const int factor = largest_prime_factor(left);
        sides[open - 1] *= factor;
        left /= factor;
        qsort(sides, open, sizeof *sides, descending);
    }
    for (int i = 0, next = 0; i < ndims; i++) {
        dims[i] = dims[i] ? dims[i] : sides[next++];
    }
    free(sides);
    return MPI_SUCCESS;
}

dperf_function dperf_mended(const char *name, dperf_function original)
{
    if (strcmp(name, "PMPI_Sendrecv") == 0) {
        smpi_sendrecv = (__typeof__(smpi_sendrecv))original;
        return (dperf_function)sendrecv;
    }
    if (strcmp(name, "PMPI_Sendrecv_replace") == 0) {
        smpi_sendrecv_replace = (__typeof__(smpi_sendrecv_replace))original;
        return (dperf_function)sendrecv_replace;
    }
    return original;
}
