/* Ranking machines, against figures worked out by hand and against seeded draws of the errors. */
#include "common/base/hash.h"
#include "predictor/studies/ranking.h"
#include "tests/unit/unit.h"

#include <math.h>

static dperf_contender machines[2];
static dperf_compared_program program = {.name = "app", .weight = 1};
static uint32_t counts[] = {1, 16};
static dperf_layout layouts[4];

/* Two machines that differ in everything, on 1 and 16 nodes. The second takes 20% longer. */
static dperf_comparison two_machines(void)
{
    static const dperf_core_design designs[2];
    for (uint32_t i = 0; i < DPERF_COUNT(layouts); i++) {
        const uint32_t machine = i / 2;
        machines[machine] = (dperf_contender){.offer = {.nodes = 16 + 16 * machine, .price = 8766, .watts = 500},
                                              .node.design = &designs[machine],
                                              .node_key = machine,
                                              .network_key = machine};
        layouts[i] = (dperf_layout){.program = &program,
                                    .machine = &machines[machine],
                                    .nodes = counts[i % 2],
                                    .ranks = 4 * counts[i % 2],
                                    .point.seconds = (machine ? 1920.0 : 1600.0) / counts[i % 2]};
    }
    return (dperf_comparison){.machines = {machines, 2, 2},
                              .programs = {&program, 1, 1},
                              .nodes = {counts, 2, 2},
                              .economics = {.years = 2, .utilisation = 0.5, .power_price = 0.4, .pue = 1.5},
                              .layouts = {layouts, 4, 4}};
}

static void set_error(dperf_error_source source, double share)
{
    for (size_t i = 0; i < DPERF_COUNT(layouts); i++) {
        dperf_interval *const interval = &layouts[i].point.interval;
        interval->errors[source] = share * layouts[i].point.seconds;
        interval->shared_error = interval->errors[DPERF_ERROR_SAMPLING];
    }
}

static dperf_lead lead_of(const dperf_comparison *comparison, dperf_criterion criterion)
{
    const dperf_leads leads = dperf_rank_machines(comparison, 16, criterion);
    CU_ASSERT_EQUAL(leads.count, 1);
    const dperf_lead lead = leads.count ? leads.items[0] : (dperf_lead){0};
    free(leads.items);
    return lead;
}

/* 8766 over 8766 busy hours is 1 an hour, and 0.75 kW cost 0.3. */
static void a_node_hour_costs_its_share_of_the_price_and_its_power(void)
{
    const dperf_comparison comparison = two_machines();
    CU_ASSERT_DOUBLE_EQUAL(3600 * dperf_rate(&comparison, machines, 16, DPERF_BY_COST), 16 * 1.3, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(dperf_rate(&comparison, machines, 16, DPERF_BY_ENERGY), 16 * 750, 1e-9);
    CU_ASSERT(lead_of(&comparison, DPERF_BY_THROUGHPUT).leader == &machines[1]);
    CU_ASSERT_DOUBLE_EQUAL(lead_of(&comparison, DPERF_BY_THROUGHPUT).ratio, 2 / 1.2, 1e-9);
    machines[1].offer.watts = 0;
    CU_ASSERT_DOUBLE_EQUAL(3600 * dperf_rate(&comparison, machines, 1, DPERF_BY_COST), 1, 1e-9);
    CU_ASSERT(isnan(dperf_rate(&comparison, &machines[1], 1, DPERF_BY_ENERGY)));
}

static void only_shared_errors_cancel(void)
{
    const dperf_comparison comparison = two_machines();
    set_error(DPERF_ERROR_SAMPLING, 0.3);
    CU_ASSERT_FALSE(lead_of(&comparison, DPERF_BY_TIME).is_too_close);
    layouts[3].ranks = 48; /* another recording */
    CU_ASSERT(lead_of(&comparison, DPERF_BY_TIME).is_too_close);
    set_error(DPERF_ERROR_SAMPLING, 0);
    set_error(DPERF_ERROR_CORE_SPEED, 0.2);
    CU_ASSERT(lead_of(&comparison, DPERF_BY_TIME).is_too_close);
    machines[1].node_key = machines[0].node_key;
    CU_ASSERT_FALSE(lead_of(&comparison, DPERF_BY_TIME).is_too_close);
}

static double normal(uint64_t draw, uint64_t which)
{
    return sqrt(-2 * log(1 - dperf_hash_fraction(draw, 2 * which))) *
           cos(2 * M_PI * dperf_hash_fraction(draw, 2 * which + 1));
}

/* Each of three designs, the recording's among them, is mispriced by a factor of its own. */
static void the_ratio_lies_in_its_interval_nine_times_in_ten(void)
{
    enum {
        DRAWS = 20000
    };
    const dperf_comparison comparison = two_machines();
    set_error(DPERF_ERROR_SAMPLING, 0.3);
    set_error(DPERF_ERROR_CORE_SPEED, 0.2);
    set_error(DPERF_ERROR_NETWORK, 0.1);
    set_error(DPERF_ERROR_SPREAD, 0.05);
    const dperf_lead lead = lead_of(&comparison, DPERF_BY_TIME);
    double inside = 0;
    double ahead = 0;
    for (uint64_t draw = 0; draw < DRAWS; draw++) {
        double seconds[2] = {100, 120};
        for (uint64_t i = 0; i < 2; i++) {
            seconds[i] *= exp(0.3 * normal(draw, 0) + 0.2 / sqrt(2) * (normal(draw, 2 + i) - normal(draw, 1)) +
                              0.1 * normal(draw, 4 + i) + 0.05 * normal(draw, 6 + i));
        }
        inside += seconds[1] / seconds[0] > lead.low && seconds[1] / seconds[0] < lead.high;
        ahead += seconds[0] < seconds[1];
    }
    CU_ASSERT_DOUBLE_EQUAL(inside / DRAWS, 0.9, 0.01);
    CU_ASSERT_DOUBLE_EQUAL(ahead / DRAWS, lead.probability, 0.01);
}

/* 1600 s on one node and perfect scaling meet 250 s on 7. */
static void a_deadline_gives_the_fewest_nodes(void)
{
    dperf_comparison comparison = two_machines();
    layouts[0].point.interval.high = 4800;
    layouts[1].point.interval.high = 300;
    comparison.deadline = 250;
    const dperf_nodes_needed needed = dperf_meet_deadline(&comparison, &program, machines);
    CU_ASSERT(needed.nodes == 16 && needed.interpolated == 7 && isnan(needed.sure_nodes));
    comparison.deadline = 99;
    CU_ASSERT(isnan(dperf_meet_deadline(&comparison, &program, machines).nodes));
}

CU_TestInfo unit_tests[] = {UNIT_TEST(a_node_hour_costs_its_share_of_the_price_and_its_power),
                            UNIT_TEST(only_shared_errors_cancel),
                            UNIT_TEST(the_ratio_lies_in_its_interval_nine_times_in_ten),
                            UNIT_TEST(a_deadline_gives_the_fewest_nodes), CU_TEST_INFO_NULL};
