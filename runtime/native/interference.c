#include "runtime/recorder/interference.h"

#include "runtime/recorder/clock.h"

#include <stddef.h>
#include <time.h>

enum {
    NOTICEABLE_NS = 500000000,
    NOTICEABLE_PART = 5 /* a fifth */
};

typedef struct {
    int64_t own_cpu_ns;
    int64_t others_cpu_ns; /* of the process's other threads */
} usage;

static usage at_start;

static usage read_usage(void)
{
    struct timespec process;
    const int64_t own_ns = (int64_t)dperf_cpu_ns();
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &process);
    return (usage){own_ns, process.tv_sec * INT64_C(1000000000) + process.tv_nsec - own_ns};
}

static bool is_noticeable(int64_t part_ns, int64_t whole_ns)
{
    return part_ns > NOTICEABLE_NS && part_ns > whole_ns / NOTICEABLE_PART;
}

void dperf_interference_start(void)
{
    at_start = read_usage();
}

const char *dperf_interference_warning(void)
{
    const usage now = read_usage();
    return dperf_clock.cores_are_shared &&
                   is_noticeable(now.others_cpu_ns - at_start.others_cpu_ns, now.own_cpu_ns - at_start.own_cpu_ns)
               ? "ranks computed in several threads while they shared cores, so their compute times are "
                 "unreliable; record with a core for each thread"
               : NULL;
}
