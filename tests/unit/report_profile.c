/* Profiles of made-up runs, against closed forms. */
#include "common/base/printable.h"
#include "predictor/report/forecast.h"
#include "predictor/report/profile/regions.h"
#include "tests/unit/predictor_fixture.h"

static dperf_trace *trace;
static dperf_sites sites;
static dperf_view view;

static void forget(void)
{
    if (trace) {
        dperf_view_free(&view);
        dperf_sites_free(&sites);
        dperf_trace_close(trace);
    }
}

static dperf_profile_options open_scene(const char *region)
{
    forget();
    trace = dperf_trace_open("scene.dperf", &failure);
    CU_ASSERT_PTR_NOT_NULL_FATAL(trace);
    sites = dperf_sites_new(1);
    return (dperf_profile_options){.sites = &sites, .region = region, .most_segments = 600};
}

static void view_recording(const char *region)
{
    const dperf_profile_options options = open_scene(region);
    view = dperf_view_recording(trace, &options);
}

static double sum_of(const dperf_tally *tally, dperf_weigher *weigh)
{
    double sum = 0;
    DPERF_EACH (entry, tally->entries) {
        sum += weigh(entry);
    }
    return sum;
}

static double weigh_critical(const dperf_entry *entry)
{
    return entry->critical;
}

/* Also checks what must hold of every prediction of a whole run. */
static void view_prediction(const dperf_scenario *scenario)
{
    const dperf_profile_options options = open_scene(NULL);
    const dperf_question question = {.trace = trace, .trace_path = "scene.dperf", .scenario = scenario};
    CU_ASSERT_FATAL(dperf_view_prediction(&question, &options, &view, &failure));
    dperf_view_add_ideal(&view, &question);
    const dperf_profile *const profile = &view.profile;
    const double seconds = predict(scenario);
    for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
        const dperf_times *const times = &profile->ranks[rank].times;
        ASSERT_NEAR(times->compute + times->transfer + times->waiting, seconds, 1e-6);
        ASSERT_NEAR(times->transfer, times_of(rank)->transfer, 1e-6);
    }
    ASSERT_NEAR(sum_of(&profile->waits, dperf_weigh_seconds), dperf_profile_sum(profile).times.waiting, 1e-6);
    ASSERT_NEAR(sum_of(&profile->calls, weigh_critical) + sum_of(&profile->blocks, weigh_critical), seconds, 1e-6);
}

static double sum_of_call(const dperf_tally *tally, dperf_call call, dperf_weigher *weigh)
{
    double sum = 0;
    DPERF_EACH (entry, tally->entries) {
        sum += sites.list.items[entry->key.subject].call == call ? weigh(entry) : 0;
    }
    return sum;
}

enum {
    RELAY_BYTES = 100000
};

/* Rank r works for r + 1 seconds, but only once the rank before it has finished and told it so. */
static void relay(actor *self)
{
    if (self->rank > 0) {
        emit(self, receiving(DPERF_MPI_Recv, self->rank - 1, 0, RELAY_BYTES, 0));
    }
    work(self, self->rank + 1);
    if (self->rank + 1 < self->ranks) {
        emit(self, sending(DPERF_MPI_Send, self->rank + 1, 0, RELAY_BYTES, 0));
    }
}

static void efficiencies_and_causes_match_the_closed_form(void)
{
    record_scene(relay, 3);
    const dperf_scenario scenario = test_scenario();
    view_prediction(&scenario);
    const double message = LATENCY + RELAY_BYTES / BANDWIDTH;
    const dperf_efficiency efficiency = dperf_view_efficiency(&view);
    ASSERT_NEAR(efficiency.load_balance, 2.0 / 3, 1e-6);
    ASSERT_NEAR(efficiency.serialisation, 3.0 / 6, 1e-6);
    ASSERT_NEAR(efficiency.transfer, 6 / (6 + 2 * message), 1e-6);
    ASSERT_NEAR(efficiency.parallel, 2 / (6 + 2 * message), 1e-6);
    ASSERT_NEAR(sum_of_call(&view.profile.waits, DPERF_MPI_Recv, dperf_weigh_seconds), 1 + (3 + message), 1e-6);
    DPERF_EACH (wait, view.profile.waits.entries) {
        const bool is_receive = sites.list.items[wait->key.subject].call == DPERF_MPI_Recv;
        CU_ASSERT_EQUAL(sites.list.items[wait->key.other].call, is_receive ? DPERF_MPI_Send : DPERF_MPI_Finalize);
    }
    ASSERT_NEAR(sum_of_call(&view.profile.blocks, DPERF_MPI_Send, weigh_critical), 1 + 2, 1e-6);
    ASSERT_NEAR(sum_of_call(&view.profile.calls, DPERF_MPI_Recv, weigh_critical), 2 * message, 1e-6);
}

