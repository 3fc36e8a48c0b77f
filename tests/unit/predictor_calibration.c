/* Measurements are made up from a formula, fitted, and replayed by SMPI, which must give the formula back. */
#include "predictor/calibration/platform_text.h"
#include "predictor/calibration/protocol.h"
#include "tests/unit/predictor_fixture.h"

enum {
    EAGER_LIMIT = 10000,
    SOCKET_EAGER_LIMIT = 100000,
    SOCKET_BUFFER = 1000000,
    LARGEST = 1 << 22
};

typedef struct {
    double duplex;
    double burst;
    double noise;
    bool has_near;
    bool has_socket; /* it buffers a rendezvous, whose handshake waits behind data */
    double slip_chance;
    double header_bytes;
} made_up;

static const double rate = 1e8;
static const double copy_rate = 1e9;

static int eager_limit(const made_up *link)
{
    return link->has_socket ? SOCKET_EAGER_LIMIT : EAGER_LIMIT;
}

static double far_seconds(const made_up *link, double bytes)
{
    return (bytes < eager_limit(link) ? 20e-6 : 50e-6) + fmax(0, bytes - link->burst) / rate;
}

static double near_seconds(double bytes)
{
    return (bytes < EAGER_LIMIT ? 1e-6 : 2.5e-6) + bytes / 5e9;
}

static void add_reading(dperf_bytes *output, const char *name, double size, double value, double spread)
{
    dperf_bytes_printf(output, "[0] " DPERF_PROBE_MARK "%s %.0f %.9g %g\r\n", name, size, value, spread);
}

static void add_link(dperf_bytes *output, const made_up *link)
{
    for (int bytes = 0; bytes <= LARGEST; bytes = bytes ? 2 * bytes : 32) {
        add_reading(output, "far one-way", bytes, far_seconds(link, bytes), link->noise);
        if (bytes < eager_limit(link)) {
            add_reading(output, "far send", bytes, 3e-6 + (link->has_socket ? bytes / copy_rate : 0), 0);
            add_reading(output, "far isend", bytes, 3e-6, 0);
            add_reading(output, "far receive", bytes, 2e-6 + (link->has_socket ? bytes / copy_rate : 0), 0);
        }
        if (link->has_near) {
            add_reading(output, "near one-way", bytes, near_seconds(bytes), 0);
            add_reading(output, "near exchange", bytes, near_seconds(bytes), 0);
        }
    }
    add_reading(output, "far exchange", LARGEST, 2 * far_seconds(link, LARGEST) / link->duplex, 0);
    if (link->has_socket) {
        add_reading(output, "far large-receive", SOCKET_EAGER_LIMIT, far_seconds(link, SOCKET_EAGER_LIMIT), 0);
        add_reading(output, "far large-send", LARGEST, far_seconds(link, LARGEST - SOCKET_BUFFER), 0);
        add_reading(output, "far exchange-train", LARGEST, 2 * far_seconds(link, LARGEST), 0);
    }
    if (link->slip_chance > 0) {
        add_reading(output, "far slips", LARGEST, link->slip_chance, 0);
    }
    if (link->header_bytes > 0) {
        add_reading(output, "far drained", 8000, (8000 + link->header_bytes) / rate, 0);
    }
    add_reading(output, "far eager", 0, eager_limit(link), 0);
    add_reading(output, "far burst", 0, link->burst, 0);
}

/* Writes fitted.xml. */
static dperf_topology calibrate(const made_up *link, const char *shape, uint32_t nodes)
{
    dperf_bytes output = {0};
    dperf_bytes_printf(&output, "a launcher's own line\n" DPERF_PROBE_MARK "node cpu <Test> & \"Co\"\n");
    add_reading(&output, "node cores", 0, link->has_near ? 2 : 1, 0);
    add_reading(&output, "node speed", 0, 1e10, 0);
    add_reading(&output, "node memory", 1, 1e10, 0);
    add_reading(&output, "node of-a-later-release", 0, 1, 0);
    add_link(&output, link);
    dperf_measurements measured = {0};
    dperf_strings others = {0};
    dperf_topology topology;
    CU_ASSERT_FATAL(dperf_measurements_add_output(&measured, output.items, &others, &failure) && others.count == 1 &&
                    dperf_measurements_check(&measured, &failure) &&
                    dperf_topology_make(&topology, shape, nodes, &failure));
    dperf_network_model model = dperf_fit_network(&measured);
    output.count = 0;
    dperf_write_calibrated_platform(&measured, &model, &topology, &output);
    put_file("fitted.xml", output.items);
    dperf_network_model_free(&model);
    dperf_measurements_free(&measured);
    dperf_strings_free(&others);
    free(output.items);
    return topology;
}

