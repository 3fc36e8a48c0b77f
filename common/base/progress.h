/* One line of progress on stderr, where that is a terminal. Elsewhere, and for work that is soon over, nothing shows.
 */
#ifndef DPERF_COMMON_BASE_PROGRESS_H
#define DPERF_COMMON_BASE_PROGRESS_H

#include "common/base/error.h"

typedef struct {
    bool is_enabled;
    bool is_shown;
    double started; /* in seconds */
    double drawn;
} dperf_progress;

dperf_progress dperf_progress_start(void);

/* Shows the text and the time since the start. It draws only a few times a second, so it may be called often. */
void dperf_progress_update(dperf_progress *progress, const char *format, ...) DPERF_PRINTF(2);

/* Erases the line: before other output, and at the end. */
void dperf_progress_clear(dperf_progress *progress);

#endif
