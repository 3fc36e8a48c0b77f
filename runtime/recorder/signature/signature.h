/* Takes the signatures of a rank's compute while it runs. docs/nodes.md gives the method. */
#ifndef DPERF_RUNTIME_RECORDER_SIGNATURE_SIGNATURE_H
#define DPERF_RUNTIME_RECORDER_SIGNATURE_SIGNATURE_H

#include "runtime/recorder/part.h"

/* Measures the node, and then starts, on the main thread, just before the first stretch of compute. */
void dperf_signature_prepare(const dperf_rank_setup *setup, dperf_rank_info *info);
void dperf_signature_start(void);

/* Set while the next two have something to do. */
extern bool dperf_signature_is_alert;
/* On the main thread: once the timeline has ended a stretch, and once it has begun the next. */
void dperf_signature_enter_call(void);
void dperf_signature_leave_call(void);

/* Notes a step that has its site, and takes what the measuring has cost out of its compute. */
void dperf_signature_note_step(dperf_step *step);

void dperf_signature_describe(dperf_rank_info *info);

#endif
