/* A user's text, made safe to show. */
#ifndef DPERF_COMMON_BASE_PRINTABLE_H
#define DPERF_COMMON_BASE_PRINTABLE_H

typedef enum {
    DPERF_AS_ONE_LINE, /* control characters and stray bytes become \xNN */
    DPERF_AS_LINES,    /* the same, but for line ends and tabs */
    DPERF_AS_DATA      /* stray bytes become U+FFFD, and the caller's format escapes the rest */
} dperf_text_use;

/* A copy in valid UTF-8, which the caller frees. */
char *dperf_clean_text(const char *text, dperf_text_use use);

static inline char *dperf_printable(const char *text)
{
    return dperf_clean_text(text, DPERF_AS_ONE_LINE);
}

#endif
