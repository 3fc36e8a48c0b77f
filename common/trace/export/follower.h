/* Follows all ranks of a trace through their communicators and requests, matches their messages, and draws the run
 * with the times that it is given. */
#ifndef DPERF_COMMON_TRACE_EXPORT_FOLLOWER_H
#define DPERF_COMMON_TRACE_EXPORT_FOLLOWER_H

#include "common/trace/export/canvas.h"
#include "common/trace/export/export.h"

dperf_follower *dperf_follower_new(const dperf_trace *trace, dperf_canvas *canvas);
/* Releases the follower, and gives the number of sends and receives that have no partner. */
uint64_t dperf_follower_finish(dperf_follower *follower);

/* The step that the rank is in or comes to next, or NULL after its last. */
const dperf_step *dperf_follower_step(const dperf_follower *follower, uint32_t rank);

/* The rank `number` enters and leaves each of its calls in turn. Times are put off by a nanosecond where that keeps
 * them apart, since readers tie messages to calls by time alone. Both give the time that they used. */
uint64_t dperf_follower_enter(dperf_follower *follower, uint32_t number, uint64_t time);
uint64_t dperf_follower_leave(dperf_follower *follower, uint32_t number, uint64_t time);

/* Whether all that the rank's call waits for has begun. Raises `time` to the last such beginning. */
bool dperf_follower_may_leave(const dperf_follower *follower, uint32_t number, uint64_t *time);

/* Draws the run that `options` choose: the recorded or the predicted one. */
bool dperf_draw_run(const dperf_trace *trace, const dperf_export_options *options, dperf_canvas *canvas,
                    dperf_strings *notes, dperf_error *error);

#endif
