/* Short loops whose work is set by something that their own text does not show. phases_work.c has the other half. */
#include <mpi.h>
#include <stdio.h>

void set_effort(int value);
double work(double x);

static double values[64];
static int counts[64];
static int fixed_counts[64];
static int is_careful;

static double refined(double x)
{
    if (is_careful) {
        for (int k = 0; k < 100000; k++) {
            x = x * 0.999 + 1;
        }
    }
    return x + 1;
}

static void by_table(const int *table)
{
    for (int i = 0; i < 64; i++) { /* varies */
        for (int k = 0; k < table[i]; k++) {
            values[i] = values[i] * 0.999 + 1;
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 64; i++) {
        fixed_counts[i] = 100 + i * argc;
    }
    for (int step = 0; step < 2000; step++) {
        const int is_hard = step >= 900 && step < 903;
        set_effort(is_hard ? 100000 : 100);
        counts[7] = is_hard ? 1000000 : 5000;
        is_careful = is_hard;
        for (int i = 0; i < 64; i++) { /* varies */
            values[i] = work(values[i]);
        }
        for (int i = 0; i < 64; i++) { /* varies */
            values[i] = refined(values[i]);
        }
        by_table(counts);
        for (int i = 0; i < 64; i++) { /* steady */
            for (int k = 0; k < fixed_counts[i]; k++) {
                values[i] = values[i] * 0.999 + 1;
            }
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    printf("%g\n", values[3]);
    return MPI_Finalize();
}
