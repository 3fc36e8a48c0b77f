#include "common/trace/store/container.h"

#include "common/base/hash.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <zstd.h>

enum {
    CHECKSUM_SIZE = 8
};

/* The best levels take a second for each few megabytes, which only small content is worth. */
static int compression_level(uint64_t size, bool thorough)
{
    return !thorough ? 1 : size < (1 << 21) ? 19 : size < (1 << 24) ? 9 : 3;
}

static bool compress_piece(ZSTD_CCtx *context, const dperf_bytes *piece, ZSTD_EndDirective end, dperf_bytes *file)
{
    ZSTD_inBuffer in = {piece->items, piece->count, 0};
    for (size_t left = 1; left;) {
        DPERF_RESERVE(*file, file->count + ZSTD_CStreamOutSize());
        ZSTD_outBuffer out = {file->items, file->capacity, file->count};
        left = ZSTD_compressStream2(context, &out, &in, end);
        if (ZSTD_isError(left)) {
            return false;
        }
        file->count = out.pos;
    }
    return true;
}

bool dperf_container_pack(const char *signature, const dperf_bytes *pieces, size_t piece_count, bool thorough,
                          dperf_bytes *file, dperf_error *error)
{
    uint64_t size = 0;
    for (size_t i = 0; i < piece_count; i++) {
        size += pieces[i].count;
    }
    if (size > DPERF_MAX_TRACE_BYTES) {
        return dperf_fail(error, "the trace would hold more than the limit of %" PRIu64 " bytes; record a shorter run",
                          DPERF_MAX_TRACE_BYTES);
    }
    dperf_bytes_add(file, signature, DPERF_SIGNATURE_SIZE);
    dperf_put_unsigned(file, DPERF_FORMAT_VERSION);
    ZSTD_CCtx *const context = ZSTD_createCCtx();
    bool packed =
        context && !ZSTD_isError(ZSTD_CCtx_setPledgedSrcSize(context, size)) &&
        !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, compression_level(size, thorough)));
    for (size_t i = 0; packed && i < piece_count; i++) {
        packed = compress_piece(context, &pieces[i], i + 1 < piece_count ? ZSTD_e_flush : ZSTD_e_end, file);
    }
    ZSTD_freeCCtx(context);
    const uint64_t checksum = htole64(dperf_hash_bytes(0, file->items, file->count));
    dperf_bytes_add(file, &checksum, CHECKSUM_SIZE);
    return packed || dperf_fail(error, "not enough memory to compress the trace");
}

/* Memory is taken as content really comes out, not as the frame's header promises it. */
static bool decompress(dperf_input frame, uint64_t size, dperf_bytes *content)
{
    ZSTD_DCtx *const context = ZSTD_createDCtx();
    ZSTD_inBuffer in = {frame.at, (size_t)(frame.end - frame.at), 0};
    size_t left = 1;
    for (bool moved = context != NULL; moved && left && !ZSTD_isError(left) && content->count <= size;) {
        DPERF_RESERVE(*content, content->count + ZSTD_DStreamOutSize());
        ZSTD_outBuffer out = {content->items, content->capacity, content->count};
        const size_t before = in.pos;
        left = ZSTD_decompressStream(context, &out, &in);
        moved = in.pos > before || out.pos > content->count;
        content->count = out.pos;
    }
    ZSTD_freeDCtx(context);
    return left == 0 && in.pos == in.size && content->count == size;
}

static bool checksum_matches(const uint8_t *start, const uint8_t *checksum)
{
    uint64_t stored;
    memcpy(&stored, checksum, CHECKSUM_SIZE);
    return le64toh(stored) == dperf_hash_bytes(0, start, (size_t)(checksum - start));
}

bool dperf_container_unpack(const char *signature, dperf_input file, uint64_t limit, dperf_bytes *content,
                            dperf_error *error)
{
    const uint8_t *const start = dperf_get_bytes(&file, DPERF_SIGNATURE_SIZE);
    const uint64_t version = dperf_get_unsigned(&file);
    if (file.failed || file.end - file.at < CHECKSUM_SIZE) {
        return dperf_fail(error, "is damaged: it is cut short; copy or record it again");
    }
    if (memcmp(start, signature, DPERF_SIGNATURE_SIZE) != 0) {
        return dperf_fail(error, "is damaged: its first bytes were changed; copy it again as a binary file");
    }
    file.end -= CHECKSUM_SIZE;
    const bool intact = checksum_matches(start, file.end);
    if (version > DPERF_FORMAT_VERSION) {
        return dperf_fail(error, "%shas format version %" PRIu64 ", and this dperf reads up to %d; use a newer dperf",
                          intact ? "" : "is damaged, or ", version, DPERF_FORMAT_VERSION);
    }
    if (!intact || version == 0) {
        return dperf_fail(error, "is damaged: its checksum does not match, so it was cut short or changed; "
                                 "copy or record it again");
    }
    const uint64_t size = ZSTD_getFrameContentSize(file.at, (size_t)(file.end - file.at));
    if (size > limit && size < ZSTD_CONTENTSIZE_ERROR) {
        return dperf_fail(error, "holds more than the limit of %" PRIu64 " bytes", limit);
    }
    return (size <= limit && decompress(file, size, content)) ||
           dperf_fail(error, "is damaged: its content cannot be decompressed; record it again");
}
