/* What a rank has found of each of its stretches: the compute between calls from two sites. */
#ifndef DPERF_RUNTIME_RECORDER_SIGNATURE_STRETCHES_H
#define DPERF_RUNTIME_RECORDER_SIGNATURE_STRETCHES_H

#include "common/trace/events/signature.h"
#include "runtime/recorder/signature/instructions.h"
#include "runtime/recorder/signature/windows.h"

/* Sums over windows, each times its weight. */
typedef struct {
    double weight;
    double windows;
    double bytes;
    double rate;
    double squares;
} dperf_level_sums;

typedef struct {
    uint32_t from_site;
    uint32_t to_site;
    uint32_t next; /* the stretch that followed it last time */
    uint64_t visits;
    double ns;
    double work_ns;
    double open_ns; /* of that, in the window that is open */
    double parallel_ns;
    double team_ns; /* that all its threads worked in that time */
    double meetings;
    double file_bytes;
    double faults;
    double windows;
    dperf_level_sums *levels; /* DPERF_WINDOW_LEVELS of them, or NULL */
    double sampled_ns;
    dperf_code_mix mix; /* sums, by time */
} dperf_stretch_sums;

/* The stretch from the site of the last step to this one. It holds until the next call. */
dperf_stretch_sums *dperf_stretch_ending_at(uint32_t site);
uint32_t dperf_stretch_number(const dperf_stretch_sums *stretch);
dperf_stretch_sums *dperf_stretch_numbered(uint32_t number);

/* Adds a share of a window to the sums. */
void dperf_add_window(dperf_level_sums *levels, const dperf_window *window, double share);
void dperf_add_sample(dperf_stretch_sums *stretch, uintptr_t address, double ns);

/* Adds a signature for each, as common/trace/store/pooling.h takes them. */
void dperf_stretches_describe(uint32_t team, dperf_signatures *signatures);

#endif
