/* Platforms, hostfiles and settings: as people write them, and when they are wrong. */
#include "tests/unit/predictor_fixture.h"

#define TWO_HOSTS                                                                                                      \
    "<zone id='z' routing='Full'>\n<host id='a' speed='1Gf' core='2'/><host id='b' speed='2Gf'/>\n"                    \
    "<link id='wire' bandwidth='8Mbps' latency='10ms'/><link id='bus' bandwidth='1GBps'/>\n"                           \
    "<route src='a' dst='b'><link_ctn id='wire'/></route><route src='a' dst='a'><link_ctn id='bus'/></route></zone>"

#define PLATFORM(content) "<platform version='4.1'>" content "</platform>"
#define CLUSTER(attributes) PLATFORM("\n<cluster id='c' prefix='n' suffix='' " attributes "/>")
#define FOUR_NODES CLUSTER("radical='1-3,10' core='2' speed='1Gf' bw='1MBps' lat='5ms'")

/* 1 s of compute, then 1 MB. */
static void work_and_send(actor *self)
{
    work(self, self->rank == 0 ? 1 : 0);
    emit(self,
         self->rank == 0 ? sending(DPERF_MPI_Send, 1, 0, 1000000, 0) : receiving(DPERF_MPI_Recv, 0, 0, 1000000, 0));
}

/* Applies settings and options, each told by its separator, up to NULL. The result is -1 after a failure. */
static double seconds_with(const char *const *changes)
{
    dperf_scenario scenario = dperf_scenario_new();
    scenario.platform = "p.xml";
    bool valid = true;
    for (; *changes; changes++) {
        valid = valid &&
                (strchr(*changes, ':') ? dperf_scenario_configure : dperf_scenario_set)(&scenario, *changes, &failure);
    }
    const double seconds = valid && try_predict(&scenario, NULL) ? result.seconds : -1;
    dperf_scenario_free(&scenario);
    return seconds;
}

#define SECONDS(...) seconds_with((const char *const[]){__VA_ARGS__, NULL})

static void old_and_oddly_saved_files_mean_the_same(void)
{
    static const char *const texts[] = {
        PLATFORM(TWO_HOSTS),
        "\xef\xbb\xbf<?xml version='1.0'?>\r\n" PLATFORM(TWO_HOSTS) "\r\n",
        "\n\n<?xml version='1.0'?><!-- caf\xe9 -->" PLATFORM(TWO_HOSTS),
        "<!DOCTYPE platform SYSTEM 'absent.dtd'>" PLATFORM("<include file='part.xml'/>"),
        "<!DOCTYPE platform [<!ENTITY rate '1e6'>]><platform version='3'><config>"
        "<prop id='network/TCP_gamma' value='0'/><prop id='network/sender_gap' value='0'/>"
        "<prop id='smpi/async_small_thres' value='100000'/></config>"
        "<AS id='z' routing='Full'><host id='a' power='1e9'/><host id='b' power='1gigaflops, 5Mf'/>"
        "<link id='l' bandwidth='&rate;' latency='0.01' sharing_policy='FULLDUPLEX'/>"
        "<route src='a' dst='b'><link_ctn id='l' direction='UP'/></route></AS></platform>",
    };
    record_scene(work_and_send, 2);
    put_file("part.xml", TWO_HOSTS);
    for (size_t i = 0; i < DPERF_COUNT(texts); i++) {
        put_file("p.xml", texts[i]);
        ASSERT_NEAR(SECONDS("ranks-per-node=1"), 2.01, 1e-6);
    }
    dperf_bytes wide = {0};
    dperf_bytes_add(&wide, "\xff\xfe", 2);
    for (const char *at = texts[0]; *at; at++) {
        dperf_bytes_add(&wide, (char[]){*at, 0}, 2);
    }
    CU_ASSERT(dperf_write_file("p.xml", wide.items, wide.count, &failure));
    ASSERT_NEAR(SECONDS("ranks-per-node=1"), 2.01, 1e-6);
    free(wide.items);
}

static void a_bad_platform_is_refused_with_its_line(void)
{
    static const char *const cases[][2] = {
        {"", "p.xml"},
        {"<platform version='4.1'>\n<zone>\n</platform>", "p.xml:3: not well-formed"},
        {"<html/>", "starts with <platform>"},
        {"<platform version='2'/>", "version 3 and 4"},
        {PLATFORM(""), "has no <host>"},
        {CLUSTER("radical='0-1' speed='1Gf' bw='10Gb' lat='0'"), "p.xml:2: bw=\"10Gb\" must be"},
        {CLUSTER("radical='0-1' speed='0' bw='1Gbps' lat='0'"), "p.xml:2: speed=\"0\" must be"},
        {CLUSTER("radical='0-1' speed='1Gf' bw='1Gbps' lat='-1us'"), "p.xml:2: lat=\"-1us\" must be"},
        {CLUSTER("radical='0-999999999' speed='1Gf' bw='1Gbps' lat='0'"), "p.xml:2: more than"},
        {CLUSTER("radical='0-1' speed='1Gf' bw='1Gbps' lat='0' colour='red'"), "p.xml:2:"},
        {CLUSTER("radical='0' speed='1Gf' bw='1Gbps' lat='0'"), "too few hosts"},
        {PLATFORM("<config>\n\n<prop id='smpi/nothing' value='1'/></config>" TWO_HOSTS),
         "p.xml:3: SimGrid has no option"},
        {PLATFORM("<zone id='z' routing='Full'><host id='a' speed='1f'/><host id='b' speed='1f'/></zone>"),
         "from a to b"},
        {PLATFORM("<include file='p.xml'/>"), "include itself"},
        {PLATFORM("<include file='file:///p.xml'/>"), "must name a local file"},
        {"<!DOCTYPE platform [<!ENTITY part SYSTEM 'part.xml'>]>" PLATFORM("&part;"), "&part; is not expanded"},
    };
    record_scene(work_and_send, 2);
    for (size_t i = 0; i < DPERF_COUNT(cases); i++) {
        put_file("p.xml", cases[i][0]);
        CU_ASSERT(SECONDS("latency=1x") < 0);
        ASSERT_SAYS(failure.message, cases[i][1]);
    }
}

