#include "runtime/recorder/memory_probe.h"

#include "common/probes/memory_speed.h"
#include "common/protocol/plan.h"
#include "common/protocol/protocol.h"
#include "runtime/recorder/part.h"

#include <unistd.h>

void dperf_probe_memory(const char *run_folder, void (*meet)(void *context), void *context)
{
    char *const plan = dperf_format("%s/" DPERF_PLAN_FILE, run_folder);
    if (getenv(DPERF_ENV_COUNTERS) || access(plan, F_OK) == 0) {
        dperf_part_info.memory_bandwidth = dperf_measure_memory_speed(meet, context);
    }
    free(plan);
}
