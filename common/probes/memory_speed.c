#include "common/probes/memory_speed.h"

#include "common/base/measuring.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#define FLUSH_LINE "clflush (%0)"
#define AWAIT_FLUSHES "mfence"
#elif defined(__aarch64__)
#define FLUSH_LINE "dc civac, %0"
#define AWAIT_FLUSHES "dsb ish"
#elif defined(__powerpc64__)
#define FLUSH_LINE "dcbf 0, %0"
#define AWAIT_FLUSHES "sync"
#endif

enum {
    LENGTH = 1 << 15, /* each page costs a fault, so the arrays are small */
    LINE = 64 / sizeof(double),
    TRIALS = 5
};

double dperf_stream_triad(double *restrict sums, const double *restrict a, const double *restrict b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sums[i] = a[i] + 3 * b[i];
    }
    return 3.0 * sizeof(double) * (double)count;
}

bool dperf_flush_caches(const double *items, size_t count)
{
#ifdef FLUSH_LINE
    for (size_t i = 0; i < count; i += LINE) {
        __asm__ volatile(FLUSH_LINE : : "r"(items + i) : "memory");
    }
    __asm__ volatile(AWAIT_FLUSHES : : : "memory");
    return true;
#else
    (void)items;
    (void)count;
    return false;
#endif
}

/* A long loop also writes each line of sums back, which is a quarter of its traffic. Here they stay in the cache. */
static const double share_without_write_back = 0.75;

static double trial(double *arrays)
{
    /* Called through a volatile pointer, so that the compiler can neither drop the work nor move it past the clock. */
    double (*volatile const work)(double *, const double *, const double *, size_t) = dperf_stream_triad;
    const double start = dperf_steady_seconds();
    const double bytes = work(arrays, arrays + LENGTH, arrays + 2 * LENGTH, LENGTH);
    return share_without_write_back * bytes / fmax(dperf_steady_seconds() - start, 1e-9);
}

double dperf_measure_memory_speed(void (*meet)(void *context), void *context)
{
    /* Freeing this much from malloc would change how it serves the program. */
    const size_t size = 3 * sizeof(double) * LENGTH;
    double *const arrays = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    for (size_t i = 0; arrays != MAP_FAILED && i < 3 * LENGTH; i++) {
        arrays[i] = 1;
    }
    double rates[TRIALS];
    for (size_t i = 0; i < TRIALS; i++) {
        const bool is_cold = arrays != MAP_FAILED && dperf_flush_caches(arrays, 3 * LENGTH);
        if (meet) {
            meet(context);
        }
        rates[i] = is_cold ? trial(arrays) : 0;
    }
    munmap(arrays, size);
    return dperf_median(rates, TRIALS);
}

/* Each line names the next, at a stride that no prefetcher follows. */
double dperf_measure_memory_latency(void)
{
    enum {
        PAGES = 128,
        PAGE = 4096 / sizeof(double),
        STRIDE = 37 /* shares no factor with the pages, or with the lines of one */
    };
    const size_t count = (size_t)PAGES * PAGE;
    double *const lines =
        mmap(NULL, count * sizeof *lines, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    double times[TRIALS] = {0};
    for (size_t trial = 0; lines != MAP_FAILED && trial < TRIALS; trial++) {
        size_t place = 0;
        for (size_t i = 1; i <= PAGES; i++) {
            const size_t next = i * STRIDE % PAGES * PAGE + i * i * STRIDE % (PAGE / LINE) * LINE;
            memcpy(&lines[place], &next, sizeof next);
            dperf_flush_caches(&lines[place], 1);
            place = next;
        }
        const double start = dperf_steady_seconds();
        for (size_t i = 0; i < PAGES; i++) {
            memcpy(&place, &lines[place], sizeof place);
            __asm__ volatile("" : "+r"(place));
        }
        times[trial] = dperf_flush_caches(lines, 0) ? (dperf_steady_seconds() - start) / PAGES : 0;
    }
    munmap(lines, count * sizeof *lines);
    return dperf_median(times, TRIALS);
}

double dperf_measure_page_fault(void)
{
    enum {
        PAGES = 128
    };
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    double times[TRIALS] = {0};
    for (size_t trial = 0; trial < TRIALS; trial++) {
        const double start = dperf_steady_seconds();
        char *const pages = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (size_t i = 0; pages != MAP_FAILED && i < PAGES; i++) {
            *(volatile char *)&pages[i * page] = 1;
        }
        munmap(pages, PAGES * page);
        times[trial] = (dperf_steady_seconds() - start) / PAGES;
    }
    return dperf_median(times, TRIALS);
}
