#include "predictor/compute/ratings.h"

#include "common/base/hash.h"
#include "predictor/compute/operation_costs.h"

#include <math.h>
#include <string.h>

/* One figure of flop/s says little of how another core runs a given program. */
static const double rated_speed_error = 0.2;
/* No two cores that run MPI differ by more. */
static const double widest_ratio = 100;

static const char *cpu_model(const dperf_trace *trace, uint32_t rank)
{
    const char *const model = dperf_trace_rank(trace, rank)->cpu_model;
    return model ? model : "";
}

bool dperf_has_recording_model(const dperf_platform *platform, const dperf_trace *trace)
{
    bool same_model = true;
    for (uint32_t rank = 0; same_model && rank < dperf_trace_run(trace)->ranks; rank++) {
        same_model =
            *cpu_model(trace, rank) && dperf_platform_says(platform, "dperf/cpu-model", cpu_model(trace, rank));
    }
    return same_model;
}

static bool has_recording_cores(const dperf_platform *platform, const dperf_trace *trace)
{
    return dperf_has_recording_model(platform, trace) || dperf_platform_says(platform, "dperf/cores", "recording");
}

/* Gives each rank the best probe of any rank with its CPU model, so that noise in them cannot unbalance the ranks.
 * False when a rank has none. */
static bool probed_speeds(const dperf_trace *trace, double *speeds)
{
    const uint32_t ranks = dperf_trace_run(trace)->ranks;
    dperf_map first_of_model = {0};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const uint32_t first = dperf_map_intern(&first_of_model, dperf_hash_string(cpu_model(trace, rank)), rank);
        speeds[first] = fmax(speeds[first], dperf_trace_rank(trace, rank)->core_flops);
    }
    bool known = true;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        speeds[rank] = speeds[dperf_map_intern(&first_of_model, dperf_hash_string(cpu_model(trace, rank)), rank)];
        known = known && speeds[rank] > 0 && isfinite(speeds[rank]);
    }
    dperf_map_free(&first_of_model);
    return known;
}

static void fill(double *speeds, uint32_t ranks, double speed)
{
    for (uint32_t rank = 0; rank < ranks; rank++) {
        speeds[rank] = speed;
    }
}

/* Estimates what the recording cores are worth in the platform's flop/s, and says how. */
static void estimate_speeds(double *speeds, const dperf_trace *trace, const dperf_machine *machine,
                            dperf_strings *warnings)
{
    const double host_speed = dperf_host_speed(dperf_machine_host(machine, 0)->element);
    if (probed_speeds(trace, speeds)) {
        dperf_strings_addf(warnings,
                           "compute times are multiplied by %.3g: the recording core measured %.3g Gflop/s and the "
                           "platform's has %.3g; --cfg smpi/host-speed:%gGf would keep them as recorded",
                           speeds[0] / host_speed, speeds[0] / 1e9, host_speed / 1e9, host_speed / 1e9);
    } else {
        fill(speeds, machine->placement.ranks, machine->written_speed);
        dperf_strings_addf(warnings,
                           "the trace does not give the recording core's speed, so it is taken to be the platform's, "
                           "%.3g Gflop/s; --cfg smpi/host-speed:SPEED gives another",
                           machine->written_speed / 1e9);
    }
}

/* Where the cost model priced the work, and the platform has its own costs of operations, those set the scale. */
static bool reprice(double *speeds, const dperf_trace *trace, const dperf_machine *machine)
{
    dperf_costs costs;
    bool applies = dperf_trace_run(trace)->mode == DPERF_MODE_MODEL && dperf_platform_costs(&machine->platform, &costs);
    for (uint32_t rank = 0; applies && rank < machine->placement.ranks; rank++) {
        const dperf_rank_info *const info = dperf_trace_rank(trace, rank);
        const dperf_totals totals = dperf_trace_totals(trace, rank);
        const double timed_ns = (double)totals.compute_ns + totals.skipped_ns - dperf_priced_work(info).ns;
        const double timed = fmax(0, timed_ns) / fmax(1, (double)totals.compute_ns + totals.skipped_ns);
        const bool is_same = dperf_platform_says(&machine->platform, "dperf/cpu-model", cpu_model(trace, rank));
        const double timed_scale =
            is_same || !(info->core_flops > 0) ? 1 : info->core_flops / costs.of[DPERF_CORE_FLOPS];
        speeds[rank] = machine->written_speed * (timed * timed_scale + (1 - timed) * dperf_repricing(info, &costs));
        applies = info->block_table.charges.count > 0;
    }
    return applies;
}

