/* Writing and reading byte strings: varints, doubles and text, the same on every machine. */
#ifndef DPERF_COMMON_BASE_BYTES_H
#define DPERF_COMMON_BASE_BYTES_H

#include "common/base/memory.h"

#include <stdint.h>

/* Kept NUL-terminated past `count` once anything was added, so that it also builds text. */
typedef DPERF_ARRAY(char) dperf_bytes;

void dperf_bytes_add(dperf_bytes *bytes, const void *data, size_t size);
void dperf_bytes_printf(dperf_bytes *bytes, const char *format, ...) DPERF_PRINTF(2);
void dperf_put_unsigned(dperf_bytes *bytes, uint64_t value);
void dperf_put_signed(dperf_bytes *bytes, int64_t value);
void dperf_put_double(dperf_bytes *bytes, double value);
void dperf_put_string(dperf_bytes *bytes, const char *text);

/* Reads untrusted bytes. A read past the end or out of range sets `failed` and gives 0 or "" from then on, so a
 * parser checks once. */
typedef struct {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
} dperf_input;

dperf_input dperf_input_over(const void *data, size_t size);
uint64_t dperf_get_unsigned(dperf_input *input);
int64_t dperf_get_signed(dperf_input *input);
double dperf_get_double(dperf_input *input);
/* A number below `limit`. */
uint32_t dperf_get_index(dperf_input *input, uint64_t limit);
/* A count of items that each take at least one of the remaining bytes, and so safe to allocate. */
uint32_t dperf_get_count(dperf_input *input);
/* These point into the input. dperf_get_bytes gives NULL on failure. */
const char *dperf_get_string(dperf_input *input);
const void *dperf_get_bytes(dperf_input *input, uint64_t size);

#endif
