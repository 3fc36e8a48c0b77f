#include "runtime/absence.h"

#include "runtime/clock.h"
#include "runtime/inside.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SHORTEST_SLEEP_NS = 20000
};

static DPERF_THREAD_LOCAL struct {
    uint64_t wall_ns;
    uint64_t cpu_ns;
    uint64_t queued_ns;
    long sleeps;
} last;

/* All the time that the thread has waited for a core, or 0 where the kernel does not say. */
static uint64_t read_queued_ns(void)
{
    const int descriptor = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return 0;
    }
    char text[96] = "";
    const ssize_t size = read(descriptor, text, sizeof text - 1);
    close(descriptor);
    char *second_field = text;
    return size > 0 && strtoull(text, &second_field, 10) > 0 ? strtoull(second_field, NULL, 10) : 0;
}

/* A thread that did not go to sleep was kept from its core all along, even where the kernel did not count it as
 * queued: by a hypervisor or a quota. */
static uint64_t queued_part(uint64_t absent_ns)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    const bool slept = usage.ru_nvcsw != last.sleeps;
    const uint64_t total = read_queued_ns();
    const uint64_t queued_ns = total > last.queued_ns ? total - last.queued_ns : 0;
    last.sleeps = usage.ru_nvcsw;
    last.queued_ns = total;
    return slept && total > 0 && queued_ns < absent_ns ? queued_ns : absent_ns;
}

dperf_absence dperf_absence_take(void)
{
    const uint64_t cpu_ns = dperf_cpu_ns();
    const uint64_t wall_ns = dperf_wall_ns();
    const bool is_first = last.wall_ns == 0;
    const uint64_t passed = wall_ns - last.wall_ns;
    const uint64_t ran = cpu_ns - last.cpu_ns;
    last.wall_ns = wall_ns;
    last.cpu_ns = cpu_ns;

    dperf_absence absence = {.total_ns = !is_first && passed > ran ? passed - ran : 0};
    if (!dperf_compute_clock_is_cpu_time()) {
        return absence;
    }
    if (is_first || absence.total_ns >= SHORTEST_SLEEP_NS) {
        absence.queued_ns = queued_part(absence.total_ns);
    } else {
        absence.queued_ns = absence.total_ns;
        last.queued_ns += absence.total_ns;
    }
    return absence;
}
