/* loop_forms N WEIGHT: loops as people write them, in C89. After each, a message has the size of the index that it left
 * behind. */
/* clang-format off */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define EACH(index, limit) for (index = 0; index < (limit); index++)

static double total;
static char buffer[100000];

static void work(long weight)
{
    long k;
    double sum = 0;
    for (k = 0; k < weight; k++) {
        sum += 1.0 / (double)(k + 1);
    }
    total += sum;
}

static void send_index(long index)
{
    MPI_Bcast(buffer, (int)(index + 5000), MPI_CHAR, 0, MPI_COMM_SELF);
}

int main(int argc, char **argv)
{
    int i, j, n, step;
    unsigned u;
    size_t z;
    long weight;
    char *p;
    MPI_Init(&argc, &argv);
    n = atoi(argv[1]);
    weight = atol(argv[2]);
    step = argc;

    EACH(i, n) work(weight);
    send_index(i);
    for (i = n; i >= -7; i -= 2) work(weight);
    send_index(i);
    for (i = 1, j = 3 * n; i <= 3 * n; i += step, j--) work(weight);
    send_index(i + 2 * j);
    for (z = (size_t)n; z-- > 0;) work(weight);
    send_index((long)(z + 1));
    for (u = 5; (unsigned)n > u + 1; u = u + 1) work(weight);
    send_index((long)u);
    for (p = buffer; p != buffer + n; p++) work(weight);
    send_index(p - buffer);
    if (n > 0)
        for (i = 0; i < n; i++)
            for (j = 0; j < i; j++) work(2 * weight / n);
    else
        goto done;
    send_index(i);
    for (i = 0; i < 1e3; i++) {
        if (i % 3 == 0) continue;
        work(weight);
    }
    send_index(i);
    for (i = n; i < 0; i++) work(weight);
    send_index(i);
done:
    printf("%s:%d: %.17g\n", __FILE__, __LINE__, total);
    return MPI_Finalize();
}
