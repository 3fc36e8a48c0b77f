#include "predictor/extrapolation/compute/caches.h"

#include "common/probes/system_facts.h"
#include "predictor/compute/resizing.h"
#include "predictor/extrapolation/formulas/curve.h"

#include <math.h>

enum {
    CACHE_LEVELS = 3
};

/* By how much the memory of equal runs differs. */
static const double MEMORY_NOISE = 400e3;
static const double SAME_DATA = 0.15;
static const double BUFFER_ERROR = 0.02;

static double mean_memory(const dperf_recording *recording)
{
    const uint32_t ranks = dperf_setting_ranks(&recording->setting);
    double sum = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        sum += (double)dperf_trace_rank(recording->trace, rank)->peak_memory_bytes;
    }
    return sum / ranks;
}

static void note_buffer(void *most, const dperf_event *event, uint64_t count)
{
    (void)count;
    double received = (double)event->receive.bytes;
    for (uint32_t i = 0; i < event->receive_size_count; i++) {
        received += (double)event->receive_sizes[i];
    }
    *(double *)most = fmax(*(double *)most, received + (double)dperf_event_bytes_sent(event));
}

static double largest_buffer(const dperf_recording *recording)
{
    double most = 0;
    for (uint32_t rank = 0; rank < dperf_setting_ranks(&recording->setting); rank++) {
        dperf_trace_each_event(recording->trace, rank, note_buffer, &most);
    }
    return most;
}

/* The libraries' own memory is the curve's base. It grows a little with the ranks, which is no data of the program. */
static dperf_working_set follow(const dperf_trace_study *study, double (*measure)(const dperf_recording *),
                                bool is_memory)
{
    dperf_curve_data data = {.design = &study->design, .aim = &study->target};
    double least = INFINITY;
    double most = 0;
    DPERF_EACH (recording, study->recordings) {
        const double bytes = measure(recording);
        least = fmin(least, bytes);
        most = fmax(most, bytes);
        data.points[data.count++] = (dperf_curve_point){&recording->setting, bytes,
                                                        .error = is_memory ? MEMORY_NOISE / 4 / bytes : BUFFER_ERROR};
    }
    if (least <= 0 || (is_memory && most - least < MEMORY_NOISE)) {
        return (dperf_working_set){0};
    }
    dperf_curve curve = dperf_curve_fit(&data);
    curve.base = is_memory ? 0 : curve.base;
    if (is_memory && study->design.varies[0] && (curve.sixths[0] > 0 || (curve.sixths[0] == 0 && curve.logs[0] > 0))) {
        return (dperf_working_set){0};
    }
    const dperf_setting *const nearest =
        &study->recordings.items[dperf_nearest_run(study, UINT64_MAX, &study->target)].setting;
    return (dperf_working_set){dperf_curve_at(&curve, &study->design, nearest),
                               dperf_curve_at(&curve, &study->design, &study->target)};
}

static double mean_data(const dperf_recording *recording)
{
    const uint32_t ranks = dperf_setting_ranks(&recording->setting);
    double sum = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        sum += (double)dperf_trace_rank(recording->trace, rank)->data_bytes;
    }
    return sum / ranks;
}

double dperf_memory_factor(const dperf_trace_study *study, dperf_run_set runs, const dperf_recording *from,
                           const dperf_setting *to)
{
    dperf_curve_data data = {.design = &study->design, .aim = to};
    double least = INFINITY;
    double most = 0;
    DPERF_EACH (recording, study->recordings) {
        const double bytes = mean_data(recording);
        if (bytes > 0 && dperf_has_run(runs, (size_t)(recording - study->recordings.items))) {
            least = fmin(least, bytes);
            most = fmax(most, bytes);
            data.points[data.count++] =
                (dperf_curve_point){&recording->setting, bytes, .error = BUFFER_ERROR + MEMORY_NOISE / 4 / bytes};
        }
    }
    if (data.count < 2 || most - least < fmax(MEMORY_NOISE, SAME_DATA * most) || !(mean_data(from) > 0)) {
        return 1;
    }
    const dperf_curve curve = dperf_curve_fit(&data);
    return dperf_curve_at(&curve, &study->design, to) / dperf_curve_at(&curve, &study->design, &from->setting);
}

void dperf_level_memory(dperf_trace_study *study)
{
    const dperf_recording *const nearest =
        &study->recordings.items[dperf_nearest_run(study, UINT64_MAX, &study->target)];
    DPERF_EACH (recording, study->recordings) {
        const double factor = dperf_memory_factor(study, UINT64_MAX, recording, &nearest->setting);
        recording->pace =
            dperf_resize_rank(recording->trace, dperf_setting_ranks(&recording->setting) / 2, factor).slowdown;
    }
}

dperf_working_set dperf_estimate_working_set(const dperf_trace_study *study)
{
    const dperf_working_set memory = follow(study, mean_memory, true);
    const dperf_working_set buffer = follow(study, largest_buffer, false);
    /* Buffers that shrink say nothing of the arrays behind them. */
    const bool counts_buffer = memory.recorded > 0 || buffer.target > buffer.recorded;
    return counts_buffer
               ? (dperf_working_set){fmax(memory.recorded, buffer.recorded), fmax(memory.target, buffer.target)}
               : memory;
}

dperf_cache dperf_crossed_cache(const dperf_trace_study *study, dperf_working_set set)
{
    const dperf_trace *const nearest =
        study->recordings.items[dperf_nearest_run(study, UINT64_MAX, &study->target)].trace;
    const dperf_rank_info *const rank = dperf_trace_rank(nearest, 0);
    for (int level = CACHE_LEVELS; level > 0; level--) {
        /* The busy cores share the last level. */
        const double bytes =
            dperf_cache_bytes(level) / (level == CACHE_LEVELS ? fmax(1, fmin(rank->host_ranks, rank->host_cores)) : 1);
        if (bytes > 0 && (set.recorded > bytes) != (set.target > bytes)) {
            return (dperf_cache){level, bytes};
        }
    }
    return (dperf_cache){0};
}
