/* Text as people save it. */
#ifndef DPERF_COMMON_BASE_TEXT_FILE_H
#define DPERF_COMMON_BASE_TEXT_FILE_H

#include "common/base/bytes.h"

/* Reads a whole file into empty `content`, as UTF-8 without a byte-order mark, with every line ended by \n and with
 * no-break spaces as plain ones. A stray byte becomes U+FFFD. Refuses a file that is no text, or is longer than `limit`
 * bytes. */
bool dperf_read_text(const char *path, size_t limit, dperf_bytes *content, dperf_error *error);

#endif
