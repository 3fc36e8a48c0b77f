/* Numbers as text, the same in every locale. The runtime lives in the user's process, which may have chosen one with a
 * decimal comma. dperf_format, dperf_bytes_printf and dperf_fail print through these. */
#ifndef DPERF_COMMON_BASE_NUMBERS_H
#define DPERF_COMMON_BASE_NUMBERS_H

#include <stdarg.h>
#include <stddef.h>

/* As the C library's functions of these names, in the C locale. */
double dperf_strtod(const char *text, char **end);
int dperf_vsnprintf(char *text, size_t size, const char *format, va_list values) __attribute__((format(printf, 3, 0)));
int dperf_vasprintf(char **text, const char *format, va_list values) __attribute__((format(printf, 2, 0)));

#endif
