/* Making the trace that a script tells of. A repeat stays a count, so the cost does not grow with its rounds. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_STEPS_STAGING_H
#define DPERF_PREDICTOR_EXTRAPOLATION_STEPS_STAGING_H

#include "common/trace/store/writer.h"
#include "predictor/extrapolation/steps/script.h"

/* Lists that last until the passage is written. */
typedef DPERF_ARRAY(void *) dperf_props;

void *dperf_prop(dperf_props *props, size_t count, size_t item_size);

/* Which recorded rank plays each rank of the trace, and how its calls change for that. */
typedef struct {
    uint32_t ranks;
    const uint32_t *players;
    /* The event is that of a step of the course, with its new sizes and with lists of its own. */
    bool (*adapt)(void *context, uint32_t rank, uint32_t step, dperf_event *event, dperf_props *props,
                  dperf_error *error);
    void *context;
} dperf_cast;

/* With a NULL cast, each recorded rank plays itself. With a NULL merger, it only adds up. */
bool dperf_stage(const dperf_script *script, const dperf_cast *cast, dperf_merger *merger, dperf_load *total,
                 dperf_error *error);

/* A size in whole items, of the length that the recorded one suggests. */
uint64_t dperf_whole_size(double bytes, uint64_t recorded);

#endif
