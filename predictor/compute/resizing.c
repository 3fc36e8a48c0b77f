#include "predictor/compute/resizing.h"

#include "predictor/compute/seats.h"

#include <math.h>

dperf_resized_rank dperf_resize_rank(const dperf_trace *trace, uint32_t rank, double memory_factor)
{
    const dperf_rank_info *const info = dperf_trace_rank(trace, rank);
    const double size = dperf_resized_by(info);
    dperf_resized_rank resized = {.info = *info};
    resized.info.resized_by = size * memory_factor;
    const double data = fmin((double)info->data_bytes * size, (double)info->peak_memory_bytes);
    resized.info.peak_memory_bytes =
        (uint64_t)fmin((double)info->peak_memory_bytes + data * (memory_factor - 1), 0x1p62);
    const dperf_seat seat = dperf_recording_seat(info, info->team ? info->team : 1);
    dperf_totals totals[DPERF_MAX_SIGNATURES + 1];
    dperf_trace_stretch_totals(trace, rank, totals);
    double before = 0;
    double after = 0;
    for (uint32_t i = 0; i <= DPERF_MAX_SIGNATURES; i++) {
        double *const slowdown = &resized.stretch_slowdowns[i];
        *slowdown = 1;
        if (i > 0 && i <= info->signatures.count) {
            const dperf_timed_work work = {&info->signatures.items[i - 1], &seat, (double)info->data_bytes};
            *slowdown = dperf_price_total(dperf_price_work(&work, &seat, size * memory_factor)) /
                        dperf_price_total(dperf_price_work(&work, &seat, size));
        }
        const double ns = (double)(totals[i].compute_ns - totals[i].off_core_ns) + totals[i].skipped_ns;
        before += ns;
        after += ns * *slowdown;
    }
    resized.slowdown = before > 0 ? after / before : 1;
    return resized;
}
