/* Message sizes in a stored dictionary. A size is a number of items, and that number has mostly just been seen in
 * another call (a wait, the reply, the same items with more fields) or is near the last one of the same call. */
#ifndef DPERF_COMMON_TRACE_STORE_SIZE_CODEC_H
#define DPERF_COMMON_TRACE_STORE_SIZE_CODEC_H

#include "common/base/bytes.h"

/* What is known of one size argument of one kind of event. All zero is nothing. */
typedef struct {
    uint64_t last;
    uint64_t item;       /* the greatest common divisor of its values */
    int64_t familiarity; /* how much more often than not its count had just been seen; only the encoder uses it */
} dperf_size_slot;

enum {
    DPERF_RECENT_COUNTS = 32
};

/* The latest numbers of items, in any slot. All zero is empty. */
typedef struct {
    uint64_t counts[DPERF_RECENT_COUNTS];
    uint32_t next;
} dperf_size_history;

/* A size is one byte of `codes`, and sometimes a number in `changes`. */
void dperf_put_size(dperf_bytes *codes, dperf_bytes *changes, dperf_size_history *history, dperf_size_slot *slot,
                    uint64_t size);
uint64_t dperf_get_size(dperf_input *codes, dperf_input *changes, dperf_size_history *history, dperf_size_slot *slot);

#endif
