/* What the parsers of a trace share: sections, checks, and memory with a limit. */
#ifndef DPERF_COMMON_TRACE_STORE_DECODING_H
#define DPERF_COMMON_TRACE_STORE_DECODING_H

#include "common/base/bytes.h"

/* The memory of an open trace: freed all at once, and limited, so that a small file cannot ask for any amount. */
typedef struct {
    uint64_t allowance; /* bytes that may still be taken */
    bool exceeded;
    const char *unknown_call; /* the name that stopped the reading, if one did */
    DPERF_ARRAY(void *) blocks;
    char *spare;
    size_t spare_size;
} dperf_arena;

/* Zeroed items that are read from `input`. Gives NULL, with the input failed, past the allowance or when the input
 * had failed before. */
void *dperf_arena_take(dperf_arena *arena, dperf_input *input, uint64_t count, size_t item_size);
void dperf_arena_free(dperf_arena *arena);

/* Fails the input unless `condition` holds, and tells whether the input is still sound. */
static inline bool dperf_require(dperf_input *input, bool condition)
{
    if (!condition) {
        input->failed = true;
        input->at = input->end;
    }
    return !input->failed;
}

/* A section is a size and that many bytes. */
void dperf_put_section(dperf_bytes *bytes, const dperf_bytes *section);
dperf_input dperf_get_section(dperf_input *input);
/* Whether an input was read to its end without a fault. */
bool dperf_input_consumed(const dperf_input *input);

#endif
