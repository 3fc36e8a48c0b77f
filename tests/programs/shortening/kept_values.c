/* Each loop that a comment follows must get that reason_code. What they store is read in ways that no path shows. */
#include <mpi.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

enum {
    COUNT = 1000
};

static double values[COUNT];

static void set(int *target, int value)
{
    *target = value;
}

static int privately(void)
{
    int plain = 0;
    int addressed = 0;
    for (int i = 0; i < COUNT; i++) { /* address */
        plain = i;
    }
    for (int i = 0; i < COUNT; i++) { /* address */
        set(&addressed, i);
    }
#pragma omp parallel private(plain) firstprivate(addressed)
    {
        plain = 1;
        set(&addressed, plain);
    }
    return plain - addressed;
}

static int by_strtok(void)
{
    char text[4] = "a b";
    strtok(text, " ");
    for (int i = 0; i < COUNT; i++) { /* side_effect */
        text[2] = i % 2 ? ' ' : 'b';
    }
    return strtok(NULL, " ") != NULL;
}

static int by_jump(void)
{
    volatile int last = 0;
#ifdef JUMPS
    static jmp_buf back;
    if (setjmp(back)) {
        return last;
    }
#endif
    for (int i = 0; i < COUNT; i++) { /* address */
        last = i;
    }
#ifdef JUMPS
    longjmp(back, 1);
#endif
    return last;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    printf("%g %g %g\n", values[privately()], values[by_strtok()], values[by_jump()]);
    return MPI_Finalize();
}
