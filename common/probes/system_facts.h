/* Facts from the kernel's files. */
#ifndef DPERF_COMMON_PROBES_SYSTEM_FACTS_H
#define DPERF_COMMON_PROBES_SYSTEM_FACTS_H

#include <stdbool.h>

/* The first line of a file that starts with `prefix`, without its end. */
bool dperf_find_line(const char *path, const char *prefix, char *line, int size);

/* The name by which a trace and a calibrated platform know that they have the same processor, or NULL. The caller
 * frees it. */
char *dperf_cpu_model(void);

/* The size of the data cache at a level that the first core reaches, or 0. On AMD, sysconf gives the third level of a
 * whole socket, many times what one core can use. */
double dperf_cache_bytes(int level);
/* How many cores share that cache; at least 1. */
unsigned dperf_cache_sharers(int level);

#endif
