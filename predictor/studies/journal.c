#include "predictor/studies/journal.h"

#include "common/base/files.h"
#include "common/base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    JOURNAL_FORMAT = 1,
    LARGEST_HOSTFILE = 1 << 28,
    LARGEST_POINT = 1 << 24
};

/* An imported trace may lie in many files, so what was read from them counts too. */
static void describe_trace(const dperf_question *question, dperf_bytes *text)
{
    struct stat status = {0};
    stat(question->trace_path, &status);
    dperf_put_signed(text, status.st_size);
    dperf_put_signed(text, status.st_mtim.tv_sec);
    dperf_put_signed(text, status.st_mtim.tv_nsec);
    for (uint32_t rank = 0; rank < dperf_trace_run(question->trace)->ranks; rank++) {
        const dperf_totals totals = dperf_trace_totals(question->trace, rank);
        dperf_put_unsigned(text, totals.steps);
        dperf_put_unsigned(text, totals.compute_ns);
        dperf_put_unsigned(text, totals.call_ns);
    }
}

static bool describe_platform(const char *name, dperf_bytes *text, dperf_error *error)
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

static bool describe_points(const dperf_sweep *sweep, dperf_bytes *text, dperf_error *error)
{
    const dperf_scenario *const base = sweep->question.scenario;
    dperf_put_unsigned(text, base->simulate_all);
    DPERF_EACH (setting, base->settings) {
        dperf_put_string(text, *setting);
    }
    bool readable = describe_platform(dperf_sweep_platform(sweep, 0), text, error);
    DPERF_EACH (axis, sweep->axes) {
        dperf_put_string(text, axis->key);
        DPERF_EACH (value, axis->values) {
            dperf_put_string(text, *value);
            readable =
                readable && (strcmp(axis->key, DPERF_PLATFORM_AXIS) != 0 || describe_platform(*value, text, error));
        }
    }
    return readable && (!base->hostfile || dperf_read_file(base->hostfile, LARGEST_HOSTFILE, text, error));
}

char *dperf_journal_name(const dperf_sweep *sweep, dperf_error *error)
{
    dperf_bytes text = {0};
    dperf_put_string(&text, DPERF_VERSION);
    describe_trace(&sweep->question, &text);
    const bool described = describe_points(sweep, &text, error);
    const unsigned long long hash = dperf_hash_bytes(JOURNAL_FORMAT, text.items, text.count);
    free(text.items);
    return described ? dperf_format(".dperf-sweep-%016llx", hash) : NULL;
}

/* Both directions go through this list, so they cannot disagree. */
#define NUMBERS_OF(point)                                                                                              \
    {&(point)->seconds,      &(point)->low,           &(point)->high,         &(point)->mean.total,                    \
     &(point)->mean.compute, &(point)->mean.transfer, &(point)->mean.waiting, &(point)->mean.measured}

/* A point that cannot be kept is only predicted again. */
static bool keep(int file, const dperf_point *point)
{
    dperf_bytes bytes = {0};
    dperf_put_string(&bytes, point->failure ? point->failure : "");
    const double *const numbers[] = NUMBERS_OF(point);
    for (size_t i = 0; i < DPERF_COUNT(numbers); i++) {
        dperf_put_double(&bytes, *numbers[i]);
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
    double *const numbers[] = NUMBERS_OF(point);
    for (size_t i = 0; i < DPERF_COUNT(numbers); i++) {
        *numbers[i] = dperf_get_double(&input);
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

static int open_point(const char *folder, size_t point, int flags)
{
    char *const path = dperf_format("%s/%zu", folder, point);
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

void dperf_journal_contribute(const char *folder, const dperf_sweep *sweep, size_t point)
{
    const int file = open_point(folder, point, O_RDWR | O_CREAT);
    if (file < 0) {
        return;
    }
    if (lock(file, F_SETLK) && size_of(file) == 0) {
        dperf_point result = dperf_sweep_predict(sweep, point);
        keep(file, &result);
        dperf_point_free(&result);
    }
    close(file);
}

dperf_point dperf_journal_collect(const char *folder, const dperf_sweep *sweep, size_t point)
{
    const int file = open_point(folder, point, O_RDWR | O_CREAT);
    if (file < 0) {
        return dperf_sweep_predict(sweep, point);
    }
    lock(file, F_SETLKW);
    dperf_point result = {0};
    if (!read_success(file, &result)) {
        dperf_point_free(&result);
        result = dperf_sweep_predict(sweep, point);
        keep(file, &result);
    }
    close(file);
    return result;
}

size_t dperf_journal_count(const char *folder, const dperf_sweep *sweep)
{
    size_t count = 0;
    for (size_t point = 0; point < dperf_sweep_size(sweep); point++) {
        const int file = open_point(folder, point, O_RDONLY);
        if (file >= 0) {
            count += size_of(file) > 0;
            close(file);
        }
    }
    return count;
}