static void an_ideal_network_has_no_overheads_and_no_loopback(void)
{
    record_scene(relay, 3);
    dperf_scenario scenario = dperf_scenario_new();
    CU_ASSERT(dperf_scenario_configure(&scenario, "smpi/or:0:0.5:0", &failure));
    CU_ASSERT(dperf_scenario_set(&scenario, "ranks-per-node=3", &failure));
    view_prediction(&scenario);
    ASSERT_NEAR(view.ideal_seconds, 6, 1e-7);
    dperf_scenario_free(&scenario);
}

enum {
    ROUNDS = 20000
};

static void uneven_rounds(actor *self)
{
    for (int round = 0; round < ROUNDS; round++) {
        work(self, self->rank == 1 ? 0.03 : 0.01);
        emit(self, collective(DPERF_MPI_Allreduce, 8));
        work(self, self->rank == 0 ? 0.005 : 0);
        emit(self, collective(DPERF_MPI_Barrier, 0));
    }
}

/* Rank 0 also leaves the barrier a latency ahead of rank 1. */
static void jumped_rounds_are_shared_out_by_site(void)
{
    record_scene(uneven_rounds, 2);
    const dperf_scenario scenario = test_scenario();
    view_prediction(&scenario);
    CU_ASSERT(view.profile.has_jumps);
    ASSERT_NEAR(sum_of_call(&view.profile.waits, DPERF_MPI_Allreduce, dperf_weigh_seconds), ROUNDS * (0.02 + LATENCY),
                0.01);
    ASSERT_NEAR(sum_of_call(&view.profile.blocks, DPERF_MPI_Allreduce, weigh_critical), ROUNDS * 0.03, 0.01);
    DPERF_EACH (lane, view.profile.lanes) {
        double seconds = 0;
        DPERF_EACH (segment, lane->segments) {
            seconds += segment->times.total;
        }
        ASSERT_NEAR(seconds, result.seconds, 1e-6);
        CU_ASSERT(lane->segments.count <= view.profile.options.most_segments / 2);
    }
}

static void mark(actor *self, double seconds_before, int level, const char *name)
{
    dperf_event event = plain_event(DPERF_MPI_Pcontrol, 6);
    if (name && !dperf_region_number(&self->info->regions, name)) {
        dperf_strings_add(&self->info->regions, name);
    }
    event.send.tag = level;
    event.created = name ? dperf_region_number(&self->info->regions, name) : 0;
    work(self, seconds_before);
    emit(self, event);
}

/* The ranks number the names differently. Each stretch has its own power of two. */
static void nested_regions(actor *self)
{
    mark(self, 0, -1, self->rank == 0 ? "outer" : "inner");
    mark(self, 1, 1, "outer");
    mark(self, 2, 1, "inner");
    mark(self, 4, 1, "inner");
    mark(self, 8, 1, NULL);
    mark(self, 16, -1, "inner");
    mark(self, 32, -1, NULL);
    mark(self, 64, -1, "outer");
    mark(self, 128, 1, "inner");
    work(self, 256);
}