static uint64_t message_bytes;

/* From the first rank to the last. */
static void one_way(actor *self)
{
    if (self->rank == 0) {
        emit(self, sending(DPERF_MPI_Send, self->ranks - 1, 0, message_bytes, 0));
    } else if (self->rank == self->ranks - 1) {
        emit(self, receiving(DPERF_MPI_Recv, 0, 0, message_bytes, 0));
    }
}

static void both_ways(actor *self)
{
    emit(self, receiving(DPERF_MPI_Irecv, 1 - self->rank, 0, message_bytes, 1));
    emit(self, sending(DPERF_MPI_Isend, 1 - self->rank, 0, message_bytes, 2));
    emit_wait(self, 1, 2);
}

static double replayed(scene *play, int32_t ranks, uint64_t bytes)
{
    message_bytes = bytes;
    record_scene(play, ranks);
    dperf_scenario scenario = dperf_scenario_new();
    scenario.platform = "fitted.xml";
    return predict(&scenario);
}

static void smpi_gives_back_sizes_that_were_not_measured(void)
{
    static const made_up links[] = {{.duplex = 2}, {.duplex = 2, .burst = 3000}};
    for (const made_up *link = links; link != links + DPERF_COUNT(links); link++) {
        /* SMPI sees a message without its burst and a latency's worth, so for the rendezvous the rest must reach the
         * limit. */
        const uint64_t sizes[] = {1,      700,     5000, EAGER_LIMIT - 1, EAGER_LIMIT + (link->burst > 0 ? 5000 : 0),
                                  300000, 50000000};
        calibrate(link, "flat", 0);
        for (size_t i = 0; i < DPERF_COUNT(sizes); i++) {
            ASSERT_NEAR(replayed(one_way, 2, sizes[i]), far_seconds(link, (double)sizes[i]), 0.01);
        }
        CU_ASSERT(!warns("noisy") && !warns("poorly"));
    }
    calibrate(&(made_up){.duplex = 2}, "flat", 0);
    replayed(one_way, 2, 100);
    ASSERT_NEAR(times_of(0)->total, 3e-6, 0.01);
}

static void directions_share_as_much_as_they_did(void)
{
    static const double ratios[] = {1, 1.5, 2};
    for (size_t i = 0; i < DPERF_COUNT(ratios); i++) {
        calibrate(&(made_up){.duplex = ratios[i]}, "flat", 0);
        ASSERT_NEAR(replayed(both_ways, 2, 10000000), 2 * 10000000 / rate / ratios[i], 0.01);
    }
}

/* The receiver works as soon as it has the first message. */
static void two_in_a_row(actor *self)
{
    for (int i = 0; i < 2; i++) {
        emit(self, self->rank == 0 ? sending(DPERF_MPI_Send, 1, 0, message_bytes, 0)
                                   : receiving(DPERF_MPI_Recv, 0, 0, message_bytes, 0));
        work(self, self->rank == 1 && i == 0 ? 0.01 : 0);
    }
}

static void messages_between_two_ranks_go_one_after_the_other(void)
{
    const made_up link = {.duplex = 2, .has_socket = true};
    calibrate(&link, "flat", 0);
    const double bytes = 1 << 16;
    ASSERT_NEAR(replayed(two_in_a_row, 2, (uint64_t)bytes), far_seconds(&link, bytes) + 0.01 + 2e-6 + bytes / copy_rate,
                1e-3);
    ASSERT_NEAR(times_of(0)->total, 2 * (3e-6 + bytes / copy_rate), 0.01);
}

static void a_large_send_returns_once_its_rest_is_buffered(void)
{
    const made_up link = {.duplex = 2, .has_socket = true};
    calibrate(&link, "flat", 0);
    ASSERT_NEAR(replayed(one_way, 2, 3 * SOCKET_BUFFER), far_seconds(&link, 3 * SOCKET_BUFFER), 0.01);
    ASSERT_NEAR(times_of(0)->total, far_seconds(&link, 2 * SOCKET_BUFFER), 0.01);
}

