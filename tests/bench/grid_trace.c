/* grid_trace RANKS STEPS FILE [rows|loose]: writes the trace of a halo exchange on a periodic grid with uneven work,
 * without running anything. It sizes reports and replays at rank counts that one machine cannot record.
 *
 * Each step ends with an allreduce. With `rows`, the halo goes through a Cartesian communicator, and the allreduce
 * along the rows and then the columns of the square grid. With `loose` there is none. */
#include "common/base/hash.h"
#include "common/trace/store/writer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    NEIGHBOURS = 4,
    HALO_BYTES = 32768,
    GRID = DPERF_COMM_SELF + 1,
    ROW,
    COLUMN
};

static bool has_rows;
static bool is_loose;

static void emit(dperf_writer *writer, dperf_call call, dperf_event event, double compute_ns)
{
    event.call = call;
    event.comm = event.comm                                                         ? event.comm
                 : has_rows && call != DPERF_MPI_Init && call != DPERF_MPI_Finalize ? GRID
                                                                                    : DPERF_COMM_WORLD;
    event.root = DPERF_NO_RANK;
    event.send.rank = call == DPERF_MPI_Isend ? event.send.rank : DPERF_NO_RANK;
    event.receive.rank = call == DPERF_MPI_Irecv ? event.receive.rank : DPERF_NO_RANK;
    dperf_writer_append(writer, &(dperf_step){event, {.compute_ns = (uint64_t)compute_ns, .call_ns = 2000}});
}

static void exchange(dperf_writer *writer, int32_t rank, int32_t ranks, double compute_ns)
{
    const int32_t side = (int32_t)sqrt(ranks);
    const int32_t offsets[NEIGHBOURS] = {1, ranks - 1, side, ranks - side};
    dperf_request_ref requests[2 * NEIGHBOURS];
    for (uint32_t i = 0; i < NEIGHBOURS; i++) {
        const uint64_t bytes = HALO_BYTES >> (i / 2);
        const dperf_side from = {(rank + ranks - offsets[i]) % ranks, (int32_t)i, bytes};
        const dperf_side to = {(rank + offsets[i]) % ranks, (int32_t)i, bytes};
        emit(writer, DPERF_MPI_Irecv, (dperf_event){.created = 2 * i + 1, .receive = from}, i == 0 ? compute_ns : 0);
        emit(writer, DPERF_MPI_Isend, (dperf_event){.created = 2 * i + 2, .send = to}, 0);
        requests[2 * i] = (dperf_request_ref){.id = 2 * i + 1, .matched = from};
        requests[2 * i + 1] = (dperf_request_ref){.id = 2 * i + 2, .matched.rank = DPERF_NO_RANK};
    }
    emit(writer, DPERF_MPI_Waitall, (dperf_event){.request_count = DPERF_COUNT(requests), .requests = requests}, 0);
}

static void create(dperf_writer *writer, uint32_t id, uint32_t first, uint32_t stride, uint32_t count)
{
    int32_t *const members = dperf_alloc(count, sizeof *members);
    for (uint32_t i = 0; i < count; i++) {
        members[i] = (int32_t)(first + i * stride);
    }
    emit(writer, id == GRID ? DPERF_MPI_Cart_create : DPERF_MPI_Cart_sub,
         (dperf_event){
             .comm = id == GRID ? DPERF_COMM_WORLD : GRID, .created = id, .members = members, .member_count = count},
         0);
    free(members);
}

static void reduce(dperf_writer *writer, uint32_t comm, double compute_ns)
{
    emit(writer, DPERF_MPI_Allreduce, (dperf_event){.comm = comm, .send.bytes = 8, .receive.bytes = 8}, compute_ns);
}

static void write_rank(dperf_writer *writer, uint32_t rank, uint32_t ranks, uint64_t steps)
{
    const double usual_ns = 1e6 * (1 + 0.5 * exp(-pow(6.0 * rank / ranks - 2, 2)));
    emit(writer, DPERF_MPI_Init, (dperf_event){0}, 0);
    if (has_rows) {
        const uint32_t side = (uint32_t)sqrt(ranks);
        create(writer, GRID, 0, 1, ranks);
        create(writer, ROW, rank - rank % side, 1, side);
        create(writer, COLUMN, rank % side, side, side);
    }
    for (uint64_t step = 1; step <= steps; step++) {
        const double noise = (double)(dperf_hash_mix(rank, step) % 1000) / 1000;
        exchange(writer, (int32_t)rank, (int32_t)ranks, usual_ns * (1 + 0.02 * noise));
        if (has_rows) {
            reduce(writer, ROW, usual_ns / 10);
            reduce(writer, COLUMN, 0);
        } else if (!is_loose) {
            reduce(writer, DPERF_COMM_WORLD, usual_ns / 10);
        }
    }
    emit(writer, DPERF_MPI_Finalize, (dperf_event){0}, 0);
}

int main(int argc, char **argv)
{
    has_rows = argc == 5 && strcmp(argv[4], "rows") == 0;
    is_loose = argc == 5 && strcmp(argv[4], "loose") == 0;
    const unsigned long ranks = argc == 4 || has_rows || is_loose ? strtoul(argv[1], NULL, 10) : 0;
    if (ranks == 0 || ranks > DPERF_MAX_RANKS || (has_rows && fmod(sqrt((double)ranks), 1) != 0)) {
        fputs("usage: grid_trace RANKS STEPS FILE [rows|loose], where rows needs a square number of ranks\n", stderr);
        return 2;
    }
    dperf_error error;
    dperf_merger *const merger = dperf_merger_new();
    bool done = true;
    for (uint32_t rank = 0; done && rank < ranks; rank++) {
        dperf_writer *const writer = dperf_writer_new(&(dperf_writer_options){.rank = rank, .ranks = (uint32_t)ranks});
        write_rank(writer, rank, (uint32_t)ranks, strtoull(argv[2], NULL, 10));
        done = dperf_merger_add(merger, writer, &(dperf_rank_info){.complete = true}, &error);
        dperf_writer_free(writer);
    }
    dperf_run_info run = {.complete = true, .uses_mpi = true};
    dperf_strings_addf(&run.command, "grid_trace %s %s", argv[1], argv[2]);
    done = done && dperf_merger_write(merger, &run, argv[3], true, &error);
    if (!done) {
        fprintf(stderr, "%s\n", error.message);
    }
    dperf_run_info_free(&run);
    dperf_merger_free(merger);
    return !done;
}