/* A figure that only fills its place, such as 1f, would make all compute vanish or swell. A user who gives one with its
 * unit on the command line means it. */
static bool check_ratio(const dperf_machine *machine, const dperf_scenario *scenario, double recorded,
                        const char *stated, dperf_strings *warnings, dperf_error *error)
{
    const double ratio = recorded / machine->written_speed;
    if (ratio <= widest_ratio && ratio >= 1 / widest_ratio) {
        return true;
    }
    if (stated && strchr(stated, 'f') && dperf_config_get(&scenario->config, "smpi/host-speed")) {
        dperf_strings_addf(warnings, "compute times are multiplied by %.3g, because smpi/host-speed is %s", ratio,
                           stated);
        return true;
    }
    if (stated) {
        return dperf_fail(
            error,
            "%s: smpi/host-speed (once smpi/running-power) is %s and the hosts have speed=\"%gGf\", which "
            "would multiply compute by %.3g, so one of them is a placeholder; --cfg smpi/host-speed:%gGf "
            "keeps compute as recorded",
            machine->platform.path, stated, machine->written_speed / 1e9, ratio, machine->written_speed / 1e9);
    }
    return dperf_fail(
        error,
        "%s: the hosts have speed=\"%gGf\" and the recording core %.3gGf, which would multiply compute by "
        "%.3g, so that speed is a placeholder; --cfg smpi/host-speed:%gGf keeps compute as recorded, and "
        "--cfg smpi/host-speed:%.3gGf takes the speed as it is",
        machine->platform.path, machine->written_speed / 1e9, recorded / 1e9, ratio, machine->written_speed / 1e9,
        recorded / 1e9);
}

bool dperf_rate_cores(dperf_ratings *ratings, const dperf_trace *trace, const dperf_machine *machine,
                      const dperf_scenario *scenario, dperf_strings *warnings, dperf_error *error)
{
    const uint32_t ranks = machine->placement.ranks;
    const char *const stated = dperf_config_get(&machine->platform.config, "smpi/host-speed");
    double stated_speed = 0;
    double *const speeds = dperf_alloc(ranks, sizeof *speeds);
    *ratings = (dperf_ratings){.slowdowns = speeds};
    if (stated && !(dperf_parse_quantity(DPERF_SPEED, stated, &stated_speed) && stated_speed > 0)) {
        return dperf_fail(error, "smpi/host-speed is the speed of the recording core, such as 10Gf, not '%s'", stated);
    }
    const bool counts_flops = dperf_trace_run(trace)->counts_flops;
    bool valid = true;
    if (stated || counts_flops) {
        fill(speeds, ranks, counts_flops ? DPERF_COUNTED_FLOPS : stated_speed);
        valid = counts_flops || check_ratio(machine, scenario, stated_speed, stated, warnings, error);
    } else if (reprice(speeds, trace, machine)) {
        ratings->error = 0;
    } else if (machine->node.design && dperf_trace_rank(trace, 0)->core_flops > 0) {
        fill(speeds, ranks, machine->written_speed);
        ratings->by_design = true;
    } else if (has_recording_cores(&machine->platform, trace) && scenario->changes[DPERF_SPEED].value < 0) {
        fill(speeds, ranks, machine->written_speed);
    } else {
        estimate_speeds(speeds, trace, machine, warnings);
        ratings->error = rated_speed_error;
        valid = scenario->changes[DPERF_SPEED].value > 0 ||
                check_ratio(machine, scenario, speeds[0], NULL, warnings, error);
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        speeds[rank] /= dperf_host_speed(dperf_machine_host(machine, rank)->element);
    }
    return valid;
}
