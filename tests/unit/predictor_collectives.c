/* Collectives, overheads, copies inside a node and progress, against closed forms and against each other. */
#include "predictor/platform/networks.h"
#include "predictor/replay/mpi/price.h"
#include "tests/unit/predictor_fixture.h"

#define MEBIBYTE 1048576.0
#define WORK_PER_BYTE (dperf_usual_costs.work_traffic / DPERF_USUAL_CORE_BANDWIDTH)

static dperf_call call;
static uint64_t bytes;
static uint32_t count;

/* Nodes of 4 cores, LATENCY and BANDWIDTH apart. Copies inside them take next to no time. */
static dperf_scenario cluster(const char *properties, const char *ranks_per_node)
{
    char *const text = dperf_format(
        "<platform version='4.1'><zone id='z' routing='Full'><prop id='dperf/cores' value='recording'/>"
        "<prop id='dperf/grow' value='yes'/>%s<cluster id='c' prefix='n' suffix='' radical='0-1' speed='3Gf' core='4' "
        "bw='1MBps' lat='0.5ms' sharing_policy='SPLITDUPLEX' loopback_bw='1TBps' "
        "loopback_lat='1ns'/></zone></platform>",
        properties);
    put_file("cluster.xml", text);
    free(text);
    dperf_scenario scenario = dperf_scenario_new();
    scenario.platform = "cluster.xml";
    scenario.ranks_per_node.value = strtod(ranks_per_node, NULL);
    return scenario;
}

static double predict_on(scene *play, int32_t ranks, const char *properties, const char *ranks_per_node)
{
    record_scene(play, ranks);
    const dperf_scenario scenario = cluster(properties, ranks_per_node);
    return predict(&scenario);
}

static void one_collective(actor *self)
{
    dperf_event event = collective(call, bytes);
    const dperf_call_kind kind = dperf_calls[call].kind;
    const bool has_root = kind == DPERF_KIND_BCAST || kind == DPERF_KIND_REDUCE || kind == DPERF_KIND_GATHER ||
                          kind == DPERF_KIND_SCATTER;
    event.root = has_root ? 1 : DPERF_NO_RANK;
    event.created = dperf_calls[call].mode == DPERF_CALL_NONBLOCKING;
    emit(self, event);
    if (event.created) {
        emit_wait(self, 1, 1);
    }
}

static double time_of(dperf_call which, double size, int32_t ranks, const char *mpi, const char *ranks_per_node)
{
    char *const property = dperf_format("<prop id='dperf/mpi' value='%s'/>", mpi);
    call = which;
    bytes = (uint64_t)size;
    const double seconds = predict_on(one_collective, ranks, property, ranks_per_node);
    free(property);
    return seconds;
}

static void each_library_chooses_by_size_and_ranks(void)
{
    const double large = 16 * MEBIBYTE;
    const double halves = 2 * large * 31 / 32 / BANDWIDTH + 10 * LATENCY + large * 31 / 32 * WORK_PER_BYTE;
    ASSERT_NEAR(time_of(DPERF_MPI_Allreduce, large, 32, "mpich", "1"), halves, 1e-6);
    ASSERT_NEAR(time_of(DPERF_MPI_Iallreduce, large, 32, "openmpi", "1"), halves, 1e-6);
    ASSERT_NEAR(time_of(DPERF_MPI_Iallreduce, 8, 256, "mpich", "1"), 8 * (LATENCY + 8 / BANDWIDTH), 1e-4);
    /* A 4-nomial tree, in which a rank sends three copies; then a scatter and a ring. */
    ASSERT_NEAR(time_of(DPERF_MPI_Bcast, large, 64, "openmpi", "1"), 3 * (LATENCY + 3 * large / BANDWIDTH), 1e-6);
    ASSERT_NEAR(time_of(DPERF_MPI_Bcast, large, 64, "mpich", "1"), (6 + 63) * LATENCY + 2 * large * 63 / 64 / BANDWIDTH,
                1e-4);
    /* Bruck's algorithm, and pairs. */
    ASSERT_NEAR(time_of(DPERF_MPI_Alltoall, 8, 64, "mpich", "1"), 6 * (LATENCY + 32 * 8 / BANDWIDTH), 1e-3);
    ASSERT_NEAR(time_of(DPERF_MPI_Alltoall, 65536, 1024, "mpich", "1"), 1023 * (LATENCY + 65536 / BANDWIDTH), 1e-4);
    ASSERT_NEAR(time_of(DPERF_MPI_Scan, 1000, 64, "mpich", "1"), 6 * (LATENCY + 1000 / BANDWIDTH), 1e-3);
    ASSERT_NEAR(time_of(DPERF_MPI_Scan, 1000, 64, "openmpi", "1"), 63 * (LATENCY + 1000 / BANDWIDTH), 1e-3);
}

