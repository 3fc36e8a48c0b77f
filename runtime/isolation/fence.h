/* Has the kernel hold each system call that would change a file, until a watching parent has looked at it. That covers
 * every child process and library, whatever its environment. It guards against mistakes, not against an attacker. */
#ifndef DPERF_RUNTIME_ISOLATION_FENCE_H
#define DPERF_RUNTIME_ISOLATION_FENCE_H

#include "common/base/error.h"

/* In the run folder: a line for each path that the run was not allowed to change. */
#define DPERF_DENIED_FILE "denied"

/* With a mirror, changes are made there, and those outside it fail. Without one, the only calls held are those that
 * rename, so that an overlay lets folders be renamed.
 *
 * Returns in a child process, which must then execute a program or exit, and change no file before that. The calling
 * process becomes its watcher, passes signals on, and ends as it does. */
bool dperf_fence_enter(const char *mirror, const char *run_folder, dperf_error *error);

/* Whether this process is behind a fence with a mirror. */
bool dperf_is_fenced(void);

#endif
