#include "common/base/spill.h"

#include "common/base/memory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char *folder(void)
{
    const char *const chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static void note(dperf_spill *spill, bool succeeded)
{
    if (!succeeded && !spill->failure) {
        spill->failure = errno ? errno : EIO;
    }
}

static void create(dperf_spill *spill)
{
    char *const path = dperf_format("%s/dperf-XXXXXX", folder());
    const int descriptor = mkstemp(path);
    note(spill, descriptor >= 0 && unlink(path) == 0 && (spill->stream = fdopen(descriptor, "w+b")));
    free(path);
}

void dperf_spill_add(dperf_spill *spill, const void *data, size_t size)
{
    if (!spill->stream && !spill->failure) {
        create(spill);
    }
    note(spill, !spill->failure && fwrite_unlocked(data, 1, size, spill->stream) == size);
    spill->size += size;
}

void dperf_spill_read(dperf_spill *spill, uint64_t offset, void *data, size_t size)
{
    note(spill, !spill->failure && fflush(spill->stream) == 0 &&
                    pread(fileno(spill->stream), data, size, (off_t)offset) == (ssize_t)size);
    if (spill->failure) {
        memset(data, 0, size);
    }
}

bool dperf_spill_check(dperf_spill *spill, dperf_error *error)
{
    note(spill, !spill->stream || fflush(spill->stream) == 0);
    return !spill->failure || dperf_fail(error, "cannot use a scratch file in %s: %s; set TMPDIR to a folder with room",
                                         folder(), strerror(spill->failure));
}

char *dperf_spill_path(const dperf_spill *spill)
{
    return dperf_format("/proc/self/fd/%d", fileno(spill->stream));
}

void dperf_spill_free(dperf_spill *spill)
{
    if (spill->stream) {
        fclose(spill->stream);
    }
    *spill = (dperf_spill){0};
}
