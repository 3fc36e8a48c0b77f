/* The ways in which MPI programs commonly talk, one for each name, with hardly any compute.
 *
 *     patterns NAME SIZE STEPS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

enum {
    ROOM = 1 << 16,
    MOST_RANKS = 512
};

static int rank, ranks, size, steps;
static double out[ROOM], in[ROOM];
static MPI_Request requests[2 * MOST_RANKS];

static int share_first(int items, int parts, int part)
{
    return items / parts + (part < items % parts);
}

static int share_spread(int items, int parts, int part)
{
    return items * (part + 1) / parts - items * part / parts;
}

static void sum(MPI_Comm comm)
{
    MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, comm);
}

/* Uneven blocks go round a ring, and nothing else separates the steps. */
static void ring(void)
{
    for (int step = 0; step < steps; step++) {
        for (int shift = 0; shift < ranks - 1; shift++) {
            MPI_Sendrecv(out, 3 * share_spread(size, ranks, (rank - shift + ranks) % ranks), MPI_DOUBLE,
                         (rank + 1) % ranks, 7, in, ROOM, MPI_DOUBLE, (rank + ranks - 1) % ranks, 7, WORLD,
                         MPI_STATUS_IGNORE);
        }
    }
}

/* Even ranks send first, the ends have one neighbour, and two things recur at their own pace. */
static void line(void)
{
    for (int step = 0; step < steps; step++) {
        if (step % 4 == 0) {
            MPI_Bcast(out, 2, MPI_DOUBLE, 0, WORLD);
        }
        for (int turn = 0; turn < 2; turn++) {
            if (rank % 2 == turn && rank + 1 < ranks) {
                MPI_Send(out, size, MPI_DOUBLE, rank + 1, step, WORLD);
            } else if (rank % 2 != turn && rank > 0) {
                MPI_Recv(in, size, MPI_DOUBLE, rank - 1, step, WORLD, MPI_STATUS_IGNORE);
            }
        }
        if (step % 7 == 6) {
            sum(WORLD);
        }
    }
}

/* A hand-made grid whose rows are the longer side. Ranks on an edge skip turns of the loop over directions. */
static void plane(void)
{
    int rows = 1;
    for (int divisor = 1; divisor * divisor <= ranks; divisor++) {
        rows = ranks % divisor ? rows : divisor;
    }
    const int columns = ranks / rows, row = rank / columns, column = rank % columns;
    const int neighbours[] = {row > 0 ? rank - columns : -1, row + 1 < rows ? rank + columns : -1,
                              column > 0 ? rank - 1 : -1, column + 1 < columns ? rank + 1 : -1};
    for (int step = 0; step < steps; step++) {
        int count = 0;
        for (int way = 0; way < 4; way++) {
            const int edge = way < 2 ? share_first(size, columns, column) : share_first(size, rows, row);
            if (neighbours[way] >= 0) {
                MPI_Irecv(in + way * size, edge, MPI_DOUBLE, neighbours[way], way ^ 1, WORLD, &requests[count++]);
                MPI_Isend(out, edge, MPI_DOUBLE, neighbours[way], way, WORLD, &requests[count++]);
            }
        }
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
        if ((step + 1) % 5 == 0) {
            sum(WORLD);
        }
    }
}

static MPI_Comm make_grid(int axes, int wraps, int *extents, int *place)
{
    const int periods[] = {wraps, wraps, wraps};
    MPI_Comm grid;
    MPI_Dims_create(ranks, axes, extents);
    MPI_Cart_create(WORLD, axes, extents, periods, 0, &grid);
    MPI_Cart_coords(grid, rank, axes, place);
    return grid;
}

static void exchange_faces(int wraps)
{
    int extents[3] = {0}, place[3];
    MPI_Comm grid = make_grid(3, wraps, extents, place);
    for (int step = 0; step < steps; step++) {
        for (int way = 0; way < 6; way++) {
            const int one = (way / 2 + 1) % 3, other = (way / 2 + 2) % 3;
            const int face =
                share_first(size, extents[one], place[one]) * share_first(size, extents[other], place[other]);
            int from, to;
            MPI_Cart_shift(grid, way / 2, way % 2 ? 1 : -1, &from, &to);
            MPI_Sendrecv(out, face, MPI_DOUBLE, to, way, in, face, MPI_DOUBLE, from, way, grid, MPI_STATUS_IGNORE);
        }
        sum(grid);
    }
    MPI_Comm_free(&grid);
}