/* Open MPI 4 sends every rank's vector over its node's link. */
static void two_levels_send_one_vector_for_each_node(void)
{
    ASSERT_NEAR(time_of(DPERF_MPI_Allreduce, 100, 64, "openmpi4", "4"), 4 * (LATENCY + 4 * 100 / BANDWIDTH), 1e-3);
    ASSERT_NEAR(time_of(DPERF_MPI_Allreduce, 100, 64, "mpich", "4"), 4 * (LATENCY + 100 / BANDWIDTH), 1e-3);
}

/* MPICH's nonblocking calls have the algorithms of its blocking ones here, and only those are simulated. */
static void a_price_is_near_the_simulation(void)
{
    static const dperf_call calls[] = {
        DPERF_MPI_Bcast,   DPERF_MPI_Reduce,    DPERF_MPI_Allreduce, DPERF_MPI_Gather,
        DPERF_MPI_Scatter, DPERF_MPI_Allgather, DPERF_MPI_Alltoall,  DPERF_MPI_Reduce_scatter_block};
    for (size_t i = 0; i < DPERF_COUNT(calls); i++) {
        for (int shape = 0; shape < 4; shape++) {
            const double size = shape % 2 ? MEBIBYTE : 8;
            const int32_t ranks = shape < 2 ? 16 : 12;
            const char *const per_node = shape < 2 ? "1" : "4";
            const double simulated = time_of(calls[i], size, ranks, "mpich", per_node);
            /* On 3 nodes one has less to do, and starts its next round early. */
            const double slack = shape == 2 ? 1.2 * LATENCY / simulated : 0;
            ASSERT_NEAR(time_of(calls[i] + 1, size, ranks, "mpich", per_node), simulated, 0.05 + slack);
        }
    }
}

/* Four communicators, each with one rank of every node. */
static void exchanges_in_columns(actor *self)
{
    int32_t members[32];
    for (int32_t i = 0; i < 32; i++) {
        members[i] = 4 * i + self->rank % 4;
    }
    dperf_event split = plain_event(DPERF_MPI_Comm_split, 1);
    split.created = 3;
    split.members = members;
    split.member_count = 32;
    emit(self, split);
    dperf_event exchange = collective(DPERF_MPI_Alltoall, 1000000);
    exchange.comm = 3;
    emit(self, exchange);
}

static void priced_collectives_share_a_nodes_link(void)
{
    ASSERT_NEAR(predict_on(exchanges_in_columns, 128, "", "4"), 4 * 31, 0.01);
}

static void all_to_the_first(actor *self)
{
    for (int32_t other = 1; other < self->ranks; other++) {
        for (uint32_t i = 0; i < count && (self->rank == 0 || self->rank == other); i++) {
            emit(self,
                 self->rank ? sending(DPERF_MPI_Send, 0, 0, bytes, 0) : receiving(DPERF_MPI_Recv, other, 0, bytes, 0));
        }
    }
}

static void messages_cost_cores_and_cards_time(void)
{
    count = 100;
    bytes = 1;
    ASSERT_NEAR(predict_on(all_to_the_first, 2, "<prop id='dperf/overhead' value='0.2ms'/>", "1"),
                LATENCY + 99 * 0.2e-3, 1e-3);
    ASSERT_NEAR(predict_on(all_to_the_first, 2, "<prop id='dperf/message-rate' value='1000'/>", "1"),
                LATENCY + 99e-3 * dperf_usual_costs.card_load, 1e-3);
    bytes = 1000; /* 319 workers fill the receiver's link */
    count = 30;
    ASSERT_NEAR(predict_on(all_to_the_first, 320, "", "1"), LATENCY + 319 * 30 * 1000 / BANDWIDTH, 1e-6);
    count = 1;
    ASSERT_NEAR(predict_on(all_to_the_first, 2, "<prop id='dperf/eager-limit' value='1000'/>", "1"),
                3 * LATENCY + 1000 / BANDWIDTH, 1e-6);
    ASSERT_NEAR(predict_on(all_to_the_first, 2, "<prop id='dperf/pair-share' value='0.25'/>", "1"),
                LATENCY + 4 * 1000 / BANDWIDTH, 1e-6);
}

static void exchange_round_work(actor *self)
{
    self->info->polls_while_working = count;
    emit(self, receiving(DPERF_MPI_Irecv, self->rank ^ 1, 0, bytes, 1));
    emit(self, sending(DPERF_MPI_Isend, self->rank ^ 1, 0, bytes, 2));
    work(self, 2);
    emit_wait(self, 1, 2);
}

static void reduction_round_work(actor *self)
{
    dperf_event event = collective(DPERF_MPI_Iallreduce, bytes);
    event.created = 1;
    emit(self, event);
    work(self, 2);
    emit_wait(self, 1, 1);
}

