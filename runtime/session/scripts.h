/* What can be told of a shell script without running it. */
#ifndef DPERF_RUNTIME_SESSION_SCRIPTS_H
#define DPERF_RUNTIME_SESSION_SCRIPTS_H

#include "common/base/memory.h"

typedef struct {
    dperf_strings words; /* from the launcher's name to the end of its command; none if there is no launcher */
    bool is_certain;     /* the name stands where a command does, and not merely in a variable or an argument */
} dperf_script_launch;

/* Whether the script starts the ranks itself, as a job script does. */
dperf_script_launch dperf_find_script_launch(const char *text);

/* Until a program is installed, libtool leaves a script in its place. Gives the binary behind such a script, or NULL.
 * The folders of its libraries go on this process's LD_LIBRARY_PATH, as the script would put them. */
char *dperf_unwrap_libtool(const char *path);

#endif
