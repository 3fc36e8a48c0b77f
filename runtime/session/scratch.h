/* Scratch folders that go away even if dperf is killed. */
#ifndef DPERF_RUNTIME_SESSION_SCRATCH_H
#define DPERF_RUNTIME_SESSION_SCRATCH_H

#include "common/base/files.h"

/* As dperf_make_scratch. If the folder is still there when dperf and its jobs have ended, it is removed then. */
char *dperf_make_watched_scratch(const char *parent, dperf_error *error);

#endif
