/* How much memory the process has touched since a moment, by the mark that the processor leaves on each page. All but
 * the first function are safe in a signal handler. */
#ifndef DPERF_RUNTIME_RECORDER_SIGNATURE_PAGES_H
#define DPERF_RUNTIME_RECORDER_SIGNATURE_PAGES_H

#include <stdbool.h>

typedef struct {
    double touched; /* bytes, with a constant part from files */
    double data;    /* all that is the process's own */
    double huge;    /* the part of that in huge pages, which are marked whole */
} dperf_page_reading;

/* False where the kernel does not tell. `cache_bytes` is the rank's part of the last cache. */
bool dperf_pages_prepare(double cache_bytes);

/* Each of these takes about 10 us for every MB in memory. */
bool dperf_pages_clear(void);
bool dperf_pages_read(dperf_page_reading *reading);

/* Marking a page stalls the core. This is what that took of `ns`, in which so many more bytes were touched. */
double dperf_marking_ns(const dperf_page_reading *reading, double bytes, double ns);
/* How long the stall is depends on the program. This tells of work that marked so many bytes, and took `ns`, which was
 * `excess_ns` longer than without marks. */
void dperf_marking_learn(const dperf_page_reading *reading, double bytes, double ns, double excess_ns);

/* A number after `key` in a small file of the kernel's, or -1. Safe in a signal handler. */
double dperf_kernel_figure(const char *text, const char *key);
bool dperf_read_kernel_file(const char *path, char *text, unsigned size);

#endif