static void regions_nest_and_are_summed_by_name(void)
{
    record_scene(nested_regions, 2);
    view_recording("inner");
    ASSERT_NEAR(view.profile.ranks[0].times.total, 4 + 8 + 16 + 32 + 256, 1e-9);
    ASSERT_NEAR(view.profile.ranks[1].times.total, 4 + 8 + 16 + 32 + 256, 1e-9);
    CU_ASSERT_EQUAL(view.profile.unmatched_exits, 2);
    CU_ASSERT_EQUAL(view.profile.unclosed_regions, 2);
    view_recording(NULL);
    const dperf_tally_key outer = {.rank = 1, .subject = dperf_region_number(&view.profile.region_names, "outer")};
    ASSERT_NEAR(dperf_tally_find(&view.profile.regions, outer)->times.total, 2 + 4 + 8 + 16 + 32 + 64, 1e-9);
    CU_ASSERT_FALSE(dperf_check_region(trace, "other", &failure));
    ASSERT_SAYS(failure.message, "it has 'outer', 'inner'");
}

/* In a communicator of the ranks in reverse, its first sends to its second three times through one request. */
static void persistent_in_reverse(actor *self)
{
    static const int32_t members[] = {2, 1, 0};
    const uint32_t comm = 3;
    dperf_event split = plain_event(DPERF_MPI_Comm_split, 7);
    split.created = comm;
    split.members = members;
    split.member_count = DPERF_COUNT(members);
    emit(self, split);
    dperf_event gather = collective(DPERF_MPI_Allgather, 10);
    gather.comm = comm;
    emit(self, gather);
    if (self->rank == 0) {
        return;
    }
    const bool sends = self->rank == 2;
    dperf_event init =
        sends ? sending(DPERF_MPI_Send_init, 1, 0, 700, 1) : receiving(DPERF_MPI_Recv_init, 0, 0, 999, 1);
    init.comm = comm;
    emit(self, init);
    for (int i = 0; i < 3; i++) {
        emit_on_request(self, DPERF_MPI_Start, (dperf_request_ref){.id = 1, .matched.rank = DPERF_NO_RANK});
        emit_on_request(self, DPERF_MPI_Wait, (dperf_request_ref){1, 0, {sends ? DPERF_NO_RANK : 0, 0, 700}});
    }
}

static void traffic_follows_communicators_and_requests(void)
{
    record_scene(persistent_in_reverse, 3);
    view_recording(NULL);
    for (size_t cell = 0; cell < 9; cell++) {
        ASSERT_NEAR(view.profile.matrix[cell], cell == 2 * 3 + 1 ? 3 * 700 : 0, 0);
    }
    ASSERT_NEAR(view.profile.ranks[1].received, 3 * 700 + 3 * 10, 0);
    ASSERT_NEAR(view.profile.ranks[2].received, 3 * 10, 0);
}

static void only_plain_utf8_is_printed_as_it_is(void)
{
    static const char *const cases[][2] = {{"caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80", NULL},
                                           {"\x1b[2J\n\x7f", "\\x1b[2J\\x0a\\x7f"},
                                           {"\xc2\x9b", "\\xc2\\x9b"},
                                           {"\xe9t\xc3", "\\xe9t\\xc3"},
                                           {"\xc0\xbc\xed\xa0\x80", "\\xc0\\xbc\\xed\\xa0\\x80"},
                                           {"\xef\xbf\xbf\xf8\x90\x80\x80", "\\xef\\xbf\\xbf\\xf8\\x90\\x80\\x80"}};
    for (size_t i = 0; i < DPERF_COUNT(cases); i++) {
        char *const shown = dperf_printable(cases[i][0]);
        CU_ASSERT_STRING_EQUAL(shown, cases[i][1] ? cases[i][1] : cases[i][0]);
        free(shown);
    }
}

CU_TestInfo unit_tests[] = {UNIT_TEST(efficiencies_and_causes_match_the_closed_form),
                            UNIT_TEST(an_ideal_network_has_no_overheads_and_no_loopback),
                            UNIT_TEST(jumped_rounds_are_shared_out_by_site),
                            UNIT_TEST(regions_nest_and_are_summed_by_name),
                            UNIT_TEST(traffic_follows_communicators_and_requests),
                            UNIT_TEST(only_plain_utf8_is_printed_as_it_is),
                            CU_TEST_INFO_NULL};