static void exchange_train(actor *self)
{
    for (int i = 0; i < 40; i++) {
        both_ways(self);
    }
}

static void exchanges_between_work(actor *self)
{
    for (int i = 0; i < 40; i++) {
        work(self, 0.1 + 0.001 * self->rank);
        both_ways(self);
        emit(self, collective(DPERF_MPI_Barrier, 0));
    }
}

static void a_handshake_that_waits_behind_data_makes_directions_take_turns(void)
{
    const made_up link = {.duplex = 2, .has_socket = true};
    const double each = far_seconds(&link, SOCKET_BUFFER / 2.0);
    calibrate(&link, "flat", 0);
    ASSERT_NEAR(replayed(exchange_train, 2, SOCKET_BUFFER / 2), 40 * 2 * each, 0.04);
    CU_ASSERT(result.interval.low < 0.85 * result.seconds);
    ASSERT_NEAR(replayed(exchanges_between_work, 2, SOCKET_BUFFER / 2) - 40 * 0.101, 40 * each, 0.04);
    calibrate(&(made_up){.duplex = 2}, "flat", 0);
    ASSERT_NEAR(replayed(exchange_train, 2, SOCKET_BUFFER / 2), 40 * each, 0.02);
}

enum {
    PAIRS = 1000
};

static void pairs_of_exchanges(actor *self)
{
    for (int i = 0; i < PAIRS; i++) {
        emit(self, collective(DPERF_MPI_Barrier, 0));
        both_ways(self);
        both_ways(self);
    }
}

/* The first of a pair starts in step. The second takes one message's time, or two if it has slipped. */
static void exchanges_slip_as_often_as_they_did(void)
{
    static const double chances[] = {0.1, 0.5, 0.9};
    for (size_t i = 0; i < DPERF_COUNT(chances); i++) {
        const made_up link = {.duplex = 2, .has_socket = true, .slip_chance = chances[i]};
        calibrate(&link, "flat", 0);
        const double each = far_seconds(&link, SOCKET_BUFFER / 2.0);
        ASSERT_NEAR(replayed(pairs_of_exchanges, 2, SOCKET_BUFFER / 2), PAIRS * (2 + chances[i]) * each, 0.03);
    }
}

static void pairs_of_double_exchanges(actor *self)
{
    for (int i = 0; i < 2 * PAIRS; i++) {
        if (i % 2 == 0) {
            emit(self, collective(DPERF_MPI_Barrier, 0));
        }
        for (uint32_t request = 1; request <= 4; request++) {
            emit(self, request <= 2 ? receiving(DPERF_MPI_Irecv, 1 - self->rank, 0, message_bytes, request)
                                    : sending(DPERF_MPI_Isend, 1 - self->rank, 0, message_bytes, request));
        }
        emit_wait(self, 1, 4);
    }
}

static void messages_that_were_started_together_slip_together(void)
{
    const made_up link = {.duplex = 2, .has_socket = true, .slip_chance = 0.5};
    calibrate(&link, "flat", 0);
    const double each = far_seconds(&link, SOCKET_BUFFER / 2.0);
    ASSERT_NEAR(replayed(pairs_of_double_exchanges, 2, SOCKET_BUFFER / 2), PAIRS * 2 * (2 + 0.5) * each, 0.03);
}

/* With headers, and whether or not the socket takes a whole message. */
static void exchanges_that_have_slipped_stay_out_of_step(void)
{
    const made_up link = {.duplex = 2, .burst = 3000, .has_socket = true, .slip_chance = 0.9, .header_bytes = 80};
    calibrate(&link, "flat", 0);
    for (uint64_t bytes = SOCKET_BUFFER / 2; bytes <= 2 * SOCKET_BUFFER; bytes *= 4) {
        ASSERT_NEAR(replayed(exchange_train, 2, bytes), 40 * 2 * far_seconds(&link, (double)bytes), 0.04);
    }
}

static void short_messages_in_a_row(actor *self)
{
    for (int i = 0; i < 400; i++) {
        one_way(self);
        emit(self, self->rank == 0 ? receiving(DPERF_MPI_Recv, 1, 0, 0, 0) : sending(DPERF_MPI_Send, 0, 0, 0, 0));
    }
}

