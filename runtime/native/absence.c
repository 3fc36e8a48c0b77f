#include "runtime/native/absence.h"

#include "runtime/recorder/clock.h"
#include "runtime/recorder/inside.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SHORTEST_SLEEP_NS = 20000,
    RECOUNT_NS = 20000000,
    PROMPT_NS = 200, /* less than any system call takes */
    RESTART_ATTEMPTS = 3
};

static DPERF_THREAD_LOCAL struct {
    uint64_t wall_ns;
    uint64_t cpu_ns;
    uint64_t queued_ns;
    uint64_t counted_ns; /* when the kernel last gave queued_ns */
    long sleeps;
} last;

uint64_t dperf_queued_ns(void)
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

static bool has_slept(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    const bool slept = usage.ru_nvcsw != last.sleeps;
    last.sleeps = usage.ru_nvcsw;
    return slept;
}

/* A thread that did not sleep was kept from its core all along, even if by a hypervisor or a quota, which the kernel
 * does not count as queueing. Its count is slow to read, so between sleeps we keep it ourselves for a while. */
static uint64_t queued_part(uint64_t absent_ns)
{
    const bool slept = absent_ns >= SHORTEST_SLEEP_NS && has_slept();
    if (!slept && last.wall_ns - last.counted_ns < RECOUNT_NS) {
        last.queued_ns += absent_ns;
        return absent_ns;
    }
    const uint64_t total = dperf_queued_ns();
    const uint64_t queued_ns = total > last.queued_ns ? total - last.queued_ns : 0;
    last.queued_ns = total;
    last.counted_ns = last.wall_ns;
    return slept && total > 0 && queued_ns < absent_ns ? queued_ns : absent_ns;
}

static dperf_absence advance(uint64_t wall_ns, uint64_t cpu_ns)
{
    const uint64_t passed = last.wall_ns > 0 && wall_ns > last.wall_ns ? wall_ns - last.wall_ns : 0;
    const uint64_t ran = cpu_ns - last.cpu_ns;
    last.wall_ns = wall_ns;
    last.cpu_ns = cpu_ns;
    const uint64_t absent_ns = passed > ran ? passed - ran : 0;
    return (dperf_absence){absent_ns, dperf_compute_clock_is_cpu_time() ? queued_part(absent_ns) : 0};
}

dperf_absence dperf_absence_until(uint64_t now_ns)
{
    return advance(now_ns, dperf_cpu_ns());
}

/* A thread often loses its core on the way back from a system call, so the wall clock is read last. Accounting for a
 * long absence takes more such calls, and then another attempt. */
uint64_t dperf_absence_restart(void)
{
    for (int attempt = 0; attempt < RESTART_ATTEMPTS; attempt++) {
        const uint64_t cpu_ns = dperf_cpu_ns();
        advance(dperf_wall_ns(), cpu_ns);
        if (dperf_wall_ns() - last.wall_ns < PROMPT_NS) {
            break;
        }
    }
    return last.wall_ns;
}
