// Each loop that a comment follows must get that reason_code. A throw is a failure unless a handler above it goes on.
#include <mpi.h>

#include <cstdlib>
#include <stdexcept>

static void add_checked(double *values, int count)
{
    for (int i = 0; i < count; i++) { /* shortened */
        if (values[i] < 0) {
            throw std::runtime_error("negative");
        }
        values[i] += 1;
    }
}

static void add_tried(double *values, int count)
{
    for (int i = 0; i < count; i++) { /* trip_count */
        if (i == count - 2) {
            throw std::runtime_error("near the end");
        }
        values[i] += 1;
    }
}

static void add_pointed_to(double *values, int count)
{
    for (int i = 0; i < count; i++) { /* trip_count */
        if (i == count - 2) {
            throw std::runtime_error("near the end");
        }
        values[i] += 1;
    }
}

static void attempt(void (*work)(double *, int), double *values, int count)
{
    try {
        count % 2 ? add_tried(values, count) : work(values, count);
    } catch (const std::exception &) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    MPI_Init(&argc, &argv);
    const int count = std::atoi(argv[1]);
    auto *const values = static_cast<double *>(std::calloc(static_cast<std::size_t>(count), sizeof(double)));
    attempt(add_pointed_to, values, count);
    add_checked(values, count);
    std::free(values);
    return MPI_Finalize();
}
