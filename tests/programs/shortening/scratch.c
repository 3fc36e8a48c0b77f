/* Each loop that a comment follows must get that reason_code. Only locals that no iteration inherits are scratch. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int corners[2];
    int visits;
} element;

static void locate(int index, int count, int *place)
{
    *place = count - 1 - index;
}

static void locate_some(int index, int *place)
{
    if (index % 1000 == 0) {
        *place = index;
    }
}

static void gather(int index, element *found)
{
    found->corners[0] = index;
    found->corners[1] = index / 2;
}

static void gather_half(int index, element *found)
{
    found->corners[0] = index;
}

static void scatter(const element *found, double *values)
{
    values[found->corners[0]] += 1;
    values[found->corners[1]] += 1;
}

static void rewritten(double *values, int count)
{
    int place = 0;
    element found;
    for (int i = 0; i < count; i++) { /* shortened */
        locate(i, count, &place);
        values[place] += 1;
    }
    for (int i = 0; i < count; i++) { /* shortened */
        locate(i, count, &place);
        gather(place, &found);
        scatter(&found, values);
    }
}

static void inherited(double *values, int count)
{
    int early = 0;
    int seldom = 0;
    int after = 0;
    element half = {{0, 0}, 0};
    element counted = {{0, 0}, 0};
    for (int i = 0; i < count; i++) { /* address */
        values[early] += 1;
        locate(i, count, &early);
    }
    for (int i = 0; i < count; i++) { /* address */
        locate_some(i, &seldom);
        values[seldom] += 1;
    }
    for (int i = 0; i < count; i++) { /* address */
        locate(i, count, &after);
    }
    values[after] += 1;
    for (int i = 0; i < count; i++) { /* address */
        gather_half(i, &half);
        scatter(&half, values);
        half.corners[1] = i;
    }
    for (int i = 0; i < count; i++) { /* address */
        gather(counted.visits++, &counted);
        scatter(&counted, values);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int count = atoi(argv[1]);
    double *const values = calloc((size_t)count, sizeof *values);
    rewritten(values, count);
    inherited(values, count);
    printf("%g\n", values[0]);
    free(values);
    return MPI_Finalize();
}
