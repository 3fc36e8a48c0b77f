/* A regular program takes the same room however long it runs, in the file and in memory. */
#include "tests/unit/trace_fixture.h"

#include <malloc.h>

typedef struct {
    uint32_t ranks;
    uint64_t steps;
    uint64_t seed;
} program_size;

static void append(dperf_writer *writer, dperf_event event, uint64_t compute_ns)
{
    dperf_writer_append(writer, &(dperf_step){.event = event, .timing = {.compute_ns = compute_ns, .call_ns = 900}});
}

/* On a periodic grid that is 4 ranks wide, with 10% of noise. */
static void halo(dperf_writer *writer, uint32_t rank, void *context)
{
    const program_size *const size = context;
    const uint32_t neighbours[] = {(rank + 4) % size->ranks, (rank + size->ranks - 4) % size->ranks,
                                   rank / 4 * 4 + (rank + 1) % 4, rank / 4 * 4 + (rank + 3) % 4};
    uint64_t noise = rank;
    for (uint64_t step = 0; step < size->steps; step++) {
        for (size_t i = 0; i < DPERF_COUNT(neighbours); i++) {
            dperf_event exchange = plain_event(DPERF_MPI_Sendrecv, 1);
            exchange.send = (dperf_side){(int32_t)neighbours[i], 0, 1024};
            exchange.receive = (dperf_side){(int32_t)neighbours[i ^ 1], 0, 1024};
            append(writer, exchange, 50 + random_below(&noise, 10));
        }
        append(writer, plain_event(DPERF_MPI_Allreduce, 2), 45000 + random_below(&noise, 10000));
    }
}

static uint64_t file_size(rank_program *program, program_size size)
{
    uint64_t bytes = 0;
    dperf_trace_close(make_trace((dperf_writer_options){.ranks = size.ranks}, program, &size, &bytes));
    return bytes;
}

static void a_halo_trace_is_small(void)
{
    const uint64_t bytes = file_size(halo, (program_size){.ranks = 16, .steps = 10000});
    CU_ASSERT(bytes <= 20000);
    CU_ASSERT(file_size(halo, (program_size){.ranks = 16, .steps = 100000}) <= 2 * bytes);
}

/* The allocator's own count, which a sanitizer leaves at 0. */
static size_t heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void the_steady_state_allocates_nothing(void)
{
    dperf_writer *const writer = dperf_writer_new(&(dperf_writer_options){.ranks = 16});
    halo(writer, 0, &(program_size){.ranks = 16, .steps = 40000});
    const size_t warm = heap_in_use();
    halo(writer, 0, &(program_size){.ranks = 16, .steps = 200000});
    CU_ASSERT_EQUAL(heap_in_use(), warm);
    dperf_writer_free(writer);
}

static void run_loops(dperf_writer *writer, uint64_t code, uint32_t depth)
{
    for (uint64_t statements = 2 + random_below(&code, 3); statements; statements--) {
        const uint64_t rounds = 1 + random_below(&code, 6);
        const bool is_loop = depth && random_below(&code, 2);
        for (uint64_t round = 0; is_loop && round < rounds; round++) {
            run_loops(writer, ~code, depth - 1);
        }
        append(writer, plain_event(DPERF_MPI_Barrier, (uint32_t)random_below(&code, 4)), 10);
    }
}

static void nested_loops(dperf_writer *writer, uint32_t rank, void *context)
{
    const program_size *const size = context;
    for (uint64_t step = 0; step < size->steps; step++) {
        run_loops(writer, size->seed + rank, 3);
    }
}

/* Each round has more message sizes than the writer tolerates before it forgets them phase by phase. */
static void recurring_phases(dperf_writer *writer, uint32_t rank, void *context)
{
    const program_size *const size = context;
    dperf_event send = plain_event(DPERF_MPI_Send, 1);
    for (uint64_t i = 0; i < size->steps * 12000; i++) {
        send.send = (dperf_side){(int32_t)rank, 0, i % 12000 / 200 * 10 + i % 10};
        append(writer, send, 10);
    }
}

/* The share of the steps that the outermost loop around the middle covers. */
static double main_loop_share(rank_program *program, program_size size)
{
    dperf_trace *const trace = make_trace((dperf_writer_options){.ranks = 1}, program, &size, NULL);
    const uint64_t steps = dperf_trace_step_count(trace, 0);
    dperf_cursor *const cursor = dperf_cursor_open(trace, 0);
    dperf_repeat repeat = {0};
    dperf_cursor_seek(cursor, steps / 2);
    dperf_cursor_repeats(cursor, &repeat, 1);
    dperf_cursor_close(cursor);
    dperf_trace_close(trace);
    return (double)(repeat.length * repeat.rounds) / (double)steps;
}

static void outer_loops_are_found(void)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        CU_ASSERT(main_loop_share(nested_loops, (program_size){.steps = 100, .seed = seed}) > 0.85);
    }
    CU_ASSERT(main_loop_share(recurring_phases, (program_size){.steps = 50}) > 0.85);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(a_halo_trace_is_small), UNIT_TEST(the_steady_state_allocates_nothing),
                            UNIT_TEST(outer_loops_are_found), CU_TEST_INFO_NULL};
