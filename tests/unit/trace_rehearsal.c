/* Rehearsals of small programs whose time has a closed form. A message or a collective takes 1 us. */
#include "common/trace/store/clustering/rehearsal.h"
#include "tests/unit/trace_fixture.h"

enum {
    RANKS = 4,
    ROUNDS = 10,
    WORK_NS = 1000000,
    LATENCY_NS = 1000,
    HALF = 3 /* the id of a communicator */
};

static void append(dperf_writer *writer, dperf_event event, uint64_t compute_ns)
{
    dperf_writer_append(writer, &(dperf_step){.event = event, .timing.compute_ns = compute_ns});
}

static void pipeline(dperf_writer *writer, uint32_t rank, void *context)
{
    (void)context;
    dperf_event receive = plain_event(DPERF_MPI_Recv, 1);
    dperf_event send = plain_event(DPERF_MPI_Send, 2);
    receive.receive.rank = rank > 0 ? (int32_t)rank - 1 : DPERF_NO_RANK;
    send.send.rank = rank + 1 < RANKS ? (int32_t)rank + 1 : DPERF_NO_RANK;
    for (int round = 0; round < ROUNDS; round++) {
        append(writer, receive, 0);
        append(writer, send, WORK_NS);
    }
}

/* Even ranks form one communicator, and odd ranks another. */
static void split(dperf_writer *writer, uint32_t rank)
{
    const int32_t members[] = {(int32_t)rank % 2, (int32_t)rank % 2 + 2};
    dperf_event event = plain_event(DPERF_MPI_Comm_split, 1);
    event.created = HALF;
    event.members = members;
    event.member_count = DPERF_COUNT(members);
    append(writer, event, 0);
}

/* In each round one rank works, so each half waits in half of the rounds. */
static void barriers_in_halves(dperf_writer *writer, uint32_t rank, void *context)
{
    (void)context;
    split(writer, rank);
    dperf_event barrier = plain_event(DPERF_MPI_Barrier, 2);
    barrier.comm = HALF;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        append(writer, barrier, round % RANKS == rank ? WORK_NS : 0);
    }
}

/* The two members of each half work in turn, and wait for each other through persistent and wildcard requests. */
static void requests_in_halves(dperf_writer *writer, uint32_t rank, void *context)
{
    (void)context;
    split(writer, rank);
    const dperf_side partner = {.rank = rank < 2, .tag = 5};
    const dperf_request_ref requests[] = {{.id = 1, .matched.rank = DPERF_NO_RANK}, {.id = 2, .matched = partner}};
    dperf_event send = plain_event(DPERF_MPI_Send_init, 2);
    dperf_event receive = plain_event(DPERF_MPI_Irecv, 3);
    dperf_event start = plain_event(DPERF_MPI_Start, 4);
    dperf_event wait = plain_event(DPERF_MPI_Waitall, 5);
    send.comm = receive.comm = HALF;
    send.send = partner;
    send.created = requests[0].id;
    receive.receive = (dperf_side){.rank = DPERF_ANY_RANK, .tag = DPERF_ANY_TAG};
    receive.created = requests[1].id;
    start.requests = wait.requests = requests;
    start.request_count = 1;
    wait.request_count = 2;
    append(writer, send, 0);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        append(writer, receive, round % 2 == rank / 2 ? WORK_NS : 0);
        append(writer, start, 0);
        append(writer, wait, 0);
    }
}

static void deadlock(dperf_writer *writer, uint32_t rank, void *context)
{
    (void)context;
    dperf_event receive = plain_event(DPERF_MPI_Recv, 1);
    receive.receive.rank = (int32_t)rank ^ 1;
    append(writer, receive, WORK_NS);
}

static double rehearsed_ns(rank_program *program)
{
    dperf_trace *const trace = make_trace((dperf_writer_options){.ranks = RANKS}, program, NULL, NULL);
    const double ns = dperf_rehearse(trace);
    dperf_trace_close(trace);
    return ns;
}

static void ranks_wait_for_their_partners_alone(void)
{
    CU_ASSERT_EQUAL(rehearsed_ns(pipeline), ROUNDS * WORK_NS + (RANKS - 1) * (WORK_NS + LATENCY_NS));
    CU_ASSERT_EQUAL(rehearsed_ns(barriers_in_halves), ROUNDS * (WORK_NS / 2.0 + LATENCY_NS));
    CU_ASSERT_EQUAL(rehearsed_ns(requests_in_halves), ROUNDS * (WORK_NS + LATENCY_NS));
}

static void a_deadlock_has_no_time(void)
{
    CU_ASSERT_EQUAL(rehearsed_ns(deadlock), 0);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(ranks_wait_for_their_partners_alone), UNIT_TEST(a_deadlock_has_no_time),
                            CU_TEST_INFO_NULL};
