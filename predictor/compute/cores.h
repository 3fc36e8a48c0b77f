/* Scaling compute from the recording core to the machine's. */
#ifndef DPERF_PREDICTOR_COMPUTE_CORES_H
#define DPERF_PREDICTOR_COMPUTE_CORES_H

#include "common/trace/store/reader.h"
#include "predictor/compute/limits.h"
#include "predictor/platform/machine.h"

/* Seconds on the host, for each recorded second of a stretch. */
typedef struct {
    double work;
    double off_core;
} dperf_stretch_scale;

/* How a rank's compute fares on its host. */
typedef struct {
    double slowdown;        /* seconds on the host for each recorded second, over all its work */
    bool contended;         /* the core is shared or its speed varies, so SimGrid's CPU model must time the work */
    uint32_t stretch_count; /* `slowdown` holds for any others */
    dperf_stretch_scale stretches[DPERF_MAX_SIGNATURES + 1]; /* by dperf_timing's `signature` */
} dperf_core;

/* The time of a step's compute on the host: on the core, and off it. */
typedef struct {
    double work;
    double off_core;
} dperf_step_seconds;

static inline dperf_step_seconds dperf_scaled_seconds(const dperf_core *core, uint32_t signature, uint64_t compute_ns,
                                                      uint64_t off_core_ns, double skipped_ns)
{
    const dperf_stretch_scale scale =
        signature < core->stretch_count ? core->stretches[signature] : (dperf_stretch_scale){core->slowdown, 1};
    return (dperf_step_seconds){((double)(compute_ns - off_core_ns) + skipped_ns) * 1e-9 * scale.work,
                                (double)off_core_ns * 1e-9 * scale.off_core};
}

static inline dperf_step_seconds dperf_compute_seconds(const dperf_core *core, const dperf_rank_info *info,
                                                       const dperf_timing *timing)
{
    return dperf_scaled_seconds(core, timing->signature, timing->compute_ns, timing->off_core_ns,
                                timing->skip_count ? dperf_skipped_ns(info, timing) : 0);
}

/* The same for the totals of each stretch. */
dperf_step_seconds dperf_stretches_seconds(const dperf_core *core, const dperf_totals totals[DPERF_MAX_SIGNATURES + 1]);

typedef struct {
    dperf_core *cores; /* for each rank; the caller frees it */
    double error;      /* relative standard error of the scale: 0 where it is known or was given */
    bool is_other_design;
    dperf_limits limits; /* the caller frees it too */
} dperf_scaling;

/* Adds a warning when the scale rests on a probe or on an assumption. */
bool dperf_scale_cores(dperf_scaling *scaling, const dperf_trace *trace, const dperf_machine *machine,
                       const dperf_scenario *scenario, dperf_strings *warnings, dperf_error *error);

#endif
