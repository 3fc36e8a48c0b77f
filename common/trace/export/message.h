/* A message as timelines draw it: an arrow between two ranks of the world. Times are nanoseconds. */
#ifndef DPERF_COMMON_TRACE_EXPORT_MESSAGE_H
#define DPERF_COMMON_TRACE_EXPORT_MESSAGE_H

#include <stdint.h>

typedef struct {
    uint32_t from;
    uint32_t to;
    int32_t tag;
    uint64_t bytes;
    uint64_t sent;     /* entry to the sending call */
    uint64_t left;     /* exit from it */
    uint64_t posted;   /* entry to a blocking receive, or exit from another */
    uint64_t received; /* exit from the call that completed the receive */
} dperf_message;

#endif
