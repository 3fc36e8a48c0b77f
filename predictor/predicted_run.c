#include "predictor/predicted_run.h"

#include "common/base/spill.h"
#include "common/trace/export/follower.h"
#include "predictor/replay/timeline.h"

#include <math.h>

static uint64_t nanoseconds(double seconds)
{
    return (uint64_t)llround(fmin(fmax(seconds, 0) * 1e9, 0x1p62));
}

static void follow_span(void *follower, const dperf_span *span)
{
    dperf_follower_enter(follower, span->rank, nanoseconds(span->call_start));
    dperf_follower_leave(follower, span->rank, nanoseconds(span->end));
}

static bool follow_timeline(const dperf_predicted_run *run, dperf_follower *follower, dperf_error *error)
{
    return dperf_timeline_read(run->timeline, follow_span, follower, error);
}

bool dperf_export_prediction(dperf_question question, const dperf_exporter *exporter, dperf_export_options options,
                             dperf_strings *notes, dperf_error *error)
{
    dperf_spill timeline = {0};
    dperf_spill_add(&timeline, "", 0);
    if (!dperf_spill_check(&timeline, error)) {
        return false;
    }
    char *const path = dperf_spill_path(&timeline);
    question.timeline = path;
    dperf_prediction prediction;
    bool written = dperf_predict(&question, &prediction, error);
    if (written) {
        const dperf_predicted_run run = {follow_timeline, path, &prediction.hosts};
        options.predicted = &run;
        written = exporter->write(question.trace, &options, notes, error);
        dperf_strings_addf(notes, "the predicted time on %s is %.9g s", question.scenario->platform,
                           prediction.seconds);
        DPERF_EACH (warning, prediction.warnings) {
            dperf_strings_addf(notes, "warning: %s", *warning);
        }
        dperf_prediction_free(&prediction);
    }
    free(path);
    dperf_spill_free(&timeline);
    return written;
}
