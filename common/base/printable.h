/* A user's text, made safe to show. */
#ifndef DPERF_COMMON_BASE_PRINTABLE_H
#define DPERF_COMMON_BASE_PRINTABLE_H

/* A copy on one line, in valid UTF-8: control characters and stray bytes become \xNN. The caller frees it. */
char *dperf_printable(const char *text);

#endif
