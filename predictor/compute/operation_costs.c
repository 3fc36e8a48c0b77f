#include "predictor/compute/operation_costs.h"

#include "predictor/calibration/measurements.h"

#include <string.h>

bool dperf_platform_costs(const dperf_platform *platform, dperf_costs *costs)
{
    const char *const records = dperf_platform_property(platform, DPERF_MEASUREMENTS_PROPERTY);
    return records && dperf_costs_read(records, costs) == DPERF_FIGURE_COUNT;
}

/* DPERF_OPERATION_COUNT for one that a later release has added. */
static dperf_operation operation_of(const dperf_operation_charge *charge)
{
    dperf_operation operation = 0;
    while (operation < DPERF_OPERATION_COUNT && strcmp(dperf_operation_names[operation], charge->operation) != 0) {
        operation++;
    }
    return operation;
}

static bool is_of_memory(dperf_operation operation)
{
    return operation == DPERF_COST_MEMORY_LINE || operation == DPERF_COST_MEMORY_STRIDE;
}

dperf_priced dperf_priced_work(const dperf_rank_info *info)
{
    dperf_priced priced = {0};
    DPERF_EACH (charge, info->block_table.charges) {
        const dperf_operation operation = operation_of(charge);
        priced.ns += charge->ns;
        priced.memory_ns += is_of_memory(operation) ? charge->ns : 0;
        priced.line_ns = operation == DPERF_COST_MEMORY_LINE ? charge->cost_ns : priced.line_ns;
    }
    return priced.line_ns > 0 ? priced : (dperf_priced){0};
}

double dperf_repricing(const dperf_rank_info *info, const dperf_costs *costs)
{
    double before = 0;
    double after = 0;
    DPERF_EACH (charge, info->block_table.charges) {
        const dperf_operation operation = operation_of(charge);
        if (operation < DPERF_OPERATION_COUNT && !is_of_memory(operation) && charge->cost_ns > 0) {
            before += charge->ns;
            after += charge->ns * (costs->of[operation] / charge->cost_ns);
        }
    }
    return before > 0 ? after / before : 1;
}