static void settings_change_what_they_name(void)
{
    record_scene(work_and_send, 2);
    put_file("p.xml", PLATFORM(TWO_HOSTS));
    ASSERT_NEAR(SECONDS("bandwidth=0.1x", "latency=1s"), 1.001, 1e-6); /* both on host a, whose bus stays */
    ASSERT_NEAR(SECONDS("ranks-per-node=0.5x", "bandwidth=4x", "latency=0x"), 1.25, 1e-6);
    ASSERT_NEAR(SECONDS("ranks-per-node=1", "bandwidth=16Mbps", "bandwidth=2x", "speed=2x"), 0.76, 1e-6);
    ASSERT_NEAR(SECONDS("ranks-per-node=1", "smpi/host-speed:3Gf"), 4.01, 1e-6);
    ASSERT_NEAR(SECONDS("ranks-per-node=1", "smpi/bw-factor:0:0.5"), 3.01, 1e-4);
    put_file("p.xml", FOUR_NODES);
    ASSERT_NEAR(SECONDS("ranks-per-node=2"), 1.0001003, 1e-7); /* through the loopback, not the network */
    ASSERT_NEAR(SECONDS("ranks-per-node=1", "latency=1s"), 4, 1e-6);

    static const char *const refused[][2] = {{"bandwith=1x", "the keys are bandwidth, latency"},
                                             {"bandwidth=100", "Gbps"},
                                             {"latency=2Gbps", "us, ns"},
                                             {"speed=0x", "positive"},
                                             {"ranks-per-node=1.5", "whole number"},
                                             {"allreduce=best", "rab_rdb"}};
    for (size_t i = 0; i < DPERF_COUNT(refused); i++) {
        CU_ASSERT(SECONDS(refused[i][0]) < 0);
        ASSERT_SAYS(failure.message, refused[i][1]);
    }
}

static void work_and_broadcast(actor *self)
{
    self->info->core_flops = 4e9 - 1e6 * self->rank;
    work(self, 1);
    dperf_event broadcast = collective(DPERF_MPI_Bcast, 1000000);
    broadcast.root = 0;
    emit(self, broadcast);
}

static void cores_and_collectives_are_the_platforms(void)
{
    record_scene(work_and_broadcast, 4);
    put_file("p.xml", FOUR_NODES);
    ASSERT_NEAR(SECONDS("ranks-per-node=1"), 4 + 2 * 1.01, 1e-4);
    CU_ASSERT(times_of(0)->compute == times_of(3)->compute && warns("multiplied by 4"));
    ASSERT_NEAR(SECONDS("ranks-per-node=1", "bcast=flattree", "speed=8Gf"), 0.5 + 3.01, 1e-4);
    ASSERT_NEAR(SECONDS("ranks-per-node=4"), 8, 1e-4);
    CU_ASSERT(warns("4 ranks on 2 cores"));
}

/* The hosts of 5 ranks, or the error. */
static const char *placed_by(const char *hostfile)
{
    put_file("p.xml", FOUR_NODES);
    put_file("hosts", hostfile);
    dperf_scenario scenario = dperf_scenario_new();
    scenario.platform = "p.xml";
    scenario.hostfile = "hosts";
    dperf_machine machine;
    if (dperf_machine_build(&machine, &scenario, 5, &failure)) {
        dperf_fail(&failure, ":");
        for (uint32_t rank = 0; rank < 5; rank++) {
            dperf_fail(&failure, "%s %s", failure.message, dperf_machine_host(&machine, rank)->name);
        }
    }
    dperf_machine_free(&machine);
    return failure.message;
}

static void hostfiles_of_every_launcher_are_read(void)
{
    ASSERT_SAYS(placed_by("n10:3\nn1:2\n"), ": n10 n10 n10 n1 n1");
    ASSERT_SAYS(placed_by("\xef\xbb\xbf# racks\r\n\r\n\tn10 slots=3 max_slots=8 # first\r\nn1\tslots = 4"),
                ": n10 n10 n10 n1 n1");
    ASSERT_SAYS(placed_by("n3\nn2\nn1\n"), ": n3 n2 n1 n3 n2");
    ASSERT_SAYS(placed_by("n1\nn2\n"), "hosts has room for 4 on 2 hosts");
    ASSERT_SAYS(placed_by("n1\r\n\r\nn4\r\n"), "hosts:3: the platform has no host 'n4'");
    ASSERT_SAYS(placed_by("n1:many"), "hosts:1: 'many' is no count");
    ASSERT_SAYS(placed_by("n1 n2"), "hosts:1: cannot read 'n2'");
    ASSERT_SAYS(placed_by("# none"), "names no host");
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(old_and_oddly_saved_files_mean_the_same), UNIT_TEST(a_bad_platform_is_refused_with_its_line),
    UNIT_TEST(settings_change_what_they_name),          UNIT_TEST(cores_and_collectives_are_the_platforms),
    UNIT_TEST(hostfiles_of_every_launcher_are_read),    CU_TEST_INFO_NULL};
