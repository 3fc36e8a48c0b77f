/* Gives each run of a series the same standard input. A file is rewound. What comes from a pipe or a terminal is kept
 * as it arrives, and each run gets all that came before; nothing waits for its end. */
#ifndef DPERF_RUNTIME_SESSION_INPUT_H
#define DPERF_RUNTIME_SESSION_INPUT_H

#include "common/base/error.h"

#include <poll.h>
#include <sys/types.h>

typedef struct {
    int reading_end; /* the run's standard input, or -1 where it gets dperf's own */
    int writing_end;
    off_t sent;
} dperf_feed;

#define DPERF_NO_FEED ((dperf_feed){.reading_end = -1, .writing_end = -1})

bool dperf_feed_open(dperf_feed *feed, dperf_error *error);
/* What to wait for before the next update. */
struct pollfd dperf_feed_source(const dperf_feed *feed);
/* Passes on what it can without waiting. Fails if the input cannot be kept. */
bool dperf_feed_update(dperf_feed *feed, dperf_error *error);
void dperf_feed_close(dperf_feed *feed);

#endif