static void torus(void)
{
    exchange_faces(1);
}

static void box(void)
{
    exchange_faces(0);
}

/* All eight neighbours on a torus, by persistent requests. */
static void persistent(void)
{
    int extents[2] = {0}, place[2], count = 0;
    MPI_Comm grid = make_grid(2, 1, extents, place);
    for (int way = 0; way < 9; way++) {
        const int there[] = {place[0] + way / 3 - 1, place[1] + way % 3 - 1};
        int neighbour;
        MPI_Cart_rank(grid, there, &neighbour);
        if (way != 4) {
            const int cells = way % 2 ? size : 1;
            MPI_Recv_init(in + way * size, cells, MPI_DOUBLE, neighbour, 8 - way, grid, &requests[count++]);
            MPI_Send_init(out, cells, MPI_DOUBLE, neighbour, way, grid, &requests[count++]);
        }
    }
    for (int step = 0; step < steps; step++) {
        MPI_Startall(count, requests);
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    }
    while (count > 0) {
        MPI_Request_free(&requests[--count]);
    }
}

/* Recursive halving and doubling. */
static void butterfly(void)
{
    for (int step = 0; step < steps; step++) {
        for (int bit = ranks / 2, count = size / 2; bit > 0; bit /= 2, count /= 2) {
            MPI_Sendrecv(out, count, MPI_DOUBLE, rank ^ bit, 0, in, count, MPI_DOUBLE, rank ^ bit, 0, WORLD,
                         MPI_STATUS_IGNORE);
        }
        for (int bit = 1; bit < ranks; bit *= 2) {
            MPI_Irecv(in, bit * 3, MPI_DOUBLE, rank ^ bit, bit, WORLD, requests);
            MPI_Send(out, bit * 3, MPI_DOUBLE, rank ^ bit, bit, WORLD);
            MPI_Wait(requests, MPI_STATUS_IGNORE);
        }
    }
}

/* A binomial reduction, for any number of ranks. */
static void tree(void)
{
    for (int step = 0; step < steps; step++) {
        for (int bit = 1; bit < ranks; bit *= 2) {
            if (rank & bit) {
                MPI_Send(out, size, MPI_DOUBLE, rank - bit, 0, WORLD);
                break;
            }
            if (rank + bit < ranks) {
                MPI_Recv(in, size, MPI_DOUBLE, rank + bit, 0, WORLD, MPI_STATUS_IGNORE);
            }
        }
        MPI_Barrier(WORLD);
    }
}

/* Broadcasts along rows and columns, from roots that move on. */
static void summa(void)
{
    int side = 1;
    while (side * side < ranks) {
        side++;
    }
    MPI_Comm row, column;
    MPI_Comm_split(WORLD, rank / side, rank, &row);
    MPI_Comm_split(WORLD, rank % side, rank, &column);
    for (int step = 0; step < steps; step++) {
        for (int root = 0; root < side; root++) {
            const int depth = share_first(size, side, root);
            MPI_Bcast(out, share_first(size, side, rank / side) * depth, MPI_DOUBLE, root, row);
            MPI_Bcast(out, share_first(size, side, rank % side) * depth, MPI_DOUBLE, root, column);
        }
        sum(row);
    }
}

/* Cannon's skew and shifts, and a transposition. */
static void cannon(void)
{
    int extents[2] = {0}, place[2], from, to;
    MPI_Comm grid = make_grid(2, 1, extents, place);
    const int cells = size / extents[0] * (size / extents[0]);
    for (int axis = 0; axis < 2; axis++) {
        MPI_Cart_shift(grid, axis, -place[1 - axis], &from, &to);
        MPI_Sendrecv_replace(out, cells, MPI_DOUBLE, to, 0, from, 0, grid, MPI_STATUS_IGNORE);
    }
    for (int shift = 0; shift < 2 * extents[0]; shift++) {
        MPI_Cart_shift(grid, shift % 2, -1, &from, &to);
        MPI_Sendrecv_replace(out, cells, MPI_DOUBLE, to, 1, from, 1, grid, MPI_STATUS_IGNORE);
    }
    to = place[1] * extents[0] + place[0];
    if (to != rank) {
        MPI_Sendrecv_replace(out, cells, MPI_DOUBLE, to, 2, to, 2, grid, MPI_STATUS_IGNORE);
    }
}