static void headers_take_from_a_duplex_bucket(void)
{
    calibrate(&(made_up){.duplex = 2, .burst = 9000, .header_bytes = 150}, "flat", 0);
    ASSERT_NEAR(replayed(short_messages_in_a_row, 2, 6000), (400 * (6000 + 150) - 9000) / rate, 0.01);
}

static void a_node_keeps_its_own_speed_beside_a_slow_network(void)
{
    const made_up link = {.duplex = 2, .has_near = true};
    calibrate(&link, "flat", 0);
    ASSERT_NEAR(replayed(one_way, 2, 8), near_seconds(8), 0.1);
    ASSERT_NEAR(replayed(one_way, 2, 1000000), near_seconds(1e6), 0.1);
    ASSERT_NEAR(replayed(one_way, 3, 8), far_seconds(&link, 8), 0.01);
}

static void noise_is_told_and_widens_the_interval(void)
{
    calibrate(&(made_up){.duplex = 2}, "flat", 0);
    const double calm = replayed(one_way, 2, LARGEST) / result.interval.low;
    calibrate(&(made_up){.duplex = 2, .noise = 0.4}, "flat", 0);
    CU_ASSERT(replayed(one_way, 2, LARGEST) / result.interval.low > calm + 0.1);
    CU_ASSERT(warns("too noisy"));
}

static void every_topology_keeps_the_measured_pair_and_joins_all_nodes(void)
{
    static const char *const shapes[] = {"flat", "fat-tree", "torus", "dragonfly"};
    static const uint32_t sizes[] = {2, 37, 1100};
    const made_up link = {.duplex = 2};
    for (size_t i = 0; i < DPERF_COUNT(shapes) * DPERF_COUNT(sizes); i++) {
        const uint32_t nodes = sizes[i % DPERF_COUNT(sizes)];
        const dperf_topology topology = calibrate(&link, shapes[i / DPERF_COUNT(sizes)], nodes);
        CU_ASSERT(topology.nodes >= nodes && topology.nodes <= nodes * 1.4 + 2);
        ASSERT_NEAR(replayed(one_way, 2, 8), far_seconds(&link, 8), 0.01);
        if (nodes < 100) {
            ASSERT_NEAR(replayed(one_way, (int32_t)topology.nodes, LARGEST), far_seconds(&link, LARGEST), 0.02);
        }
    }
}

static void broken_measurements_are_refused(void)
{
    static const char *const outputs[] = {DPERF_PROBE_MARK "far", DPERF_PROBE_MARK "far one-way 8 1e-6",
                                          DPERF_PROBE_MARK "far one-way 8 0 0", DPERF_PROBE_MARK "node cores 0 nan 0"};
    dperf_strings others = {0};
    for (size_t i = 0; i < DPERF_COUNT(outputs); i++) {
        dperf_measurements measured = {0};
        CU_ASSERT(!dperf_measurements_add_output(&measured, outputs[i], &others, &failure));
        CU_ASSERT(!dperf_measurements_check(&measured, &failure));
        dperf_measurements_free(&measured);
    }
}

CU_TestInfo unit_tests[] = {UNIT_TEST(smpi_gives_back_sizes_that_were_not_measured),
                            UNIT_TEST(directions_share_as_much_as_they_did),
                            UNIT_TEST(messages_between_two_ranks_go_one_after_the_other),
                            UNIT_TEST(a_large_send_returns_once_its_rest_is_buffered),
                            UNIT_TEST(a_handshake_that_waits_behind_data_makes_directions_take_turns),
                            UNIT_TEST(exchanges_slip_as_often_as_they_did),
                            UNIT_TEST(exchanges_that_have_slipped_stay_out_of_step),
                            UNIT_TEST(messages_that_were_started_together_slip_together),
                            UNIT_TEST(headers_take_from_a_duplex_bucket),
                            UNIT_TEST(a_node_keeps_its_own_speed_beside_a_slow_network),
                            UNIT_TEST(noise_is_told_and_widens_the_interval),
                            UNIT_TEST(every_topology_keeps_the_measured_pair_and_joins_all_nodes),
                            UNIT_TEST(broken_measurements_are_refused),
                            CU_TEST_INFO_NULL};