static void transfers_overlap_only_with_progress(void)
{
    static const char progress[] = "<prop id='dperf/progress' value='yes'/>";
    bytes = 1000000;
    count = 0;
    ASSERT_NEAR(predict_on(exchange_round_work, 2, "", "1"), 3 + LATENCY, 1e-6);
    ASSERT_NEAR(predict_on(exchange_round_work, 2, progress, "1"), 2, 1e-6);
    ASSERT_NEAR(predict_on(reduction_round_work, 2, "", "1"), 3 + 2 * LATENCY, 1e-4);
    ASSERT_NEAR(predict_on(reduction_round_work, 2, progress, "1"), 2, 1e-6);
    count = 1;
    ASSERT_NEAR(predict_on(exchange_round_work, 2, "", "1"), 2, 1e-6);
    count = 0;
    bytes = 1000; /* which needs no answer */
    ASSERT_NEAR(predict_on(exchange_round_work, 2, "", "1"), 2, 1e-6);
}

/* A copy reads each byte and writes it, so it can move at most half as many as the memory. */
static void copies_share_a_nodes_memory(void)
{
    call = DPERF_MPI_Alltoall;
    bytes = 64 << 20;
    const double copied = predict_on(one_collective, 4, "<prop id='dperf/memory-bandwidth' value='1GBps'/>", "4") * 1e9;
    CU_ASSERT(copied >= 2 * 12 * (double)bytes && copied <= 4 * 12 * (double)bytes);
}

/* Two ranks send first, more than the network takes at once. */
static void head_to_head(actor *self)
{
    emit(self, sending(DPERF_MPI_Send, 1 - self->rank, 0, 20000, 0));
    emit(self, receiving(DPERF_MPI_Recv, 1 - self->rank, 0, 20000, 0));
}

static void a_low_eager_limit_is_raised_for_a_program_that_needs_it(void)
{
    ASSERT_NEAR(predict_on(head_to_head, 2, "<prop id='dperf/eager-limit' value='8192'/>", "1"), LATENCY + 0.02, 1e-6);
    CU_ASSERT(warns("limit raised to 64 KiB"));
}

static void across_the_middle(actor *self)
{
    const int32_t half = self->ranks / 2;
    emit(self, self->rank < half ? sending(DPERF_MPI_Send, self->rank + half, 0, 1000000000, 0)
                                 : receiving(DPERF_MPI_Recv, self->rank - half, 0, 1000000000, 0));
}

static double time_across(const char *network, double oversubscription, int32_t nodes)
{
    dperf_network_text text;
    CU_ASSERT_FATAL(dperf_describe_network(
        &(dperf_network_choice){network, NULL, (uint32_t)nodes, oversubscription, .bandwidth = 12e9}, &text, &failure));
    char *const xml =
        dperf_format("<platform version='4.1'><zone id='z' routing='Full'><prop id='dperf/cores' "
                     "value='recording'/>%s<cluster id='c' prefix='n' suffix='' radical='0-%u' speed='3Gf' "
                     "%s/></zone></platform>",
                     text.properties.items, text.hosts - 1, text.attributes.items);
    put_file("tree.xml", xml);
    free(xml);
    free(text.properties.items);
    free(text.attributes.items);
    record_scene(across_the_middle, nodes);
    dperf_scenario scenario = dperf_scenario_new();
    scenario.platform = "tree.xml";
    return predict(&scenario);
}

/* Switches of 36 ports. The larger runs book their links, and the smaller one's are SimGrid's flows. */
static void a_tree_gives_what_its_oversubscription_leaves(void)
{
    ASSERT_NEAR(time_across("infiniband-edr", 1, 144), 1 / 12.0, 1e-3);
    ASSERT_NEAR(time_across("infiniband-edr", 2, 48), 2 / 12.0, 1e-3);
    ASSERT_NEAR(time_across("infiniband-edr", 3, 216), 3 / 12.0, 1e-3);
    CU_ASSERT(
        !dperf_describe_network(&(dperf_network_choice){.network = "infiniband"}, &(dperf_network_text){0}, &failure));
    ASSERT_SAYS(failure.message, "infiniband-ndr200");
}

CU_TestInfo unit_tests[] = {UNIT_TEST(each_library_chooses_by_size_and_ranks),
                            UNIT_TEST(two_levels_send_one_vector_for_each_node),
                            UNIT_TEST(a_price_is_near_the_simulation),
                            UNIT_TEST(priced_collectives_share_a_nodes_link),
                            UNIT_TEST(messages_cost_cores_and_cards_time),
                            UNIT_TEST(transfers_overlap_only_with_progress),
                            UNIT_TEST(copies_share_a_nodes_memory),
                            UNIT_TEST(a_low_eager_limit_is_raised_for_a_program_that_needs_it),
                            UNIT_TEST(a_tree_gives_what_its_oversubscription_leaves),
                            CU_TEST_INFO_NULL};
