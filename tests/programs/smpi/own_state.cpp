// Globals with constructors, a template's static member and an exception, on each rank; and vectors to share.
#include <cstdio>
#include <mpi.h>
#include <stdexcept>
#include <vector>

template <typename T> struct Counter {
    static inline T total = 0;
};

static std::vector<int> history(3, 1); // NOLINT(cert-err58-cpp)

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::vector<double> field(100000, 1.0);
    for (int round = 0; round <= 3; round++) {
        Counter<long>::total += rank;
        history.push_back(rank);
        for (double &value : field) {
            value = 0.5 * value + 1;
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    try {
        std::printf("%d\n", history.at(100));
    } catch (const std::out_of_range &) {
        std::printf("%d has %ld %zu\n", rank, Counter<long>::total, history.size());
    }
    std::fprintf(stderr, "field %p\n", static_cast<void *>(field.data()));
    return MPI_Finalize();
}
