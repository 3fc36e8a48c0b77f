/* Reads the plan of a threshold run, and switches on the records that it names. */
#ifndef DPERF_RUNTIME_SAMPLER_PLAN_READER_H
#define DPERF_RUNTIME_SAMPLER_PLAN_READER_H

#include "common/base/elf_file.h"
#include "common/base/hash.h"
#include "common/trace/events/blocks.h"
#include "runtime/sampler/forcing.h"

typedef struct {
    dperf_block block; /* with nothing measured */
    uint32_t flags;
} dperf_planned_loop;

typedef struct {
    double epsilon;
    dperf_strings files;
    DPERF_ARRAY(dperf_planned_loop) loops;
    DPERF_ARRAY(dperf_forcing) forcings;
    dperf_map by_id; /* loops and conditions */
} dperf_plan;

/* False for an exact run, which has none. */
bool dperf_plan_read(const char *run_folder, dperf_plan *plan);

/* Whether the file with this real path was analysed. */
bool dperf_plan_covers(const dperf_plan *plan, const char *path);

/* For a file that is loaded at `base`: hands each loop's record to `attach`, with its index in the plan, and forces the
 * conditions. Self-checks are forced while `*checks_are_armed` is set, and always if that is NULL. `uses` is the rank's
 * own, and beside the plan's forcings. */
void dperf_plan_attach(const dperf_plan *plan, const dperf_elf *elf, uintptr_t base, dperf_loop_uses *uses,
                       const volatile int *checks_are_armed, void (*attach)(struct dperf_loop *record, uint32_t index));

#endif
