#include "predictor/studies/ranking.h"

#include <math.h>

static const double z_90 = 1.645;
static const double seconds_a_year = 365.25 * 86400;
static const double joules_a_kwh = 3.6e6;

/* Correlations between the errors of two predictions. The node model errs as much between two other designs as between
 * one and the recording's, which makes that one a half. The second is assumed. */
static const double same_origin = 0.5;
static const double same_kind = 0.75;

bool dperf_costs_power(const dperf_comparison *comparison)
{
    bool does = true;
    DPERF_EACH (machine, comparison->machines) {
        does &= machine->offer.price == 0 || machine->offer.watts > 0;
    }
    return does;
}

double dperf_rate(const dperf_comparison *comparison, const dperf_contender *machine, uint32_t nodes,
                  dperf_criterion criterion)
{
    const dperf_offer *const offer = &machine->offer;
    const dperf_economics *const economics = &comparison->economics;
    const double watts = offer->watts * economics->pue;
    const double purchase = offer->price / (economics->years * seconds_a_year * economics->utilisation);
    const double power = dperf_costs_power(comparison) ? watts / joules_a_kwh * economics->power_price : 0;
    const double rates[DPERF_CRITERIA] = {[DPERF_BY_TIME] = 1,
                                          [DPERF_BY_COST] = offer->price > 0 ? nodes * (purchase + power) : NAN,
                                          [DPERF_BY_ENERGY] = watts > 0 ? nodes * watts : NAN,
                                          [DPERF_BY_THROUGHPUT] = offer->nodes ? (double)nodes / offer->nodes : NAN};
    return rates[criterion];
}

dperf_standing dperf_standing_of(const dperf_comparison *comparison, const dperf_compared_program *program,
                                 const dperf_contender *machine, uint32_t nodes)
{
    dperf_standing sum = {0};
    DPERF_EACH (each, comparison->programs) {
        if (program && each != program) {
            continue;
        }
        const dperf_layout *const best = dperf_best_layout(comparison, each, machine, nodes);
        const dperf_point *const point = best ? &best->point : &(dperf_point){0};
        const double weight = !best || point->failure ? NAN : program ? 1 : each->weight;
        sum.seconds += weight * point->seconds;
        sum.low += weight * point->interval.low;
        sum.high += weight * point->interval.high;
        for (dperf_limit limit = 0; limit < DPERF_LIMIT_COUNT; limit++) {
            sum.limited_by[limit] += weight * point->seconds * point->limited_by[limit];
        }
    }
    for (dperf_limit limit = 0; limit < DPERF_LIMIT_COUNT; limit++) {
        sum.limited_by[limit] /= sum.seconds;
    }
    return sum;
}

typedef enum {
    OF_RECORDING,
    OF_NODE,
    OF_NETWORK,
    OF_NEITHER,
    ERROR_PARTS
} error_part;

static double part_of_error(const dperf_interval *interval, error_part part)
{
    const double named[] = {interval->shared_error, interval->errors[DPERF_ERROR_CORE_SPEED],
                            interval->errors[DPERF_ERROR_NETWORK]};
    double rest = 0;
    for (size_t source = 0; source < DPERF_ERROR_COUNT; source++) {
        rest += pow(interval->errors[source], 2);
    }
    for (size_t i = 0; i < DPERF_COUNT(named); i++) {
        rest -= pow(named[i], 2);
    }
    return part == OF_NEITHER ? sqrt(fmax(0, rest)) : named[part];
}

static double correlation(const dperf_layout *one, const dperf_layout *other, error_part part)
{
    const dperf_contender *const first = one->machine;
    const dperf_contender *const second = other->machine;
    switch (part) {
    case OF_RECORDING:
        return one->ranks == other->ranks ? 1 : one->is_from_fewer_ranks && other->is_from_fewer_ranks ? same_kind : 0;
    case OF_NODE:
        return first->node_key == second->node_key         ? 1
               : first->node.design == second->node.design ? same_kind
                                                           : same_origin;
    case OF_NETWORK:
        return first->network_key == second->network_key ? same_kind : 0;
    default:
        return 0;
    }
}

