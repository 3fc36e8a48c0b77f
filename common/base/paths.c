#include "common/base/paths.h"

#include "common/base/memory.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *installed_part;

void dperf_set_installed_part(const char *path)
{
    installed_part = realpath(path, NULL);
}

char *dperf_installed_path(const char *relative)
{
    char *const self = realpath(installed_part ? installed_part : "/proc/self/exe", NULL);
    char *const path = dperf_format("%s/%s", self ? dirname(dirname(self)) : ".", relative);
    free(self);
    return path;
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *dperf_find_program(const char *name)
{
    if (strchr(name, '/')) {
        return is_program(name) ? dperf_copy_string(name) : NULL;
    }
    const char *const search = getenv("PATH");
    for (const char *folder = search ? search : "/usr/bin:/bin";;) {
        const int length = (int)strcspn(folder, ":");
        char *const path = length ? dperf_format("%.*s/%s", length, folder, name) : dperf_format("./%s", name);
        if (is_program(path)) {
            return path;
        }
        free(path);
        if (!folder[length]) {
            return NULL;
        }
        folder += length + 1;
    }
}

char *dperf_cache_folder(void)
{
    const char *const chosen = getenv("XDG_CACHE_HOME");
    const char *const home = getenv("HOME");
    if (!(chosen && *chosen) && !(home && *home)) {
        return NULL;
    }
    char *const caches = chosen && *chosen ? dperf_copy_string(chosen) : dperf_format("%s/.cache", home);
    char *const folder = dperf_format("%s/dperf", caches);
    mkdir(caches, 0700);
    mkdir(folder, 0700);
    free(caches);
    return folder;
}

const char *dperf_base_name(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
