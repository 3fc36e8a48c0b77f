#include "predictor/studies/journal.h"

#include "common/base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    JOURNAL_FORMAT = 2,
    LARGEST_POINT = 1 << 24
};

dperf_point dperf_failed_point(const char *cause)
{
    return (dperf_point){.failure = dperf_copy_string(cause)};
}

dperf_point dperf_point_predict(const dperf_question *question)
{
    dperf_prediction prediction;
    dperf_error error;
    if (!dperf_predict(question, &prediction, &error)) {
        return dperf_failed_point(error.message);
    }
    dperf_point point = {.seconds = prediction.seconds,
                         .interval = prediction.interval,
                         .mean = prediction.mean,
                         .warnings = prediction.warnings};
    memcpy(point.limited_by, prediction.limited_by, sizeof point.limited_by);
    prediction.warnings = (dperf_strings){0};
    dperf_prediction_free(&prediction);
    return point;
}

void dperf_point_free(dperf_point *point)
{
    free(point->failure);
    dperf_strings_free(&point->warnings);
    *point = (dperf_point){0};
}

bool dperf_describe_platform(const char *name, dperf_bytes *text, dperf_error *error)
{
    dperf_platform platform;
    if (!dperf_platform_load(&platform, name, error)) {
        return false;
    }
    dperf_xml_write(platform.document, text);
    DPERF_EACH (entry, platform.config) {
        dperf_put_string(text, entry->key);
        dperf_put_string(text, entry->value);
    }
    dperf_platform_free(&platform);
    return true;
}

uint64_t dperf_journal_key(const dperf_bytes *text)
{
    return dperf_hash_bytes(dperf_hash_string(DPERF_VERSION) + JOURNAL_FORMAT, text->items, text->count);
}

/* Both directions go through this list, so they cannot disagree. */
static double *number_of(dperf_point *point, size_t which)
{
    double *const single[] = {
        &point->seconds,      &point->interval.low, &point->interval.high, &point->interval.shared_error,
        &point->mean.total,   &point->mean.compute, &point->mean.transfer, &point->mean.waiting,
        &point->mean.measured};
    const size_t error = which - DPERF_COUNT(single);
    const size_t limit = error - DPERF_ERROR_COUNT;
    return which < DPERF_COUNT(single) ? single[which]
           : error < DPERF_ERROR_COUNT ? &point->interval.errors[error]
           : limit < DPERF_LIMIT_COUNT ? &point->limited_by[limit]
                                       : NULL;
}

/* A point that cannot be kept is only predicted again. */
static bool keep(int file, dperf_point *point)
{
    dperf_bytes bytes = {0};
    dperf_put_string(&bytes, point->failure ? point->failure : "");
    for (size_t i = 0; number_of(point, i); i++) {
        dperf_put_double(&bytes, *number_of(point, i));
    }
    dperf_put_unsigned(&bytes, point->warnings.count);
    DPERF_EACH (warning, point->warnings) {
        dperf_put_string(&bytes, *warning);
    }
    dperf_put_unsigned(&bytes, dperf_hash_bytes(0, bytes.items, bytes.count));
    const bool kept = ftruncate(file, 0) == 0 && pwrite(file, bytes.items, bytes.count, 0) == (ssize_t)bytes.count;
    free(bytes.items);
    return kept;
}

/* False for a failure, and for a file that is empty or was cut short. */
static bool decode_success(const uint8_t *data, size_t size, dperf_point *point)
{
    dperf_input input = dperf_input_over(data, size);
    const bool has_failed = *dperf_get_string(&input);
    for (size_t i = 0; number_of(point, i); i++) {
        *number_of(point, i) = dperf_get_double(&input);
    }
    for (uint32_t left = dperf_get_count(&input); left > 0; left--) {
        dperf_strings_add(&point->warnings, dperf_get_string(&input));
    }
    const uint64_t checksum = dperf_hash_bytes(0, data, (size_t)(input.at - data));
    return dperf_get_unsigned(&input) == checksum && !input.failed && !has_failed;
}

static size_t size_of(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 && status.st_size < LARGEST_POINT ? (size_t)status.st_size : 0;
}

static bool read_success(int file, dperf_point *point)
{
    const size_t size = size_of(file);
    uint8_t *const data = dperf_alloc(size + 1, 1);
    const bool found = pread(file, data, size, 0) == (ssize_t)size && decode_success(data, size, point);
    free(data);
    return found;
}

static int open_point(const char *folder, const dperf_batch *batch, size_t point, int flags)
{
    char *const path =
        dperf_format("%s/%" PRIu64, folder, batch->point_key ? batch->point_key(batch->study, point) : point);
    const int file = open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
    free(path);
    return file;
}

/* False only when another process holds the lock. Where the file system has no locks, some work is done twice. */
static bool lock(int file, int command)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(file, command, &whole) == 0 || (errno != EAGAIN && errno != EACCES);
}

void dperf_journal_contribute(const char *folder, const dperf_batch *batch, size_t point)
{
    const int file = open_point(folder, batch, point, O_RDWR | O_CREAT);
    if (file < 0) {
        return;
    }
    if (lock(file, F_SETLK) && size_of(file) == 0) {
        dperf_point result = batch->predict(batch->study, point);
        keep(file, &result);
        dperf_point_free(&result);
    }
    close(file);
}

dperf_point dperf_journal_collect(const char *folder, const dperf_batch *batch, size_t point)
{
    const int file = open_point(folder, batch, point, O_RDWR | O_CREAT);
    if (file < 0) {
        return batch->predict(batch->study, point);
    }
    lock(file, F_SETLKW);
    dperf_point result = {0};
    if (!read_success(file, &result)) {
        dperf_point_free(&result);
        result = batch->predict(batch->study, point);
        keep(file, &result);
    }
    close(file);
    return result;
}

size_t dperf_journal_count(const char *folder, const dperf_batch *batch)
{
    size_t count = 0;
    for (size_t point = 0; point < batch->size; point++) {
        const int file = open_point(folder, batch, point, O_RDONLY);
        if (file >= 0) {
            count += size_of(file) > 0;
            close(file);
        }
    }
    return count;
}
