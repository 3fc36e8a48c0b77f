/* Keeps a run from the user's files: under an overlay where there can be one, and else in a private copy. */
#ifndef DPERF_RUNTIME_SESSION_ISOLATION_H
#define DPERF_RUNTIME_SESSION_ISOLATION_H

#include "runtime/isolation/overlay.h"
#include "runtime/session/settings.h"

/* All zero is a run that is not isolated. */
typedef struct {
    char *folder; /* the working folder */
    char *scratch;
    char *root;            /* under which the run's changes lie */
    dperf_overlay overlay; /* all zero in a private copy */
    dperf_error obstacle;  /* why there is no overlay */
    dperf_strings program; /* the command, with its paths moved into the copy */
} dperf_isolation;

/* Also tells the launch how its ranks get in. The isolation must be closed either way. */
bool dperf_isolation_open(const dperf_record_request *request, dperf_launch *launch, dperf_isolation *isolation,
                          dperf_error *error);
/* After the run, however it ended: tells of what it was not allowed to change, and keeps its outputs if they are
 * wanted. */
bool dperf_isolation_conclude(const dperf_isolation *isolation, const dperf_record_request *request,
                              const char *run_folder, dperf_run_info *run, dperf_error *error);
void dperf_isolation_close(dperf_isolation *isolation);

#endif
