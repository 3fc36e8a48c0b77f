#include "runtime/recorder/signature/pages.h"

#include "common/base/measuring.h"
#include "common/probes/memory_speed.h"
#include "runtime/recorder/clock.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    PROBE_LENGTH = 1 << 15,
    PROBE_BYTES = 3 * PROBE_LENGTH * sizeof(double),
    TRIALS = 5,
    PAGES_FOR_FULL_FLUSH = 64 /* Linux empties the whole TLB for a change to more than 33 */
};

/* For a page whose data is in a cache, and for one from memory. */
typedef struct {
    double marking_ns;
    double streaming_ns; /* the least that a loop takes for the page otherwise */
} page_costs;

static struct {
    void *decoy;
    double cache_bytes;
    page_costs near;
    page_costs far;
    double trial_ns; /* the sum of what trials in the program found for a page, each times its weight */
    double trial_weight;
} pages;

/* By system call, past any library that stands in for the C library's. The descriptor is never kept, since the program
 * may close it and use its number again. */
bool dperf_read_kernel_file(const char *path, char *text, unsigned size)
{
    const long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    const long count = descriptor < 0 ? -1 : syscall(SYS_read, descriptor, text, size - 1);
    syscall(SYS_close, descriptor);
    text[count > 0 ? count : 0] = '\0';
    return count > 0;
}

double dperf_kernel_figure(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    if (!at) {
        return -1;
    }
    double figure = 0;
    for (at += strlen(key); *at == ' ' || (*at >= '0' && *at <= '9'); at++) {
        figure = *at == ' ' ? figure : 10 * figure + (*at - '0');
    }
    return figure;
}

/* The kernel leaves the TLB as it is, and a page that is found there gets no new mark. */
bool dperf_pages_clear(void)
{
    const long descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    const bool cleared = descriptor >= 0 && syscall(SYS_write, descriptor, "2", 1) == 1;
    syscall(SYS_close, descriptor);
    mprotect(pages.decoy, (size_t)PAGES_FOR_FULL_FLUSH * PAGE_BYTES, PROT_NONE);
    mprotect(pages.decoy, (size_t)PAGES_FOR_FULL_FLUSH * PAGE_BYTES, PROT_READ);
    return cleared;
}

bool dperf_pages_read(dperf_page_reading *reading)
{
    static char text[2048];
    dperf_read_kernel_file("/proc/self/smaps_rollup", text, sizeof text);
    *reading = (dperf_page_reading){1024 * dperf_kernel_figure(text, "Referenced:"),
                                    1024 * dperf_kernel_figure(text, "Anonymous:"),
                                    1024 * fmax(0, dperf_kernel_figure(text, "AnonHugePages:"))};
    return reading->touched > 0;
}

static double triad_page_ns(double *arrays)
{
    double (*volatile const work)(double *, const double *, const double *, size_t) = dperf_stream_triad;
    const uint64_t start_ns = dperf_wall_ns();
    work(arrays, arrays + PROBE_LENGTH, arrays + 2 * (size_t)PROBE_LENGTH, PROBE_LENGTH);
    return (double)(dperf_wall_ns() - start_ns) * PAGE_BYTES / PROBE_BYTES;
}

/* MADV_COLD takes the marks off these pages alone. */
static page_costs measure_costs(double *arrays, bool from_memory)
{
    double times[2][TRIALS];
    for (size_t trial = 0; trial < TRIALS; trial++) {
        for (int is_marking = 0; is_marking < 2; is_marking++) {
            if (from_memory) {
                dperf_flush_caches(arrays, PROBE_BYTES / sizeof *arrays);
            }
            if (is_marking && madvise(arrays, PROBE_BYTES, MADV_COLD) != 0) {
                dperf_pages_clear();
            }
            times[is_marking][trial] = triad_page_ns(arrays);
        }
    }
    const double plain_ns = dperf_median(times[0], TRIALS);
    return (page_costs){fmax(0, dperf_median(times[1], TRIALS) - plain_ns), plain_ns};
}

bool dperf_pages_prepare(double cache_bytes)
{
    pages.cache_bytes = cache_bytes;
    const size_t decoy_bytes = (size_t)PAGES_FOR_FULL_FLUSH * PAGE_BYTES;
    pages.decoy = mmap(NULL, decoy_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    double *const arrays =
        mmap(NULL, PROBE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages.decoy == MAP_FAILED || arrays == MAP_FAILED || access("/proc/self/clear_refs", W_OK) != 0) {
        return false;
    }
    pages.near = measure_costs(arrays, false);
    pages.far = measure_costs(arrays, true);
    /* Over large arrays, whose page tables are not in the nearest caches, loops were measured to lose more. */
    pages.near.marking_ns = fmax(pages.near.marking_ns, pages.far.marking_ns / 2);
    pages.far.marking_ns *= 1.6;
    munmap(arrays, PROBE_BYTES);
    return true;
}

/* What the probe found counts as one trial, of a precision that is about its own size. */
static page_costs costs_for(const dperf_page_reading *reading)
{
    static const double probe_error_ns = 100;
    static const double fastest_in_cache = 0.6; /* of a loop's time, beside the probe's */
    const double far = fmin(1, fmax(0, reading->data / fmax(1, pages.cache_bytes) - 0.5));
    const double weight = 1 / (probe_error_ns * probe_error_ns);
    const double probed_ns = far * pages.far.marking_ns + (1 - far) * pages.near.marking_ns;
    return (page_costs){fmax(0, (weight * probed_ns + pages.trial_ns) / (weight + pages.trial_weight)),
                        far * pages.far.streaming_ns + (1 - far) * fastest_in_cache * pages.near.streaming_ns};
}

static double marked_pages(const dperf_page_reading *reading, double bytes)
{
    return bytes / PAGE_BYTES * (1 - reading->huge / fmax(1, reading->data));
}

double dperf_marking_ns(const dperf_page_reading *reading, double bytes, double ns)
{
    const page_costs costs = costs_for(reading);
    return fmin(marked_pages(reading, bytes) * costs.marking_ns,
                ns * costs.marking_ns / fmax(1, costs.marking_ns + costs.streaming_ns));
}

void dperf_marking_learn(const dperf_page_reading *reading, double bytes, double ns, double excess_ns)
{
    static const double noise = 0.08; /* of a stretch's time, from one visit to another */
    static const double most_ns = 600;
    const double count = fmax(1, marked_pages(reading, bytes));
    const double error_ns = fmax(noise * ns / count, most_ns / 30);
    if (fabs(excess_ns / count) < most_ns + 2 * error_ns) {
        pages.trial_ns += excess_ns / count / (error_ns * error_ns);
        pages.trial_weight += 1 / (error_ns * error_ns);
    }
}
