/* Steps on files and paths that both ways of isolating a run take. Paths are absolute and hold no links. */
#ifndef DPERF_RUNTIME_ISOLATION_TREE_H
#define DPERF_RUNTIME_ISOLATION_TREE_H

#include "common/base/memory.h"

#include <sys/stat.h>

/* Whether `path` is `folder` or lies under it. */
bool dperf_is_within(const char *path, const char *folder);

/* The paths of a folder's entries; none if it cannot be read. */
dperf_strings dperf_list_folder(const char *folder);

/* Makes each missing folder on the way to `path` under `root`, with the mode of the real one. */
bool dperf_make_way(const char *root, const char *path);

/* Makes the new file `to` with the mode and times of `from`, and with its content if that is wanted. */
bool dperf_copy_file(const char *from, const char *to, bool with_content);

/* Moves the files that a run made or changed under `root` into `kept`: those of `folder` to its top, and the others to
 * its subfolder "elsewhere". */
bool dperf_keep_changes(const char *root, const char *folder, const char *kept, dperf_error *error);

#endif
