/* A private copy of the file system under a root folder, made as a run needs it. What has not been copied is a stub: a
 * link to the real file or folder. It needs no privilege, and all nodes of a shared file system can work in one. */
#ifndef DPERF_RUNTIME_ISOLATION_MIRROR_H
#define DPERF_RUNTIME_ISOLATION_MIRROR_H

#include "common/base/memory.h"

#include <sys/types.h>

/* What a call needs of the last name in its path. */
typedef enum {
    DPERF_REACH_NAME,   /* only the name, as unlink does */
    DPERF_REACH_FOLDER, /* that, but it must be a real folder if it stands for one */
    DPERF_REACH_EMPTY,  /* the file that it leads to, whose content is about to go */
    DPERF_REACH_CONTENT
} dperf_path_need;

/* Fills the empty folder `root`, and copies the small files of `folder`. The parent of `root` must be private too. */
bool dperf_mirror_make(const char *root, const char *folder, dperf_error *error);

/* Follows an absolute path as `process` would, and replaces the stubs on its way with copies. Gives a path without
 * links, which may lie outside the mirror, or NULL with errno set. With a NULL root it only follows the path. */
char *dperf_mirror_reach(const char *root, const char *path, dperf_path_need need, pid_t process);

#endif
