#include "predictor/compute/storage.h"

#include <math.h>

static double file_bytes(const dperf_signature *signature, const dperf_totals *totals)
{
    return (double)signature->file_bytes_per_second * 1e-9 * (double)totals->compute_ns;
}

dperf_storage_model dperf_storage_model_new(const dperf_trace *trace, const dperf_machine *machine,
                                            const dperf_scenario *scenario)
{
    dperf_storage_model model = {.bandwidth = machine->node.storage_bandwidth,
                                 .factor = scenario->storage_bandwidth.factor};
    for (uint32_t rank = 0; model.bandwidth > 0 && rank < machine->placement.ranks; rank++) {
        const dperf_signatures *const signatures = &dperf_trace_rank(trace, rank)->signatures;
        dperf_totals totals[DPERF_MAX_SIGNATURES + 1];
        dperf_trace_stretch_totals(trace, rank, totals);
        double bytes = 0;
        for (size_t i = 0; i < signatures->count && i < DPERF_MAX_SIGNATURES; i++) {
            bytes += file_bytes(&signatures->items[i], &totals[i + 1]);
        }
        model.all_bytes += bytes;
        model.most_bytes = fmax(model.most_bytes, bytes);
    }
    return model;
}

/* Ranks are taken to use the storage at the same time, so the one with most bytes ends when all are through. A wait
 * that the bytes cannot explain at even a slow disk's speed was for something else, and stays. */
double dperf_storage_seconds(const dperf_storage_model *model, const dperf_signature *signature,
                             const dperf_totals *totals)
{
    static const double slowest_storage = 10e6;
    const double recorded = 1e-9 * (double)totals->off_core_ns;
    const double bytes = file_bytes(signature, totals);
    const double on_files = fmin(recorded, bytes / slowest_storage);
    if (model->bandwidth > 0 && bytes > 0) {
        return recorded - on_files + bytes / model->bandwidth * (model->all_bytes / model->most_bytes);
    }
    return recorded + on_files * (1 / model->factor - 1);
}