/* Of the logarithm of the ratio of two machines' times. The programs rest on one model of each machine, so their errors
 * are added as if they all went the same way. */
static double ratio_error(const dperf_comparison *comparison, const dperf_lead *lead, uint32_t nodes)
{
    const double first_seconds = dperf_standing_of(comparison, NULL, lead->leader, nodes).seconds;
    const double second_seconds = dperf_standing_of(comparison, NULL, lead->rival, nodes).seconds;
    double error = 0;
    DPERF_EACH (program, comparison->programs) {
        const dperf_layout *const one = dperf_best_layout(comparison, program, lead->leader, nodes);
        const dperf_layout *const other = dperf_best_layout(comparison, program, lead->rival, nodes);
        double variance = 0;
        for (error_part part = 0; part < ERROR_PARTS; part++) {
            const double first = part_of_error(&one->point.interval, part) / first_seconds;
            const double second = part_of_error(&other->point.interval, part) / second_seconds;
            variance += first * first + second * second - 2 * correlation(one, other, part) * first * second;
        }
        error += program->weight * sqrt(fmax(0, variance));
    }
    return error;
}

static int least_sure_first(const void *one, const void *other)
{
    const dperf_lead *const first = one;
    const dperf_lead *const second = other;
    const double gap = first->probability != second->probability ? first->probability - second->probability
                                                                 : first->ratio - second->ratio;
    return (gap > 0) - (gap < 0);
}

static double figure_of(const dperf_comparison *comparison, const dperf_contender *machine, uint32_t nodes,
                        dperf_criterion criterion)
{
    return dperf_standing_of(comparison, NULL, machine, nodes).seconds *
           dperf_rate(comparison, machine, nodes, criterion);
}

dperf_leads dperf_rank_machines(const dperf_comparison *comparison, uint32_t nodes, dperf_criterion criterion)
{
    const dperf_contender *leader = NULL;
    double least = INFINITY;
    DPERF_EACH (machine, comparison->machines) {
        const double figure = figure_of(comparison, machine, nodes, criterion);
        leader = figure < least ? machine : leader;
        least = fmin(least, figure);
    }
    dperf_leads leads = {0};
    DPERF_EACH (rival, comparison->machines) {
        dperf_lead lead = {
            .leader = leader, .rival = rival, .ratio = figure_of(comparison, rival, nodes, criterion) / least};
        if (leader && rival != leader && isfinite(lead.ratio)) {
            const double error = fmax(1e-9, ratio_error(comparison, &lead, nodes));
            lead.low = lead.ratio / exp(z_90 * error);
            lead.high = lead.ratio * exp(z_90 * error);
            lead.probability = erfc(-log(lead.ratio) / error / sqrt(2)) / 2;
            lead.is_too_close = lead.low <= 1;
            DPERF_PUSH(leads, lead);
        }
    }
    if (leads.count > 1) {
        qsort(leads.items, leads.count, sizeof *leads.items, least_sure_first);
    }
    return leads;
}

dperf_nodes_needed dperf_meet_deadline(const dperf_comparison *comparison, const dperf_compared_program *program,
                                       const dperf_contender *machine)
{
    dperf_nodes_needed needed = {NAN, NAN, NAN};
    double nodes_before = NAN;
    double seconds_before = NAN;
    DPERF_EACH (nodes, comparison->nodes) {
        const dperf_standing standing = dperf_standing_of(comparison, program, machine, *nodes);
        if (isnan(needed.nodes) && standing.seconds <= comparison->deadline) {
            const double share = log(seconds_before / comparison->deadline) / log(seconds_before / standing.seconds);
            needed.nodes = *nodes;
            needed.interpolated = fmin(*nodes, ceil(nodes_before * pow(*nodes / nodes_before, share)));
        }
        if (isnan(needed.sure_nodes) && standing.high <= comparison->deadline) {
            needed.sure_nodes = *nodes;
        }
        nodes_before = *nodes;
        seconds_before = standing.seconds;
    }
    return needed;
}
