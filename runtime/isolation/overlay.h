/* A view of the file system in which every change goes to a scratch folder. It is a mount namespace with an overlay on
 * each tree that may hold a user's files; all the rest is read-only. It exists on this host alone. */
#ifndef DPERF_RUNTIME_ISOLATION_OVERLAY_H
#define DPERF_RUNTIME_ISOLATION_OVERLAY_H

#include "common/base/memory.h"

#include <sys/types.h>

typedef struct {
    const char *folder;      /* the working folder */
    const char *scratch;     /* changes go to its subfolder "root", under their own paths */
    const char *run_folder;  /* the one folder that is still shared with the outside */
    dperf_strings stand_ins; /* paths of files that lie ready under "root" */
} dperf_overlay_plan;

typedef struct {
    pid_t holder; /* a process in the view */
    int tether;   /* it ends when this is closed */
    bool has_user_namespace;
    bool is_restricted; /* folders need dperf_overlay_loosen */
} dperf_overlay;

bool dperf_overlay_open(const dperf_overlay_plan *plan, dperf_overlay *overlay, dperf_error *error);
/* Moves the calling process, which must have one thread, into the view and its working folder. Sets errno. */
bool dperf_overlay_enter(const dperf_overlay *overlay, const char *folder);
void dperf_overlay_close(dperf_overlay *overlay);

/* Whether the calling process is in the view of this run. */
bool dperf_overlay_is_entered(const char *run_folder);

/* In a user namespace, an overlay refuses to rename a folder that was there before. This rebuilds one so that it can.
 */
void dperf_overlay_loosen(const char *path);

#endif
