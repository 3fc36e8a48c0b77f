/* Facts from the kernel's files. */
#ifndef DPERF_SUPPORT_SYSTEM_FACTS_H
#define DPERF_SUPPORT_SYSTEM_FACTS_H

#include <stdbool.h>

/* The first line of a file that starts with `prefix`, without its end. */
bool dperf_find_line(const char *path, const char *prefix, char *line, int size);

/* The name by which a trace and a calibrated platform know that they have the same processor, or NULL. The caller
 * frees it. */
char *dperf_cpu_model(void);

#endif
