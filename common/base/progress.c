#include "common/base/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const double seconds_between_drawings = 0.5;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

dperf_progress dperf_progress_start(void)
{
    const char *const terminal = getenv("TERM");
    const double started = now();
    return (dperf_progress){.is_enabled = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
                            .started = started,
                            .drawn = started};
}

void dperf_progress_update(dperf_progress *progress, const char *format, ...)
{
    if (!progress->is_enabled || now() - progress->drawn < seconds_between_drawings) {
        return;
    }
    char text[60]; /* a line that wraps cannot be erased */
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    for (char *at = text; *at; at++) {
        if (*at < ' ' || *at > '~') {
            *at = '?';
        }
    }
    progress->drawn = now();
    progress->is_shown = true;
    fprintf(stderr, "\r\033[Kdperf: %s (%.0f s)", text, progress->drawn - progress->started);
}

void dperf_progress_clear(dperf_progress *progress)
{
    if (progress->is_shown) {
        fputs("\r\033[K", stderr);
        progress->is_shown = false;
    }
}
