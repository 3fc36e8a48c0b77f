#include "predictor/studies/speedup.h"

#include <math.h>

enum {
    LEAST_SOURCE = 3,    /* fewer ranks have no inside */
    LARGEST_ADDED = 256, /* that is recorded only to extrapolate from */
    MOST_ADDED = 8
};

enum {
    IS_SQUARE = 1,
    IS_CUBE = 2,
    IS_POWER_OF_TWO = 4,
    IS_EVEN = 8
};

void dperf_scale_point_fail(dperf_scale_point *point, const char *cause)
{
    point->failure = dperf_copy_string(cause);
    point->seconds = point->low = point->high = point->speedup = point->efficiency = NAN;
    point->mean = (dperf_times){NAN, NAN, NAN, NAN, NAN};
}

void dperf_scale_point_predict(dperf_scale_point *point, const char *trace, const dperf_scenario *scenario)
{
    dperf_error error;
    dperf_trace *const opened = dperf_trace_open(trace, &error);
    const dperf_question question = {
        .trace = opened, .trace_path = trace, .scenario = scenario, .shows_progress = true};
    dperf_prediction prediction;
    if (opened && dperf_trace_run(opened)->ranks != point->ranks) {
        dperf_fail(&error, "the program ran on %u rank%s", dperf_trace_run(opened)->ranks,
                   dperf_trace_run(opened)->ranks == 1 ? ", as one without MPI does" : "s");
        dperf_scale_point_fail(point, error.message);
    } else if (opened && dperf_predict(&question, &prediction, &error)) {
        point->nodes = prediction.nodes;
        point->seconds = prediction.seconds;
        point->low = prediction.interval.low;
        point->high = prediction.interval.high;
        point->mean = prediction.mean;
        point->warnings = prediction.warnings;
        prediction.warnings = (dperf_strings){0};
        dperf_prediction_free(&prediction);
    } else {
        dperf_scale_point_fail(point, error.message);
    }
    dperf_trace_close(opened);
}

void dperf_scale_study_conclude(dperf_scale_study *study)
{
    DPERF_EACH (point, study->points) {
        if (point->failure) {
            continue;
        }
        study->base = study->base ? study->base : point;
        const double more_ranks = (double)point->ranks / study->base->ranks;
        point->speedup =
            (point->seconds > 0 ? study->base->seconds / point->seconds : 1) * (study->is_weak ? more_ranks : 1);
        point->efficiency = point->speedup / more_ranks;
        study->fastest = !study->fastest || point->seconds < study->fastest->seconds ? point : study->fastest;
        if (point == study->base ||
            (point->efficiency >= study->least_efficiency && (study->is_weak || point == study->fastest))) {
            study->last_paying = point;
            study->first_wasteful = NULL;
        } else if (!study->first_wasteful) {
            study->first_wasteful = point;
        }
    }
}

void dperf_scale_study_free(dperf_scale_study *study)
{
    DPERF_EACH (point, study->points) {
        free(point->failure);
        dperf_strings_free(&point->warnings);
    }
    free(study->points.items);
    free(study->sources.items);
}

static uint32_t traits_of(uint32_t ranks)
{
    return (pow(rint(sqrt(ranks)), 2) == ranks ? IS_SQUARE : 0U) | (pow(rint(cbrt(ranks)), 3) == ranks ? IS_CUBE : 0U) |
           ((ranks & (ranks - 1)) == 0 ? IS_POWER_OF_TWO : 0U) | (ranks % 2 == 0 || ranks == 1 ? IS_EVEN : 0U);
}

/* Counts too close together say little more than one of them. */
static bool is_apart(const dperf_rank_counts *counts, uint32_t ranks)
{
    static const double least_factor = 1.25;
    DPERF_EACH (other, *counts) {
        if (fabs(log((double)ranks / *other)) < log(least_factor)) {
            return false;
        }
    }
    return true;
}

dperf_rank_counts dperf_source_counts(const dperf_rank_counts *listed, uint32_t most)
{
    dperf_rank_counts counts = {0};
    uint32_t shared = UINT32_MAX;
    for (size_t i = listed->count; i-- > 0;) {
        const uint32_t ranks = listed->items[i];
        shared &= traits_of(ranks);
        if (ranks <= most && ranks >= LEAST_SOURCE) {
            DPERF_PUSH(counts, ranks);
        }
    }
    const size_t recorded = counts.count;
    const uint32_t wanted[] = {shared, shared & ~(uint32_t)IS_EVEN, shared & IS_CUBE ? IS_CUBE : shared & IS_SQUARE,
                               shared & IS_POWER_OF_TWO, 0};
    for (size_t i = 0; i < DPERF_COUNT(wanted); i++) {
        if (wanted[i] == 0 && i > 0 && i + 1 < DPERF_COUNT(wanted)) {
            continue;
        }
        for (uint32_t ranks = most < LARGEST_ADDED ? most : LARGEST_ADDED;
             ranks >= 2 && counts.count < recorded + MOST_ADDED; ranks--) {
            /* Where any count will do, one that makes a real grid shows more. */
            const bool is_fit = (traits_of(ranks) & wanted[i]) == wanted[i] &&
                                (wanted[i] & ~(uint32_t)IS_EVEN || ranks % 4 == 0 || ranks < 12);
            if (is_fit && (ranks >= LEAST_SOURCE || i + 1 == DPERF_COUNT(wanted)) && is_apart(&counts, ranks)) {
                DPERF_PUSH(counts, ranks);
            }
        }
    }
    return counts;
}
