/* A test program says after each call what steps.c must print for it, in the file expected.RANK. */
#ifndef EXPECT_H
#define EXPECT_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define EXPECT(...) (fprintf(expected, __VA_ARGS__), fputc('\n', expected))
#define REQUIRE(condition) ((condition) ? 0 : (fprintf(stderr, "not so: %s\n", #condition), MPI_Abort(WORLD, 9)))

static FILE *expected;
static int rank;
static double out[64];
static double in[64];

static void begin(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    char path[32];
    snprintf(path, sizeof path, "expected.%d", rank);
    expected = fopen(path, "w");
    EXPECT("Init");
}

static int end(void)
{
    MPI_Finalize();
    EXPECT("Finalize");
    return fclose(expected);
}

#endif