/* Rows and columns of a grid that need not be square. */
static void pencils(void)
{
    int extents[2] = {0}, place[2];
    MPI_Comm grid = make_grid(2, 0, extents, place), lines[2];
    MPI_Cart_sub(grid, (int[]){1, 0}, &lines[0]);
    MPI_Cart_sub(grid, (int[]){0, 1}, &lines[1]);
    for (int step = 0; step < steps; step++) {
        MPI_Alltoall(out, size / extents[0], MPI_DOUBLE, in, size / extents[0], MPI_DOUBLE, lines[0]);
        MPI_Reduce(out, in, size, MPI_DOUBLE, MPI_SUM, step % extents[1], lines[1]);
        MPI_Neighbor_allgather(out, 5, MPI_DOUBLE, in, 5, MPI_DOUBLE, grid);
    }
}

/* The pivot row of an elimination, from its owner. */
static void pivots(void)
{
    for (int row = 0; row < size; row++) {
        MPI_Bcast(out, size - row, MPI_DOUBLE, row % ranks, WORLD);
    }
}

static void vectors(void)
{
    int counts[MOST_RANKS], starts[MOST_RANKS], tiles[MOST_RANKS], places[MOST_RANKS];
    for (int i = 0; i < ranks; i++) {
        counts[i] = size / ranks + (i == ranks - 1 ? size % ranks : 0);
        starts[i] = i ? starts[i - 1] + counts[i - 1] : 0;
        tiles[i] = share_first(size, ranks, i) * share_first(size, ranks, rank);
        places[i] = i ? places[i - 1] + tiles[i - 1] : 0;
    }
    MPI_Scatterv(out, counts, starts, MPI_DOUBLE, in, counts[rank], MPI_DOUBLE, 0, WORLD);
    for (int step = 0; step < steps; step++) {
        MPI_Allgatherv(out, counts[rank], MPI_DOUBLE, in, counts, starts, MPI_DOUBLE, WORLD);
        MPI_Alltoallv(out, tiles, places, MPI_DOUBLE, in, tiles, places, MPI_DOUBLE, WORLD);
        MPI_Reduce_scatter(out, in, counts, MPI_DOUBLE, MPI_SUM, WORLD);
    }
    MPI_Gatherv(out, counts[rank], MPI_DOUBLE, in, counts, starts, MPI_DOUBLE, ranks - 1, WORLD);
    MPI_Gather(out, 2, MPI_DOUBLE, in, 2, MPI_DOUBLE, 0, WORLD);
}

/* Every rank sends to every other, and takes the messages as they come. */
static void everyone(void)
{
    for (int step = 0; step < steps; step++) {
        int count = 0;
        for (int other = 0; other < ranks; other++) {
            if (other != rank) {
                MPI_Irecv(in + other * size, size, MPI_DOUBLE, other, 0, WORLD, &requests[count++]);
            }
        }
        for (int shift = 1; shift < ranks; shift++) {
            MPI_Isend(out, size, MPI_DOUBLE, (rank + shift) % ranks, 0, WORLD, &requests[MOST_RANKS + shift - 1]);
        }
        for (int done = 0, which; done < count; done++) {
            MPI_Waitany(count, requests, &which, MPI_STATUS_IGNORE);
        }
        MPI_Waitall(count, requests + MOST_RANKS, MPI_STATUSES_IGNORE);
    }
}

