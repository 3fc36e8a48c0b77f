#include "runtime/native/absence.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SHORTEST_SLEEP_NS = 20000,
    RECOUNT_NS = 20000000,
    PROMPT_NS = 200,     /* less than any system call takes */
    CPU_CLOCK_NS = 2000, /* more than a reading of it takes */
    RESTART_ATTEMPTS = 3
};

static DPERF_THREAD_LOCAL struct {
    uint64_t wall_ns;
    uint64_t cpu_ns;
    uint64_t queued_ns;
    uint64_t counted_ns; /* when the kernel last gave queued_ns */
    long sleeps;
} last;

DPERF_THREAD_LOCAL dperf_absence dperf_absence_so_far;

static uint64_t smaller(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

/* All the time that the thread has waited for a core, or 0 where the kernel does not say. */
static uint64_t kernels_queued_ns(void)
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
    const uint64_t total = kernels_queued_ns();
    const uint64_t queued_ns = total > last.queued_ns ? total - last.queued_ns : 0;
    last.queued_ns = total;
    last.counted_ns = last.wall_ns;
    return slept && queued_ns < absent_ns ? queued_ns : absent_ns;
}

/* The totals gain no more than the interval since the last look. The rest is from brief intervals before it. */
static void advance(uint64_t wall_ns, uint64_t cpu_ns)
{
    dperf_absence *const totals = &dperf_absence_so_far;
    const uint64_t passed = last.wall_ns > 0 && wall_ns > last.wall_ns ? wall_ns - last.wall_ns : 0;
    const uint64_t ran = cpu_ns - last.cpu_ns;
    last.wall_ns = wall_ns;
    last.cpu_ns = cpu_ns;
    const uint64_t interval_ns = wall_ns > totals->seen_ns ? wall_ns - totals->seen_ns : 0;
    const uint64_t absent_ns = smaller(passed > ran ? passed - ran : 0, interval_ns);
    const uint64_t queued_ns = queued_part(absent_ns);
    totals->lost_ns += queued_ns;
    totals->turns += queued_ns >= SHORTEST_SLEEP_NS;
    totals->asleep_ns += absent_ns - queued_ns;
    totals->seen_ns = wall_ns;
}

/* A thread often loses its core on the way back from a system call, so the wall clock is read last. Accounting for a
 * long absence takes more such calls, and then another attempt. All that is lost time. */
uint64_t dperf_absence_ask(uint64_t now_ns)
{
    const int program_errno = errno;
    uint64_t cpu_ns = dperf_cpu_ns();
    uint64_t after_ns = dperf_wall_ns();
    advance(now_ns, cpu_ns - smaller(cpu_ns - last.cpu_ns, smaller(after_ns - now_ns, CPU_CLOCK_NS)));
    for (int attempt = 0; attempt < RESTART_ATTEMPTS && dperf_wall_ns() - after_ns >= PROMPT_NS; attempt++) {
        cpu_ns = dperf_cpu_ns();
        after_ns = dperf_wall_ns();
    }
    last.queued_ns += after_ns - now_ns > cpu_ns - last.cpu_ns ? after_ns - now_ns - (cpu_ns - last.cpu_ns) : 0;
    last.wall_ns = after_ns;
    last.cpu_ns = cpu_ns;
    dperf_absence_so_far.lost_ns += after_ns - now_ns;
    errno = program_errno;
    return after_ns;
}

uint64_t dperf_compute_ns(void)
{
    const uint64_t now_ns = dperf_absence_look(dperf_wall_ns(), false);
    return now_ns - dperf_absence_so_far.lost_ns;
}
