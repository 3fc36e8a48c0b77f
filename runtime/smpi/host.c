/* runtime/recorder/host.h, where the ranks share a process. */
#include "runtime/recorder/host.h"

#include "common/probes/system_facts.h"
#include "runtime/smpi/heap.h"
#include "runtime/smpi/images.h"
#include "runtime/smpi/timeline.h"

#include <limits.h>
#include <unistd.h>

void dperf_host_describe(dperf_rank_info *info)
{
    static char name[HOST_NAME_MAX + 1];
    static char *cpu_model;
    static uint32_t cores;
    if (cores == 0) {
        gethostname(name, sizeof name - 1);
        cpu_model = dperf_cpu_model();
        cores = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
    }
    info->host = name;
    info->cpu_model = cpu_model;
    info->host_cores = cores;
}

/* The process's time and memory are no rank's own. A rank's run is as long as its steps, and its memory is what it has
 * allocated, shared or not, and its globals. */
void dperf_host_read_usage(dperf_rank_info *info)
{
    info->wall_ns = dperf_rank_traced_ns();
    info->peak_memory_bytes = dperf_heap_peak_bytes();
    for (uint32_t i = 0; i < dperf_image_count(); i++) {
        info->peak_memory_bytes += dperf_image_at(i)->end - dperf_image_at(i)->data_start;
    }
    info->data_bytes = info->peak_memory_bytes;
}
