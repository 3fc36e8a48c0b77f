#include "predictor/replay/timeline.h"

#include <errno.h>
#include <string.h>

static const char magic[] = "dperf timeline 1";

/* A span with this rank ends the file, so that a cut one is noticed. */
static const uint32_t end_mark = UINT32_MAX;

FILE *dperf_timeline_create(const char *path, dperf_error *error)
{
    FILE *const timeline = fopen(path, "wb");
    if (!timeline) {
        dperf_fail(error, "cannot write the timeline %s: %s", path, strerror(errno));
        return NULL;
    }
    fwrite(magic, sizeof magic, 1, timeline);
    return timeline;
}

void dperf_timeline_append(FILE *timeline, const dperf_span *span)
{
    fwrite_unlocked(span, sizeof *span, 1, timeline);
}

bool dperf_timeline_finish(FILE *timeline, dperf_error *error)
{
    dperf_timeline_append(timeline, &(dperf_span){.rank = end_mark});
    const bool written = !ferror(timeline);
    return (fclose(timeline) == 0 && written) || dperf_fail(error, "cannot write the timeline: %s", strerror(errno));
}

bool dperf_timeline_read(const char *path, dperf_span_visitor *visit, void *context, dperf_error *error)
{
    FILE *const timeline = fopen(path, "rb");
    if (!timeline) {
        return dperf_fail(error, "cannot read the timeline %s: %s", path, strerror(errno));
    }
    char start[sizeof magic];
    dperf_span span = {0};
    if (fread(start, sizeof start, 1, timeline) == 1 && memcmp(start, magic, sizeof magic) == 0) {
        while (fread_unlocked(&span, sizeof span, 1, timeline) == 1 && span.rank != end_mark) {
            visit(context, &span);
        }
    }
    fclose(timeline);
    return span.rank == end_mark || dperf_fail(error, "%s is not a whole timeline", path);
}
