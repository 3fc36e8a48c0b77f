/* Files that users take for traces, and that dperf cannot read. */
#ifndef DPERF_COMMON_TRACE_IMPORT_OTHER_KINDS_H
#define DPERF_COMMON_TRACE_IMPORT_OTHER_KINDS_H

#include "common/base/bytes.h"

/* Fails for a file that starts like one of them, and says what it is and what to do instead. */
bool dperf_check_kind(const char *path, const dperf_bytes *head, dperf_error *error);

#endif
