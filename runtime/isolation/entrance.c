#include "runtime/isolation/entrance.h"

#include "common/base/files.h"
#include "runtime/isolation/fence.h"
#include "runtime/isolation/mirror.h"
#include "runtime/isolation/overlay.h"
#include "runtime/isolation/tree.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A job script that was moved into the copy starts its ranks there. */
static char *place_in_copy(const char *root, const char *folder)
{
    char *const real = realpath(folder, NULL);
    char *const place = real ? dperf_format("%s%s", dperf_is_within(real, root) ? "" : root, real) : NULL;
    free(real);
    return place;
}

static bool move_into_copy(const char *root, dperf_error *error)
{
    char *const temporary = place_in_copy(root, dperf_temporary_folder());
    char *const place = place_in_copy(root, ".");
    char *const folder = place ? dperf_mirror_reach(root, place, DPERF_REACH_CONTENT, getpid()) : NULL;
    const bool moved = (folder && chdir(folder) == 0) ||
                       dperf_fail(error, "a node cannot enter the run's private copy in %s: %s", root, strerror(errno));
    if (moved) {
        setenv("PWD", folder, 1);
        setenv("TMPDIR", temporary ? temporary : folder, 1);
    }
    free(folder);
    free(place);
    free(temporary);
    return moved;
}

bool dperf_is_isolated(const char *run_folder)
{
    return getenv(DPERF_ENV_COPY) ? dperf_is_fenced()
                                  : !getenv(DPERF_ENV_OVERLAY) || dperf_overlay_is_entered(run_folder);
}

bool dperf_enter_isolation(const char *run_folder, dperf_error *error)
{
    const char *const root = getenv(DPERF_ENV_COPY);
    if (root) {
        return move_into_copy(root, error) && (dperf_is_fenced() || dperf_fence_enter(root, run_folder, error));
    }
    const char *const overlay = getenv(DPERF_ENV_OVERLAY);
    if (overlay && !dperf_overlay_is_entered(run_folder)) {
        return dperf_fail(error, "a rank was started out of reach of the overlay that protects your files, as on "
                                 "another host; name the hosts in --launcher, and dperf will use a private copy");
    }
    return !overlay || strcmp(overlay, DPERF_RESTRICTED_OVERLAY) != 0 || dperf_fence_enter(NULL, run_folder, error);
}
