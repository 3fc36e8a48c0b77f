/* The one error convention: a function that can fail returns false (or NULL) and fills in a dperf_error with a
 * sentence that names the cause and, where there is one, the next step. Only commands print it. */
#ifndef DPERF_COMMON_BASE_ERROR_H
#define DPERF_COMMON_BASE_ERROR_H

#include <stdbool.h>

#define DPERF_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct {
    char message[2048];
} dperf_error;

/* Sets the message, whose arguments may include the old one. Returns false, for `return dperf_fail(...)`. */
bool dperf_fail(dperf_error *error, const char *format, ...) DPERF_PRINTF(2);

#endif