/* Fixed shares of rows go out to the workers, and the results come back in any order. */
static void master(void)
{
    for (int step = 0; step < steps; step++) {
        for (int worker = 1; rank == 0 && worker < ranks; worker++) {
            MPI_Send(out, share_first(size, ranks - 1, worker - 1) * size, MPI_DOUBLE, worker, 1, WORLD);
        }
        for (int worker = 1; rank == 0 && worker < ranks; worker++) {
            MPI_Recv(in, ROOM, MPI_DOUBLE, MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);
        }
        if (rank > 0) {
            MPI_Recv(in, ROOM, MPI_DOUBLE, 0, 1, WORLD, MPI_STATUS_IGNORE);
            MPI_Send(out, share_first(size, ranks - 1, rank - 1), MPI_DOUBLE, 0, 2, WORLD);
        }
    }
}

/* Whoever hands in a result gets the next of SIZE tasks. */
static void farm(void)
{
    MPI_Status status;
    int given = 0;
    while (rank == 0 && given < ranks - 1) {
        given++;
        MPI_Send(out, 10, MPI_DOUBLE, given, given, WORLD);
    }
    for (int done = 0; rank == 0 && done < size; done++) {
        MPI_Recv(in, 4, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        if (given < size) {
            MPI_Send(out, 10, MPI_DOUBLE, status.MPI_SOURCE, ++given, WORLD);
        } else {
            MPI_Send(out, 0, MPI_DOUBLE, status.MPI_SOURCE, 0, WORLD);
        }
    }
    while (rank > 0 && (MPI_Recv(in, 10, MPI_DOUBLE, 0, MPI_ANY_TAG, WORLD, &status), status.MPI_TAG)) {
        MPI_Send(out, 4, MPI_DOUBLE, 0, status.MPI_TAG, WORLD);
    }
}

static void windows(void)
{
    MPI_Win window;
    MPI_Win_create(in, sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &window);
    for (int step = 0; step < steps; step++) {
        MPI_Win_fence(0, window);
        MPI_Put(out, size, MPI_DOUBLE, (rank + 1) % ranks, 0, size, MPI_DOUBLE, window);
        MPI_Win_fence(0, window);
    }
    MPI_Win_free(&window);
}

static unsigned scramble(unsigned one, unsigned other)
{
    unsigned hash = one * 2654435761U + other * 40503U + 12345U;
    hash = (hash ^ hash >> 15) * 2246822519U;
    return (hash ^ hash >> 13) >> 4;
}

/* The data picks how much moves on, as with particles. */
static void particles(void)
{
    for (int step = 0; step < steps; step++) {
        MPI_Sendrecv(out, size + (int)(scramble(rank, step) % (size / 4)), MPI_DOUBLE, (rank + 1) % ranks, 0, in, ROOM,
                     MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

/* The data picks the partner. */
static void erratic(void)
{
    for (int step = 0; step < steps; step++) {
        const int shift = (int)(scramble(ranks, step) % ranks), to = (rank + shift) % ranks,
                  from = (rank - shift + ranks) % ranks;
        MPI_Sendrecv(out, 1, MPI_DOUBLE, to, 0, in, 1, MPI_DOUBLE, from, 0, WORLD, MPI_STATUS_IGNORE); /* by data */
        sum(WORLD);
    }
}

#define PATTERN(name) {#name, name}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } patterns[] = {PATTERN(ring),       PATTERN(line),      PATTERN(plane),     PATTERN(torus),    PATTERN(box),
                    PATTERN(persistent), PATTERN(butterfly), PATTERN(tree),      PATTERN(summa),    PATTERN(cannon),
                    PATTERN(pencils),    PATTERN(pivots),    PATTERN(vectors),   PATTERN(everyone), PATTERN(master),
                    PATTERN(farm),       PATTERN(windows),   PATTERN(particles), PATTERN(erratic)};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    for (size_t i = 0; argc == 4 && ranks <= MOST_RANKS && i < sizeof patterns / sizeof *patterns; i++) {
        if (strcmp(argv[1], patterns[i].name) == 0) {
            size = atoi(argv[2]);
            steps = atoi(argv[3]);
            patterns[i].run();
            return MPI_Finalize();
        }
    }
    fputs("usage: patterns NAME SIZE STEPS\n", stderr);
    return MPI_Abort(WORLD, 2);
}
