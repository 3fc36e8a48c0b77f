// A halo exchange on a grid of ranks, with sizes that only the first rank reads, and most kinds of collective call.
#include <mpi.h>

#include <cstddef>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

struct Settings {
    double factor;
    int size;
    int steps;
};

class Field
{
  public:
    Field(int height, int width) : rows(height), columns(width), cells(static_cast<size_t>(height + 2) * (width + 2))
    {
    }

    double &operator()(int row, int column)
    {
        return cells[row * (columns + 2) + column];
    }

    int rows;
    int columns;
    std::vector<double> cells;
};

static void share_settings(int rank, char **argv, Settings &settings)
{
    if (rank == 0) {
        settings.factor = 0.25;
        settings.size = std::stoi(argv[1]);
        settings.steps = std::stoi(argv[2]);
    }
    const int lengths[] = {1, 2};
    const MPI_Aint offsets[] = {offsetof(Settings, factor), offsetof(Settings, size)};
    const MPI_Datatype types[] = {MPI_DOUBLE, MPI_INT};
    MPI_Datatype whole;
    MPI_Type_create_struct(2, lengths, offsets, types, &whole);
    MPI_Type_commit(&whole);
    MPI_Bcast(&settings, 1, whole, 0, MPI_COMM_WORLD);
    MPI_Type_free(&whole);
}

// Each size comes from the call before.
static void chain_collectives(MPI_Comm comm)
{
    int rank, ranks, before = 0, most = 0, share = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    int own = 10 + 3 * rank;
    std::vector<int> counts(ranks), starts(ranks), incoming(ranks), places(ranks);
    std::vector<double> out(4096), in(4096);
    MPI_Scan(&own, &before, 1, MPI_INT, MPI_SUM, comm);
    MPI_Allgather(&before, 1, MPI_INT, counts.data(), 1, MPI_INT, comm);
    std::partial_sum(counts.begin(), counts.end() - 1, starts.begin() + 1);
    MPI_Gatherv(out.data(), before, MPI_DOUBLE, in.data(), counts.data(), starts.data(), MPI_DOUBLE, 0, comm);
    MPI_Alltoall(counts.data(), 1, MPI_INT, incoming.data(), 1, MPI_INT, comm);
    std::partial_sum(incoming.begin(), incoming.end() - 1, places.begin() + 1);
    MPI_Alltoallv(out.data(), counts.data(), starts.data(), MPI_DOUBLE, in.data(), incoming.data(), places.data(),
                  MPI_DOUBLE, comm);
    MPI_Scatter(starts.data(), 1, MPI_INT, &share, 1, MPI_INT, ranks - 1, comm);
    MPI_Allreduce(&share, &most, 1, MPI_INT, MPI_MAX, comm);
    MPI_Request request;
    MPI_Isend(out.data(), most + rank, MPI_DOUBLE, (rank + 1) % ranks, 5, comm, &request);
    MPI_Status status;
    MPI_Probe(MPI_ANY_SOURCE, 5, comm, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &share);
    MPI_Recv(in.data(), share, MPI_DOUBLE, status.MPI_SOURCE, 5, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &share, 1, MPI_INT, MPI_SUM, comm);
    MPI_Reduce(out.data(), in.data(), share, MPI_DOUBLE, MPI_SUM, 0, comm);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, ranks, up, down, left, right;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Settings settings = {};
    share_settings(rank, argv, settings);
    int dims[2] = {0, 0};
    const int wraps[2] = {1, 0};
    MPI_Comm grid, column;
    MPI_Dims_create(ranks, 2, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, wraps, 0, &grid);
    MPI_Cart_sub(grid, wraps, &column);
    MPI_Cart_shift(grid, 0, 1, &up, &down);
    MPI_Cart_shift(grid, 1, 1, &left, &right);
    Field a(settings.size / dims[0], settings.size / dims[1]);
    Field b(a.rows, a.columns);
    MPI_Datatype edge;
    MPI_Type_vector(a.rows, 1, a.columns + 2, MPI_DOUBLE, &edge);
    MPI_Type_commit(&edge);
    for (int step = 0; step < settings.steps; step++) {
        std::vector<MPI_Request> requests(2);
        MPI_Irecv(&a(1, 0), 1, edge, left, 1, grid, &requests[0]);
        MPI_Isend(&a(1, a.columns), 1, edge, right, 1, grid, &requests[1]);
        MPI_Sendrecv(&a(a.rows, 1), a.columns, MPI_DOUBLE, down, 0, &a(0, 1), a.columns, MPI_DOUBLE, up, 0, grid,
                     MPI_STATUS_IGNORE);
        MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
        for (int i = 1; i <= a.rows; i++) {
            for (int j = 1; j <= a.columns; j++) { // stencil
                b(i, j) = settings.factor * (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1));
            }
        }
        a.cells.swap(b.cells);
    }
    chain_collectives(column);
    MPI_Comm_free(&column);
    if (rank == 0) {
        std::cout << a(1, 1) << '\n';
    }
    MPI_Finalize();
}
