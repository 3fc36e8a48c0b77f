/* The wrapping of a trace or of one rank's part: a signature, a version, compressed content and a checksum. */
#ifndef DPERF_COMMON_TRACE_STORE_CONTAINER_H
#define DPERF_COMMON_TRACE_STORE_CONTAINER_H

#include "common/base/bytes.h"

enum {
    DPERF_FORMAT_VERSION = 2,
    DPERF_SIGNATURE_SIZE = 8
};

/* Of a file, and of its content once decompressed. */
#define DPERF_MAX_TRACE_BYTES (UINT64_C(1) << 32)

/* A first byte that is not ASCII and a CR LF show a file that was copied as text. */
#define DPERF_TRACE_SIGNATURE "\211dperf\r\n"
#define DPERF_PART_SIGNATURE "\211dpart\r\n"

/* The content is the pieces in turn. Each is compressed with its own statistics, so like data should share one. */
bool dperf_container_pack(const char *signature, const dperf_bytes *pieces, size_t piece_count, bool thorough,
                          dperf_bytes *file, dperf_error *error);

/* Refuses content of more than `limit` bytes. Messages go after the file's name: "is damaged: ...". */
bool dperf_container_unpack(const char *signature, dperf_input file, uint64_t limit, dperf_bytes *content,
                            dperf_error *error);

#endif
